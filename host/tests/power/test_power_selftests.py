# SPDX-License-Identifier: MIT
"""Linux's own selftests for the POWER PMU pass in the guest."""

import re

import pytest

from support.product import BUILD, POWER_MODELS, vpmu

SELFTESTS = BUILD / "guest-tests/selftests"


def in_ebb(*names):
    return [f"ebb/{name}_test" for name in names]


QUICK = in_ebb("back_to_back_ebbs", "ebb_on_child", "event_attributes", "fork_cleanup",
               "no_handler", "reg_access")
# Each of these runs billions of instructions, or makes millions of system calls.
LONG = ["count_instructions", *in_ebb(
    "close_clears_pmcc", "cpu_event_pinned_vs_ebb", "cpu_event_vs_ebb", "cycles",
    "cycles_with_freeze", "cycles_with_mmcr2", "ebb_on_willing_child", "ebb_vs_cpu_event",
    "instruction_count", "lost_exception", "multi_counter", "multi_ebb_procs", "pmae_handling",
    "pmc56_overflow", "regs_access_pmccext", "task_event_pinned_vs_ebb", "task_event_vs_ebb")]
LONG_TIMEOUT = 3600

# The tests that open a CPU-wide event have their check inverted: they skip if paranoia is below 1.
FOR_CPU_EVENTS = ["--root", "--sysctl", "kernel.perf_event_paranoid=2"]
# If Linux rotates events between an overflow and the reload by the user's handler, it takes the
# overflow for its own and withdraws the user's access. See Documentation/drivers/power.md.
NO_ROTATION = "echo 86400000 >/sys/bus/event_source/devices/cpu/perf_event_mux_interval_ms"
# Each of lost_exception_test's eight million yields gives a whole slice to a busy process.
SHORT_SLICES = "echo 10000 >/sys/kernel/debug/sched/base_slice_ns"
# This one fills four counters with stalls, which are absent, and never looks at their counts.
NEEDS_ABSENT_EVENTS = "ebb/multi_counter_test"


def assert_pass(model, programs, **options):
    """A test that skips exits with 0 too, so the harness's own word is what counts."""
    absent = ["--zero-absent-events"] * (NEEDS_ABSENT_EVENTS in programs)
    result = vpmu("run", "--pmu", model, *FOR_CPU_EVENTS, *absent, "--", "sh", "-c",
                  f'{NO_ROTATION} && {SHORT_SLICES} && for test; do "./$test"; done', "sh",
                  *programs, cwd=SELFTESTS, **options)
    verdicts = re.findall(r"^(success|failure|skip|error): ", result.stdout, re.MULTILINE)
    assert verdicts == ["success"] * len(programs), result.stdout + result.stderr
    assert result.returncode == 0


def test_no_selftest_is_left_out():
    built = [str(path.relative_to(SELFTESTS)) for path in SELFTESTS.rglob("*") if path.is_file()]
    assert sorted(built) == sorted(QUICK + LONG)


@pytest.mark.one_in(2)
@pytest.mark.parametrize("model", POWER_MODELS)
def test_quick_selftests(model):
    assert_pass(model, QUICK)


@pytest.mark.full_only
@pytest.mark.parametrize("program", LONG)
@pytest.mark.parametrize("model", POWER_MODELS)
def test_long_selftest(model, program):
    assert_pass(model, [program], timeout=LONG_TIMEOUT)
