# SPDX-License-Identifier: MIT
"""The KVM front end on emulated hosts, which are the same on every machine."""

import re
import shlex
import tempfile
from pathlib import Path

import pytest

from support.bare_metal import KERNELS, ktap_results
from support.kvm_host import SKYLAKE, names_in
from support.linux_guest import COUNTED, PROGRAMS, symbols
from support.migration import KERNEL_ARGUMENTS, write_initramfs
from support.nested_rig import INIT_MAY_EXIT, boot_in, in_rig, outcome_in
from support.product import BUILD, FLAT, VPMU, vpmu

QUICK = ["--mem", "64M", "--smp", 2]


def assert_all_pass(output, *some):
    results = ktap_results(output)
    assert all(results.values()) and set(some) <= set(results), output


@in_rig
@pytest.mark.parametrize("model", ["skylake", "zen2"])
def test_the_front_end_in_the_example_vmm(rig, model):
    output = rig.run("examples/kvm-vmm", model, KERNELS / "kvm/front-end",
                     f"pmu={model} source=perf slack=0 ring-slack=0")
    assert_all_pass(output, "user_code_cannot_forge_a_way_into_the_kernel",
                    "a_loop_counts_to_within_a_thousandth", *names_in("kvm/debug-registers.c"))


@in_rig
def test_a_fourth_watchpoint_beside_a_counter_fails_the_run(rig):
    test = "three_of_four_watchpoints_fire_while_a_counter_counts"
    status, output = outcome_in(rig, VPMU, "boot", "--accel", "kvm", *QUICK, "--append",
                                f"pmu=skylake too-much=yes only={test}", KERNELS / "kvm/front-end",
                                "--", "-bios", "qboot.rom")
    assert f"ok 1 {test}" in output and "not ok" not in output
    assert status == 125 and "fourth hardware breakpoint or watchpoint does not fire" in output


def run_in(rig, *arguments):
    return rig.run(VPMU, "run", "--accel", "kvm", "--mem", "512M", *arguments)


@in_rig
def test_gdb_watches_a_word_while_perf_counts(rig):
    commands = ["starti", "watch *(long *)&memory", "break main", "continue", "set $pc = store_16",
                "set $rdi = &memory", "set $xmm0.v2_int64 = {6, 0}", "continue"]
    output = run_in(rig, "--", "perf", "stat", "-x,", "-e", "instructions", "gdb", "-batch", "-nx",
                    "--readnever", *(word for command in commands for word in ("-ex", command)),
                    PROGRAMS / "tools/debug-status")
    assert "Hardware watchpoint 1" in output, output
    assert re.findall(r"New value = (\d+)", output) == ["6"], output
    assert re.search(r"^[1-9]\d*,,instructions", output, re.M), output


@in_rig
@pytest.mark.full_only
def test_an_intel_guest_sends_ipis_with_its_code_read_only(rig):
    """With KVM's IPIs it would use VMCALL, which kvm-amd writes over at its first use."""
    cpu = f"{SKYLAKE},kvm-pv-ipi=on,kvm-pv-unhalt=on,kvm-pv-sched-yield=on"
    script = ("for cpu in 1 2; do echo 1 >/sys/devices/system/cpu/cpu$cpu/online; done; "
              "perf stat -a -x, -e cycles,sched:sched_switch true")
    output = run_in(rig, "--smp", 3, "--root", "--append", "rodata=on maxcpus=1", "--qemu-arg=-cpu",
                    f"--qemu-arg={cpu}", "--", "sh", "-c", script)
    assert re.search(r"^[1-9]\d*,,cycles", output, re.M), output


@in_rig
@pytest.mark.full_only
def test_the_guest_and_the_host_count_with_kvms_own_pmu(rig):
    output = rig.run(VPMU, "stat", "--accel", "kvm", "--pmu", "host", "--mem", "256M", "-a", "-x,",
                     "-e", "branches:u", "--", "perf", "stat", "-x,", "-e", "instructions:u",
                     COUNTED / "loop")
    counts = {event: int(count) for count, event in re.findall(r"^(\d+),,([^,]*)", output, re.M)}
    totals = symbols("loop")
    assert counts["instructions:u"] == pytest.approx(totals["total_instructions"], rel=0.001)
    assert counts["branches:u"] > totals["total_branches"]


@in_rig
@pytest.mark.full_only
def test_the_host_gives_way_to_kvms_own_pmu(rig):
    """Together they want seven of the six counters."""
    status, output = outcome_in(
        rig, VPMU, "stat", "--accel", "kvm", "--pmu", "host", "--mem", "256M", "-a", "-e",
        "cycles,instructions,branches,cycles:k", "--", "perf", "stat", "-x,", "-e",
        "instructions:u,branches:u,rd1:u", COUNTED / "long_loop")
    totals = symbols("long_loop")
    expected = [totals[f"total_{event}"] for event in ["instructions", "branches", "branches"]]
    counts = [int(count) for count in re.findall(r"^(\d+),,", output, re.M)]
    assert counts == pytest.approx(expected, rel=0.001), output
    assert status == 125 and "no counter left" in output


@in_rig
def test_a_system_reset_resets_the_pmu(rig):
    output = boot_in(rig, *QUICK, "--append", "pmu=skylake reboot=yes", KERNELS / "reset", "--",
                     "-action", "reboot=reset", "-bios", "qboot.rom")
    assert "# resetting the machine" in output
    assert_all_pass(output, "the_second_cpu_has_reset_values")


@in_rig
def test_linux_reads_counters_in_user_space_with_page_table_isolation(rig):
    rounds = 10000
    # Linux 6.1 lets pti=on win over mitigations=off.
    words = [*KERNEL_ARGUMENTS, "pti=on rodata=off rdinit=/bin/sh -- /script"]
    with tempfile.TemporaryDirectory(dir=BUILD) as directory:
        script, initramfs = Path(directory, "script"), Path(directory, "initramfs")
        script.write_text("case $(/bin/dmesg) in *'isolation: enabled'*) echo isolated; esac\n"
                          f"/rdpmc {rounds}\n")
        write_initramfs(initramfs, "/bin/sh", "/bin/dmesg", others=[script, PROGRAMS / "rdpmc"])
        output = boot_in(rig, "--mem", "256M", "--append", " ".join(words),
                         BUILD / "share/vpmu/kernels/6.1/vmlinux", "--", "-initrd", initramfs,
                         "-bios", "qboot.rom", *INIT_MAY_EXIT)
    assert "isolated" in output.split(), output
    for event, expected in ("instructions", 3 + 2 * rounds), ("branches", rounds):
        readings = re.search(rf"^{event} \d+ (\d+) (\d+) ", output, re.MULTILINE)
        assert readings and int(readings[2]) - int(readings[1]) == expected, output


@in_rig
@pytest.mark.parametrize("pmu", ["skylake", "off"])
def test_a_guest_that_kvm_gives_up_on_does_not_hang(rig, pmu):
    boot = [VPMU, "boot", "--accel", "kvm", "--pmu", pmu, *QUICK, KERNELS / "kvm/runaway", "--",
            "-bios", "qboot.rom"]
    *_, message, status = rig.script(shlex.join(map(str, boot)) + " 2>&1 </dev/null; echo $?"
                                     ).splitlines()
    assert message.startswith("vpmu: KVM cannot run the guest any further") and status == "125"


def test_a_host_without_kvm_and_one_whose_rdpmc_does_not_trap_are_refused():
    """Linux 6.1's kvm-amd answers RDPMC with 0, even with its PMU off."""
    boot = shlex.join(map(str, [VPMU, "boot", "--accel", "kvm", *QUICK, KERNELS / "kvm/front-end"]))
    load = shlex.join(["/sbin/modprobe", "--dirname", f"{BUILD}/share/vpmu/kernels/6.1", "kvm-amd"])
    result = vpmu("run", "--pmu", "zen2", "--kernel", "6.1", "--root", "--", "sh", "-c",
                  f"exec 2>&1; {boot}; echo $?; {load}; {boot}; echo $?", cwd=BUILD)
    lines = result.stdout.splitlines()
    assert lines[1::2] == ["125", "125"], result.stdout + result.stderr
    assert "/dev/kvm" in lines[0] and "load the kvm module" in lines[0]
    assert "RDPMC does not trap" in lines[2] and "apt install linux-image-6.12" in lines[2]


@pytest.mark.full_only
def test_a_command_gets_kvms_own_pmu_where_rdpmc_does_not_trap():
    load = shlex.join(["/sbin/modprobe", "--dirname", f"{BUILD}/share/vpmu/kernels/6.1", "kvm-amd"])
    stat = shlex.join(map(str, [VPMU, "run", "--accel", "kvm", "--mem", "256M", "--", "perf",
                                "stat", "-x,", "-e", "instructions:u", COUNTED / "loop"]))
    result = vpmu("run", "--pmu", "zen2", *FLAT, "--kernel", "6.1", "--root", "--", "sh", "-c",
                  f"{load}; {stat}", cwd=BUILD)
    assert "(--pmu host)" in result.stderr and "apt install" in result.stderr
    count = re.search(r"^(\d+),,instructions:u", result.stderr, re.M)
    assert int(count[1]) == pytest.approx(symbols("loop")["total_instructions"], rel=0.001)
