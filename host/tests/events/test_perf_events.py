# SPDX-License-Identifier: MIT
"""perf's generic and cache events count what each vendor means by them, or are not supported."""

import shutil

import pytest

from support import product
from support.linux_guest import KERNELS, PROGRAMS, guest_shell, one_boot, parse_stat, stat

# What tools/misses.c needs, and what it then does, in its units.
GEOMETRY = "l1i=16K/4+l1d=8K/2+l2=64K/4+itlb=8/8+dtlb=8/8+tlb2=10/10"
L3 = "+l3=512K/8"
UNIT = 10000
LOAD_L2, LOAD_L3, LOAD_FAR, STORE_L2, STORE_L3, STORE_FAR = 1, 2, 4, 8, 16, 32
CALLS, MISPREDICTS = 72, 5
# For chance in its random branches, and for the lines that interrupts evict.
SLACK = UNIT // 5

LOADS, STORES = LOAD_L2 + LOAD_L3 + LOAD_FAR, STORE_L2 + STORE_L3 + STORE_FAR
LOADS_PAST_L2, STORES_PAST_L2 = LOADS - LOAD_L2, STORES - STORE_L2
PAST_L1, PAST_L2 = LOADS + STORES + CALLS, LOADS_PAST_L2 + STORES_PAST_L2 + CALLS
DATA_WALKS = LOAD_FAR + STORE_FAR
ABSENT = None

# Other tests check these.
NOT_MISSES = {"cpu-cycles", "ref-cycles", "bus-cycles", "instructions", "branch-instructions",
              "branch-loads", "stalled-cycles-frontend", "stalled-cycles-backend"}

COMMON = {"branch-misses": MISPREDICTS, "branch-load-misses": MISPREDICTS,
          "L1-icache-load-misses": CALLS, "iTLB-load-misses": CALLS}
# On x86 each call is also a store, and its return a load.
INTEL = COMMON | {
    "L1-dcache-loads": LOADS + CALLS, "L1-dcache-stores": STORES + CALLS,
    "dTLB-loads": LOADS + CALLS, "dTLB-stores": STORES + CALLS,
    "dTLB-load-misses": LOAD_FAR, "dTLB-store-misses": STORE_FAR}
CORE2 = INTEL | {
    "cache-references": PAST_L1, "cache-misses": PAST_L2,
    "L1-dcache-load-misses": LOADS, "L1-dcache-store-misses": STORES,
    "LLC-loads": LOADS, "LLC-load-misses": LOADS_PAST_L2,
    "LLC-stores": STORES, "LLC-store-misses": STORES_PAST_L2,
    "L1-dcache-prefetches": ABSENT, "L1-icache-loads": ABSENT}
ICELAKE = INTEL | {
    "cache-references": PAST_L2, "cache-misses": LOAD_FAR + STORE_FAR + CALLS,
    "L1-dcache-load-misses": LOADS + STORES,
    "LLC-loads": LOADS_PAST_L2, "LLC-load-misses": LOAD_FAR,
    "LLC-stores": STORES_PAST_L2, "LLC-store-misses": STORE_FAR,
    "node-loads": LOAD_FAR, "node-stores": STORE_FAR,
    "node-load-misses": ABSENT, "node-store-misses": ABSENT}
AMD = COMMON | {
    "cache-references": PAST_L1, "cache-misses": PAST_L2,
    "L1-dcache-loads": LOADS + STORES + 2 * CALLS, "L1-dcache-load-misses": LOADS + STORES,
    "dTLB-load-misses": DATA_WALKS,
    "L1-dcache-prefetches": ABSENT, "L1-icache-loads": ABSENT}
ZEN = AMD | {"dTLB-loads": DATA_WALKS, "iTLB-loads": 0}
POWER = COMMON | {
    "cache-references": LOADS, "cache-misses": LOADS,
    "L1-dcache-loads": LOADS, "L1-dcache-load-misses": LOADS, "L1-dcache-store-misses": STORES,
    "LLC-loads": LOAD_L3, "LLC-load-misses": LOAD_FAR, "dTLB-load-misses": DATA_WALKS,
    **dict.fromkeys(["L1-dcache-prefetches", "L1-icache-loads", "L1-icache-prefetches",
                     "LLC-prefetches"], ABSENT)}
STALLS = {"stalled-cycles-frontend": ABSENT, "stalled-cycles-backend": ABSENT}

EXPECTED = {
    "skylake": ICELAKE | {"iTLB-loads": 0},
    "haswell": ICELAKE | {"iTLB-loads": 0},
    "broadwell": ICELAKE | {"iTLB-loads": 0},
    "icelake": ICELAKE,
    "sapphirerapids": {name: units for name, units in ICELAKE.items()
                       if not name.startswith("node-store")} | {"L1-dcache-load-misses": LOADS},
    "core2": CORE2,
    "p4": STALLS | {
        "branch-misses": MISPREDICTS, "cache-references": PAST_L1 - PAST_L2,
        "cache-misses": PAST_L2, "iTLB-load-misses": CALLS,
        **dict.fromkeys(["L1-dcache-load-misses", "LLC-load-misses", "dTLB-load-misses",
                         "dTLB-store-misses", "iTLB-loads"], ABSENT)},
    "k8": AMD | {
        "LLC-loads": PAST_L1, "LLC-load-misses": PAST_L2, "dTLB-loads": AMD["L1-dcache-loads"],
        **dict.fromkeys(["L1-dcache-prefetch-misses", "L1-icache-prefetches", "LLC-stores",
                         "iTLB-loads", "node-loads", "node-load-misses"], ABSENT)},
    "zen2": ZEN,
    "zen4": ZEN,
    "power8": POWER | STALLS | {"LLC-stores": STORES, "LLC-store-misses": STORES_PAST_L2},
    "power9": POWER | STALLS,
    "power10": POWER | {"LLC-stores": ABSENT, "LLC-store-misses": ABSENT},
}


def vm_options(model):
    """A core would prefetch some of what the program is to miss."""
    return ["--pmu", model, *product.FLAT, "--geometry",
            GEOMETRY + L3 * (model not in ("core2", "k8", "p4"))]


def is_near(count, units):
    return abs(count - units * UNIT) < SLACK


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    path = tmp_path_factory.mktemp("misses")
    for name in "misses", "misses-powerpc":
        shutil.copy(PROGRAMS / "tools" / name, path)
    return path


def program_for(model):
    return "./misses-powerpc" if model in product.POWER_MODELS else "./misses"


@pytest.mark.full_only
@pytest.mark.parametrize("model", product.LINUX_MODELS)
def test_each_listed_event_has_its_calculated_count_or_is_refused(model, directory):
    with guest_shell([product.VPMU, "run", *vm_options(model), "--"], cwd=directory) as guest:
        listed = set(guest.script("perf list --raw-dump hw; perf list --raw-dump cache").split())
        # Linux counts instructions for core2's iTLB-loads.
        listed -= NOT_MISSES | ({"iTLB-loads"} if model == "core2" else set())
        # perf lists only those that it can open.
        assert listed == {name for name, units in EXPECTED[model].items() if units is not ABSENT}

        wrong = {}
        for name, units in EXPECTED[model].items():
            output = guest.run("perf", "stat", "-x,", "-e", f"{name}:u", program_for(model))
            if not (output.startswith("<not supported>") if units is ABSENT else
                    is_near(parse_stat(output)[0].value, units)):
                wrong[name] = output
        assert (wrong, guest.stderr()) == ({}, "")


@pytest.fixture(scope="module", params=[one_boot(kernel, full_only=kernel != KERNELS[-1])
                                        for kernel in KERNELS])
def strict_skylake(request, directory):
    with guest_shell([product.VPMU, "run", *vm_options("skylake"), "--strict-events", "--kernel",
                      request.param[0], "--"], cwd=directory) as guest:
        yield guest


@pytest.mark.parametrize("options, last_event", [
    ([], "branch-misses"), (["-d"], "LLC-load-misses")])
def test_perf_stat_supports_all_its_own_events_on_skylake(strict_skylake, options, last_event):
    # Long enough for each event to have its turn at a counter.
    output = strict_skylake.run("perf", "stat", *options, "sh", "-c", "./misses; ./misses")
    assert "<not" not in output and last_event in output, output


def test_what_the_cpu_lacks_counts_0_and_is_not_absent(strict_skylake):
    names = ["rtm_retired.aborted", "hle_retired.start", "tx_mem.abort_conflict",
             "ept.walk_pending"]
    assert [count.value for count in stat(strict_skylake, names, "./misses")] == [0] * len(names)


def test_off_core_events_count_side_by_side(strict_skylake):
    names = ["LLC-loads", "LLC-store-misses", "L1-dcache-load-misses", "branch-misses"]
    counts = stat(strict_skylake, [f"{name}:u" for name in names], "./misses")
    assert all(is_near(count.value, EXPECTED["skylake"][name])
               for name, count in zip(names, counts)), counts


@pytest.mark.parametrize("model", [
    pytest.param(model, marks=[pytest.mark.full_only] * (model != "zen2"))
    for model in ["skylake", "zen2", "power9"]])
def test_the_host_takes_perfs_names(model, directory):
    by_meaning = {"LLC-stores": STORES_PAST_L2, "dTLB-store-misses": STORE_FAR}
    expected = by_meaning | {name: units for name, units in EXPECTED[model].items()
                             if units is not ABSENT}
    result = product.vpmu("stat", "-x,", *vm_options(model), "--privilege", "u", "-e",
                          ",".join(expected), "--", program_for(model), cwd=directory)
    counts = dict(parse_stat(result.stderr))
    assert {name: counts[name] for name in expected if not is_near(counts[name], expected[name])} \
        == {}
