# SPDX-License-Identifier: MIT
"""The KVM front end on this machine's own /dev/kvm, as far as that goes."""

import re

import pytest

from support.bare_metal import KERNELS, ktap_results
from support.kvm_host import QUICK_FIRMWARE, SKYLAKE, lack_of, names_in, needs, register_tests
from support.migration import Machine
from support.product import BUILD, QEMU, assert_refused, run, vpmu

# A KVM that works in software may hang on it, so it is left to test_kvm_nested.py.
PROTECTED_MODE = "rdpmc_works_in_32_bit_protected_mode"
NEED_USER_MODE = ["the_host_can_run_our_user_mode", "rdpmc_works_in_user_mode_with_cr4_pce",
                  "rdpmc_works_in_compatibility_mode",
                  "user_code_cannot_forge_a_way_into_the_kernel"]


def boot(kernel, test, *options, model="skylake", source="clock"):
    return vpmu(
        "boot", "--accel", "kvm", "--source", source, "--pmu", model, "--smp", 2, "--mem", "64M",
        *options, "--append", f"pmu={model} source={source} only={test}", KERNELS / kernel, "--",
        *QUICK_FIRMWARE)


def assert_passed(result, test):
    assert ktap_results(result.stdout) == {test: True}, result.stdout + result.stderr
    assert result.returncode == 0


@pytest.fixture(autouse=True, scope="module")
def usable_kvm():
    needs("kvm")


@pytest.mark.parametrize("test", [name for name in names_in("kvm/front-end.c")
                                  if name != PROTECTED_MODE])
def test_front_end(test):
    if test in NEED_USER_MODE:
        needs("ring 3")
    assert_passed(boot("kvm/front-end", test), test)


def test_debug_registers():
    """A KVM in software runs ring 0 in an emulator that has no watchpoints."""
    needs("linux")
    tests = names_in("kvm/debug-registers.c")
    result = boot("kvm/front-end", ",".join(tests))
    assert ktap_results(result.stdout) == dict.fromkeys(tests, True), result.stdout


def test_kvms_own_pmu_is_refused_where_there_is_none():
    if lack_of("counters") != "there are none":
        pytest.skip("this machine has counters")
    assert_refused(vpmu("boot", "--accel", "kvm", "--pmu", "host", KERNELS / "reset"),
                   "no PMU of its own")


def test_registers():
    tests = register_tests()
    tests.remove("user_mode_cannot_touch_the_registers")
    assert len(tests) > 10
    result = boot("conformance", ",".join(tests))
    assert ktap_results(result.stdout) == dict.fromkeys(tests, True), result.stdout + result.stderr
    assert result.returncode == 0


@pytest.mark.parametrize("model", ["skylake", "zen2"])
def test_counting(model):
    needs("counters")
    test = "a_loop_counts_to_within_a_thousandth"
    assert_passed(boot("kvm/front-end", test, model=model, source="perf"), test)


def test_a_quirk_takes_effect():
    test = "fixed_counters_take_their_whole_width_and_no_more"
    result = boot("conformance", test, "--quirk", "fixed-sign-extend")
    assert ktap_results(result.stdout) == {test: False}


def test_the_example_vmm_takes_an_overflow():
    # Only a host with no counters at all gets the clock source unasked.
    if lack_of("counters") != "there are none":
        needs("counters")
    test = "an_overflow_interrupts_through_an_xapic"
    assert_passed(run(BUILD / "examples/kvm-vmm", "skylake", KERNELS / "kvm/front-end",
                      f"pmu=skylake only={test}"), test)


def test_counters_interrupts_and_rdpmc_outlast_migration(tmp_path):
    with Machine(tmp_path, "-accel", "kvm,vpmu-source=clock", "-cpu", SKYLAKE, "-m", "32M",
                 *QUICK_FIRMWARE, "-kernel", KERNELS / "kvm/ticker",
                 "-append", "pmu=skylake value=4321") as machine:
        for _ in range(8):
            # The first line may have begun in the last process.
            lines = [machine.qemu.serial_line() for _ in range(3)][1:]
            assert all(re.fullmatch(r"tick \d+ reads 4321", line) for line in lines), lines
            machine.hop()


@pytest.mark.parametrize("arguments, cause, cure", [
    (["kvm", "-cpu", f"{SKYLAKE},vpmu-trace=/dev/null"], "would not replay", "-accel tcg"),
    (["kvm", "-cpu", f"{SKYLAKE},vpmu-quirks=sibling-leak"], "sibling's events", "-accel tcg"),
    (["kvm", "-cpu", f"{SKYLAKE},vmx=on"], "guests of its own", "leave out vmx"),
    (["kvm,vpmu-source=clock", "-cpu", SKYLAKE, "-gdb", "none"], "breakpoints", "-accel tcg"),
    (["kvm,vpmu-source=clock", "-cpu", "qemu64,pmu=on"], "need a PMU", "vpmu=NAME"),
    (["kvm,vpmu-source=sundial"], "'sundial'", "perf or clock"),
    (["kvm,vpmu-source=clock,vpmu-filter=luck", "-cpu", SKYLAKE], "luck", "event"),
])
def test_qemu_refuses(arguments, cause, cure):
    result = run(QEMU, "-nodefaults", "-display", "none", "-S", "-accel", *arguments)
    assert result.returncode in (1, 125)
    assert cause in result.stderr and cure in result.stderr, result.stderr


@pytest.mark.parametrize("arguments, cause", [
    (["-e", "cycles:u", "--boot", KERNELS / "reset"], "cannot split cycles:u by privilege"),
    (["--", "true"], "add -a"),
])
def test_stat_refuses_what_it_would_count_wrongly(arguments, cause):
    result = vpmu("stat", "--accel", "kvm", "--source", "clock", *arguments)
    assert result.returncode == 125 and cause in result.stderr
