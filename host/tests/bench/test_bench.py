# SPDX-License-Identifier: MIT
"""`vpmu bench` runs a suite, holds it to a baseline, and names what has slowed."""

import json
import re
import shutil

import pytest

from support.gating import REFUSED, REGRESSED, SOURCES, bench, build_work, edit_json, results
from support.product import assert_refused
from support.profiling import Place, line_of, one_profile

SUITE = """\
[whole]
command = ./work
events = instructions:u

[walk]
command = ./work
function = walk

[parts]
command = ./work
regions = yes
events = instructions:u
"""
NAMES = ["parts/sum", "parts/walk", "walk", "whole"]
COMPARE = ["--baseline", "base.json"]


@one_profile("suite")
def suite(place):
    build_work(place)
    (place.path / "vpmu-bench.ini").write_text(SUITE)
    place.saved = bench(place, "--save-baseline", "base.json")


@pytest.fixture
def clone(suite, tmp_path):
    for name in "work", "base.json", "vpmu-bench.ini":
        shutil.copy(suite.path / name, tmp_path)
    return Place(tmp_path)


def values(benchmarks):
    return {(name, event): measure["value"] for name, each in benchmarks.items()
            for event, measure in each["measures"].items()}


def test_results_depend_on_neither_the_jobs_nor_the_order(suite, clone):
    (clone.path / "other.ini").write_text("\n".join(reversed(SUITE.split("\n\n"))))
    again = bench(clone, "other.ini", "--jobs", 1, *COMPARE)
    assert results(again) == dict.fromkeys(NAMES, "ok")
    assert values(again) == values(suite.saved)


def assert_blamed(measure, function, mark):
    [blamed] = measure["blame"]
    assert blamed["function"] == function
    assert blamed["lines"][0]["line"] == f"work.c:{line_of(SOURCES / 'work.c', mark)}"
    assert mark in blamed["lines"][0]["text"]


def test_a_slowdown_is_blamed_on_its_function_and_line_in_each_format(clone):
    build_work(clone, ROUNDS=103000)
    table = clone.vpmu("bench", *COMPARE, "--json", "all.json", "--markdown", "pull.md",
                       "--bencher", "bencher.json", "--github", "github.json",
                       status=REGRESSED).stdout
    everything, bencher, github = (json.loads((clone.path / f"{name}.json").read_text())
                                   for name in ("all", "bencher", "github"))
    benchmarks = {each["name"]: each for each in everything["benchmarks"]}
    assert results(benchmarks) == {"parts/sum": "regressed", "parts/walk": "ok", "walk": "ok",
                                   "whole": "regressed"}
    assert benchmarks["parts/sum"]["measures"]["instructions:u"]["change"] == \
        pytest.approx(3, abs=0.001)
    for name in "parts/sum", "whole":
        assert_blamed(benchmarks[name]["measures"]["instructions:u"], "checksum", "the sum")
    assert re.search(r"^parts/sum +instructions:u +\d+ +\d+ +\+3.00% +0.00% +REGRESSED$", table,
                     re.M)
    assert re.search(r" checksum\n.* work.c:\d+  sum = ", table)
    assert "| `parts/sum` | `instructions:u` |" in (clone.path / "pull.md").read_text()
    assert {(name, event): measure for name, each in bencher.items()
            for event, measure in each.items()} == \
        {key: {"value": value} for key, value in values(benchmarks).items()}
    assert github == [{"name": f"{name} ({event})", "unit": event, "value": value}
                      for (name, event), value in values(benchmarks).items()]


def test_cache_misses_alone_are_caught_and_blamed(clone):
    build_work(clone, REACH="0xfffff")
    measures = bench(clone, *COMPARE, "--filter", "walk", status=REGRESSED)["walk"]["measures"]
    assert measures["instructions:u"]["result"] != "regressed"
    assert_blamed(measures["cycles:u"], "walk", "the load")


def test_new_missing_failed_and_refused_benchmarks_are_shown_as_such(clone):
    (clone.path / "vpmu-bench.ini").write_text(
        "events = instructions:u\n[fresh]\ncommand = true\n[whole]\ncommand = ./work\nenv = A=b\n"
        "[broken]\ncommand = sh -c 'printf \"::error::\\033[2J\" >&2; exit 7'\n")
    benchmarks = bench(clone, *COMPARE, status=7)
    assert results(benchmarks) == {"broken": "failed", "fresh": "new", "whole": "refused",
                                   **dict.fromkeys(NAMES[:3], "missing")}
    assert benchmarks["broken"]["remarks"] == ["it exited with 7\n::error::\\x1b[2J"]
    assert "does not set A" in benchmarks["whole"]["remarks"][0]
    before = (clone.path / "base.json").read_text()
    table = clone.vpmu("bench", "--save-baseline", "base.json", "--filter", "broken",
                       status=7).stdout
    assert "\n::error" not in table and (clone.path / "base.json").read_text() == before


def test_a_gate_that_compares_nothing_does_not_pass(clone):
    said = clone.vpmu("bench", *COMPARE, "--", "true", status=REFUSED).stderr
    assert "nothing was compared" in said
    (clone.path / "renamed.ini").write_text(SUITE.replace("[walk]", "[stroll]"))
    said = clone.vpmu("bench", "renamed.ini", *COMPARE, "--filter", "walk", status=REFUSED).stderr
    assert "nothing was compared" in said
    assert "check the filter" in clone.vpmu("bench", "--filter", "typo", status=REFUSED).stderr


def test_shards_share_out_a_suite_and_miss_only_their_own(clone):
    def add_stale(baseline):
        baseline["benchmarks"]["stale"] = baseline["benchmarks"]["whole"]

    edit_json(clone.path / "base.json", add_stale)
    shards = [results(bench(clone, *COMPARE, "--shard", f"{number}/3")) for number in (1, 2, 3)]
    assert sorted(item for shard in shards for item in shard.items()) == \
        sorted({**dict.fromkeys(NAMES, "ok"), "stale": "missing"}.items())
    assert max(map(len, shards)) < 5


def test_saving_a_part_keeps_the_rest(clone):
    def stored():
        return json.loads((clone.path / "base.json").read_text())["benchmarks"]

    before = stored()
    build_work(clone, ROUNDS=200000)
    assert list(bench(clone, "--save-baseline", "base.json", "--filter", "parts?s*")) == \
        ["parts/sum"]
    assert [name for name in NAMES if stored()[name] != before[name]] == ["parts/sum"]


def test_a_part_is_not_saved_into_the_regions_of_vpmu_stat(clone):
    def keep_writes(baseline):
        for entry in baseline["benchmarks"].values():
            entry["setup"]["writes"] = "kept"

    edit_json(clone.path / "base.json", keep_writes)
    assert_refused(clone.vpmu("bench", "--save-baseline", "base.json", "--filter", "walk",
                              status=REFUSED), "is not a suite's")


def test_names_stay_text_and_nothing_is_written(clone):
    name = "a`|<img src=x> @all \x1b"
    (clone.path / "odd.ini").write_text(f"[{name}]\ncommand = rm work\nevents = instructions:u\n")
    result = clone.vpmu("bench", "odd.ini", "--markdown", "-")
    assert "| `` a`\\|<img src=x> @all \\x1b `` |" in result.stdout
    assert "\x1b" not in result.stdout + result.stderr and (clone.path / "work").exists()


@pytest.mark.full_only
def test_work_that_follows_the_clock_is_refused(clone):
    [timed] = bench(clone, "--save-baseline", "new.json", "--", "./work", "timed",
                    status=REFUSED).values()
    assert timed["result"] == "refused" and "follows the clock" in timed["remarks"][0]
    assert not (clone.path / "new.json").exists()


def test_a_suite_as_people_type_it_gives_the_same_counts(suite, clone):
    text = ("; Ours.\n\n\t[ walk ]  # the hot one\nCOMMAND\t=\t\\\n  './work'\t# built by make\n"
            'Function="walk" ; static\n  Events = Instructions:u , cycles:u\nTHRESHOLD = 2 %')
    (clone.path / "typed.ini").write_bytes(text.replace("\n", " \r\n").encode("utf-8-sig"))
    assert values(bench(clone, *COMPARE, "typed.ini", "--filter", "walk")) == \
        values({"walk": suite.saved["walk"]})


@pytest.mark.parametrize("text, line, words", [
    ("", 1, "no benchmark"),
    ("[a]\n\n[b]\ncommand = true", 1, "'a' has no command"),
    ("[a]\ncomand = true", 2, "unknown key 'comand'"),
    ("[a]\ncommand: true", 2, "neither"),
    ("[a]\ncommand = true\nCommand = false", 3, "on line 2 already"),
    ("[a]\ncommand = true\n[A]", 3, "on line 1 already"),
    ("[a/b]", 1, "no '/'"),
    ("[a]\ncommand = ./work > out", 2, "no shell here to take '>'"),
    ("[a]\ncommand = ./work *.txt", 2, "no shell here to take '*'"),
    ('[a]\ncommand = ./work "$HOME"', 2, "no shell here to take '$'"),
    ("[a]\ncommand = A=b ./work", 2, "write 'env = A=b'"),
    ('[a]\ncommand = "./work fail"', 2, "one word"),
    ("[a]\ncommand = ./work \u201cfail\u201d", 2, "curly quote"),
    ("[a]\ncommand = ./work 'fail", 2, "not closed"),
    ("[a]\ncommand = true\nenv = A=b c", 3, "'c' is no NAME=VALUE"),
    ("[a]\ncommand = true\n\nevents = instrucions", 4, "instructions"),
    ("[a]\ncommand = true\nthreshold = 1,5", 3, "bad threshold"),
    ("[a]\ncommand = true\nharness = jmh", 3, "unknown harness"),
    ("[a]\ncommand = true\ninput = absent", 3, "cannot read"),
    ("[a]\ncommand = true\nfunction = f\nregions = yes", 1, "only one of"),
    # 64 KiB of variables, once for all and then for each of 128 benchmarks.
    pytest.param(f"env = A={'b' * 4093}\n" * 16 + "".join(f"[{n}]\n" for n in range(100000)),
                 16 + 128, "more than 8 MB", id="variables"),
    ("[a]".encode("utf-16"), 1, "not UTF-8")])
def test_an_error_in_a_suite_names_its_line(tmp_path, text, line, words):
    (tmp_path / "bad.ini").write_bytes(text if isinstance(text, bytes) else text.encode())
    assert_refused(Place(tmp_path).vpmu("bench", "bad.ini", status=REFUSED),
                   f"bad.ini, line {line}: ", words)


@pytest.mark.parametrize("arguments, words", [
    (["--json", "vpmu-bench.ini"], "would replace the suite"),
    ([*COMPARE, "--markdown", "base.json"], "would replace the baseline"),
    (["--save-baseline", "work"], "would replace the program"),
    (["--json", "-", "--bencher", "-"], "only one format"),
    (["--function", "walk"], "a suite has keys"),
    (["--shard", "3/2"], "bad --shard")])
def test_options_that_would_lose_a_file_or_mislead_are_refused(clone, arguments, words):
    assert_refused(clone.vpmu("bench", *arguments, status=REFUSED), words)
