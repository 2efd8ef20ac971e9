# SPDX-License-Identifier: MIT
"""The KVM front end on emulated hosts, which are the same on every machine."""

import re
import shlex
import tempfile
from pathlib import Path

import pytest

from support.bare_metal import KERNELS, ktap_results
from support.linux_guest import PROGRAMS
from support.migration import KERNEL_ARGUMENTS, write_initramfs
from support.nested_rig import INIT_MAY_EXIT, boot_in, in_rig
from support.product import BUILD, VPMU, vpmu

QUICK = ["--mem", "64M", "--smp", 2]


def assert_all_pass(output, *some):
    results = ktap_results(output)
    assert all(results.values()) and set(some) <= set(results), output


@in_rig
@pytest.mark.parametrize("model", ["skylake", "zen2"])
def test_the_front_end_in_the_example_vmm(rig, model):
    output = rig.run("examples/kvm-vmm", model, KERNELS / "kvm/front-end",
                     f"pmu={model} source=perf")
    assert_all_pass(output, "user_code_cannot_forge_a_way_into_the_kernel",
                    "a_loop_counts_to_within_a_thousandth")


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
    assert "RDPMC does not trap" in lines[2] and "upgrade" in lines[2]
