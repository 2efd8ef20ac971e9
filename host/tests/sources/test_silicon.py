# SPDX-License-Identifier: MIT
"""The perf source on a rig that is as awkward as real hosts: counts are right, or the run fails."""

import re
import shlex

import pytest

from support.bare_metal import KERNELS, ktap_results
from support.kvm_host import QUICK_FIRMWARE
from support.nested_rig import COUNTERS, STRICT_HOST, in_rig, nested_rig, outcome_in
from support.product import VPMU
from support.profiling import SPINNER

SKID, LEAST_PERIOD = 20, 128
# The quirks of the rig's PMU, and the least period that its kernel takes.
WAYS = {
    "all": (["vmrun-in-guest", f"skid={SKID}"], LEAST_PERIOD),
    "vmrun": (["vmrun-in-guest"], 2),
    "skid": ([f"skid={SKID}"], 2),
    "least-period": ([], LEAST_PERIOD),
}
BOOT = [VPMU, "boot", "--accel", "kvm", "--mem", "64M"]
SELFTEST = [VPMU, "doctor", "--selftest", "--accel", "kvm", "--mem", "256M"]
SPOILT = "vpmu: the run has failed, as the guest may have been given wrong results\n"

in_awkward_rig = pytest.mark.xdist_group("awkward-rig")


class AwkwardRig:
    def __init__(self, shell, quirks, least_period):
        self.shell, self.counts_vmrun = shell, "vmrun-in-guest" in quirks
        self.most_skid = least_period - 1 + (SKID if f"skid={SKID}" in quirks else 0)
        self.prefix = ["env", f"LD_PRELOAD={STRICT_HOST}", f"LEAST_PERIOD={least_period}"]

    def run(self, *command):
        return self.shell.run(*self.prefix, *command)


@pytest.fixture(scope="module", params=[
    way if way == "all" else pytest.param(way, marks=pytest.mark.full_only) for way in WAYS])
def awkward(request):
    quirks, least_period = WAYS[request.param]
    with nested_rig(quirks=quirks) as shell:
        yield AwkwardRig(shell, quirks, least_period)


@in_awkward_rig
@pytest.mark.parametrize("model", ["skylake", "zen2"])
def test_counts_of_both_rings_are_exact_and_the_others_marked(awkward, model):
    tests = ["trapped_instructions_count_once_and_as_no_branch",
             "a_loop_counts_to_within_a_thousandth", "an_overflow_interrupts_through_an_x2apic"]
    slack = "slack=0" if awkward.counts_vmrun else "slack=0 ring-slack=0"
    output = awkward.run("examples/kvm-vmm", model, KERNELS / "kvm/front-end",
                         f"pmu={model} source=perf {slack} only={','.join(tests)}")
    assert ktap_results(output) == dict.fromkeys(tests, True)
    assert ("only user or kernel mode is 1 too high" in output) == awkward.counts_vmrun


@in_awkward_rig
def test_an_interrupt_is_no_later_than_the_host_makes_it(awkward):
    output = awkward.run(f"MOST_SKID={awkward.most_skid}", "tests/sources/test-perf",
                         "-t", "short_periods_interrupt_soon_and_lose_no_count")
    assert "# Totals: pass:1 fail:0" in output


@in_awkward_rig
@pytest.mark.full_only
def test_the_selftest_passes(awkward):
    assert "\nPASS: every known count is right" in awkward.run(*SELFTEST)


def test_the_selftest_fails_on_a_rig_that_miscounts():
    with nested_rig(quirks=["overcount=100"]) as shell:
        status, output = outcome_in(shell, *SELFTEST)
    error = re.search(r"^FAIL +instructions:u +loop .* error \+([\d.]+)%", output, re.M)
    assert status == 1 and error and float(error[1]) == pytest.approx(1, abs=0.05), output


def pinning(count):
    return ["perf", "stat", "-o", "/dev/null", "-a", "-e", ",".join(["branches:D"] * count), "--"]


def while_running(guest, sign, commands):
    """A script that starts a guest, waits for it to print @sign, and ends it after the commands."""
    return f"""cd "$(mktemp -dp /run)"
        {shlex.join(map(str, guest))} >console 2>&1 & guest=$!
        until grep -q '{sign}' console; do kill -0 $guest || exit; sleep 0.1; done
        {commands}"""


@in_rig
def test_a_guest_whose_counter_is_taken_away_does_not_end_well(rig):
    """QEMU goes on, and is then asked to quit."""
    qemu = [VPMU.with_name("vpmu-qemu-x86_64"), "-nodefaults", "-display", "none", "-m", "64M",
            "-accel", "kvm", "-cpu", "EPYC-Rome,vpmu=zen2,check=off", "-serial", "stdio",
            *QUICK_FIRMWARE, "-kernel", KERNELS / "count-for-ever", "-append", "pmu=zen2"]
    wait = "until grep -q 'is short' console; do kill -0 $0 || exit; sleep 0.1; done"
    output = rig.script(while_running(qemu, "counted", f"""
        {shlex.join([*pinning(COUNTERS), "sh", "-c", wait])} $guest
        kill $guest; wait $guest; echo status $?; grep -o 'vpmu: .*' console"""))
    assert "status 125\nvpmu: the host took a counter away from instructions:u" in output
    assert output.endswith(SPOILT)


@in_rig
@pytest.mark.parametrize("vmm", ["boot", "example"])
def test_a_count_that_finds_no_counter_fails_the_run(rig, vmm):
    words = "pmu=zen2 cpus=1 kvm-host=zen2 only=counters_count_different_events_at_once"
    command = ([*BOOT, "--pmu", "zen2", "--append", words, KERNELS / "conformance", "--",
                *QUICK_FIRMWARE] if vmm == "boot" else
               ["examples/kvm-vmm", "zen2", KERNELS / "conformance", words])
    status, output = outcome_in(rig, *pinning(COUNTERS - 1), *command)
    assert status == 125 and "so the guest's count of it is short" in output, output


SPINNING = [*BOOT, "--pmu", "zen2", "--monitor", "vm.sock", "--append", "rounds=1000000000000",
            SPINNER, "--", *QUICK_FIRMWARE]
STAT = f"{VPMU} stat -x, -I 300 -o counts -e instructions,branches,cycles --attach vm.sock"
UNTIL_COUNTED = ('until [ -e counts ] && [ "$(wc -l <counts)" -ge 6 ]; '
                 "do kill -0 $client || break; sleep 0.1; done")


@in_rig
def test_the_host_takes_turns_on_the_counters_that_are_left(rig):
    measure = f"{STAT} & client=$!; {UNTIL_COUNTED}; kill $client; wait $client"
    output = rig.script(while_running(SPINNING, "spinning", f"""
        {shlex.join([*pinning(COUNTERS - 1), "sh", "-c", measure])}; status=$?
        kill $guest; wait $guest; cat counts; exit $status"""))
    rows = [line.split(",") for line in output.splitlines() if line.count(",") > 5]
    counted = [row for row in rows if row[1].isdigit()]
    assert {row[3] for row in counted} == {"instructions", "branches", "cycles"}, output
    assert min(float(row[5]) for row in counted) < 50


@in_rig
def test_the_hosts_count_fails_when_its_counter_is_taken_away(rig):
    wait = "until grep -q vpmu: said; do kill -0 $0 || exit; sleep 0.1; done"
    output = rig.script(while_running(SPINNING, "spinning", f"""
        {STAT} 2>said & client=$!; {UNTIL_COUNTED}
        {shlex.join([*pinning(COUNTERS), "sh", "-c", wait])} $client
        wait $client; echo status $?; cat said
        kill $guest; wait $guest; grep -c 'has failed' console; true"""))
    assert re.match(r"status 125\nvpmu: .*no counter left.*\n", output), output
    assert output.endswith("\n0\n"), "the guest counts nothing, and has come to no harm"


@in_rig
def test_a_host_with_a_mediated_pmu_is_refused(rig):
    status, output = outcome_in(
        rig, "env", f"LD_PRELOAD={STRICT_HOST}", "MEDIATED=/", VPMU, "stat", "--accel", "kvm",
        "--pmu", "host", "--mem", "64M", "--boot", SPINNER)
    assert status == 125 and output.count("\n") == 1 and "enable_mediated_pmu=0" in output, output


@in_rig
def test_a_mediated_pmu_that_comes_later_fails_the_hosts_count(rig):
    guest = ["env", f"LD_PRELOAD={STRICT_HOST}", "MEDIATED=mediated", *SPINNING]
    output = rig.script(while_running(guest, "spinning", f"""
        touch mediated; {STAT} & client=$!; {UNTIL_COUNTED} 2>/dev/null
        kill $guest; wait $client; echo status $?; wait $guest; true"""))
    assert re.match(r"vpmu: .*no counter left.*\nstatus 125\n", output), output


@in_awkward_rig
def test_an_attached_count_of_one_ring_is_marked_too(awkward):
    stat = STAT.replace("instructions,", "instructions:k,")
    output = awkward.shell.script(while_running(SPINNING, "spinning", f"""
        {stat} & client=$!; {UNTIL_COUNTED}
        kill $client; wait $client; status=$?; kill $guest; wait $guest; exit $status"""))
    assert ("only user or kernel mode is 1 too high" in output) == awkward.counts_vmrun
