# SPDX-License-Identifier: MIT
"""Measures how long it takes to count a whole command's instructions, start included.

vpmu, its last release, cachegrind and the bare host take turns at each workload. A ratio compares
runs from one round. Each must print what the host prints.
"""

import argparse
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from accuracy.workloads import SQL

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build"
COUNT = ["run", "--", "perf", "stat", "-e", "instructions", "--"]
# With what each says once it has counted.
WAYS: dict[str, tuple[list[str], str]] = {
    "vpmu": ([str(BUILD / "bin/vpmu"), *COUNT], r"[1-9][\d,]* +instructions"),
    "cachegrind": (["valgrind", "--tool=cachegrind", "--cache-sim=no", "--trace-children=yes",
                    "--cachegrind-out-file=/dev/null"], r"I +refs: +[1-9]"),
    "release": ([str(BUILD / "release/bin/vpmu"), *COUNT], r"[1-9][\d,]* +instructions"),
    "host": ([], ""),
}

JSON = """
import json
orders = [{"id": n, "city": f"city {n % 300}", "items": [{"price": n * i % 500 / 4, "count": i}
           for i in range(n % 6)]} for n in range(20000)]
print(sum(len(json.loads(json.dumps(orders))) for _ in range(5)))
"""
WORKLOADS: dict[str, list[str]] = {
    "bzip2": ["bzip2", "-9c", "text"],
    "perl": ["perl", "-le", "$sum += $_ % 3 ? $_ : -1 for 1 .. 10000000; print $sum"],
    "json": ["/usr/bin/python3", "-c", JSON],
    "float": [str(BUILD / "guest-tests/speed/scalar-float")],
    "gcc": ["gcc", "-O2", "-march=x86-64-v3", "-S", "-o", "-",
            str(ROOT / "guest-tests/accuracy/pairs.c")],
    "sqlite": ["sqlite3", "-init", "/dev/null", ":memory:", f"{SQL} DROP TABLE sale;" * 3],
}


def write_text(path: Path) -> None:
    """About 5 MB of words, of which a few are common and most are rare."""
    draw = random.Random(1)
    words = ["".join(draw.choices("etaoinshrdlucmfw", k=draw.randint(2, 9))) for _ in range(20000)]
    weights = [1 / rank for rank in range(1, len(words) + 1)]
    path.write_text(" ".join(draw.choices(words, weights, k=800000)))


def run(way: str, workload: str, directory: str) -> tuple[float, bytes]:
    prefix, counted = WAYS[way]
    start = time.perf_counter()
    result = subprocess.run(["env", "LC_ALL=C", *prefix, *WORKLOADS[workload]], cwd=directory,
                            stdin=subprocess.DEVNULL, capture_output=True)
    seconds = time.perf_counter() - start
    said = result.stderr.decode(errors="replace")
    if result.returncode or not re.search(counted, said):
        sys.exit(f"bench_speed.py: {way} did not count {workload}:\n{said}")
    return seconds, result.stdout


def run_round(order: list[str], workload: str, directory: str) -> dict[str, float]:
    results = {way: run(way, workload, directory) for way in order}
    for way, (_, output) in results.items():
        if output != results["host"][1]:
            sys.exit(f"bench_speed.py: {workload} printed something else under {way}")
    return {way: seconds for way, (seconds, _) in results.items()}


def print_table(timings: dict[str, list[dict[str, float]]]) -> None:
    others = list(WAYS)[1:]
    row = "{:<10}" + "{:>12}" * len(WAYS) + "{:>22}" * len(others)
    print(row.format("workload", *WAYS, *(f"against {way}" for way in others)))
    medians = []
    for workload, rounds in timings.items():
        spreads = [statistics.quantiles([each["vpmu"] / each[way] for each in rounds], n=4,
                                        method="inclusive") for way in others]
        print(row.format(
            workload, *(f"{statistics.median(each[way] for each in rounds):.2f} s" for way in WAYS),
            *(f"{median:.2f} ({low:.2f}-{high:.2f})" for low, median, high in spreads)))
        medians.append([median for _, median, _ in spreads])
    print(row.format("geom. mean", *[""] * len(WAYS),
                     *(f"{statistics.geometric_mean(column):.2f}" for column in zip(*medians))))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-r", "--rounds", type=int, default=7, help="default: %(default)s")
    parser.add_argument("-w", "--workload", action="append", choices=list(WORKLOADS),
                        help="run only this workload; may be repeated")
    options = parser.parse_args()
    if options.rounds < 2:
        parser.error("a spread needs --rounds 2 or more")
    timings: dict[str, list[dict[str, float]]] = {
        workload: [] for workload in options.workload or WORKLOADS}
    order = list(WAYS)
    with tempfile.TemporaryDirectory() as directory:
        write_text(Path(directory) / "text")
        # This takes the snapshots that later runs resume.
        run_round(order, "perl", directory)
        for number in range(1, options.rounds + 1):
            print(f"  BENCH   round {number} of {options.rounds}", file=sys.stderr, flush=True)
            for workload, rounds in timings.items():
                rounds.append(run_round(order, workload, directory))
            order.append(order.pop(0))
    print(f"\nCounting a command: median (quartiles) of {options.rounds} rounds\n")
    print_table(timings)


if __name__ == "__main__":
    main()
