# SPDX-License-Identifier: MIT
"""The bare-metal conformance suite passes on every model."""

import pytest

from support.bare_metal import TCG_MODES, boot, ktap_results, passed_tests
from support.product import AMD_MODELS, MODELS

every_model = pytest.mark.parametrize("model", MODELS)
both_modes = pytest.mark.parametrize("mode", TCG_MODES)


@every_model
@both_modes
def test_conformance(model, mode):
    # The older CPUs have no x2APIC of their own.
    passed = passed_tests(boot("conformance", model, "-global", "x86_64-cpu.x2apic=on",
                               *TCG_MODES[mode]))

    # These depend on the CPU as well as the PMU, and must not drop out of the plan unseen.
    assert "lvtpc_delivers_and_masks_in_x2apic_mode" in passed
    if model in AMD_MODELS:
        assert "guest_only_and_host_only_split_the_count_at_vmrun" in passed
        assert "an_interrupt_that_vmrun_injects_arrives_once" in passed


@every_model
def test_values_at_power_on(model):
    passed_tests(boot("reset", model))


@every_model
@both_modes
def test_values_after_a_system_reset(model, mode):
    result = boot("reset", model, "-action", "reboot=reset", *TCG_MODES[mode], append="reboot=yes")
    assert result.stdout.count("# resetting the machine") == 1
    passed_tests(result)


def test_the_suite_fails_on_another_model_than_it_expects():
    name = "leaf_0xa_describes_the_counters"
    result = boot("conformance", "skylake", append=f"pmu=haswell only={name}")
    assert ktap_results(result.stdout) == {name: False}
    assert "version: expected 3 (0x3), got 4 (0x4)" in result.stdout
    assert result.returncode == 1
