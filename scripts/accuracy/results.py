# SPDX-License-Identifier: MIT
"""What the parts have in common: choosing programs, and comparing the model with the host."""

import fnmatch
from typing import NamedTuple

from accuracy.machines import Failure
from accuracy.store import Measurement

TUNE, HELD_OUT = "tune", "held-out"
HALVES = [TUNE, HELD_OUT]


class Choice(NamedTuple):
    halves: list[str]
    patterns: list[str]

    def takes(self, name: str, half: str) -> bool:
        return half in self.halves and any(fnmatch.fnmatchcase(name, pattern)
                                           for pattern in self.patterns)


def error_of(model: float, host: float) -> float:
    """The larger of the two ratios less 1, and negative if the model is too low."""
    return model / host - 1 if model >= host else 1 - host / model


class Comparison(NamedTuple):
    """Cycles or a speed-up."""
    name: str
    half: str
    host: float
    model: float | None
    # How far the host's second best measurement is from its best.
    spread: float | None = None

    @property
    def error(self) -> float | None:
        return None if self.model is None else error_of(self.model, self.host)


def check_same_work(name: str, host: list[Measurement], guest_checksum: str) -> None:
    if guest_checksum != host[0].checksum:
        raise Failure(f"{name} has checksum {guest_checksum} in the guest, "
                      f"but {host[0].checksum} on the host")


def compare(name: str, half: str, unit: str, host: list[Measurement],
            model: Measurement | None) -> Comparison:
    best, *others = sorted(measurement.values[unit] for measurement in host)
    if model:
        check_same_work(name, host, model.checksum)
    if best <= 0 or model and model.values[unit] <= 0:
        raise Failure(f"{name} took no {unit}")
    return Comparison(name, half, best, model.values[unit] if model else None,
                      others[0] / best - 1 if others else None)


class Share(NamedTuple):
    """A function's percentage of a program's profile."""
    program: str
    half: str
    function: str
    host: float
    model: float
