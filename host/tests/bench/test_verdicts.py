# SPDX-License-Identifier: MIT
"""`vpmu stat --baseline` of a command gives no false verdict."""

import json
import shutil

import pytest

from support.gating import REFUSED, REGRESSED, build_work, edit_json
from support.product import FLAT
from support.profiling import Place, one_profile

USER = ["-e", "instructions:u"]


def stat(place, *options, command=("./work",), status=0):
    return place.vpmu("stat", "--deterministic", *options, "--", *command, status=status).stderr


@one_profile("saved")
def saved(place):
    build_work(place)
    stat(place, *USER, "--env", "TOKEN=secret", "--save-baseline", "base.json")


@pytest.fixture
def clone(saved, tmp_path):
    for name in "work", "base.json":
        shutil.copy(saved.path / name, tmp_path)
    return Place(tmp_path)


def compare(place, status, *options):
    return stat(place, *(options or ["--env", "TOKEN=secret"]), *USER, "--baseline", "base.json",
                status=status)


def test_a_clone_passes_and_slower_code_fails(clone):
    assert "(+0.0000%;" in compare(clone, 0)
    build_work(clone, ROUNDS=103000)
    assert "FAILED: instructions:u" in compare(clone, REGRESSED)


@pytest.mark.parametrize("options, words", [
    (["--env", "TOKEN=other"], "it has another value of TOKEN"),
    (["--env", "TOKEN=secret", "--env", "GOGC=off"], "it does not set GOGC, and this run does"),
    (["--warmup", 0], "it sets TOKEN, and this run does not"),
    (["--env", "TOKEN=secret", "--function", "walk"], "it has no function"),
    (["--env", "TOKEN=secret", "--kernel", "6.1"], "its kernel is '6.12")])
def test_a_mismatch_names_the_difference(clone, options, words):
    assert words in compare(clone, REFUSED, *options)
    assert "secret" not in (clone.path / "base.json").read_text()


def test_another_build_of_a_library_is_named(clone):
    def change(baseline):
        assert baseline["libraries"].keys() == {"libc.so.6", "ld-linux-x86-64.so.2"}
        baseline["libraries"]["libc.so.6"] = "00"

    edit_json(clone.path / "base.json", change)
    assert "saved with another build of libc.so.6;" in compare(clone, REFUSED)


def test_another_kernel_of_the_series_voids_only_counts_of_the_kernel(clone):
    def update(baseline):
        baseline["setup"]["kernel"] = "6.12.1+deb12-amd64 sha256:00"
        baseline["counts"]["instructions:k"] = 1

    edit_json(clone.path / "base.json", update)
    said = compare(clone, 0, "--env", "TOKEN=secret", "-e", "instructions:k")
    assert "ok: instructions:u" in said and "not compared: instructions:k" in said


def test_a_change_within_a_wide_spread_passes_and_one_beyond_it_fails(clone):
    def gate(*options, status=0):
        return stat(clone, *USER, *options, command=["./work", "random"], status=status)

    assert "more than the threshold" in gate("--save-baseline", "random.json")
    stored = json.loads((clone.path / "random.json").read_text())
    least, most = stored["spreads"]["instructions:u"]
    assert 1.01 < most / least < 1.1
    edit_json(clone.path / "random.json",
              lambda baseline: baseline["counts"].update({"instructions:u": least}))
    assert "ok: instructions:u" in gate("--baseline", "random.json", "--threshold", 0)
    build_work(clone, ROUNDS=120000)
    gate("--baseline", "random.json", status=REGRESSED)


def test_work_that_follows_the_clock_is_refused(clone):
    said = stat(clone, *USER, "--save-baseline", "timed.json", command=["./work", "timed"],
                status=REFUSED)
    assert "use 'vpmu bench'" in said and not (clone.path / "timed.json").exists()


def test_the_real_run_alone_changes_files_and_each_run_has_the_input(clone):
    script = "read word; test $word = input; rm work; echo once >>log"
    clone.vpmu("stat", "--deterministic", *USER, "--save-baseline", "new.json", "--", "sh", "-ec",
               script, input="input\n")
    assert (clone.path / "log").read_text() == "once\n" and not (clone.path / "work").exists()


@pytest.mark.full_only
def test_each_region_is_held_to_its_own_count(clone):
    stat(clone, *USER, "--regions", "--save-baseline", "regions.json")
    build_work(clone, ROUNDS=102000)
    said = stat(clone, *USER, "--regions", "--baseline", "regions.json", status=REGRESSED)
    assert "FAILED: instructions:u in 'sum'" in said and "ok: instructions:u in 'walk'" in said


@pytest.mark.parametrize("kind, status", [
    ("plain", 0), pytest.param("timed", REFUSED, marks=pytest.mark.full_only)])
def test_a_commands_baseline_of_version_1_compares_in_the_callers_directory(clone, kind, status):
    command = ["sh", "-ec", f"test $PWD != /run/checkout; ./work {kind}"]
    stat(clone, *USER, *FLAT, "--save-baseline", "old.json", command=["true"])

    def as_released(baseline):
        kept = "cost-model", "pmu", "kernel", "geometry", "privilege", "warmup"
        setup = {key: baseline["setup"][key] for key in kept}
        baseline.clear()
        baseline.update({"vpmu-baseline": 1, "counts": {"instructions:u": 10 ** 9}, "setup": {
            **setup, "miss-penalties": "off", "command": " ".join(command)}})

    if kind == "timed":
        command = ["./work", kind]
    edit_json(clone.path / "old.json", as_released)
    said = stat(clone, *USER, "--baseline", "old.json", command=command, status=status)
    assert ("ok: instructions:u went from 1000000000" in said) == (not status)
