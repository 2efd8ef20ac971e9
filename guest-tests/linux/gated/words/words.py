# SPDX-License-Identifier: MIT
"""The same small job as its neighbours: it counts words, and sums."""

from collections import Counter

# Unrelated code goes here.

ROUNDS = 20000


def count_words() -> int:
    return len(sorted(Counter(f"word{i * 7919 % 1009}" for i in range(10000)))[-1])


def checksum(total: int) -> int:
    for _ in range(ROUNDS):
        total = (total * 31 + (total >> 7)) & 0xffffffff
    return total


print(checksum(count_words()))
