# SPDX-License-Identifier: MIT
"""Linux's NMI watchdog, which runs on the cycle counter, catches a CPU with interrupts off."""

import re
import shutil

import pytest

from support import product
from support.linux_guest import PROGRAMS

# Each case waits for billions of cycles. These cover every model, and for each vendor both
# kernels with and without PAUSE.
CASES = [
    ("core2", "6.1", "nop"), ("haswell", "6.12", "nop"),
    ("skylake", "6.1", "pause"), ("icelake", "6.12", "pause"),
    ("k8", "6.1", "nop"), ("zen2", "6.12", "pause"),
    ("zen4", "6.1", "pause"), ("zen4", "6.12", "nop"),
]

LOCK_UP = """
    cd /proc/sys/kernel
    echo 1 >hardlockup_panic
    echo 1 >watchdog_thresh
    echo 1 >nmi_watchdog
    /sbin/rmmod msr
    /sbin/insmod "$OLDPWD/lockup.ko"
"""


@pytest.mark.one_in(6)
@pytest.mark.parametrize("model, kernel, filler", CASES)
def test_the_watchdog_catches_a_spinning_cpu(model, kernel, filler, tmp_path):
    shutil.copy(PROGRAMS / kernel / f"lockup-{filler}.ko", tmp_path / "lockup.ko")
    # A core is slow over that many cycles, unless each PAUSE takes as many as Skylake's does.
    costs = [] if (model, filler) == ("skylake", "pause") else product.FLAT
    result = product.vpmu("run", "-v", "--pmu", model, "--kernel", kernel, *costs, "--smp", 1,
                          "--root", "--", "sh", "-ec", LOCK_UP, cwd=tmp_path)
    assert re.search(r"Watchdog detected hard LOCKUP on cpu 0.*"
                     r"RIP: 0010:spin_with_interrupts_off\+.*"
                     r"Kernel panic - not syncing: Hard LOCKUP", result.stderr, re.DOTALL), \
        result.stderr[-5000:]
    assert result.returncode == 125
