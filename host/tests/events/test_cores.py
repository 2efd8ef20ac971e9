# SPDX-License-Identifier: MIT
"""The model of a core, in guests: what it blames, where its samples fall, and its clock."""

import csv
import os
import re

import pytest

from support import product
from support.linux_guest import guest_shell, one_boot, parse_topdown, stat
from support.product import BUILD, MODELS, QEMU, assert_refused, run, vpmu

LIMITS = BUILD / "guest-tests/linux/tools/limits"
LINES = 1 << 20
MULTIPLIES = 3_000_000
LEVEL_1 = ["retiring", "bad-speculation", "frontend-bound", "backend-bound"]
# The category that must be the largest, and for the back end its larger part.
VERDICTS = {
    "memory": ["backend-bound", "memory-bound"],
    "divider": ["backend-bound", "core-bound"],
    "mispredictions": ["bad-speculation"],
    "fetch": ["frontend-bound"],
    "nothing": ["retiring"],
}


def output(*arguments, **options):
    result = vpmu(*arguments, **options)
    assert result.returncode == 0, result.stderr
    return result


def counts_in(text):
    return {row[2]: float(row[0]) for row in (line.split(",") for line in text.splitlines())}


def assert_verdict(shares, limit):
    assert sum(shares[name] for name in LEVEL_1) == pytest.approx(100, abs=0.25)
    assert max(LEVEL_1, key=shares.get) == VERDICTS[limit][0], shares
    if "core-bound" in shares and VERDICTS[limit][1:]:
        assert max("memory-bound", "core-bound", key=shares.get) == VERDICTS[limit][1], shares


@pytest.fixture(scope="module", params=[
    one_boot("skylake", "cores"),
    one_boot("icelake", "cores", full_only=True),
    one_boot("sapphirerapids", "cores", full_only=True)])
def guest(request):
    with guest_shell([product.VPMU, "run", "--pmu", request.param[0], "--root", "--"]) as shell:
        shell.model = request.param[0]
        shell.run("cp", LIMITS, "/run")
        yield shell
        assert shell.finish() == ""


@pytest.mark.parametrize("limit", VERDICTS)
def test_stock_perf_names_the_limit(guest, limit):
    # Before Ice Lake, perf takes --topdown only for all tasks.
    options = ["-a"] if guest.model == "skylake" else []
    printed = guest.run("perf", "stat", *options, "--topdown", "/run/limits", limit)
    assert_verdict(parse_topdown(printed), limit)


def test_a_stream_seldom_misses_the_last_level_and_a_chase_nearly_always(guest):
    def misses(limit):
        return stat(guest, ["cache-misses:u"], "/run/limits", limit)[0].value

    assert misses("stream") < LINES / 10
    # It makes a quarter as many loads, and its data is at least twice the cache.
    assert misses("memory") > LINES / 4 / 2


def test_cpuid_describes_the_cores_caches(guest):
    expected = {"skylake": ["32K", "32K", "256K", "8192K"],
                "icelake": ["48K", "32K", "1280K", "12288K"],
                "sapphirerapids": ["48K", "32K", "2048K", "30720K"]}[guest.model]
    assert guest.script("cat /sys/devices/system/cpu/cpu0/cache/*/size").split() == expected
    assert int(guest.run("getconf", "LEVEL2_CACHE_SIZE")) == int(expected[2][:-1]) * 1024


@pytest.mark.one_in(len(MODELS) * len(VERDICTS) // 2 + 1)
@pytest.mark.parametrize("limit", VERDICTS)
@pytest.mark.parametrize("model", [*reversed(MODELS), "off"])
def test_stat_names_the_limit_with_any_pmu(model, limit):
    result = output("stat", "--pmu", model, "--topdown", "--privilege", "u", "-x,", "--",
                    LIMITS, limit)
    assert_verdict(counts_in(result.stderr), limit)


def shares_of_symbols(directory, *command):
    output("record", "-o", directory / "perf.data", *command)
    report = output("report", "-i", directory / "perf.data", "-x,").stdout
    weights = {symbol: int(weight) for weight, _, _, _, symbol in csv.reader(report.splitlines())}
    return {symbol: 100 * weight / sum(weights.values()) for symbol, weight in weights.items()}


def test_a_chase_gets_the_samples_by_default(tmp_path):
    """It runs a third of the instructions, if that, and waits for memory at each sixth."""
    assert shares_of_symbols(tmp_path, "--", LIMITS, "memory")["memory"] > 60


def test_samples_fall_just_after_the_instruction_that_holds_retirement_up(tmp_path):
    shares = shares_of_symbols(tmp_path, "-e", "cycles:u", "-c", "20011", "--", LIMITS, "divider")
    assert shares["after_divide"] > 90


def test_the_models_clock_follows_the_cycles_and_repeats_whatever_else_is_counted():
    def timed(events, **options):
        result = output("stat", "--clock", "model", "--geometry", "frequency=2500,multiply=5",
                        "-x,", "-e", events, "--", "sh", "-c",
                        f"{LIMITS} clocks; sleep 1; {LIMITS} clocks; gzip <{LIMITS} >/dev/null",
                        **options)
        return result.stdout, [line.split(",") for line in result.stderr.splitlines()[:3]]

    events = "cycles,ref-cycles,branch-misses"
    printed, rows = timed(events)
    for line in printed.splitlines():
        ticks, nanoseconds = map(int, line.split())
        assert ticks == pytest.approx(5 * MULTIPLIES, rel=0.01)
        assert nanoseconds == pytest.approx(5 * MULTIPLIES / 2.5, rel=0.01)
    assert len(printed.splitlines()) == 2
    assert (rows[1][0], rows[1][-1]) == (rows[0][0], "modelled")

    # These events cut the blocks elsewhere, and one CPU leaves no room for a second thread.
    assert (printed, rows) == timed(f"{events},flops,loads,returns",
                                    preexec_fn=lambda: os.sched_setaffinity(
                                        0, [min(os.sched_getaffinity(0))]))


def test_a_printed_core_can_be_edited_and_used(tmp_path):
    text = output("list", "core", "--core", "zen5").stdout
    (tmp_path / "slow.core").write_text(re.sub(r"(?m)^double-divide = \S+", "double-divide = 50/1",
                                               text).replace("\n", "\r\n"))
    result = output("stat", "--core", tmp_path / "slow.core", "-x,", "-e", "cycles:u", "--",
                    LIMITS, "divider")
    assert counts_in(result.stderr)["cycles:u"] == pytest.approx(50 * 1_000_000, rel=0.02)


def test_each_pmu_has_a_core_that_says_whether_it_was_checked():
    rows = dict(re.findall(r"^(\w+) +\S+ +(\S+)", output("list", "cores").stdout, re.M)[1:])
    assert set(rows) == {*MODELS, "p4", "zen5", "flat"}
    assert {name for name, checked in rows.items() if checked != "no"} == {"zen5", "flat"}


@pytest.mark.parametrize("options, words", [
    (["--core", "zen9"], ["cannot read the core 'zen9'", "vpmu list cores"]),
    (["--core", "/dev/zero"], ["longer than 65536 bytes"]),
    (["--core", "/"], ["Is a directory"]),
    (["--core", "bad.core"], ["'bad.core'", "line 3", "width must be from 1 to 15"]),
    (["--geometry", "width=0"], ["width must be from 1 to 15", "vpmu list geometry"]),
    (["--core", "flat", "--geometry", "width=4"], ["no part 'width'"]),
    (["--core", "flat", "--topdown"], ["--topdown needs the model of a core"]),
    (["--core", "flat", "--clock", "model"], ["--clock model needs a core"]),
    (["--clock", "model", "--smp", "2"], ["--clock model needs one emulated vCPU"]),
    (["--clock", "host"], ["unknown clock"]),
    (["--pmu", "power9", "--core", "zen5"], ["power9 has only the flat costs"]),
    (["--core", "good.core", "-o", "good.core"], ["core"]),
])
def test_a_bad_choice_is_refused(tmp_path, options, words):
    (tmp_path / "bad.core").write_text("format = 1\nbase = zen5\nwidth = 99\n")
    (tmp_path / "good.core").write_text("format = 1\nbase = zen5\n")
    assert_refused(vpmu("stat", *options, "--", "true", cwd=tmp_path), *words)


@pytest.mark.parametrize("properties, message", [
    ("vpmu-core=zen9", "vpmu-core: 'zen9' is none of"),
    ("vpmu-core=/dev/null", "it lacks the line 'format = 1'"),
    ("vpmu-core=zen5,vpmu-geometry=width=0", "vpmu-geometry: width must be"),
    # Its default is the flat costs, which have no width and no clock.
    ("vpmu-geometry=width=4", "no part 'width'"),
    ("vpmu-clock=model", "vpmu-clock needs"),
])
def test_qemu_refuses_a_bad_choice(properties, message):
    result = run(QEMU, "-nodefaults", "-display", "none", "-cpu", f"Haswell,pmu=on,{properties}")
    assert result.returncode == 1 and message in result.stderr, result.stderr
