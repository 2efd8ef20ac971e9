# SPDX-License-Identifier: MIT
"""Debian's ppc64el kernels and perf get the calculated counts and samples, traced or migrated."""

import shutil
from pathlib import Path

import pytest

from support import product
from support.linux_guest import COUNTED, calculated, guest_shell, one_boot, stat, symbols
from support.migration import GUESTS, KERNEL_ARGUMENTS, Machine, write_archive
from x86.test_linux_driver import trace_of_sampled
from lab.test_trace import reads, trace_and_replay

BOOTS = [one_boot("power8", "6.1", "threaded"), one_boot("power9", "6.12", "icount"),
         one_boot("power10", "6.12", "threaded"),
         one_boot("power8", "6.12", "icount", full_only=True),
         one_boot("power9", "6.1", "threaded", full_only=True),
         one_boot("power10", "6.1", "icount", full_only=True)]
HOPS = 2


@pytest.fixture(scope="module", params=BOOTS)
def guest(request, tmp_path_factory):
    model, kernel, mode = request.param
    directory = tmp_path_factory.mktemp("power")
    shutil.copytree(COUNTED / "powerpc", directory, dirs_exist_ok=True)
    command = [product.VPMU, "run", "--pmu", model, "--kernel", kernel, "--root",
               *(["--icount"] if mode == "icount" else ["--smp", 2]), "--"]
    with guest_shell(command, cwd=directory) as shell:
        assert f"{model.upper()} performance monitor hardware support registered" in \
            shell.run("dmesg")
        shell.script("cd /proc/sys/kernel && echo 99 >perf_cpu_time_max_percent && "
                     "echo 100000000 >perf_event_max_sample_rate && "
                     "echo 0 >perf_cpu_time_max_percent")
        yield shell
        assert "Can't find PMC" not in shell.run("dmesg")


def sample(guest, event, period, *command):
    """The address and the symbol of each sample."""
    guest.script("perf record --no-buildid --no-bpf-event --per-thread -o /run/perf.data "
                 f"-e {event} -c {period} {' '.join(command)} >/dev/null")
    rows = guest.run("perf", "script", "-i", "/run/perf.data", "-F", "ip,sym").splitlines()
    return [(int(address, 16), name) for address, name in map(str.split, rows)]


@pytest.mark.parametrize("program", ["loop", "faults", "syscalls"])
def test_counts_are_the_calculated_ones(guest, program):
    expected = calculated(f"powerpc/{program}", "instructions", "branches", "cycles")
    counts = dict(stat(guest, [*expected, "page-faults"], f"./{program}"))
    assert counts.pop("page-faults") >= symbols(f"powerpc/{program}").get("least_page_faults", 0)
    assert counts == expected


def test_closing_one_event_before_the_others_selects_no_absent_one(guest):
    """Linux leaves the unit of an event that it has removed, while the rest count on."""
    guest.run("perf", "stat", "-a", "-o", "/dev/null", "-e", "branches,instructions,cycles", "true")
    assert "absent" not in guest.stderr()


@pytest.mark.one_in(3)
def test_every_user_sample_is_at_the_instruction_after_the_overflow(guest):
    trace = trace_of_sampled("powerpc/sampled")
    assert [address for address, _ in sample(guest, "instructions:u", 3, "./sampled")] == \
        trace[3::3]


@pytest.mark.one_in(3)
def test_kernel_samples_fall_within_blocks_even_with_interrupts_off(guest):
    samples = sample(guest, "instructions:k", 1009, "head", "-c", "200000", "/dev/urandom")
    # ChaCha's loop is one block of about a hundred instructions.
    assert len({address for address, name in samples if name == "chacha_permute"}) > 20
    # The interrupt has to wait until after this function, so only SIAR can name it.
    samples = sample(guest, "instructions:k", 10007, "./syscalls")
    assert any(name.startswith("system_call_common") for _, name in samples)


def test_linux_makes_no_mistakes_and_its_trace_replays(tmp_path):
    shutil.copy(COUNTED / "powerpc/syscalls", tmp_path)
    text, stderr = trace_and_replay(tmp_path, "power9", "--smp", "2", "--", "sh", "-c",
                                    "perf stat ./syscalls && perf record -c 100003 ./syscalls")
    assert "vpmu: no driver mistakes" in stderr, stderr
    assert text.count(" interrupt delivered") > 10
    assert len(reads(text)) > 100


def next_lap(machine):
    while not (line := machine.qemu.serial_line()).startswith("lap "):
        pass
    return [int(number) for number in line.split()[1:]]


def test_counts_and_samples_are_the_same_across_migrations(tmp_path):
    labels = symbols("powerpc/loop")
    instructions = labels["total_instructions"]
    write_archive(tmp_path / "initramfs", {Path("/init"): GUESTS / "power-init",
                                           Path("/loop"): COUNTED / "powerpc/loop"})
    kernel = product.BUILD / "share/vpmu/ppc64el/kernels/6.12/vmlinux"
    with Machine(tmp_path, "-machine", "pseries,x-vof=on", "-cpu", "power9,vpmu=power9",
                 "-smp", "2", "-m", "512M", "-kernel", kernel, "-initrd", tmp_path / "initramfs",
                 "-append", " ".join([*KERNEL_ARGUMENTS, "console=hvc0"]),
                 program=product.QEMU_POWER) as machine:
        laps, hops_in_loop = [next_lap(machine)], 0
        while hops_in_loop < HOPS:
            # Only a hop that finds the program on its CPU proves anything.
            hops_in_loop += any(labels["_start"] <= at < labels["end"] for at in machine.hop())
            laps.append(next_lap(machine))
    assert laps == [[instructions, labels["total_branches"], instructions // 100003]] * len(laps)
