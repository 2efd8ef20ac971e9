# SPDX-License-Identifier: MIT
"""A QEMU process that a test talks to through QMP."""

import contextlib
import ctypes
import json
import socket
import subprocess
import tempfile
from pathlib import Path

from support.product import QEMU, TIMEOUT, Hung, give_up

PR_SET_THP_DISABLE = 41
# For GLIBC_TUNABLES. Otherwise each thread's heap keeps the most that it ever held. That rises by
# megabytes at random, and a leak can hide in what is free.
ONE_TIGHT_HEAP = "glibc.malloc.arena_max=1:glibc.malloc.mmap_threshold=131072"


class Qemu:
    """Use running_qemu() to get one."""

    def __init__(self, process, monitor, serial, stderr):
        self.process = process
        self._monitor = monitor
        self._serial = serial
        self._stderr = stderr

    def _receive(self, stream):
        try:
            line = stream.readline()
        except TimeoutError:
            stacks = give_up(self.process)
            raise Hung(f"QEMU has fallen silent\n{self.stderr()}{stacks}") from None
        assert line, f"QEMU has ended: {self.stderr()}"
        return line

    def command(self, name, **arguments):
        """Runs a QMP command, which must succeed, and returns its result."""
        self._monitor.write(json.dumps({"execute": name, "arguments": arguments}) + "\n")
        self._monitor.flush()
        while True:
            reply = json.loads(self._receive(self._monitor))
            assert "error" not in reply, f"{name}: {reply}"
            if "return" in reply:
                return reply["return"]

    def serial_line(self):
        return self._receive(self._serial).rstrip("\n")

    def serial_send(self, text):
        """Output that has not been read yet may be lost."""
        self._serial.write(text)
        self._serial.flush()

    def stderr(self):
        return self._stderr.read_text(errors="replace")

    def resident_kib(self):
        rollup = Path(f"/proc/{self.process.pid}/smaps_rollup").read_text()
        return int(rollup.partition("Rss:")[2].split()[0])


def without_huge_pages():
    """With them, resident memory jumps by 2 MiB whenever the host's kernel sees fit."""
    ctypes.CDLL(None).prctl(PR_SET_THP_DISABLE, *map(ctypes.c_ulong, (1, 0, 0, 0)))


@contextlib.contextmanager
def running_qemu(*arguments, program=QEMU):
    """Starts QEMU with a serial port and no other default device, and kills it at the end."""
    with contextlib.ExitStack() as stack:
        command = [program, "-nodefaults", "-display", "none", *arguments,
                   "-mon", "monitor,mode=control", "-serial", "chardev:serial"]
        streams, qemu_ends = [], []
        for name in "monitor", "serial":
            ours, theirs = map(stack.enter_context, socket.socketpair())
            ours.settimeout(TIMEOUT)
            streams.append(stack.enter_context(ours.makefile("rw", errors="replace")))
            qemu_ends.append(theirs)
            command += ["-chardev", f"socket,id={name},fd={theirs.fileno()}"]

        stderr = stack.enter_context(tempfile.NamedTemporaryFile())
        process = stack.enter_context(subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stderr=stderr, preexec_fn=without_huge_pages,
            pass_fds=[end.fileno() for end in qemu_ends]))
        stack.callback(process.kill)
        for end in qemu_ends:
            end.close()

        qemu = Qemu(process, *streams, Path(stderr.name))
        qemu.command("qmp_capabilities")
        yield qemu
