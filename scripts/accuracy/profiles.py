# SPDX-License-Identifier: MIT
"""The top functions of each real program, by `vpmu record` and by the host's perf."""

import functools
import re
from collections import Counter, defaultdict
from pathlib import Path

from accuracy import workloads
from accuracy.functions import functions_at
from accuracy.machines import WORK, Failure, Guests, digest, on_host, progress, script
from accuracy.results import Choice, Share, check_same_work
from accuracy.store import Job, Measurement, Store
from accuracy.workloads import Workload

TOP = 5
RUNS_IN_ROUND = 4
# Each of these gives some thousands of samples. Both are primes, to keep out of step with loops.
HOST_PERIOD_NS = 200003
GUEST_PERIOD_CYCLES = 100003
LEAST_SAMPLES = 500
KERNEL_ADDRESSES = 1 << 63

MAPPING = re.compile(r" *(\d+) PERF_RECORD_MMAP2? \S+ \[(\w+)\((\w+)\) @ (\w+).*\]: \S+ (/.*)")
SAMPLE = re.compile(r" *(\d+) +(\d+) +([0-9a-f]+) *")


def read_shares(profile: Path) -> dict[str, float]:
    """Each function's percentage. The kernel's samples count towards the total only."""
    mappings: defaultdict[str, list[tuple[range, int, Path]]] = defaultdict(list)
    weights: defaultdict[Path, Counter[int]] = defaultdict(Counter)
    periods = []
    in_user_mode = 0
    listing = on_host(["perf", "script", "-i", profile, "-F", "pid,period,ip",
                       "--show-mmap-events"])
    for line in listing.decode().splitlines():
        if match := MAPPING.fullmatch(line):
            start, size, offset = (int(number, 16) for number in match.group(2, 3, 4))
            mappings[match[1]].append((range(start, start + size), offset, Path(match[5])))
        elif match := SAMPLE.fullmatch(line):
            periods.append(int(match[2]))
            address = int(match[3], 16)
            in_user_mode += periods[-1] if address < KERNEL_ADDRESSES else 0
            for addresses, offset, path in reversed(mappings[match[1]]):
                if address in addresses:
                    weights[path][address - addresses.start + offset] += periods[-1]
                    break
    if len(periods) < LEAST_SAMPLES:
        raise Failure(f"{profile} has only {len(periods)} samples")
    total = sum(periods)
    shares: defaultdict[str, float] = defaultdict(float)
    for path, by_offset in weights.items():
        if path.is_file():
            for function, weight in zip(functions_at(path, list(by_offset)), by_offset.values()):
                if function:
                    shares[function] += 100 * weight / total
    # A host whose page faults are slow may spend most of the time in its kernel.
    if sum(shares.values()) <= 50 * in_user_mode / total:
        raise Failure(f"most of the user-mode samples in {profile} are in no known function")
    return shares


def record_on_host(workload: Workload) -> Measurement:
    profile = WORK / f"{workload.name}.host.data"
    output = on_host(["perf", "record", "--no-buildid", "--no-bpf-event", "-e", "cpu-clock",
                      "-c", str(HOST_PERIOD_NS), "-o", profile, "--",
                      *script([workload.command] * RUNS_IN_ROUND)])
    return Measurement(read_shares(profile), digest(output[:len(output) // RUNS_IN_ROUND]))


def record_in_guest(guests: Guests, workload: Workload) -> Measurement:
    progress(f"profiles: {workload.name} in a guest")
    profile = WORK / f"{workload.name}.model.data"
    output = guests.run(["record", "--warmup", "1", "-c", str(GUEST_PERIOD_CYCLES), "-o", profile],
                        workload.command)
    return Measurement(read_shares(profile), digest(output))


def top_shares(workload: Workload, host: list[Measurement], model: Measurement) -> list[Share]:
    check_same_work(workload.name, host, model.checksum)
    return [Share(workload.name, workload.half, function,
                  sum(each.values.get(function, 0) for each in host) / len(host), share)
            for function, share in sorted(model.values.items(), key=lambda item: -item[1])[:TOP]]


def measure(choice: Choice, store: Store, guests: Guests | None) -> list[Share]:
    chosen = workloads.chosen(choice)
    host = store.measure("profiles", [
        Job(each.name, each.command, each.files(), functools.partial(record_on_host, each))
        for each in chosen])
    model = guests.each(functools.partial(record_in_guest, guests), chosen) if guests else []
    return [share for workload, profile in zip(chosen, model)
            for share in top_shares(workload, host[workload.name], profile)]
