# SPDX-License-Identifier: MIT
"""The host's sources, and the guests that count on them, on the KVM host of the nested rig."""

import contextlib
import re
import shlex

import pytest

from support.bare_metal import KERNELS, ktap_results
from support.nested_rig import COUNTERS, GuestError, boot_in, in_rig, outcome_in
from support.product import VPMU

pytestmark = in_rig

CURE = "sudo sysctl kernel.perf_event_paranoid=1"
POWERLESS = ["setpriv", "--bounding-set=-all", VPMU]
NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]


@contextlib.contextmanager
def sysctl(rig, name, value):
    path = f"/proc/sys/kernel/{name}"
    before = rig.run("cat", path).strip()
    rig.script(f"echo {value} >{path}")
    try:
        yield
    finally:
        rig.script(f"echo {before} >{path}")


def source_findings(rig, *prefix):
    """Alone in a directory, the command finds no QEMU, and so spares us the boot of its guest."""
    rig.script("mkdir -p /run/lone/bin && cp bin/vpmu /run/lone/bin && cp -R lib /run/lone")
    output = rig.script(shlex.join([*prefix, "/run/lone/bin/vpmu", "doctor"]) + "; [ $? = 1 ]")
    return re.findall(r"^(\w+) +(?:KVM source|host counters) +(.*)", output, re.MULTILINE)


def conformance(rig, model, *options, only=None):
    words = f"pmu={model} kvm-host=zen2" + (f" only={only} show=0" if only else "")
    return boot_in(rig, "--source", "perf", "--pmu", model, "--mem", "128M", "--smp", 2, *options,
                   "--append", words, KERNELS / "conformance")


@pytest.mark.parametrize("source", ["perf", "clock", "cpuid"])
def test_source(rig, source):
    output = rig.run(f"tests/sources/test-{source}")
    planned = int(re.search(r"^1\.\.(\d+)$", output, re.MULTILINE)[1])
    assert planned > 0
    assert f"# Totals: pass:{planned} fail:0" in output, output


@pytest.mark.one_in(2)
@pytest.mark.parametrize("model", ["skylake", "zen2"])
def test_conformance(rig, model):
    output = conformance(rig, model)
    results = ktap_results(output)
    assert all(results.values()), output
    assert {"every_event_counts_every_program_exactly", "no_skid_at_any_step_of_any_program",
            "lvtpc_delivers_and_masks_in_x2apic_mode"} <= set(results)
    assert all("is absent" in line for line in re.findall(r"^vpmu: .*", output, re.MULTILINE))


@pytest.mark.parametrize("options, message", [
    (["--event-filter", "-all,cycles,instructions"], "event rc2 (branches) is absent"),
    (["--smt", "split"], f"within this vCPU's quota of {COUNTERS // 2}"),
])
def test_a_limit_reaches_the_source_and_is_said(rig, options, message):
    with pytest.raises(GuestError) as failure:
        conformance(rig, "zen2", *options, only="counters_count_different_events_at_once")
    assert message in str(failure.value) and "not ok 1" in str(failure.value)


def test_doctor_names_the_source(rig):
    assert source_findings(rig) == [("ok", "perf: KVM guests count on the host's counters"),
                                    ("ok", f"all {COUNTERS} are free")]


def test_doctor_finds_a_counter_that_the_host_has_taken(rig):
    pin = ["perf", "stat", "--cpu", "1", "-e", "cycles:D,branches:D", "--"]
    verdict, finding = source_findings(rig, *pin)[1]
    assert verdict == "note"
    assert f"the host has taken 2 of {COUNTERS} on CPU 1" in finding


@pytest.mark.parametrize("level, left", [(2, "only user mode"), (3, "only cycles")])
def test_doctor_says_what_a_strict_perf_event_paranoid_leaves(rig, level, left):
    with sysctl(rig, "perf_event_paranoid", level):
        [(verdict, finding)] = source_findings(rig, *NOBODY)
    assert verdict == "note" and left in finding and CURE in finding


def test_the_cure_for_perf_event_paranoid_works(rig):
    with sysctl(rig, "perf_event_paranoid", 1):
        assert [verdict for verdict, _ in source_findings(rig, *NOBODY)] == ["ok", "ok"]


@pytest.mark.parametrize("options", [["--source", "perf"], ["--pmu", "zen2"]])
def test_a_guest_that_the_clock_cannot_serve_does_not_start_on_closed_counters(rig, options):
    with sysctl(rig, "perf_event_paranoid", 3):
        status, output = outcome_in(rig, *POWERLESS, "boot", "--accel", "kvm", *options,
                                    KERNELS / "conformance")
    assert status == 125 and CURE in output and output.count("\n") == 1


@pytest.mark.parametrize("level, options, counted", [
    (3, [], ["cycles", "instructions"]),
    pytest.param(3, ["--pmu", "skylake"], ["cycles"], marks=pytest.mark.full_only),
    pytest.param(2, ["--pmu", "zen2"], ["cycles:u", "instructions:u"], marks=pytest.mark.full_only),
], ids=["kvms-own", "clock", "user-mode"])
def test_a_command_gets_the_most_that_perf_event_paranoid_allows(rig, level, options, counted):
    """The guest's user is root only in name, like the host's."""
    with sysctl(rig, "perf_event_paranoid", level):
        output = rig.run(*POWERLESS, "run", "--accel", "kvm", "--mem", "256M", *options, "--",
                         "setpriv", "--bounding-set=-all",
                         "perf", "stat", "-x,", "-e", "cycles,instructions", "true")
    assert re.findall(r"^[1-9]\d*,,([^,]*)", output, re.M) == counted, output
    assert output.count(CURE) == 1 and ("--pmu host" in output) == (not options)
