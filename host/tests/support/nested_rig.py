# SPDX-License-Identifier: MIT
"""A KVM host that needs no hardware: Linux 6.12 and kvm-amd, emulated, on the zen2 PMU.

Its counters are as physical as its guests can tell, and yet give exact answers. A test that takes
the `rig` fixture gets root's shell there, and needs the `in_rig` mark so that all share a boot.
"""

import contextlib
import shlex
import sys

import pytest

from support.product import BUILD, FLAT, ROOT, VPMU

sys.path.append(str(ROOT / "scripts"))
from guest_shell import GuestError, guest_shell  # noqa: E402, F401

KERNEL = BUILD / "share/vpmu/kernels/6.12"
COUNTERS = 6
# For LD_PRELOAD. Its source says what it makes the rig refuse.
STRICT_HOST = BUILD / "tests/sources/strict-host.so"
# For QEMU. Linux panics when its init ends, which is how a script in an initramfs finishes.
INIT_MAY_EXIT = ["-action", "panic=none"]

in_rig = pytest.mark.xdist_group("rig")


@contextlib.contextmanager
def nested_rig(cwd=BUILD, quirks=(), **popen_options):
    command = [VPMU, "run", "--pmu", "zen2", *FLAT, "--kernel", "6.12", "--smp", 2, "--threads", 2,
               "--mem", "3G", "--root", *(f"--quirk={quirk}" for quirk in quirks), "--"]
    with guest_shell(command, cwd=cwd, **popen_options) as shell:
        shell.run("/sbin/modprobe", "--dirname", KERNEL, "kvm-amd")
        for cpu in 0, 1:
            siblings = f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list"
            assert shell.run("cat", siblings) == "0-1\n"
        yield shell


def boot_in(rig, *arguments):
    """`vpmu boot` under the rig's KVM. Its own messages follow the guest's, to cut no line."""
    command = shlex.join(map(str, [VPMU, "boot", "--accel", "kvm", *arguments]))
    return rig.script(f"{command} 2>/run/said; status=$?; cat /run/said; exit $status")


def outcome_in(rig, *command):
    """Returns the status, and stdout and stderr together."""
    *lines, status = rig.script(shlex.join(map(str, command)) + "; echo $?").splitlines()
    return int(status), "".join(f"{line}\n" for line in lines)


@pytest.fixture(scope="session")
def rig():
    with nested_rig() as shell:
        yield shell
