# SPDX-License-Identifier: MIT
"""Measures `vpmu report` on a million samples and on ten million, beside `perf report`.

The samples are real ones, with call chains, of gcc, Python and gofmt. The last has lines and
inlined functions. The recording's records are repeated until there are enough.
"""

import os
import statistics
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VPMU = ROOT / "build/bin/vpmu"
WORKLOAD = """gcc -O2 -o /run/demo guest-tests/linux/demo.c
              /usr/bin/python3 -B -m pydoc argparse >/dev/null
              ~/gofmt -l $(/usr/bin/go env GOROOT)/src/go/types/[a-e]*.go"""
ROUNDS = 7
MILLION = 10**6

DATA_SECTION = struct.Struct("<40xQQ")
RECORD_HEADER = struct.Struct("<I2xH")
SECTION = struct.Struct("<QQ")
FEATURE_BITS = slice(72, 104)
PERF_RECORD_SAMPLE = 9


def records(data: bytes) -> Iterator[tuple[bool, bytes]]:
    """Each record, and whether it is a sample."""
    at = 0
    while at < len(data):
        kind, size = RECORD_HEADER.unpack_from(data, at)
        yield kind == PERF_RECORD_SAMPLE, data[at:at + size]
        at += size


def write_profile(path: Path, recording: bytes, samples: int) -> None:
    start, size = DATA_SECTION.unpack_from(recording)
    features = int.from_bytes(recording[FEATURE_BITS], "little").bit_count()
    table_end = start + size + features * SECTION.size
    with path.open("wb") as file:
        file.write(recording[:start])
        for is_sample, record in cycle(records(recording[start:start + size])):
            samples -= is_sample
            file.write(record)
            if not samples:
                break
        growth = file.tell() - start - size
        for offset, length in SECTION.iter_unpack(recording[start + size:table_end]):
            file.write(SECTION.pack(offset + growth, length))
        file.write(recording[table_end:])
        file.seek(DATA_SECTION.size - SECTION.size)
        file.write(SECTION.pack(start, size + growth))


def cost_of(command: list[str | Path], scratch: Path) -> tuple[float, float]:
    """Seconds and megabytes. A child of ours would start out with our own peak of memory."""
    start = time.perf_counter()
    subprocess.run(["/usr/bin/time", "-f", "%M", "-o", scratch / "peak", *command], check=True,
                   stdout=subprocess.DEVNULL)
    return time.perf_counter() - start, int((scratch / "peak").read_text()) / 1000


def main(scratch: Path) -> None:
    os.environ["HOME"] = str(scratch)
    print("  BENCH   recording gcc, Python and gofmt", file=sys.stderr, flush=True)
    subprocess.run(["/usr/bin/go", "build", "-o", "gofmt", "cmd/gofmt"], check=True, cwd=scratch)
    subprocess.run([VPMU, "record", "-g", "-e", "instructions", "-c", "10007", "-o",
                    scratch / "recording", "--", "sh", "-ec", WORKLOAD], check=True, cwd=ROOT,
                   stdin=subprocess.DEVNULL)
    one, ten = scratch / "one", scratch / "ten"
    write_profile(one, (scratch / "recording").read_bytes(), MILLION)
    write_profile(ten, (scratch / "recording").read_bytes(), 10 * MILLION)

    commands: dict[str, list[str | Path]] = {
        "report": [VPMU, "report", "-i", one],
        "report --flamegraph": [VPMU, "report", "-i", one, "--flamegraph", scratch / "graph.svg"],
        "report --sort line": [VPMU, "report", "-i", one, "--sort", "line"],
        "report --html": [VPMU, "report", "-i", one, "--html", scratch / "page.html"],
        "report, ten million": [VPMU, "report", "-i", ten],
        "perf report, no chains": ["perf", "report", "--stdio", "--no-children", "-g", "none",
                                   "-i", one],
        "perf report": ["perf", "report", "--stdio", "--no-inline", "-i", one],
    }
    rounds = [{name: cost_of(command, scratch) for name, command in commands.items()}
              for _ in range(ROUNDS)]
    print(f"\nA million samples: medians of {ROUNDS} rounds\n")
    print(f"{'':<24}{'time':>9}{'of report':>11}{'memory':>10}")
    for name in commands:
        seconds = statistics.median(costs[name][0] for costs in rounds)
        ratio = statistics.median(costs[name][0] / costs["report"][0] for costs in rounds)
        megabytes = max(costs[name][1] for costs in rounds)
        print(f"{name:<24}{seconds:>7.2f} s{ratio:>11.2f}{megabytes:>7.0f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(dir=ROOT / "build") as directory:
        main(Path(directory))
