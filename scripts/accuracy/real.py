# SPDX-License-Identifier: MIT
"""The cycles of a whole run of each real program."""

import functools
import json
import resource

from accuracy import workloads
from accuracy.machines import CLOCK_RATE, WORK, Failure, Guests, digest, on_host, progress
from accuracy.results import Choice, Comparison, compare
from accuracy.store import Job, Measurement, Store
from accuracy.workloads import Workload

RUNS_IN_ROUND = 4


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def checksum(workload: Workload, output: bytes) -> str:
    if not output:
        raise Failure(f"{workload.name} wrote nothing")
    return digest(output)


def time_on_host(workload: Workload) -> Measurement:
    seconds, gigahertz = [], []
    for _ in range(RUNS_IN_ROUND):
        start = children_seconds()
        output = on_host(workload.command)
        seconds.append(children_seconds() - start)
        gigahertz.append(float(on_host(CLOCK_RATE)))
    return Measurement({"cycles": min(seconds) * max(gigahertz) * 1e9}, checksum(workload, output))


def count_in_guest(guests: Guests, workload: Workload) -> Measurement:
    progress(f"real: {workload.name} in a guest")
    counts = WORK / f"{workload.name}.counts"
    output = guests.run(["stat", "--warmup", "1", "-e", "cycles", "--json", "-o", counts],
                        workload.command)
    cycles = float(json.loads(counts.read_text())["counter-value"])
    return Measurement({"cycles": cycles}, checksum(workload, output))


def measure(choice: Choice, store: Store, guests: Guests | None) -> list[Comparison]:
    chosen = workloads.chosen(choice)
    host = store.measure("real", [
        Job(each.name, each.command, each.files(), functools.partial(time_on_host, each))
        for each in chosen])
    model = guests.each(functools.partial(count_in_guest, guests), chosen) if guests else []
    return [compare(each.name, each.half, "cycles", host[each.name], model[i] if guests else None)
            for i, each in enumerate(chosen)]
