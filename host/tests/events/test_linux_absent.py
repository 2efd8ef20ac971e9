# SPDX-License-Identifier: MIT
"""In a guest that vpmu sets up, no number rests on an event that the model cannot count."""

import random
import re
import shlex

import pytest

from support import product
from support.linux_guest import COUNTED, KERNELS, guest_shell, one_boot, output_of, parse_stat

REFUSED, NOT_COUNTED = "<not supported>", "<not counted>"
# Write-backs from L2, AMD's fills by the prefetcher, the Pentium 4's x87 operations, and stalls.
ABSENT = {"core2": "r4048", "haswell": "r40f0", "skylake": "r40f0", "icelake": "r40f0",
          "k8": "r167", "zen2": "rff5a", "zen4": "rff5a", "p4": "r2d00000000000000",
          "power8": "r4000a", "power9": "r1e054", "power10": "r100f8", "broadwell": "r40f0",
          "sapphirerapids": "r4023"}
assert set(ABSENT) == set(product.LINUX_MODELS)
BOOTS = [one_boot(model, kernel,
                  full_only=(row + column) % 2 or model in ["power8", "power10",
                                                            *product.LOOKALIKES])
         for row, model in enumerate(ABSENT) for column, kernel in enumerate(KERNELS)]
# Of each model's metrics, which can be hundreds, unless the run is a full one.
METRICS_SAMPLED = 3


def quiet_guest(model, *options):
    """QEMU names each absent event that gets as far as a counter, and none may."""
    with guest_shell([product.VPMU, "run", "--pmu", model, *options, "--"]) as shell:
        shell.model = model
        yield shell
        assert shell.finish() == ""


@pytest.fixture(scope="module", params=BOOTS)
def guest(request):
    yield from quiet_guest(request.param[0], "--kernel", request.param[1])


@pytest.fixture(scope="module")
def siblings():
    yield from quiet_guest("skylake", "--threads", 2)


def readings(guest, events, *command):
    """What perf prints for each event: a number, or why there is none."""
    words = [word for event in events for word in ("-e", event)]
    output = guest.run("perf", "stat", "-x;", *words, "--", *(command or ["true"]))
    rows = [line.split(";") for line in output.splitlines()]
    counts = [row[0] for row in rows if len(row) > 2 and row[0]]
    assert len(counts) == len(events), output
    return dict(zip(events, counts))


def count_each(guest, events):
    """Goes on until each event that opens has had a turn at a counter."""
    counts = {}
    while waiting := [event for event in events if counts.get(event, NOT_COUNTED) == NOT_COUNTED]:
        batch = readings(guest, waiting, "sh", "-c", "timeout 0.5 yes >/dev/null; true")
        assert set(batch.values()) != {NOT_COUNTED}
        counts |= batch
    return counts


def test_an_absent_event_is_not_supported_and_its_neighbour_counts(guest):
    counts = readings(guest, [ABSENT[guest.model], "instructions"])
    assert counts[ABSENT[guest.model]] == REFUSED and int(counts["instructions"]) > 0


def fidelities(model, codes):
    listing = output_of(product.VPMU, "list", "events", "-v", "--pmu", model, *codes)
    return dict(zip(codes, re.findall(r"^  fidelity +(\w+)", listing, re.M), strict=True))


def test_just_the_absent_codes_are_refused(guest):
    """The model's own codes, and on x86 some with another unit mask, counter mask or edge."""
    listing = output_of(product.VPMU, "list", "events", "--pmu", guest.model)
    codes = {int(code, 16) for code in re.findall(r" r([0-9a-f]+) +[a-z]+  ", listing)}
    assert len(codes) > 10
    if guest.model in product.MODELS:
        chance = random.Random(guest.model)
        bits = [*range(8, 16), 18, 23, 24, 25, 31]
        codes |= {code ^ 1 << chance.choice(bits) ^ 1 << chance.choice(bits) for code in codes}
        # These are Linux's or PEBS's own, or need a second register.
        codes = {code for code in codes if code & 0xff not in (0, 0x2a, 0x2b, 0xb7, 0xbb, 0xcd)}
        # The host cannot name this one, which depends on the threads of the guest's core.
        codes.discard(0x23c)
    if guest.model == "power9":
        # Linux opens an event of L2 only in a group with one on PMC4.
        codes = {code for code in codes if code >> 12 & 0xf != 6}
    codes = [f"r{code:x}" for code in sorted(codes)]
    # Disabled, as Linux spoils the counts of a Pentium 4 whose events take turns.
    output = guest.run("perf", "stat", "-x,", "-D", -1, "-e", ",".join(codes), "true")
    refused = set(re.findall(rf"^{REFUSED},,(\w+)", output, re.M))
    assert refused == {code for code, fidelity in fidelities(guest.model, codes).items()
                       if fidelity == "absent"}


def listed(guest, *kinds):
    return sorted({name for kind in kinds
                   for name in guest.run("perf", "list", "--raw-dump", kind).split()})


def check_listed_events(guest):
    events = [name for name in listed(guest, "hw", "cache", "pmu") if name != "intel_bts//"]
    if guest.model == "p4":
        counts = {event: readings(guest, [event])[event] for event in events}
    else:
        counts = count_each(guest, events)
    assert int(counts["instructions"]) > 0
    # These come from MSRs that are no counters. The guest never enters SMM.
    assert {name for name in events if name.startswith("msr/")} <= {"msr/tsc/", "msr/smi/"}
    return counts


def test_each_event_in_perfs_list_counts_or_is_not_supported(guest):
    check_listed_events(guest)


@pytest.mark.full_only
@pytest.mark.xdist_group("absent-siblings")
def test_so_does_each_on_a_core_of_two_threads(siblings):
    assert check_listed_events(siblings)["l2_trans.l2_wb"] == REFUSED


@pytest.mark.xdist_group("absent-siblings")
def test_a_core_has_cycles_but_no_reference_cycles(siblings):
    counts = readings(siblings, ["cpu/event=0x3c,any/", "cpu/event=0x3c,umask=1,any/"])
    assert [count == REFUSED for count in counts.values()] == [False, True]


def measure_metric(guest, name):
    """The metrics that perf prints a number for, and whether it was refused an event."""
    output = guest.script(f"perf stat -x';' -M {shlex.quote(name)} true || true")
    rows = [line.split(";") for line in output.splitlines()]
    return ({row[-1].split()[-1] for row in rows if len(row) > 5 and row[-2] and row[-1]},
            "not supported" in output)


def check_listed_metrics(guest, everything):
    metrics = listed(guest, "metric")
    names = metrics + listed(guest, "metricgroup")
    if not everything:
        names = random.Random(0).sample(names, min(len(names), METRICS_SAMPLED))
    for name in names:
        printed, refused = measure_metric(guest, name)
        for metric in printed.intersection(metrics) if refused else []:
            assert not measure_metric(guest, metric)[1], f"{metric} in {name}"


def test_no_metric_in_perfs_list_rests_on_an_absent_event(guest, pytestconfig):
    check_listed_metrics(guest, pytestconfig.getoption("--full"))


@pytest.mark.full_only
@pytest.mark.xdist_group("absent-siblings")
def test_nor_does_one_on_a_core_of_two_threads(siblings, pytestconfig):
    check_listed_metrics(siblings, pytestconfig.getoption("--full"))


@pytest.mark.xdist_group("absent-siblings")
def test_a_cores_top_down_and_miss_latency_have_no_number_but_ipc_has(siblings):
    def named(pattern):
        """Newer perf has longer names."""
        [name] = [name for name in listed(siblings, "metric") if re.fullmatch(pattern, name, re.I)]
        return name

    ipc = named("(tma_info_thread_)?IPC")
    assert measure_metric(siblings, "TopdownL1") == (set(), True)
    assert measure_metric(siblings, named(".*Load_Miss_Real_Latency")) == (set(), True)
    assert measure_metric(siblings, ipc) == ({ipc}, False)


@pytest.mark.xdist_group("absent-siblings")
def test_perf_record_refuses_an_absent_event(siblings):
    output = siblings.script("! perf record -o /run/data -e l2_trans.l2_wb true")
    assert "The l2_trans.l2_wb event is not supported" in output


def test_powers_empty_branch_history_is_refused():
    result = product.vpmu("run", "--pmu", "power9", "--", "perf", "record", "-b", "-o", "/run/data",
                          "-e", "instructions", "true")
    assert result.returncode == 255 and "support branch stack" in result.stderr, result.stderr


def count_twice(model, *options):
    script = f"for run in 1 2; do perf stat -x, -e {ABSENT[model]} true 2>&1; done"
    result = product.vpmu("run", "--pmu", model, "--smp", 2, *options, "--", "sh", "-c", script)
    [message] = result.stderr.splitlines()
    assert message.startswith(f"vpmu: event {ABSENT[model]} (")
    return result


@pytest.mark.parametrize("model, options, name", [
    ("skylake", ["--kernel", product.BUILD / "share/vpmu/kernels/6.12/vmlinux"], "L2_TRANS:L2_WB"),
    ("zen2", ["--zero-absent-events"], "HARDWARE_PREFETCH_DATA_CACHE_FILLS"),
], ids=["own kernel", "on request"])
def test_an_absent_event_that_opens_counts_nothing_and_is_named_once(model, options, name):
    result = count_twice(model, *options)
    assert result.returncode == 0 and f"({name}" in result.stderr
    assert parse_stat(result.stdout) == [(ABSENT[model], 0)] * 2


@pytest.mark.one_in(2)
@pytest.mark.parametrize("model", ["skylake", "zen2"])
def test_strict_events_makes_an_absent_event_a_failure(model):
    result = count_twice(model, "--strict-events")
    assert (result.returncode, result.stdout) == (125, "")


def test_strict_events_lets_present_events_pass():
    result = product.vpmu("run", "--strict-events", "--", "perf", "stat", "-x,", "-e",
                          "instructions,branches,cycles,ref-cycles", "true")
    assert result.returncode == 0, result.stderr
    assert [count.value > 0 for count in parse_stat(result.stderr)] == [True] * 4


def test_an_absent_event_that_gets_past_linux_fails_the_run():
    """QEMU's trace of the console pushes thousands of lines after the one about the event."""
    script = f"perf stat -e {ABSENT['skylake']} true; seq 500 >/dev/console"
    result = product.vpmu("run", "--append", "lsm=capability", "--qemu-arg=-d",
                          "--qemu-arg=trace:serial_write", "--root", "--", "sh", "-c", script)
    assert result.returncode == 125
    assert "L2_TRANS:L2_WB" in result.stderr and "--zero-absent-events" in result.stderr


@pytest.mark.parametrize("events, cause", [
    ([], "given another event"), (["-e", "cycles:u,cycles:k"], "second count of cycles")])
def test_a_count_that_linuxs_pentium_4_driver_spoils_fails_the_run(events, cause):
    result = product.vpmu("run", "--pmu", "p4", "--", "perf", "stat", *events, "./long_loop",
                          cwd=COUNTED)
    assert result.returncode == 125
    assert re.search(f"^vpmu: a count is wrong: .*{cause}", result.stderr, re.M), result.stderr
