# SPDX-License-Identifier: MIT
"""Measures what it takes to start a guest: the time of short runs, and a PMU's memory."""

import re
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BIN = ROOT / "build/bin"
ROUNDS = 7
CPUS = 64

COMMANDS = {
    "true": ["true"],
    "Python": ["/usr/bin/python3", "-c", "import json; print(json.dumps(sum(range(100000))))"],
    "gcc": ["gcc", "-O2", "-o", "demo", str(ROOT / "guest-tests/linux/demo.c")],
}
WAYS: dict[str, list[str]] = {
    "host": [],
    "cold": [str(BIN / "vpmu"), "run", "--cold-boot", "--rw", str(ROOT), "--"],
    "resumed": [str(BIN / "vpmu"), "run", "--rw", str(ROOT), "--"],
}
REPEATABLE = [
    "run", "run --deterministic", "run --neutral", "stat --deterministic -e instructions:u",
    "stat --deterministic", "run --clock model"]


def seconds_for(command: list[str], directory: str) -> float:
    start = time.perf_counter()
    subprocess.run(command, cwd=directory, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL,
                   stderr=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start


def print_times(directory: str) -> None:
    row = "{:<10}" + "{:>10}" * len(WAYS) + "{:>16}"
    print(f"\nShort runs: median of {ROUNDS} rounds\n")
    print(row.format("command", *WAYS, "resumed / cold"))
    for name, command in COMMANDS.items():
        # The first takes the snapshot.
        _, *rounds = [{way: seconds_for(prefix + command, directory)
                       for way, prefix in WAYS.items()} for _ in range(1 + ROUNDS)]
        medians = (statistics.median(times[way] for times in rounds) for way in WAYS)
        ratio = statistics.median(times["resumed"] / times["cold"] for times in rounds)
        print(row.format(name, *(f"{median:.2f} s" for median in medians), f"{ratio:.2f}"))


def print_repeatable_times(directory: str) -> None:
    print(f"\nRepeatable runs of true: median of {3 * ROUNDS} rounds\n")
    _, *rounds = [{way: seconds_for([str(BIN / "vpmu"), *way.split(), "--", "true"], directory)
                   for way in REPEATABLE} for _ in range(1 + 3 * ROUNDS)]
    for way in REPEATABLE:
        print(f"{way:<40} {statistics.median(times[way] for times in rounds):.2f} s "
              f"{statistics.median(times[way] / times['run'] for times in rounds):.2f}")


def resident_kib(pmu: str) -> int:
    """Of a machine that has been built and not started, so that no guest adds its noise."""
    command = [str(BIN / "vpmu-qemu-x86_64"), "-nodefaults", "-display", "none", "-S", "-qmp",
               "stdio", "-smp", str(CPUS), "-cpu", f"Skylake-Client,check=off,pmu={pmu}"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True,
                          bufsize=1) as qemu:
        assert qemu.stdin and qemu.stdout
        qemu.stdin.write('{"execute": "qmp_capabilities"}\n')
        next(line for line in qemu.stdout if "return" in line)
        rollup = Path(f"/proc/{qemu.pid}/smaps_rollup").read_text()
        qemu.kill()
    return int(re.findall(r"Anonymous: +(\d+)", rollup)[0])


def main() -> None:
    with tempfile.TemporaryDirectory() as directory:
        print_times(directory)
        print_repeatable_times(directory)
    more = statistics.median(resident_kib("on") - resident_kib("off") for _ in range(ROUNDS))
    print(f"\nWith {CPUS} vCPUs, each PMU takes {more / CPUS:.0f} KiB")


if __name__ == "__main__":
    main()
