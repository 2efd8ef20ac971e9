# SPDX-License-Identifier: MIT
"""Ends a process that has hung, in such a way that its guests say where they were."""

import contextlib
import os
import select
import signal
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

# From host/qemu/vcpu-report.h.
VCPU_REPORT_SIGNAL = signal.SIGURG
VCPU_REPORT_SECONDS = 3
# Only there in case the report itself hangs.
PATIENCE = 120


def name_of(pid: int) -> str:
    with contextlib.suppress(OSError):
        return Path(f"/proc/{pid}/comm").read_text().strip()
    return ""


def family(pid: int, parent: int) -> Iterator[tuple[int, int]]:
    """A process and its descendants, each with its parent."""
    yield pid, parent
    with contextlib.suppress(OSError):
        for thread in Path(f"/proc/{pid}/task").iterdir():
            for child in (thread / "children").read_text().split():
                yield from family(int(child), pid)


def abort_vpmu(pid: int) -> None:
    handle = os.pidfd_open(pid)
    try:
        signal.pidfd_send_signal(handle, signal.SIGABRT)
        select.select([handle], [], [], PATIENCE)
    finally:
        os.close(handle)


def examine_qemu(pid: int) -> str:
    os.kill(pid, VCPU_REPORT_SIGNAL)
    time.sleep(VCPU_REPORT_SECONDS + 1)
    return subprocess.run(["gdb", "-nx", "-batch", "-iex", "set debuginfod enabled off",
                           "-p", str(pid), "-ex", "thread apply all backtrace 40"],
                          stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT, text=True, errors="replace",
                          timeout=PATIENCE).stdout


def give_up(process: "subprocess.Popen[Any]") -> str:
    """Kills a process, once each QEMU under it has been examined.

    vpmu puts its guest's registers, stacks and console on its own stderr. A QEMU that vpmu did
    not start puts just the registers there, so its stacks are returned.
    """
    stacks = ""
    for pid, parent in list(family(process.pid, os.getpid())):
        with contextlib.suppress(ProcessLookupError, subprocess.TimeoutExpired):
            if not name_of(pid).startswith("vpmu-qemu"):
                continue
            if name_of(parent) == "vpmu":
                abort_vpmu(parent)
            else:
                stacks += examine_qemu(pid)
    process.kill()
    return stacks
