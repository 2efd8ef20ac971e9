# SPDX-License-Identifier: MIT
"""Compares a core's modelled cycles, profiles and clocks with those of this machine's CPU.

Documentation/users/accuracy.md describes the method.
"""

import argparse
import shutil
import subprocess
import sys
from pathlib import Path

from accuracy import clocks, profiles, real, report, small
from accuracy.machines import BUILD, WORK, Failure, Guests, progress
from accuracy.results import HALVES, Choice
from accuracy.store import Store

PARTS = ["small", "pairs", "real", "profiles", "clocks"]


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("patterns", nargs="*", metavar="PROGRAM", help="run only these; may have wildcards")
    add("-p", "--part", action="append", choices=PARTS, help="run only this; may be repeated")
    add("--half", choices=HALVES, help="run only this half")
    add("--core", metavar="NAME|FILE", help="default: calibrate build/host.core")
    add("--host", choices=["add", "reuse", "forget"], default="add",
        help="what to do with the host's stored measurements; default: %(default)s")
    add("--host-only", action="store_true", help="start no guest")
    add("-r", "--rounds", type=int, default=3, help="on the host; default: %(default)s")
    add("-j", "--jobs", type=int, default=1, help="guests at a time; default: %(default)s")
    add("--quick", action="store_true", help="resume guests from a snapshot; less exact")
    add("--vm-option", action="append", default=[], metavar="OPTION",
        help="one more option for each guest, as in --vm-option=--pmu=zen4")
    add("--vpmu", type=Path, default=BUILD / "bin/vpmu", metavar="FILE",
        help="default: build/bin/vpmu")
    options = parser.parse_args()
    if options.rounds < 1 or options.jobs < 1:
        parser.error("--rounds and --jobs must be 1 or more")
    return options


def prepare_guests(options: argparse.Namespace) -> Guests:
    vpmu, core = options.vpmu.absolute(), options.core
    if not core:
        core = str(BUILD / "host.core")
        progress(f"calibrating {core}")
        subprocess.run([vpmu, "calibrate", "-o", core], stdout=sys.stderr, check=True)
    elif Path(core).is_file():
        core = str(Path(core).absolute())
    repeatable = [] if options.quick else ["--deterministic"]
    return Guests(vpmu, ["--core", core, *repeatable, *options.vm_option], options.jobs)


def measure(options: argparse.Namespace) -> report.Results:
    WORK.mkdir(parents=True, exist_ok=True)
    if options.host == "forget":
        shutil.rmtree(WORK / "host", ignore_errors=True)
    parts = options.part or PARTS
    choice = Choice([options.half] if options.half else HALVES, options.patterns or ["*"])
    store = Store(options.rounds, reuse=options.host == "reuse")
    guests = None if options.host_only else prepare_guests(options)
    results = report.Results()
    if "small" in parts:
        results.cycles["small"] = small.measure("small", choice, store, guests)
    if "pairs" in parts:
        results.cycles["pairs"] = small.measure("pairs", choice, store, guests)
        results.speed_ups = small.speed_ups(results.cycles["pairs"])
    if "real" in parts:
        results.cycles["real"] = real.measure(choice, store, guests)
    if "profiles" in parts:
        results.shares = profiles.measure(choice, store, guests)
    if "clocks" in parts:
        results.times = clocks.measure(choice, store, guests)
    return results


def main() -> None:
    options = parse_options()
    try:
        results = measure(options)
    except FileNotFoundError as error:
        sys.exit(f"bench_accuracy.py: {error.filename} is missing: run `make bench-accuracy`")
    except (Failure, subprocess.CalledProcessError) as error:
        sys.exit(f"bench_accuracy.py: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
    halves = {half: rows for half in HALVES if (rows := results.of_half(half))}
    for half, rows in halves.items():
        report.print_rows(half, rows)
    if options.host_only:
        return
    if not halves:
        sys.exit("bench_accuracy.py: the chosen parts and halves have no such program")
    for half, rows in halves.items():
        report.print_summary(half, rows)


if __name__ == "__main__":
    main()
