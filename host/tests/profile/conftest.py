# SPDX-License-Identifier: MIT
"""A place for each test, and the profiles that several files use."""

import pytest

from support.profiling import Place, one_profile


@pytest.fixture
def place(tmp_path):
    return Place(tmp_path)


@one_profile("limits")
def record_limits(place):
    """Of limits.c: sampled cycles in perf.data, and several events in exact.data."""
    place.copy("limits.c")
    place.sh("gcc -O1 -g -D_GNU_SOURCE limits.c -o limits")
    place.vpmu("record", "-g", "-e", "cycles:u", "-c", 5003, "--", "./limits")
    place.vpmu("record", "--exact", "-o", "exact.data", "-e",
               "cycles:u,instructions:u,branches:u,branch-misses:u,L1-dcache-load-misses:u",
               "--", "./limits")
