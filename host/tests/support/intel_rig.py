# SPDX-License-Identifier: MIT
"""An Intel KVM host that needs no hardware: Linux 6.12 and kvm-intel on Bochs, which emulates VMX.

It has one CPU and no counters, so it serves the clock source. Its time is a count of instructions,
and so does not depend on the machine's speed. A boot runs a batch of commands, as root, in the
caller's working directory. It has a copy of each file and program that a command names.

By hand, each argument is a command, or the whole text of a script:

    PYTHONPATH=host/tests /usr/bin/python3 -B -m support.intel_rig 'uname -r' "$(cat SCRIPT)"
"""

import lzma
import os
import re
import shlex
import shutil
import struct
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from support.linux_guest import output_of
from support.migration import write_archive
from support.nested_rig import KERNEL, GuestError
from support.product import BUILD, QEMU, TIMEOUT, VPMU, Hung, run

BOOT_SECTOR = BUILD / "guest-tests/bochs/boot-sector"
# Where the boot sector looks for Linux's entry point.
LOAD_ADDRESS = 0xf00000
MIB = 1 << 20
MEMORY_MIB = 512
BLOCK_BYTES = 128 << 10
INSTRUCTIONS_PER_SECOND = 200_000_000
# Of the rig's own time. Only there to end a command that hangs, so that the next can run.
COMMAND_SECONDS = 20

# Bochs 3 offers posted interrupts, but refuses KVM's descriptor for them.
MODULES = {"irqbypass": "", "kvm": "", "kvm-intel": "enable_apicv=0"}
FIRMWARE = [BUILD / "share/vpmu/qemu" / name
            for name in ("qboot.rom", "bios-256k.bin", "kvmvapic.bin", "multiboot_dma.bin")]
PATH = "/usr/bin:/usr/sbin:/bin:/sbin"
MARK = "intel-rig:"

KERNEL_ARGUMENTS = [
    # A triple fault ends Bochs.
    "console=ttyS0,115200 loglevel=1 panic=-1 reboot=t",
    # The CPU's model claims a rate that its TSC does not have, and XSAVE sizes that do not add up.
    f"tsc_early_khz={INSTRUCTIONS_PER_SECOND // 1000} tsc=reliable no_timer_check noxsave",
    # The rest saves time. Bochs takes as long over each byte of REP MOVSB as over a whole word.
    "clearcpuid=erms init_on_alloc=0 rodata=off mitigations=off cryptomgr.notests",
    "acpi=off pci=off initcall_blacklist=jent_mod_init,trace_eval_init,tracer_init_tracefs,"
    "init_blk_tracer,load_system_certificate_list",
]

# Of Debian's displays, only `term` needs neither a socket nor a window. It draws on a
# pseudo-terminal of its own.
CONFIGURATION = f"""
display_library: term
cpu: model=corei7_skylake_x, ips={INSTRUCTIONS_PER_SECOND}, reset_on_triple_fault=0
clock: sync=none, time0=1700000000
memory: guest={MEMORY_MIB}, host={MEMORY_MIB}
romimage: file=/usr/share/bochs/BIOS-bochs-latest, options=fastboot
vgaromimage: file=/usr/share/vgabios/vgabios.bin
vga: update_freq=1, realtime=0
optramimage1: file=memory, address={LOAD_ADDRESS:#x}
floppya: 1_44=floppy, status=inserted
boot: floppy
com1: enabled=1, mode=file, dev=console
sound: driver=dummy
speaker: enabled=0
panic: action=fatal
error: action=ignore
info: action=ignore
"""


class Result(NamedTuple):
    returncode: int
    stdout: str
    stderr: str


def files_named_in(script):
    """The files and programs that are words of the script, and what those need to run."""
    for word in {*re.findall(r"""[^\s'"`;|&()<>]+""", script), *re.findall(r"'(.*?)'", script)}:
        path = os.path.abspath(shutil.which(word, path=PATH) or word)
        if os.path.isfile(path) and not path.startswith(("/dev/", "/proc/", "/sys/")):
            yield path
            yield from re.findall(r"(/.+) \(0x", run("ldd", path).stdout)
        if path == str(VPMU):
            yield from files_named_in(shlex.quote(str(QEMU)))


def unpack_module(name, directory):
    """Without its symbols, BTF and signature, over which Linux would take seconds."""
    packed, = KERNEL.glob(f"lib/modules/**/{name}.ko.xz")
    module = directory / f"{name}.ko"
    module.write_bytes(lzma.decompress(packed.read_bytes()))
    output_of("objcopy", "--strip-unneeded", "--remove-section=.BTF", module)
    return module


def initramfs(commands, directory):
    lines = ["#!/bin/sh -e", f"export PATH={PATH}", "mkdir -p /proc /sys /run /tmp",
             "mount -t proc proc /proc", "mount -t sysfs sys /sys", "mount -t devtmpfs dev /dev",
             *(f"insmod /{name}.ko {options}" for name, options in MODULES.items()),
             f"mkdir -p {shlex.quote(os.getcwd())}", f"cd {shlex.quote(os.getcwd())}", "set +e"]
    for command in commands:
        # Its own messages follow the guest's, to cut no line.
        lines += [f"echo {MARK} stdout",
                  f"timeout -k 1 {COMMAND_SECONDS} /bin/sh -c {shlex.quote(command)} "
                  "</dev/null 2>/run/said",
                  f"echo {MARK} status $?", "cat /run/said", f"echo {MARK} end"]
    # This waits until the console has sent everything. Linux then panics, as its init has ended.
    lines += ["stty sane"]
    (directory / "init").write_text("\n".join(lines) + "\n")

    named = files_named_in("\n".join([*lines, *commands]))
    files = {Path(os.path.normpath(name)): Path(name) for name in [*named, *FIRMWARE]}
    for file in directory / "init", *(unpack_module(name, directory) for name in MODULES):
        files[Path("/", file.name)] = file
    write_archive(directory / "initramfs", files)
    return (directory / "initramfs").read_bytes()


def write_memory(path, archive):
    """Lays Linux out as a PVH loader would, which saves Bochs reading and unpacking it."""
    vmlinux = (KERNEL / "vmlinux").read_bytes()
    headers = output_of("readelf", "--wide", "--segments", "--notes", KERNEL / "vmlinux")
    entry = re.search(r"Xen .*\(0x00000012\).* data: (.*)", headers)[1]
    parts = {}
    for row in re.findall(r"LOAD +(\w+) \w+ (\w+) (\w+)", headers):
        offset, address, size = (int(field, 16) for field in row)
        parts[address] = vmlinux[offset:offset + size]
    archive_at = (max(parts) + len(parts[max(parts)])) // MIB * MIB + 2 * MIB

    # The structures are those of Xen's start_info.h. The BIOS keeps the top of both ranges.
    ram = [(0, 0x9f000), (MIB, (MEMORY_MIB - 2) * MIB)]
    modules_at, ram_at, arguments_at = (LOAD_ADDRESS + 0x100 * n for n in (1, 2, 3))
    parts |= {
        LOAD_ADDRESS: bytes.fromhex(entry).ljust(8, b"\0") + struct.pack(
            "<4I4Q2I", 0x336ec578, 1, 0, 1, modules_at, arguments_at, 0, ram_at, len(ram), 0),
        modules_at: struct.pack("<4Q", archive_at, len(archive), 0, 0),
        ram_at: b"".join(struct.pack("<2Q2I", start, size, 1, 0) for start, size in ram),
        arguments_at: " ".join(KERNEL_ARGUMENTS).encode(),
        archive_at: archive,
    }
    with path.open("wb") as memory:
        for address, content in parts.items():
            memory.seek(address - LOAD_ADDRESS)
            memory.write(content)


def run_bochs(directory, timeout):
    """Returns all that was written on the console, and what Bochs said."""
    def console():
        return (directory / "console").read_text(errors="replace")

    (directory / "console").touch()
    (directory / "bochsrc").write_text(CONFIGURATION)
    (directory / "floppy").write_bytes(BOOT_SECTOR.read_bytes().ljust(1440 << 10, b"\0"))
    # Bochs reads `memory` into consecutive blocks, but gives each its address only on first use,
    # so its debugger must use them in order. Before version 3, Debian's starts in that by itself.
    debugger = ["-debugger"] * ("-debugger" in run("bochs", "--help").stderr)
    end = LOAD_ADDRESS + (directory / "memory").stat().st_size
    looks = "".join(f"xp /1 {address}\n" for address in range(LOAD_ADDRESS, end, BLOCK_BYTES))
    (directory / "debugger").write_text(f"{looks}continue\nquit\n")
    try:
        # setpriv has Bochs die with this process, however that ends.
        bochs = run("setpriv", "--pdeathsig", "KILL", "bochs", "-f", "bochsrc", "-rc", "debugger",
                    *debugger, cwd=directory, env={"PATH": PATH, "TERM": "dumb"},
                    start_new_session=True, timeout=timeout)
    except Hung:
        raise Hung(f"Bochs took over {timeout} s. The console:\n{console()}") from None
    return console(), bochs.stderr


def run_on_intel_rig(commands, timeout=TIMEOUT):
    """Runs the lines of shell in one boot, and returns a Result for each."""
    with tempfile.TemporaryDirectory(prefix="vpmu-test-") as name:
        directory = Path(name)
        write_memory(directory / "memory", initramfs(commands, directory))
        console, said = run_bochs(directory, timeout)
    reports = re.findall(rf"{MARK} stdout\n(.*?){MARK} status (\d+)\n(.*?){MARK} end\n", console,
                         re.DOTALL)
    if len(reports) != len(commands):
        raise GuestError(f"the rig ended early\n{said}\nThe console:\n{console}")
    return [Result(int(status), stdout, stderr) for stdout, status, stderr in reports]


def main(commands):
    if not commands or commands[0].startswith("-"):
        sys.exit(__doc__)
    results = run_on_intel_rig(commands)
    for command, result in zip(commands, results):
        print(f"$ {command}\n{result.stdout}{result.stderr}[status {result.returncode}]")
    return max(result.returncode for result in results)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
