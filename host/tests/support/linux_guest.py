# SPDX-License-Identifier: MIT
"""What the tests of Linux's perf share: live guests, the counted programs and perf's output."""

import re
import sys
from typing import NamedTuple

import pytest

from support import product

sys.path.append(str(product.ROOT / "scripts"))
from guest_shell import guest_shell  # noqa: E402, F401

KERNELS = ["6.1", "6.12"]
NEWEST_KERNEL = product.BUILD / "tests/newest/kernel/vmlinux"
NEWEST_PERF = product.BUILD / "tests/newest/perf/bin/perf"
PROGRAMS = product.BUILD / "guest-tests/linux"
COUNTED = PROGRAMS / "counted"
# perf 6.1 leaves the heads of these blank.
UNNAMED_TOPDOWN_COLUMNS = [
    "retiring", "bad-speculation", "frontend-bound", "backend-bound", "heavy-operations",
    "light-operations", "branch-mispredict", "machine-clears", "fetch-latency", "fetch-bandwidth",
    "memory-bound", "core-bound"]


def one_boot(*values, full_only=False):
    """A fixture parameter whose tests stay on one worker, so that they share a guest."""
    name = "-".join(values)
    marks = [pytest.mark.xdist_group(name), *[pytest.mark.full_only] * full_only]
    return pytest.param(values, id=name, marks=marks)


def output_of(*command):
    result = product.run(*command)
    assert result.returncode == 0, result.stderr
    return result.stdout


def symbols(program):
    """A counted program's labels, and the totals that its source works out."""
    rows = map(str.split, output_of("nm", "--defined-only", COUNTED / program).splitlines())
    return {name: int(value, 16) for value, _, name in rows}


class Count(NamedTuple):
    event: str
    value: int


def parse_stat(output):
    """The counts in `perf stat -x,` output. Anything else there, a missing count too, fails."""
    rows = [line.split(",") for line in output.splitlines()]
    assert rows and all(len(row) > 4 and row[0].isdigit() for row in rows), output
    return [Count(row[2], int(row[0])) for row in rows]


def stat(guest, events, *command, options=()):
    return parse_stat(guest.run("perf", "stat", "-x,", *options, "-e", ",".join(events), *command))


def parse_topdown(output):
    """The shares in the table of `perf stat --topdown`, whose look and order vary with perf."""
    heads, values = re.search(r"^(.*)\n(.* \d+\.\d\b.*)", output, re.M).groups()
    shares = [float(share) for share in re.findall(r"\d+\.\d\b", values)]
    names = re.findall(r"retiring|[a-z]+[ _][a-z]+", heads.replace("tma_", "").lower())
    names = names or UNNAMED_TOPDOWN_COLUMNS[:len(shares)]
    assert len(names) == len(shares), output
    return {re.sub("[ _]", "-", name).replace("mispredicts", "mispredict"): share
            for name, share in zip(names, shares)}


def parse_record_kinds(summary):
    """How many records of each kind `perf report --stats` has found."""
    totals = summary.partition("Aggregated stats:")[2].partition(" stats:")[0]
    return {kind: int(number) for kind, number in re.findall(r"(\w+) events: +(\d+)", totals)}


def record_kinds(perf_data):
    return parse_record_kinds(output_of("perf", "report", "--force", "--stats", "-i", perf_data))


def sample_addresses(perf_data):
    listing = output_of("perf", "script", "--force", "--hide-call-graph", "-F", "ip",
                        "-i", perf_data)
    return [int(address, 16) for address in listing.split()]


def calculated(program, *events):
    totals = symbols(program)
    return {f"{event}:u": totals[f"total_{event}"] for event in events}
