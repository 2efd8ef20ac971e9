# SPDX-License-Identifier: MIT
"""Keeps the host's measurements, so that a later run can reuse them or add to them."""

import functools
import json
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from accuracy.machines import ENVIRONMENT, WORK, Command, Failure, digest, progress


class Measurement(NamedTuple):
    values: dict[str, float]
    checksum: str = ""


class Job(NamedTuple):
    """Something to measure on the host. Its measurements last until the command or files change."""
    name: str
    command: Command
    files: Iterable[Path]
    measure: Callable[[], Measurement]


@functools.cache
def file_digest(path: Path) -> str:
    return digest(path.read_bytes())


def path_of(part: str, job: Job) -> Path:
    cpu = re.findall(r"^(?:cpu family|model|model name)\s*:.*", Path("/proc/cpuinfo").read_text(),
                     re.M)[:3]
    identity = [cpu, ENVIRONMENT, list(map(str, job.command)), list(map(file_digest, job.files))]
    name = job.name.replace("/", "-")
    return WORK / "host" / part / f"{name}-{digest(json.dumps(identity).encode())}.json"


class Store(NamedTuple):
    rounds: int
    reuse: bool

    def measure(self, part: str, jobs: list[Job]) -> dict[str, list[Measurement]]:
        """Returns all of each job's measurements. Rounds keep those of one job apart in time."""
        paths = {job.name: path_of(part, job) for job in jobs}
        known = {name: [Measurement(*fields) for fields in json.loads(path.read_text())]
                 if path.exists() else [] for name, path in paths.items()}
        wanted = [job for job in jobs if not (self.reuse and known[job.name])]
        for number in range(1, self.rounds + 1 if wanted else 0):
            progress(f"{part}: on the host, round {number} of {self.rounds}")
            for job in wanted:
                known[job.name].append(job.measure())
                if known[job.name][-1].checksum != known[job.name][0].checksum:
                    raise Failure(f"{job.name} gives different results from run to run")
                save(paths[job.name], known[job.name])
        return known


def save(path: Path, measurements: list[Measurement]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(".new")
    draft.write_text(json.dumps(measurements))
    draft.replace(path)
