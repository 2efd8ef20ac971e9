# SPDX-License-Identifier: MIT
"""The times that benchmarks print of themselves, on the host and under `--clock model`."""

import functools
import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from accuracy.machines import (CLOCK_RATE, ENVIRONMENT, PROGRAMS, WORK, Command, Failure, Guests,
                               on_host, progress, run, script)
from accuracy.results import HALVES, Choice, Comparison, compare
from accuracy.store import Job, Measurement, Store

RUNS_IN_ROUND = 3
# From Go's library: a package, a benchmark, and the iterations that take about 10 ms.
GO_BENCHMARKS = [
    ("sort", "SortInt1K", 200),
    ("sort", "StableString1K", 100),
    ("strconv", "Atof64FloatExp", 400000),
    ("strconv", "AppendQuote", 70000),
    ("strings", "ByteByteMap", 20000),
    ("strings", "EqualFold", 60000),
    ("regexp", "Literal", 100000),
    ("regexp", "OnePassShortA", 50000),
    ("fmt", "SprintfFloat", 100000),
    ("fmt", "SprintfStructure", 30000),
]


class Suite(NamedTuple):
    name: str
    programs: list[Path]
    command: Command
    benchmarks: list[str]
    # From the output to the nanoseconds of an iteration of each benchmark.
    parse: Callable[[bytes], dict[str, float]]


def parse_google(output: bytes) -> dict[str, float]:
    return {row["name"].partition("/")[0]: row["real_time"]
            for row in json.loads(output)["benchmarks"]}


def google_suite() -> Suite:
    program = PROGRAMS / "containers"
    names = on_host([program, "--benchmark_list_tests"]).decode().split()
    return Suite("google", [program], [program, "--benchmark_format=json"],
                 [name.partition("/")[0] for name in names], parse_google)


def parse_go(output: bytes) -> dict[str, float]:
    return {name: float(time) for name, time
            in re.findall(r"^Benchmark(\w+)\s+\d+\s+([\d.]+) ns/op", output.decode(), re.M)}


def go_suite() -> Suite:
    """Runs the programs that `go test -bench` would, but builds them on the host."""
    programs = {package: WORK / f"{package}.test" for package, _, _ in GO_BENCHMARKS}
    for package, program in programs.items():
        run(["go", "test", "-c", "-vet=off", "-o", program, package],
            {"PATH": ENVIRONMENT["PATH"], "GOCACHE": str(WORK / "go-cache"),
             "GOPATH": str(WORK / "go")})
    command = script([programs[package], "-test.run=^$", f"-test.bench=^Benchmark{name}$",
                      f"-test.benchtime={iterations}x"]
                     for package, name, iterations in GO_BENCHMARKS)
    return Suite("go", list(programs.values()), command, [name for _, name, _ in GO_BENCHMARKS],
                 parse_go)


def times_in(suite: Suite, output: bytes) -> dict[str, float]:
    times = suite.parse(output)
    if list(times) != suite.benchmarks:
        raise Failure(f"{suite.name} did not run the expected benchmarks:\n{output.decode()}")
    return times


def time_on_host(suite: Suite) -> Measurement:
    """In cycles, since the host's clock rate changes with its load and the model's does not."""
    runs, gigahertz = [], [float(on_host(CLOCK_RATE))]
    for _ in range(RUNS_IN_ROUND):
        runs.append(times_in(suite, on_host(suite.command)))
        gigahertz.append(float(on_host(CLOCK_RATE)))
    return Measurement({name: min(times[name] for times in runs) * max(gigahertz)
                        for name in suite.benchmarks})


def time_in_guests(guests: Guests, suite: Suite) -> dict[str, float]:
    progress(f"clocks: {suite.name} in two guests")
    outputs = guests.each(functools.partial(guests.run, ["run", "--clock", "model"]),
                          [suite.command] * 2)
    paths = [WORK / f"{suite.name}.output-{number}" for number in (1, 2)]
    for path, output in zip(paths, outputs):
        path.write_bytes(output)
    if outputs[0] != outputs[1]:
        raise Failure(f"two runs under --clock model differ: see {paths[0]} and {paths[1]}")
    gigahertz = float(guests.run(["run", "--clock", "model"], CLOCK_RATE))
    return {name: time * gigahertz for name, time in times_in(suite, outputs[0]).items()}


def half_at(place: int) -> str:
    """The benchmarks of a suite go to the halves in turn."""
    return HALVES[place % 2]


def measure(choice: Choice, store: Store, guests: Guests | None) -> list[Comparison]:
    rows = []
    for suite in google_suite(), go_suite():
        halves = {name: half_at(place) for place, name in enumerate(suite.benchmarks)
                  if choice.takes(f"{suite.name}/{name}", half_at(place))}
        if not halves:
            continue
        job = Job(suite.name, suite.command, suite.programs, functools.partial(time_on_host, suite))
        host = store.measure("benchmarks", [job])[suite.name]
        model = time_in_guests(guests, suite) if guests else None
        rows += [compare(f"{suite.name}/{name}", half, "time",
                         [Measurement({"time": each.values[name]}) for each in host],
                         Measurement({"time": model[name]}) if model else None)
                 for name, half in halves.items()]
    return rows
