# SPDX-License-Identifier: MIT
"""A guest computes what the host's own CPU does, bit for bit.

Each program of guest-tests/native/ draws its work from a seed. `make soak` tries many more.
"""

import re
from pathlib import Path

import pytest

from support.product import BUILD, run, vpmu

PROGRAMS = BUILD / "guest-tests/native"
TRIALS = {"vectors": 20, "random-code": 1500, "strings": 100, "remapped-code": 200}
HOST_FEATURES = re.findall(r"^flags\s*:(.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
# Blocks are translated in another way for each.
WAYS = {
    "no-pmu": ["run", "--pmu", "off"],
    "sampled": ["record", "-o", "/dev/null", "-e", "instructions", "-c", "10007"],
    "repeatable": ["run", "--deterministic"],
    "two-cpus": ["run", "--smp", "2"],
}
SOFTFLOAT = ["run", "--qemu-arg", "-global", "--qemu-arg", "x86_64-cpu.x-host-sse=off"]

pytestmark = pytest.mark.skipif(
    not HOST_FEATURES or not {"avx2", "fma"} <= set(HOST_FEATURES[0].split()),
    reason="the host's CPU must be x86-64-v3")


def compare_with_host(program, way, seed=1):
    command = [PROGRAMS / program, seed, TRIALS[program]]
    expected = run(*command, check=True).stdout.splitlines()
    result = vpmu(*way, "--", *command)
    assert result.returncode == 0, result.stderr
    assert len(expected) >= TRIALS[program]
    assert result.stdout.splitlines() == expected


@pytest.mark.parametrize("way", [WAYS["no-pmu"], WAYS["sampled"], SOFTFLOAT],
                         ids=["host", "sampled", "softfloat"])
def test_floating_point_results_and_flags(way):
    compare_with_host("vectors", way)


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("program", ["random-code", "strings", "remapped-code"])
def test_integers_memory_and_faults(program, way):
    compare_with_host(program, WAYS[way], seed=list(WAYS).index(way))
