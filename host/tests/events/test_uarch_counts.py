# SPDX-License-Identifier: MIT
"""The models change no other count, nor each other's."""

import re

import pytest

from support.product import BUILD, FLAT, vpmu

KERNELS = BUILD / "guest-tests"
TIMED_SPINNER = ["--append", "rounds=2", "--boot", KERNELS / "x86/shares"]
SPINNER = [*FLAT, *TIMED_SPINNER]
# So small that a test kernel misses at every level.
TINY = ["--geometry", "l1i=256/2,l1d=256/2,l2=1K/2,l3=4K/2,itlb=1/1,dtlb=1/1,tlb2=4/2,page=4K"]


def measure(command, *options):
    result = vpmu(command, "--deterministic", *TINY, *options)
    assert result.returncode == 0, result.stdout + result.stderr
    assert not re.search("not ok|Bail out", result.stdout), result.stdout
    return result.stderr


def counts(events, *options):
    rows = [line.split(",") for line in
            measure("stat", "-x,", "-e", ",".join(events), *options).splitlines()]
    found = {row[2]: int(row[0]) for row in rows if row[0].isdigit()}
    assert list(found) == list(events)
    return found


def samples(tmp_path, event, period, *options):
    said = measure("record", "-e", event, "-c", period, "-o", tmp_path / "perf.data", *options)
    return int(re.search(r"wrote (\d+) samples", said)[1])


@pytest.mark.parametrize("target", [
    pytest.param(SPINNER, id="firmware"),
    pytest.param(TIMED_SPINNER, id="firmware on a core"),
    pytest.param(["--pmu", "power9", "--append", "pmu=power9", "--boot",
                  KERNELS / "powerpc/conformance"], id="power"),
    pytest.param([*FLAT, "--", "ls", "/"], id="linux", marks=pytest.mark.full_only),
    pytest.param(["--", "ls", "/"], id="linux on a core", marks=pytest.mark.full_only)])
def test_each_count_is_the_same_in_any_company(target, tmp_path):
    groups = [["instructions", "cycles", "branches", "loads", "stores"],
              ["loads-from-l2:k", "stores-from-l1:k"], ["cond-taken-misses:k", "return-misses"]]
    # The last two end blocks early.
    together = counts([*(event for group in groups for event in group), "fetch-tlb-walks",
                       "loads-from-memory", "flops", "cond-taken"], *target)
    for group in groups:
        alone = counts(group, *target)
        assert alone == {event: together[event] for event in group} and all(alone.values())
    # Near a deadline, the models look at each instruction.
    assert samples(tmp_path, "loads-from-l2:k", 1009, *target) == \
        together["loads-from-l2:k"] // 1009 > 2


@pytest.mark.parametrize("threads", [[], ["--icount"]], ids=["threads", "icount"])
def test_exact_counts_and_overflows_stay_exact_under_the_models(threads, tmp_path):
    result = vpmu("record", "-e", "loads-from-l2", "-c", 1009, "-o", tmp_path / "perf.data", *TINY,
                  *FLAT, "--smp", 2, *threads, "--append", "pmu=skylake", "--boot",
                  KERNELS / "x86/conformance")
    assert result.returncode == 0 and "\nok 1 " in result.stdout, result.stdout + result.stderr
    assert "not ok" not in result.stdout


@pytest.mark.parametrize("test", ["no_skid_after_millions_of_events",
                                  "pebs_gives_the_address_of_a_load_that_is_single_stepped"])
def test_a_guest_cannot_tell_that_a_core_lags_behind(test):
    result = vpmu("stat", "-e", "cycles", "--smp", 2, "--append", f"pmu=skylake only={test}",
                  "--boot", KERNELS / "x86/conformance")
    assert result.returncode == 0, result.stdout + result.stderr
    assert re.search(rf"^ok \d+ (- )?{test}$", result.stdout, re.M), result.stdout


def test_without_a_third_level_its_hits_come_from_memory():
    events = ["loads-from-l2", "loads-from-l3", "loads-from-memory"]
    second, third, memory = counts(events, *SPINNER).values()
    assert third > 0
    assert list(counts(events, "--geometry", "l3=0", *SPINNER).values()) == \
        [second, 0, third + memory]


@pytest.mark.parametrize("options, cause", [
    (["--geometry", "l1d=48K"], "l1d with 8 ways must be 512 times a power of two"),
    (["--geometry", "l9=1M"], "no part 'l9'; see 'vpmu list geometry'"),
    (["--geometry", "l1d=64K", "--accel", "kvm"], "need emulation")])
def test_a_bad_option_is_refused(options, cause):
    result = vpmu("run", *options, "--", "true")
    assert result.returncode == 125 and cause in result.stderr


def test_the_geometry_is_listed_by_model():
    assert re.search(r"^l1d +48K/12 ", vpmu("list", "geometry", "--pmu", "icelake").stdout, re.M)
