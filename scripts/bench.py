# SPDX-License-Identifier: MIT
"""Measures what counting, sampling and the models cost a guest, beside other ways to the same.

Guests with the same CPU stay up, one for each set-up. In each round they take turns at each
workload, timed from the host. A ratio compares runs from one round, which are seconds apart at
most, so that a slow spell of the machine falls on both. Documentation/users/performance.md
describes the set-ups.
"""

import argparse
import contextlib
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from guest_shell import GuestError, GuestShell, guest_shell

BUILD = Path(__file__).resolve().parents[1] / "build"
VPMU = BUILD / "bin/vpmu"
EXACT = ["instructions", "branches"]
EVENTS = [*EXACT, "cycles"]
MODELLED = ["branch-misses", "L1-dcache-loads", "L1-dcache-load-misses", "cache-misses"]
ONE_CPU = str(max(os.sched_getaffinity(0)))
FLAT = ["--core", "flat"]
# In a QEMU option, a comma is written twice.
PLUGIN = "file=" + str(BUILD / "tests/libinsn.so").replace(",", ",,") + ",inline=true"


class Setup(NamedTuple):
    arguments: list[str]  # of vpmu; none for the host
    events: list[str] = []  # that the guest's perf must have counted
    host_tool: list[str] = []  # that runs vpmu, or else the workloads


def counting(events: list[str], *vm_options: str, per_task: bool = False) -> Setup:
    return Setup(["run", *vm_options, "--", "perf", "stat", "-x,", "-e", ",".join(events),
                  *([] if per_task else ["-a"]), "--"], events)


def recording(*options: str) -> Setup:
    return Setup(["record", *options, "-o", str(BUILD / "bench.data"), "--"])


def simulating(tool: str) -> Setup:
    return Setup([], host_tool=["valgrind", f"--tool={tool}", "--cache-sim=yes", "--branch-sim=yes",
                                "--trace-children=yes", f"--{tool}-out-file=/dev/null"])


POWER = ["--pmu", "power9"]
# The later -cpu wins, and names no vpmu.
STOCK_POWER = [*POWER, "--qemu-arg", "-cpu", "--qemu-arg", "power9"]

# By table. The first of each is its baseline.
SETUPS = {
    "idle": {
        "no PMU": Setup(["run", "--pmu", "off", "--"]),
        "PMU idle": Setup(["run", "--"]),
        "host": Setup([]),
    },
    "x86": {
        "no PMU": Setup(["run", "--pmu", "off", "--"]),
        "counting": counting(EXACT),
        "with flat cycles": counting(EVENTS, *FLAT),
        "counting per task": counting(EXACT, per_task=True),
        "insn plugin": Setup(["run", "--pmu", "off", "--qemu-arg", "-plugin", "--qemu-arg", PLUGIN,
                              "--"]),
        "host sampling": recording("-g", "-e", "instructions", "-c", "1000000"),
    },
    "exact": {
        "no PMU": Setup(["run", "--pmu", "off", "--"]),
        "instructions": recording("--exact"),
    },
    "two": {
        "no PMU": Setup(["run", "--smp", "2", "--pmu", "off", "--"]),
        "counting": counting(EXACT, "--smp", "2"),
    },
    "models": {
        "no PMU": Setup(["run", "--pmu", "off", "--"]),
        "core": counting(["instructions", "cycles", *MODELLED]),
        "host callgrind": simulating("callgrind"),
        "flat": counting(["instructions", "cycles", *MODELLED], *FLAT),
        "host cachegrind": simulating("cachegrind"),
    },
    "cycles": {
        "no PMU": Setup(["run", "--pmu", "off", "--"]),
        "one host CPU": counting(EVENTS)._replace(host_tool=["taskset", "--cpu-list", ONE_CPU]),
        "host sampling": recording("-g"),
    },
    "power": {
        "vpmu idle": Setup(["run", *POWER, "--"]),
        "counting": counting(EVENTS, *POWER),
        "QEMU's idle": Setup(["run", *STOCK_POWER, "--"]),
        # It has no branches.
        "QEMU's counting": counting(["instructions", "cycles"], *STOCK_POWER),
    },
}


class Workload(NamedTuple):
    kind: str
    script: str
    only_for: str = ""  # one table


MAKE_INPUT = "perl -le 'srand 1; print int rand 1e6 for 1 .. 200000' >input"
WORKLOADS = {
    "sha256": Workload("CPU-bound", "sha256sum" + " input" * 20),
    "gzip": Workload("CPU-bound", "head -c 700000 input | gzip"),
    # Long enough for cachegrind's start-up not to matter.
    "xz": Workload("memory-bound", "xz -T1 <input", only_for="models"),
    "perl": Workload("branchy", "perl -e '$sum += $_ % 3 ? $_ : -1 for 1 .. 1000000'"),
    "sort": Workload("branchy", "head -n 100000 input | sort -n"),
    "dd": Workload("syscall-heavy", "dd if=/dev/zero bs=1 count=200000 status=none"),
    # Little but context switches.
    "pipe": Workload("syscall-heavy", "perl -e '" + """
        pipe PING_IN, PING; pipe PONG_IN, PONG;
        if (fork) { syswrite PING, 1 and sysread PONG_IN, $_, 1 for 1 .. 5000; wait }
        else { for my $i (1 .. 5000) { sysread PING_IN, $_, 1; syswrite PONG, 1 } }'"""),
}

# Runs a line of shell.
Shell = Callable[[str], object]
# Seconds for each round, by workload and set-up.
Timings = dict[str, dict[str, list[float]]]


def progress(text: str) -> None:
    print(f"  BENCH   {text}", file=sys.stderr, flush=True)


def time_workload(shell: Shell, name: str, table: str) -> float:
    line = f"{WORKLOADS[name].script} >/dev/null"
    start = time.perf_counter()
    shell(f"{{ {line} & }} && {line} && wait $!" if table == "two" else line)
    return time.perf_counter() - start


def boot(stack: contextlib.ExitStack, setup: Setup) -> GuestShell:
    subcommand, *rest = setup.arguments
    return stack.enter_context(
        guest_shell([*setup.host_tool, VPMU, subcommand, "--env", "LC_ALL=C", *rest]))


def in_guest(guest: GuestShell) -> Shell:
    return lambda line: guest.script(f"cd /run && {line}")


def on_host(stack: contextlib.ExitStack, tool: list[str]) -> Shell:
    directory = stack.enter_context(tempfile.TemporaryDirectory())
    return lambda line: subprocess.run(["env", "LC_ALL=C", *tool, "/bin/sh", "-c", line],
                                       cwd=directory, stderr=subprocess.DEVNULL, check=True)


def check_counted(perf_output: str, events: list[str]) -> None:
    """A PMU that sat idle would look cheap."""
    rows = [line.split(",") for line in perf_output.splitlines()]
    counted = [row[2] for row in rows
               if len(row) > 4 and row[0].isdigit() and int(row[0]) and row[4] == "100.00"]
    if counted != events:
        raise GuestError(f"perf did not count {', '.join(events)} throughout:\n{perf_output}")


def check_sampled(said: str) -> None:
    """So would a period that was raised."""
    if not re.fullmatch(r"vpmu: wrote [1-9]\d* .*\n", said):
        raise GuestError(f"the host did not sample throughout:\n{said}")


def measure(table: str, workloads: list[str], rounds: int) -> Timings:
    setups = SETUPS[table]
    timings: Timings = {name: {setup: [] for setup in setups} for name in workloads}
    with contextlib.ExitStack() as stack:
        progress(f"booting and warming up: {', '.join(setups)}")
        guests = {name: boot(stack, setup) for name, setup in setups.items() if setup.arguments}
        shells = {name: in_guest(guests[name]) if name in guests
                  else on_host(stack, setup.host_tool) for name, setup in setups.items()}
        for shell in shells.values():
            shell(MAKE_INPUT)
            # The first run reads the program from the host, and has QEMU translate it.
            for name in workloads:
                time_workload(shell, name, table)
        order = list(setups)
        for number in range(1, rounds + 1):
            progress(f"round {number} of {rounds}")
            for name in workloads:
                for setup in order:
                    timings[name][setup].append(time_workload(shells[setup], name, table))
            order.append(order.pop(0))
        for name, (arguments, events, *_) in setups.items():
            if events:
                check_counted(guests[name].finish(), events)
            elif arguments[:1] == ["record"]:
                check_sampled(guests[name].finish())
    return timings


def describe(ratios: list[float]) -> str:
    low, median, high = statistics.quantiles(ratios, n=4, method="inclusive")
    digits = 3 if median < 0.5 else 2
    return f"{median:.{digits}f} ({low:.{digits}f}-{high:.{digits}f})"


def print_table(table: str, timings: Timings, rounds: int) -> None:
    baseline, *others = SETUPS[table]
    row = "{:<10}{:<15}{:>10}" + "{:>22}" * len(others)
    print(f"\n{table}, against the first set-up: median (quartiles) of {rounds} rounds\n")
    print(row.format("workload", "kind", baseline, *others))
    medians = []
    for name, seconds in timings.items():
        ratios = [[taken / base for taken, base in zip(seconds[setup], seconds[baseline])]
                  for setup in others]
        print(row.format(name, WORKLOADS[name].kind,
                         f"{statistics.median(seconds[baseline]):.2f} s", *map(describe, ratios)))
        medians.append([statistics.median(each) for each in ratios])
    print(row.format("all", "geometric mean", "",
                     *(f"{statistics.geometric_mean(column):.2f}" for column in zip(*medians))))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("-r", "--rounds", type=int, default=15, help="default: %(default)s")
    parser.add_argument("-w", "--workload", action="append", choices=list(WORKLOADS),
                        help="run only this workload; may be repeated")
    parser.add_argument("-t", "--table", choices=list(SETUPS), help="measure only this one")
    options = parser.parse_args()
    if options.rounds < 2:
        parser.error("a spread needs --rounds 2 or more")
    workloads = list(dict.fromkeys(options.workload or WORKLOADS))
    try:
        for table in [options.table] if options.table else SETUPS:
            chosen = [name for name in workloads if WORKLOADS[name].only_for in ("", table)]
            if chosen:
                print_table(table, measure(table, chosen, options.rounds), options.rounds)
    except FileNotFoundError as error:
        sys.exit(f"bench.py: {error.filename} is missing: run `make bench`, which builds it")
    except (GuestError, subprocess.CalledProcessError) as error:
        sys.exit(f"bench.py: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
