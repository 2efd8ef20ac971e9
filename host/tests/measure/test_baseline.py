# SPDX-License-Identifier: MIT
"""`vpmu stat --baseline` fails for a rise, and refuses counts that do not compare."""

import json
import shutil

import pytest

from support.product import ROOT, run, vpmu
from support.profiling import SPINNER

REGRESSED, REFUSED = 123, 125
STORED = ROOT / "host/tests/stored/baselines/version-1.json"


@pytest.fixture
def stat(tmp_path):
    shutil.copy(SPINNER, tmp_path / "kernel")
    return lambda *options: vpmu("stat", "--deterministic", "-e", "instructions,cycles", *options,
                                 "--append", "rounds=1", "--boot", "kernel", cwd=tmp_path)


def test_a_count_passes_up_to_the_threshold_and_no_further(stat, tmp_path):
    path = tmp_path / "base.json"
    assert stat("--save-baseline", path).returncode == 0
    baseline = json.loads(path.read_text())
    assert stat("--baseline", path, "--threshold", 0).returncode == 0
    for event, count in baseline["counts"].items():
        least = -(-count * 1000 // 1025)
        for stored, status in [(least, 0), (least - 1, REGRESSED)]:
            path.write_text(json.dumps({**baseline, "counts": {**baseline["counts"],
                                                               event: stored}}))
            result = stat("--baseline", path, "--threshold", "2.5%")
            assert result.returncode == status, result.stderr
            assert (f"FAILED: {event} went from {stored} to {count}" in result.stderr) == \
                bool(status)


def test_the_first_format_opens_however_it_was_saved(stat, tmp_path):
    path = tmp_path / "base.json"
    text = STORED.read_text().replace("  ", "\t").replace("\n", "\r\n\r\n")
    path.write_bytes(text.encode("utf-8-sig"))
    result = stat("--baseline", path)
    assert result.returncode == 0 and "ok: cycles went from 2000000000000 to" in result.stderr


@pytest.mark.parametrize("old, new, options, cause", [
    ('"cost-model": "', '"cost-model": "9', [], "its cost-model is '9"),
    ('"--boot"', '"6.1.0"', [], "its kernel is '6.1.0'"),
    ("", "", ["--pmu", "zen2"], "its pmu is 'skylake', and this run's is 'zen2'"),
    ("", "", ["--miss-penalties"], "its miss-penalties is 'off'"),
    ("", "", ["--geometry", "l1d=64K"], "its geometry is"),
    ("", "", ["-e", "branches"], "no count of branches"),
    ('"vpmu-baseline": 1', '"vpmu-baseline": 2', [], "of a newer vpmu"),
    ("2000000000000", "-1", [], "count of cycles is not a whole number"),
    ('"setup":', '"setup"', [], "line 3 is not JSON")])
def test_a_baseline_that_does_not_compare_is_refused(stat, tmp_path, old, new, options, cause):
    (tmp_path / "base.json").write_text(STORED.read_text().replace(old, new))
    result = stat("--baseline", "base.json", *options)
    assert result.returncode == REFUSED and cause in result.stderr, result.stderr


@pytest.mark.parametrize("pmu, event, changed", [
    ("skylake", "l1-dcache-loads", True), ("skylake", "r82d0", True), ("zen2", "flops", True),
    ("haswell", "r81d0", True), ("haswell", "r82d0", False), ("skylake", "returns", False)])
def test_an_old_count_of_an_event_that_was_redefined_is_refused(stat, tmp_path, pmu, event,
                                                                changed):
    path = tmp_path / "base.json"
    options = ["--pmu", pmu, "-e", event]
    assert stat(*options, "--save-baseline", path).returncode == 0
    assert stat(*options, "--baseline", path).returncode == 0
    old = json.loads(path.read_text())
    old["setup"] = {key: old["setup"][key] for key in json.loads(STORED.read_text())["setup"]}
    path.write_text(json.dumps(old))
    result = stat(*options, "--baseline", path)
    assert result.returncode == (REFUSED if changed else 0), result.stderr
    assert (f"no count of {event} as this vpmu defines" in result.stderr) == changed


def test_a_baseline_needs_a_run_that_repeats():
    result = vpmu("stat", "--baseline", STORED, "--", "true")
    assert result.returncode == REFUSED and "add --deterministic" in result.stderr


COPY = """
#include <string.h>
char from[1 << 16], to[1 << 16];
volatile size_t size = SIZE;
int main(void) { for (int i = 0; i < 2000; i++) memcpy(to, from, size); return !size; }
"""


@pytest.mark.full_only
def test_a_longer_memcpy_fails_by_its_cycles_and_a_failure_is_not_compared(tmp_path):
    def stat(size, *options):
        assert run("cc", f"-DSIZE={size}", "-xc", "-", "-o", tmp_path / "prog",
                   input=COPY).returncode == 0
        return vpmu("stat", "--deterministic", "-e", "instructions:u,cycles:u", *options, "--",
                    "./prog", cwd=tmp_path)

    assert stat(2000, "--save-baseline", "prog.json").returncode == 0
    longer = stat(60000, "--baseline", "prog.json")
    assert longer.returncode == REGRESSED
    assert "ok: instructions:u" in longer.stderr and "FAILED: cycles:u" in longer.stderr
    failed = stat(0, "--baseline", "prog.json")
    assert failed.returncode == 1 and "not compared" in failed.stderr
    other = stat(2000, "--baseline", "prog.json", "--kernel", "6.1")
    assert other.returncode == REFUSED and "its kernel is '6.12" in other.stderr
