# SPDX-License-Identifier: MIT
"""Measures what counting and sampling cost a guest, beside QEMU's inline `insn` plugin.

Five guests with the same CPU stay up: one with no PMU, one with no PMU and the plugin, one that the
host samples with call chains, and two that count instructions, branches and cycles in user and
kernel mode. One of those counts all that runs, as the plugin does. The other counts for each task,
which also gives Linux work to do at every context switch. In each round they take turns at each
workload, timed from the host. A ratio compares runs from one round, which are seconds apart at
most, so that a slow spell of the machine falls on both.
"""

import argparse
import contextlib
import re
import statistics
import sys
import time
from pathlib import Path
from typing import NamedTuple

from guest_shell import GuestError, GuestShell, guest_shell

BUILD = Path(__file__).resolve().parents[1] / "build"
EVENTS = ["instructions", "branches", "cycles"]
# In a QEMU option, a comma is written twice.
PLUGIN = "file=" + str(BUILD / "tests/libinsn.so").replace(",", ",,") + ",inline=true"

BASELINE = "no PMU"
PERF_STAT = ["run", "--", "perf", "stat", "-x,", "-e", ",".join(EVENTS)]
COUNTING = {"counting": [*PERF_STAT, "-a", "--"], "counting per task": [*PERF_STAT, "--"]}
SAMPLING = "host sampling"
SETUPS = {
    BASELINE: ["run", "--pmu", "off", "--"],
    **COUNTING,
    "insn plugin": ["run", "--pmu", "off", "--qemu-arg", "-plugin", "--qemu-arg", PLUGIN, "--"],
    SAMPLING: ["record", "-g", "-e", "instructions", "-c", "1000000", "-o",
               str(BUILD / "bench.data"), "--"],
}


class Workload(NamedTuple):
    kind: str
    script: str


MAKE_INPUT = "perl -le 'srand 1; print int rand 1e6 for 1 .. 200000' >/tmp/input"
WORKLOADS = {
    "sha256": Workload("CPU-bound", "sha256sum" + " /tmp/input" * 20),
    "xz": Workload("CPU-bound", "head -c 400000 /tmp/input | xz -1 -T1"),
    "perl": Workload("branchy", "perl -e '$sum += $_ % 3 ? $_ : -1 for 1 .. 1000000'"),
    "sort": Workload("branchy", "head -n 100000 /tmp/input | sort -n"),
    "dd": Workload("syscall-heavy", "dd if=/dev/zero bs=1 count=200000 status=none"),
    # Little but context switches.
    "pipe": Workload("syscall-heavy", "perl -e '" + """
        pipe PING_IN, PING; pipe PONG_IN, PONG;
        if (fork) { syswrite PING, 1 and sysread PONG_IN, $_, 1 for 1 .. 5000; wait }
        else { for my $i (1 .. 5000) { sysread PING_IN, $_, 1; syswrite PONG, 1 } }'"""),
}

# Seconds for each round, by workload and set-up.
Timings = dict[str, dict[str, list[float]]]


def progress(text: str) -> None:
    print(f"  BENCH   {text}", file=sys.stderr, flush=True)


def time_workload(guest: GuestShell, name: str) -> float:
    start = time.perf_counter()
    guest.script(f"{WORKLOADS[name].script} >/dev/null")
    return time.perf_counter() - start


def boot(stack: contextlib.ExitStack, setup: str, workloads: list[str]) -> GuestShell:
    progress(f"booting and warming up: {setup}")
    subcommand, *rest = SETUPS[setup]
    guest = stack.enter_context(guest_shell([BUILD / "bin/vpmu", subcommand, "--env", "LC_ALL=C",
                                             *rest]))
    guest.script(MAKE_INPUT)
    # The first run reads the program from the host, and has QEMU translate it.
    for name in workloads:
        time_workload(guest, name)
    return guest


def check_counted(perf_output: str) -> None:
    """A PMU that sat idle would look cheap."""
    rows = [line.split(",") for line in perf_output.splitlines()]
    counted = [row[2] for row in rows
               if len(row) > 4 and row[0].isdigit() and int(row[0]) and row[4] == "100.00"]
    if counted != EVENTS:
        raise GuestError(f"perf did not count {', '.join(EVENTS)} throughout:\n{perf_output}")


def check_sampled(said: str) -> None:
    """So would a period that was raised."""
    if not re.fullmatch(r"vpmu: wrote [1-9]\d* samples .*\n", said):
        raise GuestError(f"the host did not sample throughout:\n{said}")


def measure(workloads: list[str], rounds: int) -> Timings:
    timings: Timings = {name: {setup: [] for setup in SETUPS} for name in workloads}
    with contextlib.ExitStack() as stack:
        guests = {setup: boot(stack, setup, workloads) for setup in SETUPS}
        order = list(SETUPS)
        for number in range(1, rounds + 1):
            progress(f"round {number} of {rounds}")
            for name in workloads:
                for setup in order:
                    timings[name][setup].append(time_workload(guests[setup], name))
            order.append(order.pop(0))
        for setup in COUNTING:
            check_counted(guests[setup].finish())
        check_sampled(guests[SAMPLING].finish())
    return timings


def describe(ratios: list[float]) -> str:
    low, median, high = statistics.quantiles(ratios, n=4, method="inclusive")
    return f"{median:.2f} ({low:.2f}-{high:.2f})"


def print_table(timings: Timings, rounds: int) -> None:
    others = [setup for setup in SETUPS if setup != BASELINE]
    row = "{:<10}{:<15}{:>8}" + "{:>20}" * len(others)
    print(f"\nTime as a multiple of the time with no PMU: median (quartiles) of {rounds} rounds\n")
    print(row.format("workload", "kind", BASELINE, *others))
    for name, seconds in timings.items():
        ratios = [[taken / base for taken, base in zip(seconds[setup], seconds[BASELINE])]
                  for setup in others]
        print(row.format(name, WORKLOADS[name].kind,
                         f"{statistics.median(seconds[BASELINE]):.2f} s", *map(describe, ratios)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("-r", "--rounds", type=int, default=15, help="default: %(default)s")
    parser.add_argument("-w", "--workload", action="append", choices=list(WORKLOADS),
                        help="run only this workload; may be repeated")
    options = parser.parse_args()
    if options.rounds < 2:
        parser.error("a spread needs --rounds 2 or more")
    workloads = list(dict.fromkeys(options.workload or WORKLOADS))
    try:
        print_table(measure(workloads, options.rounds), options.rounds)
    except FileNotFoundError as error:
        sys.exit(f"bench.py: {error.filename} is missing: run `make bench`, which builds it")
    except GuestError as error:
        sys.exit(f"bench.py: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
