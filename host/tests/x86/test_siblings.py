# SPDX-License-Identifier: MIT
"""SMT siblings under TCG: AnyThread, and traces of what siblings do to each other."""

import pytest

from support.bare_metal import KERNELS, passed_tests
from support.product import vpmu
from lab.test_trace import CASES, trace_and_replay

WAKES = "a_siblings_events_overflow_the_counter_of_a_halted_thread"


@pytest.mark.parametrize("options", [[], ["--icount"]])
@pytest.mark.parametrize("model, threads, adds", [
    ("haswell", 2, True), ("skylake", 2, True), ("skylake", 1, False), ("icelake", 2, False),
])
def test_any_thread(model, threads, adds, options):
    passed = passed_tests(vpmu("boot", "--pmu", model, "--smp", "2", "--threads", threads, *options,
                               "--append", f"pmu={model} threads={threads}", KERNELS / "siblings"))
    assert (WAKES in passed) == adds


def test_any_thread_replays(tmp_path):
    text, _ = trace_and_replay(tmp_path, "skylake", "--threads", "2", "--append",
                               "pmu=skylake threads=2", "--boot", KERNELS / "siblings")
    assert " sibling-user " in text


def test_a_leak_replays(tmp_path):
    text, _ = trace_and_replay(tmp_path, "haswell", "--threads", "2", "--quirk", "sibling-leak",
                               "--boot", CASES / "sibling-leak")
    assert f"read IA32_PMC0 = {1000 // 4:#x}" in text
