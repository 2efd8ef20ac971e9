# SPDX-License-Identifier: MIT
"""Names and whole chains in C++, Rust, Go, Node and Java."""

import os
import re

import pytest

from support.product import assert_refused
from support.profiling import one_profile, share

FIXED_JIT = r"""#include <string.h>
#include <sys/mman.h>
int main(void)
{
    void *code = mmap((void *)0x10000000, 6, 7, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    ((void (*)(long))memcpy(code, "\x48\xff\xcf\x75\xfb\xc3", 6))(1000000); /* dec; jnz; ret */
}"""
USER_MODE = ["record", "-g", "-e", "instructions:u", "-c"]
GO_PROGRAMS = {"go-whole": "", "go-stripped": "-ldflags='-s -w'",
               "go-pie": "-buildmode=pie -ldflags='-s -w'"}
RUST_PROGRAMS = {"rust-legacy": "", "rust-v0": "-C symbol-mangling-version=v0"}
C_ROOTS = {"_start", "_dl_start_user", "clone3", "__clone3"}
GO_ROOTS = {"runtime.goexit", "runtime.mstart", "runtime.mcall", "runtime.rt0_go"}
MANGLING = re.compile(r"^_[ZR]|::h[0-9a-f]{16}|\$LT\$|\.abi0")


@one_profile("compiled")
def record_compiled(place):
    place.copy("stacks.cc", "stacks.go", "words.rs")
    place.sh("g++ -O2 -g stacks.cc -o c++; mkdir go; mv stacks.go go")
    for name, flags in GO_PROGRAMS.items():
        place.sh(f"cd go; GOCACHE=$PWD/cache go build {flags} -o ../{name} stacks.go")
    for name, flags in RUST_PROGRAMS.items():
        place.sh(f"rustc -O -g {flags} words.rs -o {name}")
    # Go's stacks are in its heap, where a huge page is unmapped while the other CPU splits it.
    place.vpmu(*USER_MODE, 10007, "--smp", 2, "--append", "transparent_hugepage=never", "--", "sh",
               "-ec", ";".join(f"./{name}" for name in ["c++", *GO_PROGRAMS, *RUST_PROGRAMS]))


def percent(paths, condition):
    return 100 * sum(weight for path, weight in paths if condition(path)) / sum(
        weight for _, weight in paths)


def is_named(path):
    return not path[-1].startswith("[") and not MANGLING.search(path[-1])


def reaches_a_root(path):
    # A thread that has given up its goroutine for the scheduler has no caller above morestack,
    # as it has none above mcall. How often Go preempts so depends on the host's load.
    return path[1] in C_ROOTS | GO_ROOTS or (path[1] == "runtime.morestack"
                                             and "runtime.schedule" in path)


def chains(place, program):
    return [";".join(path[1:]) for path, _ in place.folded("--process", program)]


def check_all(chains, which, pattern):
    chosen = [chain for chain in chains if re.search(which, chain)]
    assert chosen and [chain for chain in chosen if not re.fullmatch(pattern, chain)] == []


@pytest.mark.parametrize("program", ["c++", *RUST_PROGRAMS, "go-whole"])
def test_samples_have_names_and_chains_reach_the_root(compiled, program):
    paths = compiled.folded("--process", program)
    # A coroutine's stack begins where makecontext() has put it.
    assert percent(paths, lambda path: reaches_a_root(path) or path[1] == "__start_context"
                   or "cooperates" in path) > 99
    assert percent(paths, is_named) > 95


def test_a_chain_goes_on_from_a_signals_own_stack(compiled):
    check_all(chains(compiled, "c++"), "handles;spin", r"_start;.*;main;signals;.*;handles;spin")


def test_a_chain_crosses_a_large_frame(compiled):
    check_all(chains(compiled, "c++"), "in_large_frame;spin",
              r"_start;.*;main;reserves;in_large_frame;spin")


def test_a_long_name_fits_the_terminal_and_can_be_seen_whole(compiled):
    [whole] = [name for name in compiled.weights() if "has_a_long_name" in name]
    assert len(whole) > 1000
    assert whole in compiled.vpmu("report", "--wide").stdout
    lines = compiled.sh(f"COLUMNS=100 {compiled.program} report").splitlines()
    assert max(map(len, lines)) <= 100
    assert any(re.search(r"void has_a_long_name<.*….*>\(.*\)", line) for line in lines)


@pytest.mark.parametrize("program", RUST_PROGRAMS)
def test_rusts_inlined_frames_lead_to_its_own_function(compiled, program):
    check_all(chains(compiled, program), "search_node",
              r"(_start|_*clone3);.*;words::count.*;.*BTreeMap.*entry.*;"
              r".*search_tree.*;.*search_node.*")


@pytest.mark.parametrize("program", GO_PROGRAMS)
def test_gos_chains_come_back_from_its_other_stacks(compiled, program):
    all_chains = chains(compiled, program)
    main = r"runtime\.goexit;runtime\.main;main\.main;"
    in_c = r"works_in_c;spins_in_c" if program == "go-whole" else rf"(\[{program}\];?)+"
    check_all(all_chains, rf"asmcgocall;(.*;)?{in_c}$",
              rf"{main}main\.callsC;.*;runtime\.cgocall;runtime\.asmcgocall;.*")
    check_all(all_chains, r"calledBack;main\.spins",
              rf"{main}main\.callsC;.*;runtime\.cgocall;runtime\.cgocallback;.*")
    check_all(all_chains, r"\(\*mheap\)\.alloc\.func1",
              r"runtime\.goexit;.*;runtime\.systemstack;.*|runtime\.(rt0_go|mstart|mcall);.*"
              r"|runtime\.goexit;.*;runtime\.morestack;.*")
    check_all(all_chains, r"allocates;.*\(\*mheap\)\.alloc\.func1", rf"{main}main\.allocates;.*")
    # The garbage collector reads the clock too, as it ends its marking.
    check_all(all_chains, r"(?<!gcMarkTermination;)time\.now;.*clock_gettime",
              rf"{main}main\.readsClock;time\.Now;.*")
    check_all(all_chains, r"descends;main\.spins",
              r"runtime\.goexit;main\.main\.func1(;main\.descends){51};main\.spins.*")
    check_all(all_chains, r"callCgoSigaction;",
              r"runtime\.(rt0_go|mstart);.*;runtime\.sigaction;.*")
    assert percent(compiled.folded("--process", program), reaches_a_root) > 99


@pytest.mark.parametrize("program", GO_PROGRAMS)
def test_go_has_its_lines_even_when_stripped(compiled, program):
    rows = compiled.rows("report", "--process", program, "--line", "stacks.go", "--sort", "line")
    source = (compiled.path / "go/stacks.go").read_text().splitlines()
    assert {source[row["line"] - 1].strip() for row in rows
            if row["self"] and row["file"].endswith("/stacks.go")} >= {
        "return a*b ^ a>>3", "for i := 0; i < 500000; i++ {"}


def files_in(place):
    return {path.name for path in place.path.iterdir()} - {"perf.data"}


@pytest.mark.parametrize("source, command, name", [
    ("hot.js", ["node", "hot.js"], r"collatz|hot\.js"),
    ("Hot.java", ["java", "-Xshare:auto", "-XX:+UseSerialGC", "Hot"], r"Hot\.(collatz|main)"),
], ids=["node", "java"])
def test_a_runtime_names_its_code_and_leaves_no_files_here(place, source, command, name):
    place.copy(source)
    if source.endswith(".java"):
        place.sh(f"javac {source}")
    before = files_in(place)
    pid = place.vpmu(*USER_MODE, 100003, "--", "sh", "-c", 'echo $$; exec "$@"', "sh",
                     *command).stdout.split()[0]
    paths = place.folded()
    assert percent(paths, lambda path: path[-1] == "[anonymous code]") < 1
    assert percent(paths, lambda path: re.search(name, path[-1])) > 10
    assert files_in(place) == before
    # Nothing tells whether somebody else has asked Java for its map.
    assert place.run("rm", f"/tmp/perf-{pid}.map").returncode == (command[0] == "node")


@pytest.mark.parametrize("options", [
    ["--log-code", "--title=node"],
    *(pytest.param(options, marks=pytest.mark.full_only)
      for options in [["--log-code"], ["-log-code"], ["--log-code", "--title=server"]]),
], ids="".join)
def test_what_node_was_asked_to_write_stays(place, options):
    pid = place.vpmu("record", "-e", "instructions:u", "--", "node", *options, "-p",
                     "process.pid").stdout.strip()
    place.sh(f"rm /tmp/perf-{pid}.map")
    assert len(list(place.path.glob(f"isolate-*-{pid}-v8.log"))) == 1


@pytest.mark.parametrize("arguments, gets_flags", [
    (["record"], True),
    (["record", "--no-jit-flags"], False),
    (["record", "--exact"], False),
    (["stat"], False),
    pytest.param(["record", "--deterministic"], False, marks=pytest.mark.full_only),
], ids=lambda value: "".join(value) if isinstance(value, list) else "")
def test_only_a_sampled_run_gives_runtimes_their_flags(place, arguments, gets_flags):
    output = place.vpmu(*arguments, "-e", "instructions:u", "--env", "NODE_OPTIONS=--own", "--",
                        "env").stdout
    assert bool(re.search("^NODE_OPTIONS=--perf-basic-prof .* --own$", output, re.M)) == gets_flags
    assert ("NODE_OPTIONS=--own\n" in output) != gets_flags
    assert ("JAVA_TOOL_OPTIONS=" in output) == gets_flags


@one_profile("jitted")
def record_jitted(place):
    place.copy("jit.c")
    place.sh("gcc -O1 jit.c -o map; cp map dump")
    place.vpmu(*USER_MODE, 10007, "--", "sh", "-ec", "./map; ./dump jitdump")


@pytest.mark.parametrize("program, rounds", [
    ("map", {"first": 1, r"<b>second \x1b[1m@1:": 2}),
    ("dump", {"moves": 1 + 3, "takes its place": 2}),
])
def test_an_address_has_the_name_that_it_had_at_the_time(jitted, program, rounds):
    paths = jitted.folded("--process", program, "--object", "[JIT]")
    assert sum(weight for _, weight in paths) == pytest.approx(2e6 * sum(rounds.values()), rel=0.01)
    for name, own in rounds.items():
        assert share(paths, name) == pytest.approx(100 * own / sum(rounds.values()), abs=0.5)


def test_no_name_comes_late_when_guests_compete_for_a_cpu(place):
    place.copy("jit.c")
    place.sh("gcc -O1 jit.c -o dump")
    guests = range(4)
    place.sh("".join(f"taskset -c {min(os.sched_getaffinity(0))} {place.program} record "
                     f"-e instructions:u -c 10007 -o {guest}.data -- ./dump jitdump &"
                     for guest in guests) + " wait")
    for guest in guests:
        assert place.weights("-i", f"{guest}.data")["moves"] == pytest.approx(8e6, abs=2 * 10007)


def test_a_given_map_may_be_as_people_save_it_and_rubbish_is_refused(place):
    (place.path / "fixed.c").write_text(FIXED_JIT)
    place.sh("gcc -O1 fixed.c -o fixed")
    given = place.path / "Perf-5000.MAP"
    given.write_text("\ufeff\r\n  0X10000000\t6\tmy loop \r\n\r\n")
    arguments = [*USER_MODE, 10007, "--root", "--symbols", given, "--", "sh", "-ec",
                 "echo 4999 >/proc/sys/kernel/ns_last_pid; ./fixed; true"]
    place.vpmu(*arguments)
    assert place.weights()["my loop"] == pytest.approx(2e6, abs=10007)
    given.write_text("my loop\n")
    assert_refused(place.vpmu(*arguments, status=125), "line 1")
