# SPDX-License-Identifier: MIT
"""`vpmu run` as a process: streams, terminals, signals, exit statuses and failures."""

import contextlib
import fcntl
import os
import random
import resource
import select
import signal
import subprocess
import termios
from pathlib import Path
from subprocess import PIPE

import pytest

from support.ordinary_user import ordinary_user
from support.product import TIMEOUT, VPMU, assert_refused, vpmu


@contextlib.contextmanager
def started(script, **options):
    """Starts a shell script in a guest."""
    options = {"stdin": subprocess.DEVNULL, "stdout": PIPE, "stderr": PIPE, **options}
    with subprocess.Popen([VPMU, "run", "--", "sh", "-c", script], **options) as process:
        try:
            yield process
        finally:
            process.kill()


def read_until(fd, marker):
    text = b""
    while not text.endswith(marker):
        assert select.select([fd], [], [], TIMEOUT)[0], text
        byte = os.read(fd if isinstance(fd, int) else fd.fileno(), 1)
        assert byte, text
        text += byte
    return text


def test_large_binary_streams_stay_apart_and_the_status_passes():
    data = random.Random(1).randbytes(3_000_000)
    script = "tee /run/copy; head -c 1000000 /run/copy >/dev/stderr; sleep 9999 & exit 42"
    # vpmu's own files in memory count against `ulimit -f`, and must fit a modest one.
    with started(script, stdin=PIPE, preexec_fn=lambda: resource.setrlimit(
            resource.RLIMIT_FSIZE, (32 << 20, 32 << 20))) as process:
        out, err = process.communicate(data, TIMEOUT)
    assert (process.returncode, out == data, err == data[:1000000]) == (42, True, True)


def test_merged_streams_keep_their_order_and_a_closed_pipe_ends_the_command():
    with started("for i in 1 2 3; do echo o$i; echo e$i >&2; done; exec yes",
                 stderr=subprocess.STDOUT) as process:
        assert read_until(process.stdout, b"y\n").split() == b"o1 e1 o2 e2 o3 e3 y".split()
        process.stdout.close()
        assert process.wait(TIMEOUT) == -signal.SIGPIPE


@pytest.mark.parametrize("mode, kernel", [("ab", "6.12"),
                                          pytest.param("wb", "6.1", marks=pytest.mark.full_only)])
def test_a_file_as_stdout_can_be_opened_again_and_loses_nothing(mode, kernel):
    data = random.Random(2).randbytes(1_000_000)
    script = """echo 1; echo 2 >/dev/stdout; echo 3 >&2; echo 4 >/dev/stderr
                echo 5 >>/proc/self/fd/1; echo 6 | dd of=/dev/fd/1 status=none
                echo 7 | cat; test -f /dev/stdout; test ! -t 1
                cat data; cp data /dev/stdout
                perf record -q echo 8; test -s perf.data
                truncate -s 9 /dev/stdout 2>/dev/null || echo 9
                sleep 9999 &"""
    with ordinary_user() as user:
        (user.cwd / "data").write_bytes(data)
        (user.cwd / "data").chmod(0o644)
        (user.cwd / "log").write_text("0\n")
        with open(user.cwd / "log", mode) as log:
            subprocess.run([user.program, "run", "--kernel", kernel, "sh", "-ec", script],
                           check=True, timeout=TIMEOUT,
                           **user.options(stdin=subprocess.DEVNULL, stdout=log, stderr=log))
        assert (user.cwd / "log").read_bytes().split(data) == [
            b"0\n" * (mode == "ab") + b"1\n2\n3\n4\n5\n6\n7\n", b"", b"8\n9\n"]


def test_signals_get_past_input_and_output_that_nobody_reads():
    script = """trap 'echo caught' TERM; head -c 150000 /dev/zero >&2; echo ready
                while :; do sleep 9999 & wait; done"""
    with open("/dev/zero") as endless, started(script, stdin=endless) as process:
        read_until(process.stdout, b"ready\n")
        process.send_signal(signal.SIGTERM)
        read_until(process.stdout, b"caught\n")
        process.send_signal(signal.SIGUSR1)
        assert process.wait(TIMEOUT) == -signal.SIGUSR1


def test_terminal():
    master, slave = os.openpty()
    termios.tcsetwinsize(master, (31, 97))
    modes = termios.tcgetattr(slave)
    script = """test -t 0 && test -t 1 && test -t 2 && stty size </dev/tty
                read line; echo "got $line"
                while [ "$(stty size)" != '40 120' ]; do :; done
                echo resized; exec sleep 9999"""

    def take_terminal():
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        fcntl.ioctl(0, termios.TIOCSCTTY, 0)

    with started(script, stdin=slave, stdout=slave, stderr=slave, start_new_session=True,
                 preexec_fn=take_terminal) as process:
        assert read_until(master, b"\n") == b"31 97\r\n"
        os.write(master, b"typed\r")
        assert read_until(master, b"got typed\r\n") == b"typed\r\ngot typed\r\n"
        termios.tcsetwinsize(master, (40, 120))
        read_until(master, b"resized\r\n")
        os.write(master, b"\x03")
        assert process.wait(TIMEOUT) == -signal.SIGINT
    assert termios.tcgetattr(slave) == modes
    os.close(master)
    os.close(slave)


@pytest.mark.parametrize("command, status, words", [
    ("no\nsuch", 127, ["'no?such'", "No such file", "install it"]),
    ("/etc/passwd", 126, ["'/etc/passwd'", "Permission denied", "execute"]),
])
def test_command_that_cannot_run(command, status, words):
    assert_refused(vpmu("run", "--", command), *words, status=status)


def test_unknown_sysctl():
    assert_refused(vpmu("run", "--sysctl", "kernel.nonsense=1", "--", "true"),
                   "kernel.nonsense", "sysctl -a")


def test_panic_is_a_failure_that_shows_the_console():
    result = vpmu("run", "--root", "--", "sh", "-c", "echo c >/proc/sysrq-trigger")
    assert (result.returncode, result.stdout) == (125, "")
    assert "sysrq_handle_crash" in result.stderr
    assert result.stderr.splitlines()[-1].startswith(
        "vpmu: the guest crashed before the command ended: Kernel panic")


def test_output_that_is_lost_is_a_failure():
    with open("/dev/full", "w") as full, started("echo lost", stdout=full) as process:
        assert process.wait(TIMEOUT) == 125
        assert b"stdout: No space left on device" in process.stderr.read()


def test_strict_events_makes_an_absent_event_a_failure():
    result = vpmu("run", "--strict-events", "--", "perf", "stat", "-e", "r40f0", "true")
    assert result.returncode == 125
    assert [line[:6] for line in result.stderr.splitlines()] == ["vpmu: "]


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_killing_vpmu_leaves_nothing_behind(number, tmp_path):
    with subprocess.Popen([VPMU, "run", "-v", "--", "sleep", "9999"], stdin=subprocess.DEVNULL,
                          stderr=PIPE, cwd=tmp_path,
                          env={**os.environ, "TMPDIR": str(tmp_path)}) as process:
        try:
            read_until(process.stderr, b"Linux version")
            [qemu] = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
            open_files = [os.readlink(fd) for fd in Path(f"/proc/{qemu}/fd").iterdir()]
            watch = os.pidfd_open(int(qemu))
        finally:
            process.send_signal(number)
        process.communicate(timeout=TIMEOUT)
    assert process.returncode == -number
    assert select.select([watch], [], [], TIMEOUT)[0], "QEMU is still running"
    os.close(watch)
    assert [name for name in open_files if name.startswith("/memfd:initramfs")]
    assert list(tmp_path.iterdir()) == []
