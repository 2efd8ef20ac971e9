# SPDX-License-Identifier: MIT
"""perf's uses of PEBS, BTS and the LBR stack find what a program is known to do."""

import re
import shutil
from collections import Counter

import pytest

from support import product
from support.linux_guest import COUNTED, guest_shell, one_boot, output_of, symbols
from x86.test_linux_driver import DRIVERS, Machine, trace_of_sampled

LINE = 64
# Interrupts come this late, so that only a record can have the right address.
SKID = 37


@pytest.fixture(scope="module", params=[
    one_boot("skylake", "6.1", "precise"),
    one_boot("haswell", "6.12", "precise", full_only=True),
    one_boot("skylake", "6.12", "precise", full_only=True),
    one_boot("haswell", "6.1", "precise", full_only=True),
    one_boot("broadwell", "6.12", "precise", full_only=True),
    one_boot("icelake", "6.1", "precise", full_only=True),
    one_boot("icelake", "6.12", "precise", full_only=True),
    one_boot("sapphirerapids", "6.1", "precise", full_only=True),
    one_boot("sapphirerapids", "6.12", "precise", full_only=True),
])
def booted(request, tmp_path_factory):
    model, kernel, _ = request.param
    directory = tmp_path_factory.mktemp("guest")
    for program in "sampled", "recorded":
        shutil.copy(COUNTED / program, directory)
    command = [product.VPMU, "run", "--pmu", model, "--kernel", kernel, *product.FLAT, "--root",
               "--"]
    with guest_shell(command, cwd=directory) as shell:
        machine = Machine(shell, DRIVERS[model], directory)
        machine.set_sample_rate(100_000_000)
        # A program that sleeps for the host's files has its period rounded up when it wakes.
        shell.run("cp", "sampled", "recorded", "/run")
        yield machine


@pytest.fixture
def machine(booted):
    yield booted
    assert booted.complaints() == []


@pytest.fixture
def with_lbrs(machine):
    if machine.driver == DRIVERS["sapphirerapids"]:
        pytest.skip("sapphirerapids has no LBR stack")


def record(machine, program, *options):
    return machine.record("--per-thread", *options, f"/run/{program}", before=["chrt", "--fifo", 1])


def script(recording, fields, *options):
    return output_of("perf", "script", "--force", "-F", fields, *options, "-i", recording)


def numbers(recording, fields):
    return [[int(word, 16) for word in re.findall(r"\b[0-9a-f]+\b", line)]
            for line in script(recording, fields).splitlines()]


def taken_branches(trace):
    """As (index of the branch in the trace, its address, its target)."""
    labels = symbols("sampled")
    taken = {labels[f"round_{number}"] for number in (3, 5, 8, 10)}
    return [(index, source, target) for index, (source, target) in enumerate(zip(trace, trace[1:]))
            if source in taken and target != labels["after_0"]]


@pytest.mark.one_in(2)
@pytest.mark.parametrize("options", [[], ["-g"]], ids=["batched", "one by one"])
def test_a_precise_sample_is_at_the_instruction_that_overflows(machine, options):
    period = 131
    recording = record(machine, "sampled", "-e", "instructions:upp", "-c", period, *options)
    addresses = script(recording, "ip", "--hide-call-graph").split()
    assert [int(address, 16) for address in addresses] == trace_of_sampled()[period - 1::period]


@pytest.mark.one_in(2)
@pytest.mark.parametrize("event", ["cycles:upp", "cycles:uppp"])
def test_precise_cycles_are_cycles(machine, event):
    period = 1009
    recording = record(machine, "recorded", "-e", event, "-c", period)
    assert len(numbers(recording, "ip")) == symbols("recorded")["total_cycles"] // period


def test_each_sample_has_the_branches_that_led_to_it(machine, with_lbrs):
    period, trace = 401, trace_of_sampled()
    depth = int(machine.shell.run("cat", "/sys/devices/cpu/caps/branches"))
    recording = record(machine, "sampled", "-b", "-e", "instructions:u", "-c", period)
    stacks = script(recording, "brstack").splitlines()
    assert len(stacks) == len(trace) // period
    for number, stack in enumerate(stacks, 1):
        # The ways back from the kernel take entries too.
        found = [(int(source, 16), int(target, 16))
                 for source, target in re.findall(r"0x(\w+)/0x(\w+)/[PM]/", stack)]
        found = [branch for branch in found if branch[0] in trace]
        known = [(source, target) for index, source, target in taken_branches(trace)
                 if index < number * period]
        assert len(found) >= depth - 4
        assert found == known[::-1][:len(found)]


def test_a_branch_that_is_always_taken_is_marked_as_predicted(machine, with_lbrs):
    recording = record(machine, "recorded", "-b", "-e", "instructions:u", "-c", 1009)
    loop = symbols("recorded")["call_outer"]
    marks = re.findall(rf"/0x{loop:x}/([PM])/", script(recording, "brstack"))
    # The first few may find the predictor cold.
    assert len(marks) > 100 and set(marks[10:]) == {"P"}


def test_the_lbr_call_graph_has_the_callers(machine, with_lbrs):
    labels = symbols("recorded")
    period = 1009
    recording = record(machine, "recorded", "--call-graph", "lbr", "-e", "instructions:u",
                       "-c", period)
    chains = [tuple(int(address, 16) for address in chain.split())
              for chain in script(recording, "ip").split("\n\n") if chain.strip()]
    assert len(chains) == labels["total_instructions"] // period
    # perf gives the last call's target in place of the sample's address, and file offsets.
    page = 0xfff
    callers = Counter(tuple(address & page for address in chain[1:]) for chain in chains
                      if chain[0] & page >= labels["inner"] & page)
    [(found, count)] = callers.items()
    assert found == tuple(labels[f"call_{name}"] & page for name in ("inner", "middle", "outer"))
    assert count > len(chains) * 3 // 4


def memory_samples(machine, kind, period, *options, program="/run/recorded"):
    """As (instruction, data address, description, latency)."""
    machine.shell.run("chrt", "--fifo", 1, "perf", "mem", "-t", kind, "record", "--all-user",
                      *options, "-c", period, "--per-thread", "--no-buildid", "--no-bpf-event",
                      "-o", "/run/perf.data", program)
    machine.shell.run("cp", "/run/perf.data", ".")
    listing = script(machine.directory / "perf.data", "ip,addr,data_src,weight")
    rows = re.findall(r"^ *(\w+) +\w+ (\|.*?) +(\d+) +(\w+)$", listing, re.M)
    assert len(rows) == len(listing.splitlines())
    return [(int(ip, 16), int(address, 16), source, int(weight))
            for address, source, weight, ip in rows]


def test_perf_mem_has_the_address_source_and_latency_of_loads(machine):
    labels = symbols("recorded")
    # A round has these two loads, and then those of four returns, of which the first is leaf's.
    period = 127
    samples = memory_samples(machine, "load", period, "--ldlat", 3)
    assert len(samples) == 6 * labels["rounds"] // period
    seen = set()
    for number, (ip, address, source, latency) in enumerate(samples, 1):
        turn, load = divmod(number * period - 1, 6)
        line = labels["lines"] + turn * LINE
        if load == 1:
            assert (ip, address) == (labels["first_load"], line)
        if load == 2:
            assert (ip, address, latency) == (labels["second_load"], line + 8, 4)
            assert "L1 hit" in source
        seen.add(load)
    assert len(seen) == 6


def test_perf_mem_finds_only_the_loads_of_new_lines_slow(machine):
    labels = symbols("recorded")
    samples = memory_samples(machine, "load", 101)
    assert samples and all(ip == labels["first_load"] and address % LINE == 0 and
                           "RAM" in source and latency > 200
                           for ip, address, source, latency in samples), samples


def test_perf_mem_has_the_address_of_stores(machine):
    labels = symbols("recorded")
    # Four calls and the store.
    period = 5 * 32
    samples = memory_samples(machine, "store", period, "--weight")
    assert [sample[:2] for sample in samples] == [
        (labels["the_store"], labels["lines"] + turn * LINE + 16)
        for turn in range(31, labels["rounds"], 32)]
    assert all(re.search(r"L1 [^|]*hit", sample[2]) for sample in samples)


def test_bts_has_every_taken_branch(machine):
    trace = trace_of_sampled()
    # perf decodes the records with the program, which the host must find where the guest did.
    recording = machine.record("--per-thread", "-e", "intel_bts//u", "./sampled")
    listing = script(recording, "ip,addr", "--itrace=b")
    found = [(int(source, 16), int(target, 16))
             for source, target in re.findall(r"(\w+) => +(\w+)", listing)]
    assert [branch for branch in found if set(branch) <= set(trace)] == \
        [branch[1:] for branch in taken_branches(trace)]


def test_bts_goes_on_when_its_buffer_fills(machine):
    if machine.driver == DRIVERS["haswell"]:
        pytest.skip("Linux refuses a period of 1 on a Haswell")
    # In each round: four calls and their returns, 19 spins and the loop's own branch.
    recording = record(machine, "recorded", "-m", 4096, "-e", "branches:u", "-c", 1)
    assert len(numbers(recording, "ip")) == (8 + 19 + 1) * symbols("recorded")["rounds"] - 1


def test_an_inverted_mask_counts_the_cycles_in_which_nothing_retires(machine):
    totals = symbols("sampled")
    output = machine.shell.run("perf", "stat", "-x,", "-e", "r18000c0:u", "/run/sampled")
    assert int(output.split(",")[0]) == totals["total_cycles"] - totals["total_instructions"]


@pytest.mark.full_only
def test_skid_moves_interrupts_but_not_records(tmp_path):
    shutil.copy(COUNTED / "sampled", tmp_path)
    period, trace = 401, trace_of_sampled()
    command = [product.VPMU, "run", "--quirk", f"skid={SKID}", "--root", "--"]
    with guest_shell(command, cwd=tmp_path) as shell:
        shell.run("cp", "sampled", "/run")
        machine = Machine(shell, DRIVERS["skylake"], tmp_path)
        found = {event: numbers(record(machine, "sampled", "-e", event, "-c", period), "ip")
                 for event in ("instructions:u", "instructions:upp")}
    assert found["instructions:upp"] == [[address] for address in trace[period - 1::period]]
    assert found["instructions:u"] != [[address] for address in trace[period::period]]
