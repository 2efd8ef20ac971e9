# SPDX-License-Identifier: MIT
"""The perf source asks the host what it has. Here the hosts are emulated, with Linux's drivers."""

import pytest

from support.product import BUILD, vpmu

# The codes are from the vendors' lists of events, and the periods from Linux's drivers.
HOSTS = {
    "haswell": ("haswell", None, {
        "conditional": "0x1c4", "returns": "0x8c4", "far": "0x40c4", "load-uops": "0x81d0",
        "period": "32", "ref-cycle-counters": "1", "raw-codes-of": "haswell"}),
    "skylake": ("skylake", None, {
        "conditional": "0x1c4", "returns": "0x8c4", "far": "0x40c4",
        "period": "3", "ref-cycle-counters": "1", "raw-codes-of": "skylake"}),
    "zen1": ("zen2", "EPYC", {
        "conditional": "0xd1", "returns": "0xc8", "far": "0xc6",
        "period": "3", "ref-cycle-counters": "0"}),
    "zen2": ("zen2", None, {
        "conditional": "0xd1", "returns": "0xc8", "far": "0xc6", "flops": "0xf03",
        "period": "3", "ref-cycle-counters": "0", "raw-codes-of": "zen2"}),
    "nehalem": ("haswell", "Nehalem", {
        "conditional": "0x1c4", "period": "32", "ref-cycle-counters": "1"}),
    "atom": ("icelake", "Snowridge", {
        "load-uops": "0x81d0", "period": "3", "ref-cycle-counters": "1"}),
}


@pytest.mark.one_in(len(HOSTS))
@pytest.mark.parametrize("host", HOSTS)
def test_what_the_host_has(host):
    """A choice of PMU in the environment, as for a guest's PAPI, must not mislead it."""
    pmu, cpu, expected = HOSTS[host]
    other_cpu = ["--qemu-arg=-cpu", f"--qemu-arg={cpu},vpmu={pmu},check=off"] if cpu else []
    result = vpmu("run", "--pmu", pmu, *other_cpu, "--zero-absent-events",
                  "--env", "LIBPFM_FORCE_PMU=spr", "--", BUILD / "tests/sources/host-facts")
    facts = dict(line.split("=") for line in result.stdout.splitlines())
    assert facts == {"branch-counters": "2", **expected}, result.stderr
