# SPDX-License-Identifier: MIT
"""The KVM front end on kvm-intel, with the clock source. One boot of the rig serves all tests."""

import shlex

import pytest

from support.bare_metal import KERNELS, ktap_results
from support.intel_rig import run_on_intel_rig
from support.kvm_host import QUICK_FIRMWARE, SKYLAKE, front_end_tests, register_tests
from support.product import BUILD, QEMU

pytestmark = pytest.mark.xdist_group("intel-rig")

# Each is booted once under each VMM: the kernel, more words for it, and the tests that it must run.
SUITES = {
    "front-end": ("kvm/front-end", "", front_end_tests()),
    "registers": ("conformance", f"only={','.join(register_tests())}", register_tests()),
}


def in_the_example_vmm(kernel, words):
    return [BUILD / "examples/kvm-vmm", "skylake", kernel, f"cpus=1 {words}"]


def in_qemu(kernel, words):
    return [QEMU, "-nodefaults", "-no-reboot", "-display", "none", "-m", "64M", "-smp", 2,
            "-accel", "kvm,vpmu-source=clock", "-cpu", SKYLAKE, "-serial", "stdio",
            "-device", "isa-debug-exit,iobase=0xf4,iosize=4", *QUICK_FIRMWARE,
            "-kernel", kernel, "-append", words]


# With its status when the kernel writes 0 to the exit port.
VMMS = {"kvm-vmm": (in_the_example_vmm, 0), "qemu": (in_qemu, 1)}

# All that the rig runs, in this order. A test finds the result under the same key.
COMMANDS = {
    **{(suite, vmm): command(KERNELS / kernel, f"pmu=skylake source=clock {words}")
       for suite, (kernel, words, _) in SUITES.items() for vmm, (command, _) in VMMS.items()},
    "modules": ["cat", "/proc/modules"],
    "ept": ["cat", "/sys/module/kvm_intel/parameters/ept"],
}


@pytest.fixture(scope="module")
def results():
    lines = [shlex.join(map(str, words)) for words in COMMANDS.values()]
    return dict(zip(COMMANDS, run_on_intel_rig(lines)))


def test_the_rig_uses_kvm_intel_with_ept(results):
    modules = [line.split()[0] for line in results["modules"].stdout.splitlines()]
    assert [name for name in modules if name.startswith("kvm_")] == ["kvm_intel"]
    assert results["ept"].stdout == "Y\n"


@pytest.mark.parametrize("vmm", VMMS)
@pytest.mark.parametrize("suite", SUITES)
def test_suite(results, suite, vmm):
    *_, tests = SUITES[suite]
    _, success = VMMS[vmm]
    status, stdout, stderr = results[suite, vmm]
    print(f"{stdout}{stderr}status {status}")
    verdicts = ktap_results(stdout)
    assert tests and set(tests) <= set(verdicts)
    assert [test for test, passed in verdicts.items() if not passed] == []
    assert status == success
