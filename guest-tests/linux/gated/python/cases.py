# SPDX-License-Identifier: MIT
"""Two cases for pytest-benchmark, and a test that is none."""

from typing import Any

ROUNDS = 1000


def checksum(total: int) -> int:
    for _ in range(ROUNDS):
        total = (total * 31 + (total >> 7)) & 0xffffff
    return total


def test_sums(benchmark: Any) -> None:
    benchmark(checksum, 1)


def test_sorts(benchmark: Any) -> None:
    benchmark(sorted, [i * 2654435761 % 2 ** 32 for i in range(100)])


def test_is_no_benchmark() -> None:
    assert checksum(1) != checksum(2)
