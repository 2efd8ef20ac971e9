# SPDX-License-Identifier: MIT
"""Prints the results of a half, and how they stand against the targets."""

import statistics
from dataclasses import dataclass, field

from accuracy.results import Comparison, Share

MEDIAN_ERROR = 0.15
CYCLES_ERROR = 0.35
SPEED_UP_ERROR = 0.30
TIME_ERROR = 0.25
SHARE_POINTS = 5


@dataclass
class Results:
    # By part.
    cycles: dict[str, list[Comparison]] = field(default_factory=dict)
    speed_ups: list[Comparison] = field(default_factory=list)
    shares: list[Share] = field(default_factory=list)
    times: list[Comparison] = field(default_factory=list)

    def of_half(self, half: str) -> "Results":
        return Results({part: [row for row in rows if row.half == half]
                        for part, rows in self.cycles.items()},
                       [row for row in self.speed_ups if row.half == half],
                       [row for row in self.shares if row.half == half],
                       [row for row in self.times if row.half == half])

    def __bool__(self) -> bool:
        return any([*self.cycles.values(), self.shares, self.times])


def cell(value: float | None, form: str) -> str:
    return "" if value is None else format(value, form)


def print_comparisons(title: str, rows: list[Comparison], form: str, limit: float) -> None:
    line = "{:<36}{:>14}{:>8}{:>14}{:>9} {}"
    if rows:
        print("\n" + line.format(title, "host", "spread", "model", "error", "").rstrip())
    for row in rows:
        print(line.format(row.name, cell(row.host, form), cell(row.spread, ".1%"),
                          cell(row.model, form), cell(row.error, "+.0%"),
                          "!" if abs(row.error or 0) > limit else "").rstrip())


def is_close(row: Share) -> bool:
    return abs(row.model - row.host) <= SHARE_POINTS


def print_shares(title: str, rows: list[Share]) -> None:
    line = "{:<15}{:<43.42}{:>7}{:>7}{:>9} {}"
    if rows:
        print(f"\n{title:<58}{'host':>7}{'model':>7}{'points':>9}")
    for row in rows:
        print(line.format(row.program, row.function, f"{row.host:.1f}", f"{row.model:.1f}",
                          f"{row.model - row.host:+.1f}", "" if is_close(row) else "!").rstrip())


def print_rows(half: str, results: Results) -> None:
    for part, rows in results.cycles.items():
        print_comparisons(f"{half}: {part}, cycles", rows, ",.0f", CYCLES_ERROR)
    print_comparisons(f"{half}: speed-ups", results.speed_ups, ".2f", SPEED_UP_ERROR)
    print_shares(f"{half}: profiles, percent", results.shares)
    print_comparisons(f"{half}: clocks, cycles", results.times, ",.1f", TIME_ERROR)


def print_verdict(what: str, value: str, target: str, met: bool) -> None:
    print(f"{what:<44}{value:>16}{target:>14}  {'met' if met else 'MISSED'}")


def print_count(what: str, held: list[bool], most: bool = False) -> None:
    """The target is four in five, or with `most` more than half."""
    if held:
        share = sum(held) / len(held)
        print_verdict(what, f"{sum(held)} of {len(held)}, {share:.0%}",
                      "over 50%" if most else "80%", share > 0.5 if most else share >= 0.8)


def errors_of(rows: list[Comparison]) -> list[float]:
    return [abs(row.error) for row in rows if row.error is not None]


def print_summary(half: str, results: Results) -> None:
    print(f"\n{half + ': summary':<44}{'result':>16}{'target':>14}")
    groups = {part: errors_of(rows) for part, rows in results.cycles.items() if rows}
    if len(groups) > 1:
        groups["all programs"] = [error for errors in groups.values() for error in errors]
    for name, errors in groups.items():
        median = statistics.median(errors)
        print_verdict(f"{name}: median error", f"{median:.1%}", f"{MEDIAN_ERROR:.0%}",
                      median <= MEDIAN_ERROR)
        print_count(f"{name}: within {CYCLES_ERROR:.0%}",
                    [error <= CYCLES_ERROR for error in errors])
    print_count(f"speed-ups: within {SPEED_UP_ERROR:.0%}",
                [error <= SPEED_UP_ERROR for error in errors_of(results.speed_ups)])
    print_count(f"profiles: functions within {SHARE_POINTS} points",
                list(map(is_close, results.shares)))
    print_count("profiles: programs with all of them so",
                [all(is_close(row) for row in results.shares if row.program == program)
                 for program in {row.program for row in results.shares}])
    print_count(f"clocks: within {TIME_ERROR:.0%}",
                [error <= TIME_ERROR for error in errors_of(results.times)], most=True)
