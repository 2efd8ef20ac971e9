# SPDX-License-Identifier: MIT
"""Finds the functions that samples fell in, even in a stripped program."""

import bisect
import re
from pathlib import Path

from accuracy.machines import on_host, run


def readelf(path: Path, *options: str) -> str:
    return on_host(["readelf", "--wide", "--debug-dump=no-follow-links", *options, path]).decode()


def addresses_of(path: Path, offsets: list[int]) -> list[int]:
    """From places in a file to the addresses that it was linked for."""
    segments = sorted((int(offset, 16), int(address, 16)) for offset, address
                      in re.findall(r"^ +LOAD +(\w+) (\w+)", readelf(path, "--segments"), re.M))
    return [next(offset - start + address for start, address in reversed(segments)
                 if start <= offset) for offset in offsets]


def from_go_table(path: Path, addresses: list[int]) -> list[str]:
    """addr2line prints a function and a source line for each address."""
    listing = "".join(f"{address:#x}\n" for address in addresses)
    return run(["/usr/bin/go", "tool", "addr2line", path],
               stdin=listing.encode()).decode().splitlines()[::2]


def from_frames(path: Path, addresses: list[int]) -> list[str]:
    """Each function has a range in .eh_frame. One that has no symbol is named by its start."""
    ranges = sorted((int(start, 16), int(end, 16)) for start, end in re.findall(
        r" FDE .* pc=(\w+)\.\.(\w+)", readelf(path, "--debug-dump=frames")))
    symbols = {int(start, 16): name for start, name in re.findall(
        r"^ *\d+: (\w+) +\w+ FUNC +\w+ +\w+ +\d+ ([^@\s]+)", readelf(path, "--symbols"), re.M)}

    def name_at(address: int) -> str:
        after = bisect.bisect_right(ranges, address, key=lambda bounds: bounds[0])
        if not after or address >= ranges[after - 1][1]:
            return "?"
        start = ranges[after - 1][0]
        return symbols.get(start, f"{start:#x}")

    return list(map(name_at, addresses))


def functions_at(path: Path, offsets: list[int]) -> list[str | None]:
    """Names the function at each place in a file, if there is one."""
    find = from_go_table if ".gopclntab" in readelf(path, "--sections") else from_frames
    return [None if name == "?" else f"{path.name}:{name}"
            for name in find(path, addresses_of(path, offsets))]
