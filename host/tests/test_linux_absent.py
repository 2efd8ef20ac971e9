# SPDX-License-Identifier: MIT
"""An event that a model cannot count is never passed off in silence."""

import pytest

import product
from linux_guest import parse_stat

# Intel's write-backs from L2 and AMD's fills by the prefetcher.
ABSENT = [("skylake", "40f0"), ("zen2", "ff5a")]


def count_twice(model, code, *options):
    script = f"for run in 1 2; do perf stat -x, -e r{code} true 2>&1; done"
    result = product.vpmu("run", "--pmu", model, "--smp", 2, *options, "--", "sh", "-c", script)
    messages = result.stderr.splitlines()
    assert len(messages) == 1, result.stderr
    assert messages[0].startswith("vpmu: ") and code in messages[0].lower()
    return result


@pytest.mark.parametrize("model, code", ABSENT)
def test_an_absent_event_counts_nothing_and_is_named_once(model, code):
    result = count_twice(model, code)
    assert result.returncode == 0
    assert parse_stat(result.stdout) == [(f"r{code}", 0)] * 2


@pytest.mark.parametrize("model, code", ABSENT)
def test_strict_events_makes_an_absent_event_a_failure(model, code):
    result = count_twice(model, code, "--strict-events")
    assert (result.returncode, result.stdout) == (125, "")


def test_strict_events_lets_present_events_pass():
    result = product.vpmu("run", "--strict-events", "--", "perf", "stat", "-x,", "-e",
                          "instructions,branches,cycles,ref-cycles", "true")
    assert result.returncode == 0, result.stderr
    assert [count.value > 0 for count in parse_stat(result.stderr)] == [True] * 4
