# SPDX-License-Identifier: MIT
"""`vpmu stat --baseline` fails for a rise, and refuses counts that do not compare."""

import json
import shutil

import pytest

from support.linux_guest import parse_stat
from support.product import FLAT, ROOT, run, vpmu
from support.profiling import SPINNER

REGRESSED, REFUSED = 123, 125
FIRST, STORED, THIRD = (ROOT / f"host/tests/stored/baselines/version-{number}.json"
                        for number in (1, 2, 3))


@pytest.fixture
def stat(tmp_path):
    shutil.copy(SPINNER, tmp_path / "kernel")
    return lambda *options: vpmu("stat", "--deterministic", "-e", "instructions,cycles", *options,
                                 "--append", "rounds=1", "--boot", "kernel", cwd=tmp_path)


def cycles(result):
    return dict(parse_stat(result.stderr))["cycles"]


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


@pytest.mark.parametrize("stored", [FIRST, STORED, THIRD], ids=lambda path: path.stem)
def test_each_format_opens_however_it_was_saved_and_chooses_the_flat_costs(stat, tmp_path, stored):
    path = tmp_path / "base.json"
    text = stored.read_text().replace("  ", "\t").replace("\n", "\r\n\r\n")
    path.write_bytes(text.encode("utf-8-sig"))
    result = stat("--baseline", path)
    assert result.returncode == 0 and "ok: cycles went from 2000000000000 to" in result.stderr
    assert f" to {cycles(stat('-x,', *FLAT))} (" in result.stderr


def test_cycles_with_miss_penalties_are_not_compared_but_other_events_are(stat, tmp_path):
    path = tmp_path / "base.json"
    baseline = json.loads(FIRST.read_text())
    baseline["setup"]["miss-penalties"] = "on"
    for instructions, status, verdict in (10 ** 12, 0, "ok"), (1, REGRESSED, "FAILED"):
        path.write_text(json.dumps({**baseline, "counts": {"instructions": instructions,
                                                           "cycles": 1}}))
        result = stat("--baseline", path)
        assert result.returncode == status, result.stderr
        assert f"{verdict}: instructions went from" in result.stderr
        assert "not compared: cycles, as for the baseline its cycles include miss" in result.stderr

    path.write_text(json.dumps({**baseline, "counts": {"cycles": 1}}))
    result = vpmu("stat", "--deterministic", "-e", "cycles", "--baseline", path, "--boot", "kernel",
                  cwd=tmp_path)
    assert result.returncode == REFUSED and "its cycles include miss penalties" in result.stderr


def test_a_baseline_of_a_core_needs_the_same_settings_and_clock(stat, tmp_path):
    assert stat("--save-baseline", "base.json").returncode == 0
    (tmp_path / "copy.core").write_text(vpmu("list", "core").stdout + "# A remark.\n")
    assert stat("--baseline", "base.json", "--threshold", 0, "--core", "copy.core").returncode == 0
    for options, cause in [
            (FLAT, "its cost-model is"),
            (["--geometry", "window=100"], "its core is 'sha256:"),
            (["--clock", "model"], "its clock is 'instructions', and this run's is 'model'")]:
        result = stat("--baseline", "base.json", *options)
        assert result.returncode == REFUSED and cause in result.stderr, result.stderr


@pytest.mark.parametrize("old, new, options, cause", [
    ('"cost-model": "', '"cost-model": "9', [], "its cost-model is '9"),
    ('"--boot"', '"6.1.0"', [], "its kernel is '6.1.0'"),
    ("", "", ["--pmu", "zen2"], "its pmu is 'skylake', and this run's is 'zen2'"),
    ("", "", ["--core", "skylake"], "its cost-model is '1'"),
    ('"flat"', '"sha256:0"', FLAT, "its core is 'sha256:0', and this run's is 'flat'"),
    ('"instructions",', '"model",', [], "its clock is 'model', and this run's is 'instructions'"),
    ("", "", ["--geometry", "l1d=64K"], "its geometry is"),
    ("", "", ["-e", "branches"], "no count of branches"),
    ('"vpmu-baseline": 2', '"vpmu-baseline": 4', [], "of a newer vpmu"),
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
    options = ["--pmu", pmu, *FLAT, "-e", event]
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
