# SPDX-License-Identifier: MIT
"""Linux's driver and perf find the slots, the metrics and the latencies of a timed core."""

import re
import shutil

import pytest

from support import product
from support.linux_guest import COUNTED, guest_shell, one_boot, parse_topdown, stat
from x86.test_linux_driver import DRIVERS, Machine
from x86.test_linux_precise import memory_samples

WIDTHS = {"skylake": 4, "icelake": 5, "sapphirerapids": 6}
LEVEL_1 = ["retiring", "bad_speculation", "frontend_bound", "backend_bound"]
LEVEL_2 = {"retiring": ("heavy-operations", "light-operations"),
           "bad-speculation": ("branch-mispredict", "machine-clears"),
           "frontend-bound": ("fetch-latency", "fetch-bandwidth"),
           "backend-bound": ("memory-bound", "core-bound")}
NOMINAL_FROM_MEMORY = {204, 204 + 7, 204 + 30}
# perf prints each of four shares to a tenth of a point.
ROUNDING = 0.25


@pytest.fixture(scope="module", params=[
    one_boot("sapphirerapids", "6.12", "top-down"),
    one_boot("sapphirerapids", "6.1", "top-down", full_only=True),
    one_boot("icelake", "6.1", "top-down", full_only=True),
    one_boot("icelake", "6.12", "top-down", full_only=True),
    one_boot("skylake", "6.1", "top-down", full_only=True),
    one_boot("skylake", "6.12", "top-down", full_only=True),
])
def booted(request, tmp_path_factory):
    model, kernel, _ = request.param
    directory = tmp_path_factory.mktemp("guest")
    shutil.copy(COUNTED / "recorded", directory)
    command = [product.VPMU, "run", "--pmu", model, "--kernel", kernel, "--root", "--"]
    with guest_shell(command, cwd=directory) as shell:
        shell.model = model
        machine = Machine(shell, DRIVERS[model], directory)
        machine.set_sample_rate(100_000_000)
        shell.run("cp", "recorded", "/run")
        yield machine
        assert shell.finish() == ""


@pytest.fixture
def machine(booted):
    yield booted
    assert booted.complaints() == []


@pytest.fixture
def with_metrics(machine):
    if machine.shell.model == "skylake":
        pytest.skip("skylake has no IA32_PERF_METRICS")


def whole_core(machine):
    """Before Ice Lake, perf needs all tasks for --topdown, and its groups would take turns."""
    return ["-a", "--metric-no-group"] if machine.shell.model == "skylake" else []


def test_each_cycle_has_the_models_slots(machine, with_metrics):
    slots, cycles = stat(machine.shell, ["slots:u", "cycles:u"], "/run/recorded")
    assert slots.value == pytest.approx(WIDTHS[machine.shell.model] * cycles.value, rel=0.01)


def topdown(machine, level):
    return parse_topdown(machine.shell.run("perf", "stat", *whole_core(machine), "--topdown",
                                           f"--td-level={level}", "/run/recorded"))


def test_topdown_adds_up_at_each_level(machine):
    shares = topdown(machine, 1)
    assert set(shares) == set(LEVEL_2)
    assert sum(shares.values()) == pytest.approx(100, abs=ROUNDING)
    if machine.shell.model != "sapphirerapids":
        return
    shares = topdown(machine, 2)
    sums = {parent: shares[one] + shares[other] for parent, (one, other) in LEVEL_2.items()}
    assert sum(sums.values()) == pytest.approx(100, abs=2 * ROUNDING)
    # Newer perf shows only the level that is asked for.
    for parent in set(shares) & set(sums):
        assert sums[parent] == pytest.approx(shares[parent], abs=ROUNDING)


def test_the_metrics_of_level_1_add_up(machine):
    output = machine.shell.run("perf", "stat", *whole_core(machine), "-M", "TopdownL1",
                               "/run/recorded")
    shares = {name: float(share) for share, name in re.findall(r"([\d.]+) % +tma_(\w+)", output)}
    assert sorted(shares) == sorted(LEVEL_1), output
    assert sum(shares.values()) == pytest.approx(100, abs=ROUNDING) and shares["retiring"] > 0


def test_perf_mem_has_the_cores_own_latencies(machine):
    """A program's start has misses that no prefetcher foresees."""
    samples = memory_samples(machine, "load", 7, program="/usr/bin/true")
    from_memory = {latency for _, _, source, latency in samples if "RAM" in source}
    assert from_memory - NOMINAL_FROM_MEMORY and max(from_memory) > 100


def test_flat_costs_have_no_slots():
    script = "ls /sys/devices/cpu/events; perf stat -x, -e r400,r1a4,r1ae true 2>&1"
    result = product.vpmu("run", "--pmu", "sapphirerapids", *product.FLAT, "--", "sh", "-c", script)
    assert "mem-loads" in result.stdout and "topdown" not in result.stdout
    assert (result.returncode, result.stdout.count("<not supported>")) == (0, 3), result.stdout
