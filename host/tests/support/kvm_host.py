# SPDX-License-Identifier: MIT
"""What the tests of KVM run, and what this machine lacks for them, found without asking vpmu."""

import functools
import re

import pytest

from support.bare_metal import CPUS, KERNELS
from support.linux_guest import output_of
from support.product import BUILD, QEMU, ROOT, run

PROBE = BUILD / "tests/kvm-lacks"
SKYLAKE = f"{CPUS['skylake']},vendor=GenuineIntel,check=off,vpmu=skylake"
# SeaBIOS takes many seconds where KVM works in software.
QUICK_FIRMWARE = ["-bios", "qboot.rom"]
# With no PMU, none of vpmu takes part. A KVM that gives up leaves QEMU paused.
TRY_RING_3 = [QEMU, "-nodefaults", "-no-reboot", "-display", "none", "-cpu", "qemu64,check=off",
              "-serial", "stdio", "-device", "isa-debug-exit,iobase=0xf4,iosize=4",
              *QUICK_FIRMWARE, "-kernel", KERNELS / "kvm/ring-3"]
CAME_BACK = "\nok 1 user_mode_comes_back\n"


def names_in(source):
    """The tests of a kernel's source file that apply to every Intel model."""
    text = (ROOT / "guest-tests/x86" / source).read_text()
    return re.findall(r"^GUEST_TEST(?:\(|_IF\(is_intel, )(\w+)\)", text, re.MULTILINE)


def front_end_tests():
    return names_in("kvm/front-end.c") + names_in("kvm/debug-registers.c")


def register_tests():
    """The conformance suite's tests of skylake's registers, which need nothing counted."""
    return names_in("conformance/registers.c") + [
        "full_width_writes_store_the_value_as_it_is",
        "misc_enable_shows_whether_the_pmu_has_bts_and_pebs", "the_cpu_is_of_the_pmus_vendor"]


def parse_lacks(output):
    return dict(line.split(": ") for line in output.splitlines())


@functools.cache
def lack_of(part):
    if part != "ring 3":
        return parse_lacks(output_of(PROBE)).get(part)
    output = run("timeout", 60, *TRY_RING_3, "-accel", "kvm").stdout
    assert "1..1\n" in output, "the kernel did not even start"
    return None if CAME_BACK in output else "this KVM cannot take a test kernel there and back"


def needs(part, subject=""):
    """Skips the test unless the machine has "kvm", "linux" under it, "counters" or "ring 3"."""
    if lack := lack_of(part):
        pytest.skip(f"{subject}{part}: {lack}")
