# SPDX-License-Identifier: MIT
"""Measures work on the host's files against the same work on the guest's own tmpfs."""

import argparse
import os
import re
import shlex
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from bench import describe
from guest_shell import guest_shell

ROOT = Path(__file__).resolve().parents[1]
VPMU = ROOT / "build/bin/vpmu"
FILES = 10_000
MANY_FILES = 100_000
FILES_PER_DIRECTORY = 50
TMPFS = "/run/copy"
ENVIRONMENT = {"PATH": "/usr/sbin:/usr/bin", "LC_ALL": "C", "HOME": str(Path.home()),
               "GIT_CONFIG_GLOBAL": os.devnull}

GREP = "! grep -r --exclude-dir=.git 'no such words' ."
MAKEFILE = "program: $(patsubst %.c,%.o,$(wildcard *.c))\n\t$(CC) -o $@ $^\n"


class Workload(NamedTuple):
    name: str
    directory: str
    command: str


WORKLOADS = [
    Workload("git status", "qemu", "git status --short"),
    Workload("grep -r", "qemu", GREP),
    Workload("grep -r, 4K", "small", GREP),
    Workload("make", "project", "make -sB"),
    Workload("Python", "project", "python3 -c 'import argparse, json'"),
    Workload("gcc", "project", "gcc -O2 -c main.c"),
]


def on_host(command: str, directory: Path) -> None:
    subprocess.run(["sh", "-c", command], cwd=directory, env=ENVIRONMENT, check=True,
                   stdout=subprocess.DEVNULL)


def copy_qemu_source(top: Path) -> None:
    """A real project, from the build's cache. Its firmware is in repositories of its own."""
    source = Path(subprocess.check_output(
        ["bash", "-c", '. scripts/lib/common.sh; printf %s "$cache/$qemu_source_entry/source"'],
        cwd=ROOT, text=True))
    files = sorted(path.relative_to(source) for path in source.rglob("*") if path.is_file())
    chosen = [path for path in files if path.parts[0] != "roms"][:FILES]
    assert len(chosen) == FILES, f"{source} lacks QEMU's source"
    for path in chosen:
        (top / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(source / path, top / path)
    on_host("git init -q && git add -f . 2>/dev/null && git -c user.name=bench -c user.email= "
            "-c gc.auto=0 commit -qm files && git gc -q", top)


def make_small_files(top: Path, count: int) -> None:
    """Pieces of C, from 1 to 7 KB each, three directories deep."""
    text = (ROOT / "vpmu/core/counter.c").read_bytes()
    for number in range(count):
        group = number // FILES_PER_DIRECTORY
        path = top / f"part{group // 20}/unit{group % 20}/file{number}.c"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(b"/* %d */\n" % number + text[:1000 + number * 61 % 6000])


def make_project(top: Path) -> None:
    top.mkdir()
    (top / "Makefile").write_text(MAKEFILE)
    (top / "main.c").write_text('#include <stdio.h>\nint main(void) { puts("hello"); }\n')
    for number in range(4):
        (top / f"part{number}.c").write_text(
            f"#include <string.h>\nint part{number}(char *text) {{ return strlen(text); }}\n")


def system_files(workload: Workload, top: Path) -> set[str]:
    """The programs, libraries and headers that it uses, with the links on the way to them."""
    on_host(f"strace -fzqq -o {top}/calls -e trace=%file sh -c {shlex.quote(workload.command)}",
            top / workload.directory)
    named = re.findall(r'"(/(?:usr|lib|bin|etc)[^"]*)"', (top / "calls").read_text())
    pending = {Path(name) for name in [*named, "/bin/sh", "/lib64/ld-linux-x86-64.so.2"]}
    found = set()
    while pending:
        path = pending.pop()
        pending |= {path.parent} - {path}
        place = path.parent.resolve() / path.name
        if path.name != ".." and os.path.lexists(place) and str(place) not in found:
            found.add(str(place))
            if place.is_symlink():
                pending.add(place.parent / place.readlink())
    return found


def two_runs(top: Path, workload: Workload, on_tmpfs: bool, options: list[str]) -> list[float]:
    """In a new guest, which has neither cached nor translated any of it."""
    directory = top / workload.directory
    with guest_shell([VPMU, "run", "--root", *options, "--"], cwd=top, env=ENVIRONMENT) as guest:
        if on_tmpfs:
            guest.script(f"mkdir -p {TMPFS}/dev {TMPFS}/tmp && mount --bind /dev {TMPFS}/dev && "
                         f"tar xf '{workload.name}.tar' -C {TMPFS}")
        if on_tmpfs and workload.command.startswith("git"):
            # The copies have other inode numbers.
            guest.run("git", "-C", f"{TMPFS}{directory}", "update-index", "--refresh")
        enter = ["chroot", TMPFS if on_tmpfs else "/", "sh", "-c"]
        guest.run(*enter, "true")
        times = []
        for _ in range(2):
            start = time.perf_counter()
            guest.run(*enter, f"cd {directory} && {workload.command}")
            times.append(time.perf_counter() - start)
        return times


def print_workloads(top: Path, workloads: list[Workload], rounds: int, options: list[str]) -> None:
    row = "{:<12}{:>10}{:>20}{:>10}{:>20}"
    print(f"\nThe host's files, in multiples of the guest's own tmpfs: {rounds} rounds\n")
    print(row.format("workload", "tmpfs", "first time", "tmpfs", "second time"))
    for workload in workloads:
        (top / "needed").write_text("\n".join(sorted(system_files(workload, top))))
        on_host(f"tar cf '{workload.name}.tar' {top / workload.directory} --no-recursion "
                "-T needed 2>/dev/null", top)
        pairs = [(two_runs(top, workload, True, options), two_runs(top, workload, False, options))
                 for _ in range(rounds)]
        cells = []
        for run in range(2):
            cells += [f"{statistics.median(own[run] for own, _ in pairs):.2f} s",
                      describe([shared[run] / own[run] for own, shared in pairs])]
        print(row.format(workload.name, *cells), flush=True)


def print_scaling(top: Path, rounds: int, options: list[str]) -> None:
    """QEMU may have only a hundredth as many descriptors as there are files."""
    def seconds(directory: str) -> float:
        # The host's disk is not what is measured.
        on_host(f"sync; {GREP}", top / directory)
        with guest_shell(["prlimit", f"--nofile={MANY_FILES // 100}", VPMU, "run", *options, "--"],
                         cwd=top, env=ENVIRONMENT) as guest:
            guest.script(f"cd project && {GREP}")
            start = time.perf_counter()
            guest.script(f"cd {directory} && {GREP}")
            return time.perf_counter() - start

    make_small_files(top / "large", MANY_FILES)
    ratios = [seconds("large") / seconds("small") for _ in range(rounds)]
    print(f"\ngrep -r of {MANY_FILES:,} files takes {describe(ratios)} times that of {FILES:,}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-r", "--rounds", type=int, default=5)
    parser.add_argument("-w", "--workload", choices=[w.name for w in WORKLOADS], action="append")
    parser.add_argument("options", nargs="*", help="for vpmu run, after --")
    arguments = parser.parse_args()
    workloads = [w for w in WORKLOADS if w.name in (arguments.workload or [w.name])]
    top = Path(tempfile.mkdtemp(prefix="vpmu-bench-"))
    try:
        copy_qemu_source(top / "qemu")
        make_small_files(top / "small", FILES)
        make_project(top / "project")
        print_workloads(top, workloads, arguments.rounds, arguments.options)
        if not arguments.workload:
            print_scaling(top, arguments.rounds, arguments.options)
    finally:
        shutil.rmtree(top)


if __name__ == "__main__":
    main()
