# SPDX-License-Identifier: MIT
"""The probe behind test_kvm.py's skips, on emulated machines whose lacks are known."""

import shlex

from support.kvm_host import CAME_BACK, PROBE, TRY_RING_3, parse_lacks
from support.linux_guest import guest_shell
from support.nested_rig import in_rig
from support.product import BUILD, VPMU


@in_rig
def test_nothing_is_skipped_on_a_machine_that_has_it_all(rig):
    assert rig.run(PROBE) == ""
    assert CAME_BACK in rig.script(shlex.join(map(str, TRY_RING_3)) + " -accel kvm; true")


def test_each_lack_is_found():
    """Linux 6.1's kvm-amd answers RDPMC with 0, even with its PMU off."""
    command = [VPMU, "run", "--pmu", "zen2", "--kernel", "6.1", "--root", "--"]
    with guest_shell(command, cwd=BUILD) as host:
        assert parse_lacks(host.run(PROBE)) == {"kvm": "there is no /dev/kvm that is open to us"}
        host.run("/sbin/modprobe", "--dirname", BUILD / "share/vpmu/kernels/6.1", "kvm-amd")
        host.script("echo 2 >/proc/sys/kernel/perf_event_paranoid")
        assert parse_lacks(host.run("setpriv", "--bounding-set=-all", PROBE)) == {
            "kvm": "RDPMC does not fault in a guest without a PMU",
            "counters": "they are closed to us"}
