# SPDX-License-Identifier: MIT
"""A guest that is really stuck leaves its console, its registers and QEMU's stacks."""

import contextlib
import fcntl
import os
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest

from support import product
from support.bare_metal import KERNELS, qemu_arguments
from support.linux_guest import PROGRAMS, guest_shell
from support.migration import wait_until
from support.nested_rig import GuestError
from support.product import QEMU, TIMEOUT, VPMU, Hung
from stuck import family

SYS_WRITE = 1
RUN = [VPMU, "run", "--pmu", "k8", "--kernel", "6.1", "--smp", 2, "--root", "--"]
# Init never gets its CPU back.
LOCK_UP = f"""taskset -p 1 1 >/dev/null; echo '<0>last words' >/dev/kmsg
              /sbin/rmmod msr; taskset 1 /sbin/insmod {PROGRAMS}/6.1/lockup-pause.ko"""
SPINNING = r"Code=.*f3 90 f3 90 f3 90"


def stack_of(cpu, report):
    thread = re.search(rf"vCPU {cpu} \(thread (\d+)\)", report)[1]
    return re.search(rf"vpmu: thread {thread} .*\n((vpmu:   .*\n)+)", report)[1]


def qemu_of(vpmu):
    return int(Path(f"/proc/{vpmu.pid}/task/{vpmu.pid}/children").read_text())


def lock_up(guest):
    """Returns once the vCPU spins."""
    def spins():
        time.sleep(0.1)
        os.kill(qemu_of(guest.process), signal.SIGURG)
        wait_until(lambda: "end of the vCPUs" in guest.stderr())
        report = guest.stderr()
        guest.stderr_file.truncate(0)
        return re.search(SPINNING, report)

    guest.process.stdin.write(LOCK_UP + "\n")
    guest.process.stdin.flush()
    wait_until(spins)


def assert_shows_the_lockup(report):
    first = report[report.index("vCPU 0 ("):report.index("vCPU 1 (")]
    assert re.search(SPINNING, first) and "HLT=0" in first, report
    assert re.search(r"vCPU 1 \(.*\n(.*\n)*.*RIP=", report)
    assert "main_loop_wait" in report.partition("end of the vCPUs' registers")[2]
    assert re.search(r"^\[ *[\d.]+\] last words$", report, re.M)


def test_a_shell_that_times_out_fails_with_the_evidence(monkeypatch):
    with guest_shell(RUN) as guest:
        lock_up(guest)
        monkeypatch.setattr("guest_shell.TIMEOUT", 0.1)
        with pytest.raises(GuestError) as failure:
            guest.run("true")
        assert guest.process.wait(TIMEOUT) == -signal.SIGABRT
    assert_shows_the_lockup(str(failure.value))


def test_vpmu_gives_up_on_a_guest_that_leaves_a_signal_unanswered():
    with guest_shell(RUN) as guest:
        lock_up(guest)
        guest.process.terminate()
        assert guest.process.wait(TIMEOUT) == 125
        report = guest.stderr()
    assert_shows_the_lockup(report)
    assert report.splitlines()[-1].startswith("vpmu: the guest hung before the command ended")


def is_blocked_in_write(process):
    with contextlib.suppress(OSError):
        return any((thread / "syscall").read_text().startswith(f"{SYS_WRITE} ")
                   for pid, _ in family(process.pid, os.getpid())
                   for thread in Path(f"/proc/{pid}/task").iterdir())


@pytest.fixture
def deadlock(tmp_path, monkeypatch):
    """Runs a command whose QEMU, holding its big lock, logs to a full pipe. Returns the failure."""
    os.mkfifo(tmp_path / "log")
    pipe = os.open(tmp_path / "log", os.O_RDWR | os.O_NONBLOCK)
    os.write(pipe, bytes(fcntl.fcntl(pipe, fcntl.F_GETPIPE_SZ)))
    communicate = subprocess.Popen.communicate

    def start_the_clock_once_stuck(process, *arguments):
        monkeypatch.undo()
        wait_until(lambda: is_blocked_in_write(process))
        return communicate(process, *arguments)

    def run(*command):
        monkeypatch.setattr(subprocess.Popen, "communicate", start_the_clock_once_stuck)
        with pytest.raises(Hung) as failure:
            product.run(*command, "-d", "int", "-D", tmp_path / "log", timeout=0.1)
        report = str(failure.value)
        assert re.search(r"vCPU 0 .* does not answer.*\n(.*\n)*.*[ER]IP=", report), report
        assert "bql_lock" in report
        return report

    yield run
    os.close(pipe)


def test_a_command_that_times_out_shows_a_deadlocked_qemu(deadlock):
    report = deadlock("sh", "-c", 'echo begun; "$@"; exit', "sh",
                      VPMU, "boot", KERNELS / "period-one", "--")
    assert "begun\n" in report
    assert "x86_cpu_exec_interrupt" in stack_of(0, report)


def test_so_does_a_qemu_that_vpmu_did_not_start(deadlock):
    report = deadlock(QEMU, "-nodefaults", "-display", "none",
                      *qemu_arguments("period-one", "skylake"))
    assert "x86_cpu_exec_interrupt" in report
