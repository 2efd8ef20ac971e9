# SPDX-License-Identifier: MIT
"""A KVM that cannot run Linux is refused before a guest starts, and one that can is not."""

import re

import pytest

from support.kvm_host import lack_of, needs
from support.nested_rig import in_rig
from support.product import BUILD, assert_refused, vpmu

LINUX = BUILD / "share/vpmu/kernels/6.12/vmlinux"
FINDING = re.compile(r"^(\w+) +KVM  +(.*)", re.MULTILINE)


def test_doctor_says_ok_only_if_linux_runs():
    needs("kvm")
    [(verdict, finding)] = FINDING.findall(vpmu("doctor").stdout)
    if lack_of("linux"):
        assert verdict == "note" and "cannot run Linux" in finding
    else:
        assert verdict == "ok"
        assert vpmu("run", "--accel", "kvm", "--pmu", "off", "--", "true").returncode == 0


@pytest.mark.parametrize("command, rest", [
    ("run", ["--", "true"]),
    ("run", ["--pmu", "off", "--", "true"]),
    ("stat", ["-a", "-e", "cycles", "--", "true"]),
    ("boot", [LINUX]),
], ids=["run", "no-pmu", "stat", "boot"])
def test_linux_is_refused_with_the_cause_and_the_cure(command, rest):
    needs("kvm")
    if not lack_of("linux"):
        pytest.skip("this KVM can run Linux")
    assert_refused(vpmu(command, "--accel", "kvm", *rest), "cannot run Linux", "--accel tcg")


@in_rig
def test_a_slow_kvm_that_works_is_accepted(rig):
    """Alone in a directory, the command finds no QEMU, and so spares us the boot of its guest."""
    rig.script("mkdir -p /run/lone/bin && cp bin/vpmu /run/lone/bin && cp -R lib /run/lone")
    [(verdict, _)] = FINDING.findall(rig.script("/run/lone/bin/vpmu doctor; [ $? = 1 ]"))
    assert verdict == "ok"
