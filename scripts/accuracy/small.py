# SPDX-License-Identifier: MIT
"""The cycles of a turn of each small program, and of each side of each pair."""

import functools

from accuracy.machines import DRIVER, Failure, Guests, on_host, progress, script
from accuracy.results import Choice, Comparison, compare
from accuracy.store import Job, Measurement, Store

SIDES = ["before", "after"]


def chosen(part: str, choice: Choice) -> dict[str, str]:
    """The half of each program, by the name that the driver takes."""
    halves = {}
    for line in on_host([DRIVER, "list"]).decode().splitlines():
        kind, half, name = line.split()
        if kind == part and choice.takes(name, half):
            for program in [f"{name}/{side}" for side in SIDES] if kind == "pairs" else [name]:
                halves[program] = half
    return halves


def parse(output: bytes) -> dict[str, Measurement]:
    rows = [line.split() for line in output.decode().splitlines()]
    return {name: Measurement({"cycles": float(cycles)}, checksum)
            for name, cycles, checksum in rows}


def time_on_host(name: str) -> Measurement:
    return parse(on_host([DRIVER, "time", name]))[name]


def measure(part: str, choice: Choice, store: Store, guests: Guests | None) -> list[Comparison]:
    halves = chosen(part, choice)
    host = store.measure(part, [Job(name, [], [DRIVER], functools.partial(time_on_host, name))
                                for name in halves])
    for name in halves:
        pair, _, side = name.partition("/")
        if side and host[name][0].checksum != host[f"{pair}/before"][0].checksum:
            raise Failure(f"the sides of {pair} give different results")
    model = {}
    if guests and halves:
        progress(f"{part}: in a guest")
        model = parse(guests.run(["run"], script([DRIVER, "count", name] for name in halves)))
    return [compare(name, half, "cycles", host[name], model[name] if guests else None)
            for name, half in halves.items()]


def speed_ups(sides: list[Comparison]) -> list[Comparison]:
    return [Comparison(before.name.partition("/")[0], before.half, before.host / after.host,
                       before.model / after.model if before.model and after.model else None)
            for before, after in zip(sides[::2], sides[1::2])]
