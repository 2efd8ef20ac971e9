# SPDX-License-Identifier: MIT
"""`vpmu record --exact`, against callgrind, `vpmu stat` and arithmetic."""

import re
import shutil
from collections import Counter

import pytest

from support.linux_guest import COUNTED, calculated, parse_stat
from support.product import assert_refused
from support.profiling import PROFILED, SPINNER, SPINNER_SYMBOLS, line_of, one_profile

SPIN = 200003
HAND_COUNTED = ["page_faults", "sync_signals", "rep", "syscalls", "fork"]
BARE_METAL = ["--append", "rounds=2", "--boot", SPINNER]


def record(place, *arguments):
    """vpmu also counts each exact event as stat does, and complains of any difference."""
    said = place.vpmu("record", "--exact", *arguments).stderr
    assert re.fullmatch(r"vpmu: wrote [^\n]*\n", said), said


def totals(place, *options):
    return sum((Counter(row["events"]) for row in place.rows("report", *options)), Counter())


def counted(place, events, *arguments):
    return dict(parse_stat(place.vpmu("stat", "-x,", "-e", events, *arguments).stderr))


def by_callgrind(place, program):
    place.sh(f"valgrind -q --tool=callgrind --callgrind-out-file=theirs --compress-strings=no "
             f"--compress-pos=no --skip-plt=no --separate-recs=1 {program}")
    counts, name, is_call = Counter(), None, False
    for line in (place.path / "theirs").read_text().splitlines():
        if line.startswith("fn="):
            name = line[3:]
        elif line[:1].isdigit() and not is_call:
            counts[name] += int(line.split()[1])
        is_call = line.startswith("calls=")
    return counts


def test_each_function_has_callgrinds_count_and_the_total_is_stats(place):
    place.copy("packs.c")
    place.sh("gcc -O2 -g -fno-builtin -static -nostdlib packs.c -lz -o packs")
    record(place, "-e", "instructions:u,branches:u", "--", "./packs")
    ours, theirs = +place.weights("--no-inline"), by_callgrind(place, "./packs")
    assert totals(place) == counted(place, "instructions:u,branches:u", "--", "./packs")
    # Valgrind ends the process before it has counted the block with the last system call.
    last_block = ours.pop("pack_and_unpack") - theirs.pop("pack_and_unpack")
    assert 0 <= last_block < 10
    theirs["_start"] = theirs.pop("(below main)", theirs["_start"])
    # It also counts each iteration of a REP.
    repeating = {function.split(">")[0] for function in re.split(
        r"^\w+ <", place.sh("objdump -d packs"), flags=re.M) if "\trep " in function}
    assert all(ours.pop(name, 0) <= theirs.pop(name, 0) for name in repeating)
    assert len(ours) > 25 and ours == theirs


@pytest.mark.parametrize("events", ["instructions,branches", "instructions,branches,loads,stores"])
def test_faults_strings_and_traps_count_as_they_retire(place, events):
    """With loads, each instruction is a block of its own."""
    programs = sorted(path.name for path in COUNTED.iterdir() if path.name in HAND_COUNTED)
    script = ";".join(str(COUNTED / name) for name in programs)
    record(place, "-e", events, "--", "sh", "-ec", script)
    assert len(programs) == len(HAND_COUNTED)
    for name in programs:
        found = totals(place, "--object", name)
        assert {f"{event}:u": found[event] for event in ("instructions", "branches")} == calculated(
            name, "instructions", "branches"), name


@one_profile("stacks")
def record_stacks(place):
    place.copy("stacks.cc")
    place.sh("g++ -O2 -g stacks.cc -o stacks")
    record(place, "--smp", 2, "--", "./stacks")


@pytest.mark.parametrize("spinner, times, callers", [
    ("after_throw", 3, r"main;catches(\.cold)?"),
    ("after_longjmp", 1, "main;catches"),
    ("between_coroutines", 3, "main;schedules"),
    ("in_coroutine", 3, "main;schedules;cooperates"),
    ("handles", 1, "main;signals;_*kill"),
    ("after_signal", 1, "main;signals"),
    ("in_child", 1, "main;forks"),
    ("at_the_bottom", 1, "main;ping;pong;ping(;pong;ping)?"),
    ("in_large_frame", 1, "main;reserves"),
])
def test_a_function_is_under_its_callers_on_any_stack(stacks, spinner, times, callers):
    [(path, weight)] = [(";".join(path), weight) for path, weight in stacks.folded("--no-inline")
                        if path[-2:] == [spinner, "spin"]]
    assert re.fullmatch(rf"stacks;_start;[^;]*;[^;]*;{callers};{spinner};spin", path)
    assert weight == times * SPIN


def test_the_kernel_is_under_the_code_that_entered_it(stacks):
    paths = [";".join(path) for path, _ in stacks.folded("--no-inline")]
    for pattern in [r"stacks;_start;.*;main;forks;.*;entry_SYSCALL_64\w*;do_syscall_64;"
                    r".*;copy_process",
                    r"stacks;_start;.*;main;reserves;asm_exc_page_fault;.*;handle_mm_fault",
                    r"worker;_*clone3;start_thread;.*;in_thread;spin"]:
        assert any(re.fullmatch(pattern, path) for path in paths), pattern
    assert not any(re.search(r"spin;.*timer_interrupt", path) for path in paths)


def test_calls_are_counted_and_recursion_adds_to_a_total_once(stacks):
    rows = {row["symbol"]: row for row in stacks.rows("report", "--object", "stacks")}
    assert [rows[name]["calls"] for name in ("spin", "ping", "pong", "leaves")] == [16, 51, 50, 24]
    assert rows["ping"]["total"] == SPIN + sum(
        rows[name]["self"] for name in ("ping", "pong", "at_the_bottom"))


def test_a_call_counts_once_through_a_stub_or_into_a_switch(place):
    cases = "".join(f"case {n}: v = v * {n + 2} + {n}; return;" for n in range(8))
    (place.path / "a.c").write_text(
        "#include <stdlib.h>\nvolatile int v;\n__attribute__((noipa)) void chooses(long n)\n"
        f"{{ switch (n) {{ {cases} default: __builtin_unreachable(); }} }}\n"
        "int main(void) { for (long i = 0; i < 1000; i++) chooses(labs(i) % 8); }")
    place.sh("gcc -O2 -fno-builtin -fno-pie -no-pie a.c -o a")
    record(place, "-e", "instructions:u", "--", "./a")
    calls = {row["symbol"]: row["calls"] for row in place.rows("report")}
    assert [calls[name] for name in ("chooses", "labs@plt", "labs")] == [1000] * 3


def test_rows_can_be_of_processes_and_threads(stacks):
    rows = stacks.rows("report", "--sort", "process,thread,function")
    spins = {(row["process"], row["thread"], row["pid"] == row["tid"], row["self"] // SPIN)
             for row in rows if row["symbol"] == "spin"}
    assert spins == {("stacks", "stacks", True, 14), ("stacks", "stacks", True, 1),
                     ("stacks", "worker", False, 1)}
    [child] = {row["pid"] for row in rows if row["symbol"] == "in_child"}
    assert stacks.weights("--process", child)["spin"] == SPIN
    assert stacks.weights("--thread", "worker")["spin"] == SPIN
    assert stacks.weights("--process", "stacks")["spin"] == 16 * SPIN
    assert_refused(stacks.vpmu("report", "--process", "nobody", status=125), "nothing in")


def test_callers_and_callees(stacks):
    callers = {row["symbol"]: (row["self"], row["calls"])
               for row in stacks.rows("report", "--callers", "spin")}
    assert callers["after_throw"] == (3 * SPIN, 3) and callers["handles"] == (SPIN, 1)
    assert sum(calls for _, calls in callers.values()) == 16
    [site] = stacks.rows("report", "--callers", "after_longjmp", "--sort", "line")
    assert site["line"] == line_of(stacks.path / "stacks.cc", "\tafter_longjmp();")
    callees = stacks.rows("report", "--callees", "catches", "--object", "stacks")
    assert {row["symbol"]: row["calls"] for row in callees}["after_longjmp"] == 1
    assert_refused(stacks.vpmu("report", "--callers", "after_", status=125), "'after_throw'")
    assert_refused(stacks.vpmu("report", "--callers", "nowhere", status=125), "no function")


def test_several_events_are_counted_at_once(limits):
    rows = {row["symbol"]: row["events"]
            for row in limits.rows("report", "-i", "exact.data", "--no-inline")}
    assert rows["from_memory"]["L1-dcache-load-misses:u"] == pytest.approx(10000, abs=20)
    assert rows["square"]["branches:u"] == pytest.approx(300000, abs=3)
    assert rows["toss"]["branch-misses:u"] == pytest.approx(50000, rel=0.05)
    # Skylake multiplies in 3 cycles.
    assert rows["square"]["cycles:u"] == pytest.approx(3 * 300000, rel=0.02)
    assert limits.rows("report", "-i", "exact.data", "-e", "BRANCH-misses")[0]["symbol"] == "toss"
    assert_refused(limits.vpmu("report", "-i", "exact.data", "-e", "loads", status=125),
                   "branches:u")


@pytest.mark.parametrize("core", ["skylake", "flat"])
def test_a_kernels_totals_are_stats_from_its_first_instruction(place, core):
    events = "instructions,cycles,branch-misses,L1-dcache-load-misses"
    arguments = ["--core", core, "--deterministic", *BARE_METAL]
    record(place, "-e", events, "--symbols", SPINNER_SYMBOLS, *arguments)
    ours, theirs = totals(place), counted(place, events, *arguments)
    # Each of the 13 reasons may keep back part of a cycle.
    assert ours.pop("cycles") == pytest.approx(theirs.pop("cycles"), abs=13)
    assert ours == theirs
    weights = place.weights("--no-inline")
    assert weights["three_quarters"] == pytest.approx(2 * 6 * 250007, rel=0.001)


@pytest.mark.parametrize("options", [
    ["-a", "--smp", 2],
    *(pytest.param(options, marks=pytest.mark.full_only) for options in [
        ["--pmu", "power9"], ["--kernel", "6.1"], ["--append", "mitigations=auto pti=on"]]),
], ids=lambda options: "".join(map(str, options)))
def test_shares_are_exact_in_any_linux(place, options):
    programs = PROFILED.with_name("profiled-powerpc") if "--pmu" in options else PROFILED
    shutil.copytree(programs, place.path, dirs_exist_ok=True)
    record(place, *options, "--", "./shares", 4)
    weights = {tuple(path[-3:]): weight for path, weight in place.folded("--process", "shares")}
    assert weights["main", "calls_own", "three_quarters"] == pytest.approx(
        3 * weights["main", "calls_library", "one_quarter"], rel=0.0001)


@pytest.mark.parametrize("arguments, words", [
    (["--exact", "-c", 1000], ["no samples"]),
    (["-e", "cycles,instructions"], ["--exact"]),
    (["--exact", "-e", "ref-cycles"], ["ref-cycles", "clock"]),
])
def test_what_cannot_be_exact_is_refused(place, arguments, words):
    assert_refused(place.vpmu("record", *arguments, *BARE_METAL, status=125), *words)


def test_perf_does_not_take_it_for_an_empty_profile_and_a_damaged_one_is_refused(stacks, place):
    assert stacks.run("perf", "report", "--stdio").returncode != 0
    whole = (stacks.path / "perf.data").read_bytes()
    for size in 200, len(whole) // 2, len(whole) - 1:
        (place.path / "cut").write_bytes(whole[:size])
        assert_refused(place.vpmu("report", "-i", "cut", status=125), "cut short")
