# SPDX-License-Identifier: MIT
"""Debian's kernels drive every model with its own driver, and perf's features work on top."""

import re
import shutil
from pathlib import Path
from typing import NamedTuple

import pytest

from support import product
from support.linux_guest import (COUNTED, KERNELS, PROGRAMS, guest_shell, one_boot, output_of,
                                 record_kinds, sample_addresses, stat, symbols)


class Driver(NamedTuple):
    banner: str
    version: int
    width: int
    general: int
    fixed: int
    least_period: int = 2


DRIVERS = {
    "core2": Driver("Core2 events, Intel PMU driver.", 2, 40, 2, 3),
    "haswell": Driver("PEBS fmt2+, Haswell events, 16-deep LBR, full-width counters, "
                      "Intel PMU driver.", 3, 48, 4, 3, 32),
    "broadwell": Driver("PEBS fmt2+, Broadwell events, 16-deep LBR, full-width counters, "
                        "Intel PMU driver.", 3, 48, 4, 3),
    "skylake": Driver("PEBS fmt3+, Skylake events, 32-deep LBR, full-width counters, "
                      "Intel PMU driver.", 4, 48, 4, 3),
    "icelake": Driver("PEBS fmt4+-baseline, Icelake events, AnyThread deprecated, 32-deep LBR, "
                      "full-width counters, Intel PMU driver.", 5, 48, 8, 4),
    "sapphirerapids": Driver("PEBS fmt4+-baseline, Sapphire Rapids events, AnyThread deprecated, "
                             "full-width counters, Intel PMU driver.", 5, 48, 8, 4),
    "k8": Driver("AMD PMU driver.", 0, 48, 4, 0),
    "zen2": Driver("Fam17h+ core perfctr, AMD PMU driver.", 0, 48, 6, 0),
    "zen4": Driver("Fam17h+ core perfctr, AMD PMU driver.", 2, 48, 6, 0),
}

# In the kernel's log, these are faults at any level. The one exception is a gap in Linux's own
# unwinder, which Documentation/users/events.md describes.
TROUBLE = re.compile(r"unchecked MSR|WARNING:(?! missing R10 value)|BUG|Call Trace|NMI received|"
                     r"Broken|irq loop stuck|clearing PMU state|interrupt took too long")
ABOUT_THE_PMU = re.compile(r"PMU|perf|PEBS|LBR|NMI|counter|\bcore:|\bevent", re.IGNORECASE)
# The second is how Linux acknowledges perf_cpu_time_max_percent=0, whatever the PMU.
EXPECTED_WARNINGS = re.compile(r"CPUID marked event|Dynamic interrupt throttling disabled")

# These boots have the PMU's own core. The others have the flat costs, which are faster.
TIMED = [("skylake", "6.12"), ("k8", "6.1"), ("icelake", "6.12"), ("zen4", "6.12")]

PYTHON_SCRIPT = "print(sum(len(str(n * n)) for n in range(50000)))"


class Machine(NamedTuple):
    shell: object
    driver: Driver
    directory: Path

    def record(self, *arguments, before=()):
        """Runs `perf record`, and returns where the host finds the recording."""
        # Build IDs and BPF programs are slow to collect, and have no bearing on sampling.
        self.shell.run(*before, "perf", "record", "--no-buildid", "--no-bpf-event",
                       "-o", "/run/perf.data", *arguments)
        self.shell.run("mv", "/run/perf.data", ".")
        return self.directory / "perf.data"

    def set_sample_rate(self, rate):
        """Linux refuses a new rate while its own limit on sampling time is off."""
        self.shell.script("cd /proc/sys/kernel && echo 99 >perf_cpu_time_max_percent && "
                          f"echo {rate} >perf_event_max_sample_rate && "
                          "echo 0 >perf_cpu_time_max_percent")

    def complaints(self):
        log = self.shell.run("dmesg").splitlines()
        warnings = self.shell.run("dmesg", "--level=emerg,alert,crit,err,warn").splitlines()
        return ([line for line in log if TROUBLE.search(line)] +
                [line for line in warnings
                 if ABOUT_THE_PMU.search(line) and not EXPECTED_WARNINGS.search(line)])


@pytest.fixture(scope="module",
                params=[one_boot(model, kernel,
                                 full_only=(row + column) % 2 == 1 or model == "broadwell")
                        for row, model in enumerate(product.MODELS)
                        for column, kernel in enumerate(KERNELS)])
def booted(request, tmp_path_factory):
    model, kernel = request.param
    directory = tmp_path_factory.mktemp("guest")
    for program in COUNTED / "sampled", COUNTED / "loop", COUNTED / "long_loop", PROGRAMS / "rdpmc":
        shutil.copy(program, directory)
    # /run gets half of the memory, and a recording with stacks takes 500 MB on a slow host.
    command = [product.VPMU, "run", "--pmu", model, "--kernel", kernel, "--smp", 2, "--mem", "3G",
               *([] if request.param in TIMED else product.FLAT), "--root", "--"]
    with guest_shell(command, cwd=directory) as shell:
        shell.timed = request.param in TIMED
        assert shell.run("uname", "-r").startswith(f"{kernel}.")
        yield Machine(shell, DRIVERS[model], directory)


@pytest.fixture
def machine(booted):
    """No test may leave a complaint in the kernel's log."""
    yield booted
    assert booted.complaints() == []


@pytest.fixture
def unthrottled(machine):
    usual = int(machine.shell.run("cat", "/proc/sys/kernel/perf_event_max_sample_rate"))
    machine.set_sample_rate(100_000_000)
    yield machine
    machine.set_sample_rate(usual)


def test_the_models_own_driver_loads_without_complaint(machine):
    log = machine.shell.run("dmesg", "--notime")
    driver = machine.driver
    assert re.findall(r"^Performance Events: +(.*)", log, re.MULTILINE) == [driver.banner]
    found = dict(re.findall(r"^\.\.\. ([a-z -]+): +(\d+)$", log, re.MULTILINE))
    # The fourth counts slots, which the flat costs lack.
    fixed = driver.fixed if machine.shell.timed else min(driver.fixed, 3)
    assert [int(found[name]) for name in
            ("version", "bit width", "generic registers", "fixed-purpose events")] == \
        [driver.version, driver.width, driver.general, fixed]


def test_perf_stat_works_with_its_default_events(machine):
    output = machine.shell.run("perf", "stat", "true")
    for event in "cycles", "instructions", "branches":
        assert re.search(rf"^ *[1-9][\d,]* +{event} ", output, re.MULTILINE), output


def trace_of_sampled(program="sampled"):
    """The address of each instruction that the program retires, in order."""
    labels = symbols(program)

    def stretch(name):
        length = sum(label.startswith(f"{name}_") for label in labels)
        return [labels[f"{name}_{number}"] for number in range(length)]

    trace = stretch("before") + stretch("round") * labels["rounds"] + stretch("after")
    assert len(trace) == labels["total_instructions"]
    return trace


@pytest.mark.one_in(5)
def test_every_sample_is_at_the_instruction_after_the_overflow(unthrottled):
    trace = trace_of_sampled()
    least = unthrottled.driver.least_period
    # When a task comes back to a CPU, Linux rounds what is left of its period up to the least
    # one. So the program must not sleep for the host's files, nor give way to another task.
    unthrottled.shell.run("cp", "sampled", "/run")
    entry = int(unthrottled.shell.run("grep", "-w", "entry_SYSCALL_64", "/proc/kallsyms")[:16], 16)
    for period in least, least + 1, 101, len(trace):
        recording = unthrottled.record("--per-thread", "-e", "instructions:u", "-c", period,
                                       "/run/sampled", before=["chrt", "--fifo", 1])
        addresses = sample_addresses(recording)
        assert len(addresses) == len(trace) // period
        if len(trace) % period == 0:
            # The instruction after the last one, a SYSCALL, is the kernel's.
            assert addresses.pop() == entry
        assert addresses == trace[period::period]


def test_a_long_run_takes_one_sample_a_period(machine):
    period = 1_000_003
    recording = machine.record("--per-thread", "-e", "instructions:u", "-c", period, "./long_loop")
    assert record_kinds(recording)["SAMPLE"] == symbols("long_loop")["total_instructions"] // period


@pytest.mark.one_in(5)
@pytest.mark.parametrize("options", ["", "-g", "--call-graph dwarf"], ids=["plain", "fp", "dwarf"])
def test_default_recording_of_python_is_never_throttled(machine, options):
    recording = machine.record(*options.split(), "/usr/bin/python3", "-c", PYTHON_SCRIPT)
    kinds = record_kinds(recording)
    assert kinds["SAMPLE"] > 0
    assert "THROTTLE" not in kinds
    # Without a PMU, perf would quietly fall back on a timer.
    assert output_of("perf", "evlist", "--force", "-i", recording) in ("cycles\n", "cycles:P\n")


@pytest.mark.one_in(5)
@pytest.mark.parametrize("event", ["cycles", "instructions"])
def test_a_short_period_with_the_kernel_included_finishes(machine, event):
    addresses = sample_addresses(machine.record("-e", event, "-c", 101, "./sampled"))
    assert any(address >> 63 for address in addresses)


def test_more_events_than_counters_take_turns(machine):
    counters = machine.driver.general
    total = symbols("long_loop")["total_branches"]
    counts = stat(machine.shell, ["branches:u"] * (counters + 1), "./long_loop",
                  options=["--no-scale"])
    assert all(count.value > 0 for count in counts)
    # Events change places in kernel mode, so each counter sees every branch for one of them.
    assert sum(count.value for count in counts) == counters * total


def test_user_space_rdpmc_is_exact(machine):
    rounds = 10000
    rows = map(str.split, machine.shell.run("./rdpmc", rounds).splitlines())
    totals = {event: list(map(int, readings)) for event, *readings in rows}
    counts = {event: after - before for event, (_, before, after, _) in totals.items()}
    cycles = counts.pop("cycles")
    assert counts == {"instructions": 3 + 2 * rounds, "branches": rounds}
    # On a core, each round's decrement waits a cycle for the last.
    assert cycles >= rounds if machine.shell.timed else cycles == 25 + 2 + 2 * rounds
    for readings in totals.values():
        assert readings == sorted(readings), "RDPMC and read() disagree"
