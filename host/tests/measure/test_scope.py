# SPDX-License-Identifier: MIT
"""`--function` and `--regions` measure only a part of a command."""

import json
import re
from collections import Counter

import pytest

from support.linux_guest import NEWEST_KERNEL
from support.product import ROOT, assert_refused
from support.profiling import one_profile

SOURCES = ROOT / "guest-tests/linux/scoped"
FLAGS = f"-O2 -g -pthread -Wl,-z,now -I{ROOT}/include"
X86 = ["--", "./counted"]
POWER = ["--pmu", "power9", "--", "./counted-power"]
full = pytest.mark.full_only


@one_profile("built")
def built(place):
    place.sh(f"""cc {FLAGS} -o counted {SOURCES}/counted.c
                 powerpc64le-linux-gnu-gcc {FLAGS} -idirafter /usr/include -o counted-power \\
                     {SOURCES}/counted.c
                 c++ {FLAGS} -o parser {SOURCES}/parser.cc""")


def counts(place, *arguments):
    """Each region's entries and instructions."""
    said = place.vpmu("stat", "--json", "-e", "instructions:u", *arguments).stderr
    return {row["region"]: (row["entries"], int(row["counter-value"]))
            for row in map(json.loads, said.splitlines())}


def loop(rounds):
    return 2 * rounds + 1


@pytest.mark.parametrize("target", [
    ["--smp", 2, *X86], pytest.param(["--clock", "model", *X86], marks=full),
    pytest.param(["--kernel", NEWEST_KERNEL, *X86], marks=full),
    pytest.param(["--kernel", "6.1", *X86], marks=full), pytest.param(POWER, marks=full)])
def test_a_loop_is_counted_exactly_in_each_thread_and_process(built, target):
    assert counts(built, "--function", "spin", *target, "everywhere") == \
        {"spin": (4, 4 * loop(3000000))}
    assert counts(built, "--regions", *target, "everywhere") == {"loop": (4, 4 * loop(20000))}


@pytest.mark.parametrize("target, descent", [
    (X86, 5 * 1010 + 2 * 3), pytest.param(POWER, 13 * 1010 + 2 * 2, marks=full)])
def test_recursion_tail_calls_signals_and_longjmp_keep_the_bounds(built, target, descent):
    def count(name):
        return counts(built, "--function", name, *target, "awkwardly")[name]

    assert count("descend") == (2, descent)
    assert count("hand_on") == (1, 2 + loop(100))
    calls, instructions = count("jump_out")
    assert calls == 1 and 0 < instructions - 2 * loop(100000) < 500


def test_regions_nest_and_their_names_stay_text(built):
    regions = counts(built, "--regions", *X86, "nested")
    calls, outer = regions.pop("outer")
    assert regions == {f"in\\x1b{number}": (2, 2 * loop(20000)) for number in range(2)}
    assert calls == 1 and 0 < outer - loop(10000) - 4 * loop(20000) < 5000


@pytest.mark.parametrize("target, requests, loops", [
    (X86, ".S.E.S.E.", {"valgrind": 2}),
    (X86, ".S.T.T.E.", {"valgrind": 1}),
    (X86, ".Z.1.ZS..E.2.", {"first": 1, "second": 2}),
    *(pytest.param(*case, marks=full) for case in [
        (X86, ".s..e.", {"valgrind": 2}),
        (X86, ".T.T.T..", {"valgrind": 3}),
        (X86, "E.S.", {"valgrind": 1}),
        (X86, ".Z..E.", {"valgrind": 2}),
        (X86, "S.D..DE.", {"dump 1": 1, "dump 2": 2}),
        (POWER, ".Z.1.ZS..E.2.", {"first": 1, "second": 2})])])
def test_valgrinds_requests_mark_regions(built, target, requests, loops):
    """Each dot is a loop, and the other letters are those of request() in the program."""
    regions = counts(built, "--regions", *target, requests)
    assert regions.keys() == loops.keys()
    for name, (_, instructions) in regions.items():
        assert 0 < instructions - loops[name] * loop(500000) < 2000


def by_callgrind(place, pattern, *command):
    result = place.run("valgrind", "--tool=callgrind", "--callgrind-out-file=/dev/null",
                       f"--toggle-collect={pattern}", *command)
    return int(re.search(r"Collected : (\d+)", result.stderr)[1])


@pytest.mark.parametrize("name, pattern, arguments, tolerance", [
    ("evaluate", "calculator::evaluate*", [], 0),
    ("calculator::parser::term()", "calculator::parser::term()", ["throw"], 0.01),
    pytest.param("calculator::tally", "*calculator::tally*", ["throw"], 0.002, marks=full)])
def test_a_function_of_cpp_agrees_with_callgrind(built, name, pattern, arguments, tolerance):
    """Under Valgrind the C library takes other paths, and the unwinder searches other files."""
    _, instructions = counts(built, "--function", name, "--", "./parser", *arguments)[name]
    assert instructions == pytest.approx(by_callgrind(built, pattern, "./parser", *arguments),
                                         rel=tolerance)


def test_a_profile_has_only_the_function_and_keeps_its_callers(built):
    built.vpmu("record", "--exact", "-e", "instructions:u", "--function", "hand_on", *X86,
               "awkwardly")
    assert built.weights() - Counter() == {"hand_on": 2, "spin": loop(100)}
    assert all("main" in path for path, _ in built.folded())
    built.vpmu("record", "-e", "instructions:u", "-c", 1000, "--function", "jump_out", *X86,
               "awkwardly")
    assert built.weights()["spin"] == pytest.approx(2 * loop(100000), abs=3000)


@pytest.mark.parametrize("method", [["--exact"], ["-c", 1000]])
def test_a_profile_has_each_region_as_a_thread(built, method):
    def weights(argument):
        built.vpmu("record", *method, "-e", "instructions:u", "--regions", *X86, argument)
        return {row["thread"]: row["self"] for row in built.rows("report", "--sort", "thread")}

    assert weights(".Z.1.ZS..E.2.") == pytest.approx(
        {"first": loop(500000), "second": 2 * loop(500000)}, abs=2000)
    assert weights("nested")["outer/in\\x1b1"] == pytest.approx(2 * loop(20000), abs=2000)


@pytest.mark.parametrize("options", [["--smp", 2], pytest.param(["--deterministic"], marks=full)])
def test_a_function_of_go_is_followed_from_stack_to_stack(built, options):
    built.sh(f"go build -o moving {SOURCES}/moving.go")
    built.vpmu("record", "--exact", "-e", "instructions:u", *options, "--", "./moving")
    whole = built.weights()["main.burn"]
    built.vpmu("record", "--exact", "-e", "instructions:u", "--function", "measured", *options,
               "--", "./moving")
    weights = built.weights()
    assert weights["main.burn"] == pytest.approx(whole * 2 / 8, rel=1e-4)
    assert not weights["main.unmeasured"]


@pytest.mark.parametrize("arguments, words", [
    (["--function", "absent", *X86, "."], ["has a function 'absent'", "inlined"]),
    (["--function", "descend", *X86, "."], ["'descend' was never called"]),
    (["--function", "strlen", *X86, "."], ["only chooses among several"]),
    (["--regions", *X86, "."], ["marked no region"]),
    (["--regions", "--function", "spin", *X86], ["choose one"]),
    (["--regions", "-a", *X86], ["without -a"]),
    (["--regions", "-I", 100, *X86], ["leave out -A and -I"])])
def test_a_scope_that_would_count_nothing_is_refused(built, arguments, words):
    assert_refused(built.vpmu("stat", *arguments, status=125), *words)
