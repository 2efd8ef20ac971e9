# SPDX-License-Identifier: MIT
"""The bare-metal conformance suite passes on every POWER model."""

import pytest

from support.bare_metal import POWER_KERNELS, TCG_MODES, ktap_results
from support.product import POWER_MODELS, vpmu

every_model = pytest.mark.parametrize("model", POWER_MODELS)
both_modes = pytest.mark.parametrize("mode", TCG_MODES)


def boot(kernel, model, *qemu_arguments, append=""):
    """Returns the console's output. The first pmu= word is the one that counts."""
    result = vpmu("boot", "--pmu", model, "--append", f"{append} pmu={model}",
                  POWER_KERNELS / kernel, "--", *qemu_arguments)
    assert result.returncode == 0, result.stderr
    return result.stdout


def passed_tests(output):
    results = ktap_results(output)
    assert all(results.values()), output
    return set(results)


@every_model
@both_modes
def test_conformance(model, mode):
    passed = passed_tests(boot("conformance", model, *TCG_MODES[mode]))
    assert ("pmccext_withholds_group_b_when_pmcc_is_0" in passed) == (model == "power10")


@every_model
def test_values_at_power_on(model):
    passed_tests(boot("reset", model))


@every_model
def test_values_after_a_system_reset(model):
    output = boot("reset", model, "-action", "reboot=reset", append="reboot=yes")
    assert output.count("# resetting the machine") == 1
    passed_tests(output)


def test_qemu_logs_an_event_based_branch(tmp_path):
    passed_tests(boot("conformance", "power9", "-d", "int", "-D", tmp_path / "log",
                      append="only=the_branch_clears_ge_and_pme_and_sets_pmeo"))
    assert (tmp_path / "log").read_text().count("=> PERFM_EBB") == 1


def test_the_suite_fails_on_a_pmu_with_a_quirk():
    name = "an_alert_trades_pmae_for_pmao_and_freezes_only_with_fcece"
    result = vpmu("boot", "--pmu", "power9", "--quirk", "fcece-cleared", "--append",
                  f"pmu=power9 only={name}", POWER_KERNELS / "conformance")
    assert ktap_results(result.stdout) == {name: False}
    assert "(0x82008080), got 2147516544 (0x80008080)" in result.stdout
