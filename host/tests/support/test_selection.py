# SPDX-License-Identifier: MIT
"""Each test either runs or is counted as skipped, with its reason."""

import re
import sys

import pytest

from support.product import ROOT, run

TESTS = ROOT / "host/tests"
FILES = {
    "test_a.py": """
@pytest.mark.one_in(3)
@pytest.mark.parametrize("n", range(4))
def test_same_name(n): pass

@pytest.mark.full_only
def test_slow(): pass

@pytest.mark.one_in(1)
@pytest.mark.parametrize("n", range(2))
def test_each(n): pass
""",
    "test_b.py": """
@pytest.mark.one_in(3)
@pytest.mark.parametrize("n", range(2))
def test_same_name(n): pass

@pytest.fixture(scope="module", params=[pytest.param("slow", marks=pytest.mark.full_only),
                                        "first", "second", "third"])
def guest(request):
    assert request.param != "slow" or request.config.getoption("--full")

@pytest.mark.one_in(2)
def test_turns(guest): pass
"""}
USUAL = {"a.py::test_same_name[0]", "a.py::test_same_name[3]", "a.py::test_each[0]",
         "a.py::test_each[1]", "b.py::test_same_name[0]", "b.py::test_turns[first]",
         "b.py::test_turns[third]"}
ALL = 13


def run_pytest(directory, *options):
    for name, text in FILES.items():
        (directory / name).write_text("import pytest\n" + text)
    result = run(sys.executable, "-B", "-m", "pytest", "-c", TESTS / "pytest.ini",
                 "--rootdir", directory, "-p", "support.selection", "-rps", *options,
                 cwd=directory, env={"PYTHONPATH": str(TESTS)})
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout, set(re.findall(r"^PASSED test_(\S+)$", result.stdout, re.M))


@pytest.mark.parametrize("options", [[], ["-n", 2, "--dist", "loadgroup"]], ids=["one", "workers"])
def test_the_usual_run_counts_and_explains_what_it_leaves_out(tmp_path, options):
    output, passed = run_pytest(tmp_path, *options)
    assert passed == USUAL
    assert output.splitlines()[-1] == f"{len(USUAL)} passed, 0 failed, {ALL - len(USUAL)} skipped"
    skips = re.findall(r"^SKIPPED \[(\d+)\] .*: (.*); --full runs it$", output, re.M)
    assert sum(int(count) for count, reason in skips if "too slow" in reason) == 2
    assert sum(int(count) for count, reason in skips if "takes one in" in reason) == 4


def test_a_full_run_leaves_out_nothing(tmp_path):
    output, _ = run_pytest(tmp_path, "--full")
    assert output.splitlines()[-1] == f"{ALL} passed, 0 failed, 0 skipped"


def test_a_keyword_does_not_change_the_turns(tmp_path):
    _, passed = run_pytest(tmp_path, "-k", "test_turns and not first")
    assert passed == {"b.py::test_turns[third]"}


def test_a_test_that_is_named_in_full_runs(tmp_path):
    names = {"a.py::test_slow", "a.py::test_same_name[0]", "a.py::test_same_name[1]"}
    _, passed = run_pytest(tmp_path, *(f"test_{name}" for name in names))
    assert passed == names
