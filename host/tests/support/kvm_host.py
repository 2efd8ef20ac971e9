# SPDX-License-Identifier: MIT
"""What this machine lacks for the tests of KVM, found without asking vpmu."""

import functools

import pytest

from support.bare_metal import KERNELS
from support.linux_guest import output_of
from support.product import BUILD, QEMU, run

PROBE = BUILD / "tests/kvm-lacks"
# SeaBIOS takes many seconds where KVM works in software.
QUICK_FIRMWARE = ["-bios", "qboot.rom"]
# With no PMU, none of vpmu takes part. A KVM that gives up leaves QEMU paused.
TRY_RING_3 = [QEMU, "-nodefaults", "-no-reboot", "-display", "none", "-cpu", "qemu64,check=off",
              "-serial", "stdio", "-device", "isa-debug-exit,iobase=0xf4,iosize=4",
              *QUICK_FIRMWARE, "-kernel", KERNELS / "kvm/ring-3"]
CAME_BACK = "\nok 1 user_mode_comes_back\n"


def parse_lacks(output):
    return dict(line.split(": ") for line in output.splitlines())


@functools.cache
def lack_of(part):
    if part != "ring 3":
        return parse_lacks(output_of(PROBE)).get(part)
    output = run("timeout", 60, *TRY_RING_3, "-accel", "kvm").stdout
    assert "1..1\n" in output, "the kernel did not even start"
    return None if CAME_BACK in output else "this KVM cannot take a test kernel there and back"


def needs(part):
    """Skips the test unless the machine has "kvm", "counters" or "ring 3"."""
    if lack := lack_of(part):
        pytest.skip(f"{part}: {lack}")
