# SPDX-License-Identifier: MIT
"""A guest that abuses the PMU leaves QEMU alive, responsive and no larger."""

import re

import pytest

from support.bare_metal import TCG_MODES, power_qemu_arguments, qemu_arguments
from support.product import LOOKALIKES, MODELS, QEMU_POWER
from support.qmp import running_qemu

WARM_UP_ROUNDS = 5
ROUNDS = 40
# QEMU translates a block anew for each place in it where a counter overflows, and for each level of
# instrumentation. A guest finds some of those late, so it gets a small code cache.
GROWTH_KIB = 512
STDERR_LINES = 100

CASES = [pytest.param(model, "threads", marks=[pytest.mark.full_only] * (model in LOOKALIKES))
         for model in MODELS] + [("skylake", "icount"), ("zen4", "icount")]


def run_rounds(qemu, count):
    """Waits for the guest's next rounds, and returns its latest count of PMIs."""
    for _ in range(count):
        line = qemu.serial_line()
        report = re.match(r"round \d+: (\d+) PMIs", line)
        assert report, line
        # Unlike a query, these need the vCPU's thread to answer too.
        qemu.command("stop")
        assert qemu.command("query-status")["status"] == "paused"
        qemu.command("cont")
    return int(report[1])


def assert_unharmed(qemu):
    early_pmis = run_rounds(qemu, WARM_UP_ROUNDS)
    early_size = qemu.resident_kib()
    assert run_rounds(qemu, ROUNDS) > early_pmis
    assert qemu.resident_kib() - early_size <= GROWTH_KIB

    messages = qemu.stderr().splitlines()
    assert len(messages) <= STDERR_LINES
    assert [line for line in messages if not line.startswith("vpmu: ")] == []
    qemu.command("quit")
    assert qemu.process.wait() == 0


@pytest.mark.parametrize("model, mode", CASES)
@pytest.mark.parametrize("kernel", ["random-writes", "period-one"])
def test_qemu_is_unharmed(kernel, model, mode):
    with running_qemu(*qemu_arguments(kernel, model, "seed=1"), *TCG_MODES[mode],
                      "-accel", "tcg,tb-size=1") as qemu:
        assert_unharmed(qemu)


@pytest.mark.parametrize("model, mode", [("power8", "icount"), ("power10", "threads")])
def test_power_qemu_is_unharmed(model, mode):
    with running_qemu(*power_qemu_arguments("random-writes", model, "seed=1"), *TCG_MODES[mode],
                      "-accel", "tcg,tb-size=1", program=QEMU_POWER) as qemu:
        assert_unharmed(qemu)
