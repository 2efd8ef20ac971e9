# SPDX-License-Identifier: MIT
"""Measures what counting and sampling cost a guest, beside QEMU's own ways to count.

Guests with the same CPU stay up, one for each set-up. In each round they take turns at each
workload, timed from the host. A ratio compares runs from one round, which are seconds apart at
most, so that a slow spell of the machine falls on both. Documentation/performance.md describes the
set-ups.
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


class Setup(NamedTuple):
    arguments: list[str]
    events: list[str] = []  # that the guest's perf must have counted


def counting(events: list[str], *vm_options: str, per_task: bool = False) -> Setup:
    return Setup(["run", *vm_options, "--", "perf", "stat", "-x,", "-e", ",".join(events),
                  *([] if per_task else ["-a"]), "--"], events)


POWER = ["--pmu", "power9"]
# The later -cpu wins, and names no vpmu.
STOCK_POWER = [*POWER, "--qemu-arg", "-cpu", "--qemu-arg", "power9"]

# By architecture. The first of each is its baseline.
SETUPS = {
    "x86": {
        "no PMU": Setup(["run", "--pmu", "off", "--"]),
        "counting": counting(EVENTS),
        "counting per task": counting(EVENTS, per_task=True),
        "insn plugin": Setup(["run", "--pmu", "off", "--qemu-arg", "-plugin", "--qemu-arg", PLUGIN,
                              "--"]),
        "host sampling": Setup(["record", "-g", "-e", "instructions", "-c", "1000000", "-o",
                                str(BUILD / "bench.data"), "--"]),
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


MAKE_INPUT = "perl -le 'srand 1; print int rand 1e6 for 1 .. 200000' >/tmp/input"
WORKLOADS = {
    "sha256": Workload("CPU-bound", "sha256sum" + " /tmp/input" * 20),
    "gzip": Workload("CPU-bound", "head -c 700000 /tmp/input | gzip"),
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


def boot(stack: contextlib.ExitStack, setup: Setup, workloads: list[str]) -> GuestShell:
    subcommand, *rest = setup.arguments
    guest = stack.enter_context(guest_shell([BUILD / "bin/vpmu", subcommand, "--env", "LC_ALL=C",
                                             *rest]))
    guest.script(MAKE_INPUT)
    # The first run reads the program from the host, and has QEMU translate it.
    for name in workloads:
        time_workload(guest, name)
    return guest


def check_counted(perf_output: str, events: list[str]) -> None:
    """A PMU that sat idle would look cheap."""
    rows = [line.split(",") for line in perf_output.splitlines()]
    counted = [row[2] for row in rows
               if len(row) > 4 and row[0].isdigit() and int(row[0]) and row[4] == "100.00"]
    if counted != events:
        raise GuestError(f"perf did not count {', '.join(events)} throughout:\n{perf_output}")


def check_sampled(said: str) -> None:
    """So would a period that was raised."""
    if not re.fullmatch(r"vpmu: wrote [1-9]\d* samples .*\n", said):
        raise GuestError(f"the host did not sample throughout:\n{said}")


def measure(setups: dict[str, Setup], workloads: list[str], rounds: int) -> Timings:
    timings: Timings = {name: {setup: [] for setup in setups} for name in workloads}
    with contextlib.ExitStack() as stack:
        progress(f"booting and warming up: {', '.join(setups)}")
        guests = {name: boot(stack, setup, workloads) for name, setup in setups.items()}
        order = list(setups)
        for number in range(1, rounds + 1):
            progress(f"round {number} of {rounds}")
            for name in workloads:
                for setup in order:
                    timings[name][setup].append(time_workload(guests[setup], name))
            order.append(order.pop(0))
        for name, (arguments, events) in setups.items():
            if events:
                check_counted(guests[name].finish(), events)
            elif arguments[0] == "record":
                check_sampled(guests[name].finish())
    return timings


def describe(ratios: list[float]) -> str:
    low, median, high = statistics.quantiles(ratios, n=4, method="inclusive")
    return f"{median:.2f} ({low:.2f}-{high:.2f})"


def print_table(architecture: str, timings: Timings, rounds: int) -> None:
    baseline, *others = SETUPS[architecture]
    row = "{:<10}{:<15}{:>10}" + "{:>20}" * len(others)
    print(f"\n{architecture}, against the first set-up: median (quartiles) of {rounds} rounds\n")
    print(row.format("workload", "kind", baseline, *others))
    for name, seconds in timings.items():
        ratios = [[taken / base for taken, base in zip(seconds[setup], seconds[baseline])]
                  for setup in others]
        print(row.format(name, WORKLOADS[name].kind,
                         f"{statistics.median(seconds[baseline]):.2f} s", *map(describe, ratios)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("-r", "--rounds", type=int, default=15, help="default: %(default)s")
    parser.add_argument("-w", "--workload", action="append", choices=list(WORKLOADS),
                        help="run only this workload; may be repeated")
    parser.add_argument("-a", "--architecture", choices=list(SETUPS), help="run only its guests")
    options = parser.parse_args()
    if options.rounds < 2:
        parser.error("a spread needs --rounds 2 or more")
    workloads = list(dict.fromkeys(options.workload or WORKLOADS))
    try:
        for name in [options.architecture] if options.architecture else SETUPS:
            print_table(name, measure(SETUPS[name], workloads, options.rounds), options.rounds)
    except FileNotFoundError as error:
        sys.exit(f"bench.py: {error.filename} is missing: run `make bench`, which builds it")
    except GuestError as error:
        sys.exit(f"bench.py: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
