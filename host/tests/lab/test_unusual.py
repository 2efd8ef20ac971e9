# SPDX-License-Identifier: MIT
"""The PMUs that break the usual assumptions: p4, cell and itanium2."""

import re
import shutil

import pytest

from support.bare_metal import KERNELS, ktap_results, passed_tests
from support.linux_guest import (COUNTED, guest_shell, one_boot, parse_stat, sample_addresses, stat,
                                 symbols)
from support.migration import GUESTS, PAUSE_ON_REQUEST, Machine
from support.product import BUILD, FLAT, QEMU, VPMU, assert_refused, run, vpmu
from cli.test_cli import table
from x86.test_linux_driver import TROUBLE
from qemu.test_migration import calculated, wait_for_pause
from lab.test_replay import SCRIPTS, replay, values
from lab.test_trace import trace_and_replay

SIBLINGS = ["--smp", "2", "--threads", "2"]
NETBURST_TESTS = 8
ROUNDS = 60
ALL_BRANCHES = "r52001e0000000000"


@pytest.mark.parametrize("model, reads", [
    ("p4", [70, 70, 111]),
    ("cell", [value << 32 for value in (0xfff0fffe, 0xfff30005, 100000, 0x10005)]),
    ("itanium2", [2**64 - 100, 0x11, 0x1009, 0x6002, 9]),
])
def test_the_models_script_runs_and_prints_as_a_script(model, reads):
    result = vpmu("replay", SCRIPTS / f"{model}.txt")
    assert (result.returncode, values(result)) == (0, reads), result.stderr
    again = replay(vpmu("replay", "-v", SCRIPTS / f"{model}.txt").stdout)
    assert (again.returncode, values(again)) == (0, reads), again.stderr


@pytest.mark.parametrize("script, cause", [
    ("pmu p4\nthreads 3\nreset", "at most 2 threads"),
    ("pmu cell\nbranch 0x10 0x20", "needs itanium2"),
    ("pmu itanium2\nbranch 0x13 0x20", "a slot from 0 to 2"),
    ("pmu itanium2\nbranch 0x10 0x20 cycles", "a kind of branch"),
    ("pmu itanium2\nread PMD18", "not 'PMD18'"),
    ("pmu cell\nwrite pm07_control0 0x42c0000000000000\nwrite pm_control 0x8108000000000000\n"
     "retire 0x1000000000000 cycles", "too often"),
])
def test_a_bad_script_is_refused(script, cause):
    result = replay(script)
    assert result.returncode == 125 and cause in result.stderr


@pytest.mark.parametrize("quirk, reads", [("", [7, 9]),
                                          ("quirk second-write-lost", [2**40 - 5, 9])])
def test_the_quirk_loses_only_the_second_write_of_a_period(quirk, reads):
    script = "write 0x300 0\nwrite 0x300 -5\nwrite 0x300 7\nread 0x300\n" \
        "write 0x300 -5\nwrite 0x360 0\nwrite 0x300 9\nread 0x300"
    assert values(replay(f"pmu p4\n{quirk}\n{script}")) == reads


def test_registers_are_listed_under_the_vendors_numbers():
    def rows(model):
        return [row[:4] for row in table("registers", "--pmu", model)]

    assert len([row for row in rows("p4") if "_ESCR" in row[0]]) == 45
    assert ["CRU_ESCR5", "msr", "0x3e1", "rw"] in rows("p4")
    assert ["pm07_control7", "mmio", "0x478", "wo"] in rows("cell")
    assert [row[0] for row in rows("itanium2")] == \
        [f"PMC{n}" for n in range(16)] + [f"PMD{n}" for n in range(18)] + ["PSR"]


@pytest.mark.parametrize("model, event, encoding, counts", [
    ("p4", "branch_retired:MMNM:MMNP", "r5200060000000000", "cond-not-taken"),
    ("p4", "retired_branch_type:CALL:RETURN", "r3800180000000000",
     "direct-calls + indirect-calls + returns"),
    ("p4", "instr_retired:NBOGUSNTAG:thr=2", "r4c00020000240000", "nothing"),
    ("p4", "r4c000a0000000000", "r4c000a0000000000", "instructions"),
    ("itanium2", "r8005b", "r8005b", "returns"),
    ("cell", "BRANCH_COMMIT_TH1", f"r{2119:x}", "branches"),
])
def test_events_are_described(model, event, encoding, counts):
    text = vpmu("list", "events", "--pmu", model, event).stdout
    assert re.search(rf"encoding +{encoding}\b.*\n +counts +{re.escape(counts)}\n", text), text


@pytest.mark.parametrize("arguments, cause, cure", [
    ("run --pmu cell -- true", "no CPU for the PMU 'cell'", "vpmu replay"),
    ("stat --pmu itanium2 -- true", "no CPU for the PMU 'itanium2'", "vpmu replay"),
    ("run --pmu p4 --threads 4 -- true", "at most 2 threads", "--threads"),
    ("run --pmu p4 --accel kvm -- true", "does not run under KVM", "--accel tcg"),
])
def test_a_guest_that_cannot_be_is_refused(arguments, cause, cure):
    assert_refused(vpmu(*arguments.split()), cause, cure)


@pytest.mark.parametrize("arguments, cause", [
    ("-cpu kvm64,vpmu=itanium2", "itanium2"),
    ("-cpu kvm64,pmu=on -smp 4,threads=4", "p4 PMU has at most 2 threads"),
])
def test_qemu_refuses_it_too(arguments, cause):
    result = run(QEMU, "-display", "none", *arguments.split())
    assert result.returncode == 1 and cause in result.stderr


def test_a_context_counts_past_2_to_the_40_on_one_cell_with_both_widths():
    # Branches are on two counters of 32 bits and one of 16, and cycles on one of each.
    branches, cycles = 2**40 + 2**20 + 12345, 2**33 + 7
    result = run(BUILD / "tests/long-count", branches, cycles)
    assert list(map(int, result.stdout.split())) == \
        [branches, cycles, branches, cycles, branches, (branches >> 16) + (cycles >> 16)]


@pytest.mark.parametrize("options", [[], ["--icount"]])
def test_siblings_share_the_registers(options):
    result = vpmu("boot", "--pmu", "p4", *FLAT, *SIBLINGS, *options, KERNELS / "netburst")
    assert len(passed_tests(result)) == NETBURST_TESTS


def test_what_siblings_do_to_each_other_replays(tmp_path):
    text, _ = trace_and_replay(tmp_path, "p4", *SIBLINGS, "--boot", KERNELS / "netburst")
    assert " sibling-user " in text


def test_the_shared_registers_migrate(tmp_path):
    output = ""
    with Machine(tmp_path, "-cpu", "kvm64,vpmu=p4", "-smp", "2,threads=2", *PAUSE_ON_REQUEST,
                 "-kernel", KERNELS / "netburst", "-append", "pause=1") as machine:
        while not re.search(f"ok {NETBURST_TESTS} ", output):
            output += machine.qemu.serial_line() + "\n"
            if output.endswith("# pausing\n"):
                wait_for_pause(machine.qemu)
                machine.hop()
                machine.qemu.command("cont")
    assert list(ktap_results(output).values()) == [True] * NETBURST_TESTS, output
    assert output.count("# pausing") == NETBURST_TESTS


@pytest.fixture(scope="module", params=[one_boot("p4", "6.12"),
                                        one_boot("p4", "6.1", full_only=True)])
def linux(request, tmp_path_factory):
    directory = tmp_path_factory.mktemp("guest")
    for program in COUNTED / "loop", COUNTED / "long_loop", GUESTS / "echo":
        shutil.copy(program, directory)
    command = [VPMU, "run", "--pmu", "p4", *FLAT, *SIBLINGS, "--kernel", request.param[1], "--root",
               "--"]
    with guest_shell(command, cwd=directory) as shell:
        yield shell, directory
        assert not TROUBLE.search(shell.run("dmesg"))


def test_linux_loads_its_netburst_driver(linux):
    shell, _ = linux
    log = shell.run("dmesg", "--notime")
    assert "Performance Events: Netburst events, Netburst P4/Xeon PMU driver." in log
    assert re.search(r"bit width: +40\n.*generic registers: +18\n", log)
    assert shell.run("cat", "/sys/devices/system/cpu/cpu1/topology/thread_siblings_list") == "0-1\n"


def at_once(shell, *perf_arguments):
    """Measures an echo program on each sibling. The first feeds the second, once both run."""
    first, second = (f"taskset -c {cpu} perf {arguments} ./echo 3>/dev/null"
                     for cpu, arguments in enumerate(perf_arguments))
    feeder = f"printf a; head -c1 >/dev/null; printf %{ROUNDS - 1}s .; cat >/dev/null"
    shell.script(f"rm -f /run/back; mkfifo /run/back; "
                 f"({feeder}) </run/back | {first} | {second} >/run/back")


def test_both_siblings_count_at_once_each_its_own_events(linux):
    shell, _ = linux
    totals = calculated(symbols(GUESTS / "echo"), ROUNDS)
    at_once(shell, "stat -x, -o /run/0 -e instructions:u,cycles:u",
            f"stat -x, -o /run/1 -e {ALL_BRANCHES}:u,instructions:u")
    counts = parse_stat(shell.run("grep", "-h", "^[0-9<]", "/run/0", "/run/1"))
    assert [count.value for count in counts] == \
        [totals[f"{name}:u"] for name in ("instructions", "cycles", "branches", "instructions")]


def test_both_siblings_sample_at_once_each_its_own_events(linux):
    shell, directory = linux
    echo = symbols(GUESTS / "echo")
    events = [("instructions", "instructions", 100003), (ALL_BRANCHES, "branches", 70001)]
    at_once(shell, *(f"record --per-thread --no-buildid --no-bpf-event -o /run/{name}.data "
                     f"-e {event}:u -c {period}" for event, name, period in events))
    shell.script("cp /run/*.data .")
    for _, name, period in events:
        addresses = sample_addresses(directory / f"{name}.data")
        assert len(addresses) == calculated(echo, ROUNDS)[f"{name}:u"] // period
        assert all(echo["_start"] <= address < echo["byte"] or address >> 63
                   for address in addresses)
        # All but 15 instructions of a round are in its loop.
        assert sum(echo["spin"] <= address <= echo["spin_end"] for address in addresses) > \
            0.99 * len(addresses)


def test_perf_stat_gives_the_calculated_counts(linux):
    shell, _ = linux
    totals = symbols("loop")
    events = ["instructions:u", "cycles:u", f"{ALL_BRANCHES}:u", "branches:u"]
    # Linux's `branches` leaves out far ones, such as the program's one system call.
    expected = [totals["total_instructions"], totals["total_cycles"], totals["total_branches"],
                totals["total_branches"] - 1]
    for cpu in 0, 1, 0:
        output = shell.run("taskset", "-c", cpu, "perf", "stat", "-x,", "-e", ",".join(events),
                           "./loop")
        assert [count.value for count in parse_stat(output)] == expected


def test_linuxs_own_faults_are_named(linux):
    shell, _ = linux
    assert stat(shell, ["cycles:u", "cycles:k"], "./loop")[1].value == 0
    assert "second count of cycles" in shell.stderr()
    assert "given another event" not in shell.stderr()
    shell.run("perf", "stat", "-e", "instructions:u,instructions:k", "./long_loop")
    assert "given another event" in shell.stderr()
