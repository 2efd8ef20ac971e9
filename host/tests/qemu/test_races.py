# SPDX-License-Identifier: MIT
"""vCPUs on threads of their own get in each other's way no more than real CPUs do.

A race shows only by chance, so `make soak` runs the same for longer.
"""

import pytest

from support.bare_metal import boot, passed_tests
from support.linux_guest import PROGRAMS
from support.product import ROOT, run, vpmu

# About right for any host's TSC.
TICKS_PER_SECOND = 3 * 10**9
JITS = ROOT / "guest-tests/native/jits"


def race_on_bare_metal(seconds_each):
    passed = passed_tests(boot("races", "zen2",
                               append=f"ticks={int(seconds_each * TICKS_PER_SECOND)}"))
    assert {"a_store_replaces_running_code", "the_other_cpu_runs_code_that_it_is_told_of",
            "vmrun_loses_no_nmi"} <= passed


def patch_linux(kernel, seconds):
    """An INT3 that outlives the patching stops the guest for good."""
    result = vpmu("run", "--pmu", "k8", "--kernel", kernel, "--smp", 2, "--",
                  PROGRAMS / "tools/static-keys", seconds, timeout=seconds + 300)
    assert (result.returncode, result.stderr) == (0, "")
    assert int(result.stdout) > 0
    return int(result.stdout)


def test_two_cpus_race_on_bare_metal():
    race_on_bare_metal(0.7)


def test_linux_patches_code_that_another_cpu_runs():
    patch_linux("6.1", 4)


def check_jit(*command, **options):
    expected = run(*command, check=True, **options).stdout
    result = vpmu("run", "--smp", 3, "--", *command, **options)
    assert (result.returncode, result.stdout, result.stderr) == (0, expected, "")
    assert len(expected.split()) >= 3


def test_node_compiles_on_three_cpus():
    check_jit("node", JITS / "workers.js")


@pytest.mark.full_only
def test_java_compiles_on_three_cpus(tmp_path):
    run("javac", "-d", tmp_path, JITS / "Workers.java", check=True)
    check_jit("java", "Workers", cwd=tmp_path)
