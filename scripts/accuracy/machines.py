# SPDX-License-Identifier: MIT
"""Runs commands on the host and in guests, so that both execute the same code."""

import hashlib
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple, TypeVar

BUILD = Path(__file__).resolve().parents[2] / "build"
PROGRAMS = BUILD / "guest-tests/accuracy"
DRIVER = PROGRAMS / "programs"
# Inputs, profiles and the host's measurements. Every command runs here.
WORK = BUILD / "accuracy"

# glibc picks its string routines by the CPU's features, and their thresholds by its caches.
TUNABLES = {
    "hwcaps": "-AVX512F,-AVX512CD,-AVX512BW,-AVX512DQ,-AVX512VL,-RTM",
    "x86_non_temporal_threshold": "0xc00000",
    "x86_rep_movsb_threshold": "0x2000",
    "x86_rep_stosb_threshold": "0x800",
}
ENVIRONMENT = {
    "PATH": "/usr/bin:/bin",
    "LANG": "C",
    "GLIBC_TUNABLES": ":".join(f"glibc.cpu.{name}={value}" for name, value in TUNABLES.items()),
    "GOMAXPROCS": "1",
    "PERL_HASH_SEED": "1",
    "PYTHONHASHSEED": "1",
}

Command = Sequence[str | Path]
# Prints the cycles in a nanosecond.
CLOCK_RATE: Command = [DRIVER, "clock"]
Item = TypeVar("Item")
Result = TypeVar("Result")


class Failure(Exception):
    """A program failed, or did not do the work that it should."""


def progress(text: str) -> None:
    sys.stderr.write(f"  BENCH   {text}\n")


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def run(command: Command, environment: dict[str, str] | None = None, stdin: bytes = b"") -> bytes:
    """Returns the stdout of a command, which must succeed."""
    done = subprocess.run(command, cwd=WORK, env=environment, input=stdin, capture_output=True)
    if done.returncode:
        raise Failure(f"status {done.returncode} from: {shlex.join(map(str, command))}\n"
                      + done.stderr.decode(errors="replace").rstrip())
    return done.stdout


def on_host(command: Command) -> bytes:
    return run(command, ENVIRONMENT)


def script(commands: Iterable[Command]) -> Command:
    """One command that runs several, until one fails."""
    return ["sh", "-ec", "\n".join(shlex.join(map(str, command)) for command in commands)]


def huge_page_options() -> list[str]:
    """Gives a guest the host's policy on transparent huge pages."""
    setting = Path("/sys/kernel/mm/transparent_hugepage/enabled")
    chosen = re.search(r"\[(\w+)\]", setting.read_text()) if setting.exists() else None
    return ["--append", f"transparent_hugepage={chosen[1] if chosen else 'never'}"]


class Guests(NamedTuple):
    vpmu: Path
    vm_options: list[str]
    jobs: int

    def run(self, arguments: Command, command: Command) -> bytes:
        """`arguments` are a subcommand of vpmu and its options."""
        settings = [f"--env={name}={value}" for name, value in ENVIRONMENT.items()]
        # Of the caller's environment, vpmu needs only what leads to its cache.
        own = {name: value for name, value in os.environ.items()
               if name in ("PATH", "HOME") or name.startswith(("XDG_", "VPMU_"))}
        return run([self.vpmu, *arguments, *huge_page_options(), *settings, *self.vm_options,
                    "--", *command], own)

    def each(self, job: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        """Runs jobs that start guests, several at a time."""
        with ThreadPoolExecutor(self.jobs) as pool:
            return list(pool.map(job, items))
