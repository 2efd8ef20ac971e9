# SPDX-License-Identifier: MIT
"""A machine that moves from one QEMU process to the next, and a Linux guest that can live in it."""

import contextlib
import functools
import re
import stat
import time
from pathlib import Path

from support.bare_metal import CPUS
from support.linux_guest import output_of
from support.product import BUILD, QEMU, TIMEOUT
from support.qmp import running_qemu

GUESTS = BUILD / "guest-tests/migration"

# guest-tests/migration/sled.h pauses the machine this way.
PAUSE_ON_REQUEST = ["-device", "pvpanic", "-action", "panic=pause"]

KERNEL_ARGUMENTS = [
    "console=ttyS0 loglevel=1 panic=-1 cryptomgr.notests mitigations=off",
    # These checks compare clocks, and misfire when the host is busy.
    "tsc=reliable no_timer_check",
    # Nothing may take a counter or throttle samples. Linux refuses the last two in the other order.
    "nmi_watchdog=0 sysctl.kernel.perf_event_paranoid=-1 sysctl.kernel.kptr_restrict=0",
    "sysctl.kernel.perf_event_max_sample_rate=100000000 sysctl.kernel.perf_cpu_time_max_percent=0",
]


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


def run_state(qemu):
    return qemu.command("query-status")["status"]


def human_command(qemu, line):
    return qemu.command("human-monitor-command", **{"command-line": line})


def migrate(qemu, uri):
    """Sends the machine off, at full speed, and waits until all of it has left."""
    def completed():
        progress = qemu.command("query-migrate")
        assert progress["status"] != "failed", progress
        return progress["status"] == "completed"

    qemu.command("migrate-set-parameters", **{"max-bandwidth": 1 << 40})
    qemu.command("migrate", uri=uri)
    wait_until(completed)


class Machine(contextlib.AbstractContextManager):
    """`qemu` is the process that has the machine at present."""

    def __init__(self, directory, *arguments, program=QEMU):
        self._start = functools.partial(running_qemu, *arguments, program=program)
        self._uri = f"unix:{directory}/hop"
        self._lifetime = contextlib.ExitStack()
        self.qemu = self._lifetime.enter_context(self._start())

    def __exit__(self, *exception):
        self._lifetime.close()

    def hop(self):
        """Migrates to a new process. Returns the address at which each vCPU left the old one."""
        source = self.qemu
        with self._lifetime.pop_all():
            self.qemu = self._lifetime.enter_context(self._start("-incoming", "defer"))
            self.qemu.command("migrate-incoming", uri=self._uri)
            migrate(source, self._uri)
            registers = human_command(source, "info registers -a")
        wait_until(lambda: run_state(self.qemu) != "inmigrate")
        return [int(address, 16) for address in re.findall(r"[RN]IP[= ](\w+)", registers)]


def cpio_entry(name, mode, content=b""):
    """In the "newc" format, the only one that Linux unpacks."""
    def padded(data):
        return data + bytes(-len(data) % 4)

    name = bytes(name) + b"\0"
    fields = [0, mode, 0, 0, 1, 0, len(content), 0, 0, 0, 0, len(name), 0]
    header = b"070701" + b"".join(b"%08x" % field for field in fields)
    return padded(header + name) + padded(content)


def write_archive(path, files):
    """`files` maps each path in the guest to one on the host."""
    with path.open("wb") as archive:
        for directory in sorted({parent for name in files for parent in name.parents}):
            archive.write(cpio_entry(directory, stat.S_IFDIR | 0o755))
        for name, source in files.items():
            archive.write(cpio_entry(name, stat.S_IFREG | 0o755, source.read_bytes()))
        archive.write(cpio_entry(b"TRAILER!!!", 0))


def write_initramfs(path, *host_programs, others=()):
    """Packs init, echo, the other files in /, and the host's programs with their libraries."""
    files = {Path("/init"): GUESTS / "init", Path("/echo"): GUESTS / "echo"}
    files.update({Path("/", other.name): other for other in others})
    for program in host_programs:
        for name in program, *re.findall(r"(/\S+) \(0x", output_of("ldd", program)):
            files[Path(name)] = Path(name)
    write_archive(path, files)


class Linux(Machine):
    """A guest with no share and no disk. Its init runs each line that it is sent."""

    def __init__(self, directory, initramfs, model, kernel, smp, *arguments):
        super().__init__(
            directory, "-cpu", f"{CPUS[model]},vpmu={model},check=off", "-smp", smp, "-m", "256M",
            "-kernel", BUILD / "share/vpmu/kernels" / kernel / "vmlinux", "-initrd", initramfs,
            "-append", " ".join(KERNEL_ARGUMENTS), "-no-reboot", *arguments)

    def __enter__(self):
        with contextlib.ExitStack() as on_failure:
            on_failure.push(self)
            self.finish()
            on_failure.pop_all()
        return self

    def start(self, script):
        self.qemu.serial_send(f"{script}\n")

    def finish(self):
        """Waits for the script, which must succeed, and returns its output."""
        output = ""
        while "init: status" not in (line := self.qemu.serial_line()):
            output += f"{line}\n"
        assert line == "init: status 0", output + line
        return output

    def run(self, script):
        self.start(script)
        return self.finish()
