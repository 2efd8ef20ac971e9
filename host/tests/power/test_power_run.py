# SPDX-License-Identifier: MIT
"""`vpmu run` and `vpmu boot` with a POWER PMU, on an x86 host."""

import fcntl
import os
import re
import signal
import subprocess
import termios
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.linux_guest import COUNTED
from support.ordinary_user import ordinary_user
from support.product import BUILD, TIMEOUT, VPMU, assert_refused, vpmu
from vm.test_run_process import read_until

RUN = ["run", "--pmu", "power9"]
POWER_KERNEL = BUILD / "guest-tests/powerpc/shares"
X86_LINUX = BUILD / "share/vpmu/kernels/6.12/vmlinux"


@pytest.mark.parametrize("arguments, cause, cure", [
    ([*RUN, "--accel", "kvm", "true"], "emulation only", "--accel tcg"),
    ([*RUN, "--mem", "1000M", "true"], "steps of 256M", "--mem"),
    ([*RUN, "--mem", "256M", "true"], "more memory", "512M"),
    ([*RUN, "--threads", "3", "true"], "3 threads", "up to 8"),
    ([*RUN, "--rw", "/usr/lib", "true"], "its own /usr/lib", "elsewhere"),
    ([*RUN, "--kernel", X86_LINUX, "true"], "is for x86", "ppc64le vmlinux"),
    (["boot", "--pmu", "power9", X86_LINUX], "is for x86", "--pmu"),
    (["boot", POWER_KERNEL], "is for POWER", "--pmu"),
    (["record", "--symbols", POWER_KERNEL, "true"], "not for x86", "the guest's own"),
    (["stat", "--pmu", "power9", "-e", "PM_INST_CMP", "true"], "unknown event", "PM_INST_CMPL"),
    (["stat", "--pmu", "power9", "-e", "inst_retired:any_p", "true"], "unknown event", "power9"),
    (["stat", "--pmu", "power9", "-e", "cpu/event=2,umask=1/", "true"], "'umask=1'", "event"),
])
def test_mistake_gets_one_line_with_cause_and_cure(arguments, cause, cure, tmp_path):
    assert_refused(vpmu(*arguments, cwd=tmp_path), cause, cure)


def test_boot_ends_when_the_guest_powers_off():
    result = vpmu("boot", "--pmu", "power8", "--append", "rounds=1", POWER_KERNEL)
    assert (result.returncode, result.stdout, result.stderr) == (0, "spinning\n", "")


def test_files_terminal_and_signals(tmp_path):
    """termios has other bits and indices on POWER, so the modes must be translated."""
    work, other = tmp_path / "work", tmp_path / "other"
    work.mkdir()
    other.mkdir()
    (work / "given").write_text("from the host\n")
    master, slave = os.openpty()
    termios.tcsetwinsize(master, (31, 97))
    modes = termios.tcgetattr(slave)
    modes[0] &= ~termios.IXON
    modes[3] |= termios.TOSTOP
    modes[6][termios.VINTR] = b"\x07"
    termios.tcsetattr(slave, termios.TCSANOW, modes)
    script = f"""{{ uname -m; nproc; echo "$WORD"; cat given; stty size; }} >report
                 stty -a >{other}/modes; touch /usr/bin/x 2>>report
                 echo ready; read line; echo "got $line"; exec sleep 9999"""

    def take_terminal():
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        fcntl.ioctl(0, termios.TIOCSCTTY, 0)

    with subprocess.Popen([VPMU, *RUN, "--smp", "2", "--rw", other, "--env", "WORD=a b", "--env",
                           "LC_ALL=C", "sh", "-c", script], stdin=slave, stdout=slave, stderr=slave,
                          cwd=work, start_new_session=True, preexec_fn=take_terminal) as process:
        try:
            assert read_until(master, b"\n") == b"ready\r\n"
            os.write(master, b"typex\x7fd\r")
            read_until(master, b"got typed\r\n")
            os.write(master, b"\x07")
            assert process.wait(TIMEOUT) == -signal.SIGINT
        finally:
            process.kill()
    os.close(master)
    os.close(slave)
    assert (work / "report").read_text().splitlines() == [
        "ppc64le", "2", "a b", "from the host", "31 97",
        "touch: cannot touch '/usr/bin/x': Read-only file system"]
    settings = set((other / "modes").read_text().split())
    assert {"^G;", "-ixon", "tostop", "icanon", "onlcr"} <= settings


@pytest.mark.parametrize("pmu, directory", [("power9", COUNTED), ("skylake", COUNTED / "powerpc")])
def test_a_program_for_the_other_architecture_is_named_as_such(pmu, directory):
    assert_refused(vpmu("run", "--pmu", pmu, "./loop", cwd=directory), "another architecture",
                   status=126)


def test_panic_is_a_failure_that_shows_the_console():
    result = vpmu(*RUN, "--root", "sh", "-c", "echo c >/proc/sysrq-trigger")
    assert result.returncode == 125
    assert "the guest crashed before the command ended: Kernel panic" in result.stderr


def test_doctor_boots_a_guest():
    result = vpmu("doctor", "--pmu", "power10")
    assert result.returncode == 0
    assert re.search(r"^ok +guest .*POWER10 PMU driver$", result.stdout, re.M)


@pytest.mark.full_only
def test_two_first_uses_at_once_fetch_one_guest_without_root():
    with ordinary_user() as user, ThreadPoolExecutor() as pool:
        results = list(pool.map(
            lambda word: user.vpmu(*RUN, "sh", "-c", "id -u; cat; exit 42", input=word), "ab"))
        assert [(result.returncode, result.stdout) for result in results] == [
            (42, f"{user.uid}\n{word}") for word in "ab"], results[0].stderr
        if user.identity:
            # The root and the kernel.
            assert sum(result.stderr.count("FETCH") for result in results) == 2
