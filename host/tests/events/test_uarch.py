# SPDX-License-Identifier: MIT
"""The plain cache, TLB and branch models in Linux guests: known patterns, and cachegrind."""

import random
import re
import shutil

import pytest

from support import product
from support.linux_guest import (COUNTED, PROGRAMS, calculated, guest_shell, output_of, parse_stat,
                                 stat)

PATTERNS = PROGRAMS / "modelled/patterns"
K, M = 1 << 10, 1 << 20

# Skylake's codes, from Intel's event list.
L1_HIT, L1_MISS, L2_MISS, L3_MISS = "01d1", "08d1", "10d1", "20d1"
SECOND_TLB_HIT, WALK = "2008", "0e08"
LOADS, BRANCH_MISS = "81d0", "00c5"

ALMOST_NONE = pytest.approx(0, abs=0.05)
ALMOST_ALL = pytest.approx(1, abs=0.05)
one_guest = pytest.mark.xdist_group("uarch")


def boot(directory, *options):
    # With icount, the timer disturbs the caches no more on a slow host than on a fast one.
    return guest_shell([product.VPMU, "run", *product.FLAT, "--icount", "--env", "LC_ALL=C",
                        *options, "--"], cwd=directory)


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    path = tmp_path_factory.mktemp("uarch")
    shutil.copytree(PATTERNS.parent, path, dirs_exist_ok=True)
    return path


@pytest.fixture(scope="module")
def guest(directory):
    with boot(directory) as shell:
        yield shell


def per_step(guest, pattern, size, *codes, program="./patterns"):
    return [float(word) for word in guest.run(program, pattern, size, *codes).split()]


@one_guest
@pytest.mark.parametrize("size, level", [(32 * K, 0), (256 * K, 1), (8 * M, 2)])
def test_a_pointer_chase_has_a_knee_at_each_cache(guest, size, level):
    misses = [L1_MISS, L2_MISS, L3_MISS]
    for cells, missed_levels in [(size * 7 // 8, level), (size * 5 // 4, level + 1)]:
        assert per_step(guest, "lines", cells, L1_HIT, *misses) == [
            ALMOST_NONE if missed_levels else ALMOST_ALL,
            *[ALMOST_ALL] * missed_levels, *[ALMOST_NONE] * (3 - missed_levels)]


@one_guest
@pytest.mark.parametrize("pages, expected", [
    (56, [ALMOST_NONE, ALMOST_NONE]), (80, [ALMOST_ALL, ALMOST_NONE]),
    (1280, [ALMOST_ALL, ALMOST_NONE]), (1920, [ALMOST_NONE, ALMOST_ALL])])
def test_a_chase_of_pages_has_a_knee_at_each_tlb(guest, pages, expected):
    assert per_step(guest, "pages", pages, SECOND_TLB_HIT, WALK) == expected


@one_guest
@pytest.mark.parametrize("pattern, size, misses, within", [
    ("branch", 600000, 0.5, 0.02), ("branch", 10, 0, 0.002), ("branch", 200, 0, 0.03),
    ("call-at-random", 4, 0.75, 0.02), ("call-in-turn", 3, 0, 0.002)])
def test_random_branches_miss_and_patterned_ones_do_not(guest, pattern, size, misses, within):
    assert per_step(guest, pattern, size, BRANCH_MISS) == [pytest.approx(misses, abs=within)]


@one_guest
@pytest.mark.parametrize("code, period", [(L1_MISS, 5003), (LOADS, 50021)])
def test_a_sampled_load_has_no_skid(guest, code, period):
    label = re.search(r"(\w+) t after_chasing_load", output_of("nm", PATTERNS))[1]
    guest.run("perf", "record", "--no-buildid", "--no-bpf-event", "--per-thread", "-o",
              "/run/perf.data", "-e", f"r{code}:u", "-c", period, "./patterns", "lines", 64 * K)
    addresses = guest.run("perf", "script", "-i", "/run/perf.data", "-F", "ip").split()
    # Two runs of 600,000 steps, after a start-up of less than a period.
    assert addresses.count(label.lstrip("0")) - 1200000 // period in (0, 1)
    assert set(addresses) == {label.lstrip("0")}


@one_guest
def test_an_overflow_just_before_a_repeat_keeps_the_flags(guest):
    said = guest.run("perf", "record", "--no-buildid", "--no-bpf-event", "--per-thread", "-o",
                     "/run/perf.data", "-e", f"r{L1_HIT}:u", "-c", 20011,
                     "./patterns", "compare-and-copy", 1)
    assert "flags changed" not in said
    # Two runs of 600,000 steps, each of two loads, after a start-up of less than two periods.
    samples = guest.run("perf", "script", "-i", "/run/perf.data", "-F", "ip").split()
    assert len(samples) - 2400000 // 20011 in (0, 1, 2)


def test_an_atomic_operation_counts_the_same_however_often_it_is_tried(directory):
    with guest_shell([product.VPMU, "run", "--smp", "2", "--"], cwd=directory) as guest:
        alone, contended = (sum(per_step(guest, "negate", processes, L1_HIT, L1_MISS))
                            for processes in (1, 2))
    assert contended == pytest.approx(alone, abs=0.001) and alone >= 1


PERL = r"my %seen; $seen{$_ % 9973} .= $_ while <>; print length join '', sort values %seen"


@one_guest
@pytest.mark.parametrize("command", [
    pytest.param(["xz", "-1", "-T1", "-fk", "input"], id="xz", marks=pytest.mark.full_only),
    pytest.param(["sort", "-n", "--parallel=1", "-o", "sorted", "input"], id="sort"),
    pytest.param(["perl", "-e", PERL, "input"], id="perl", marks=pytest.mark.full_only)])
def test_first_level_data_misses_are_near_cachegrinds(guest, directory, command):
    numbers = random.Random(1)
    (directory / "input").write_text("".join(f"{numbers.randrange(10 ** 6)}\n"
                                             for _ in range(60000)))
    result = product.run("env", "LC_ALL=C", "valgrind", "--tool=cachegrind", "--cache-sim=yes",
                         "--cachegrind-out-file=/dev/null", "--I1=32768,8,64", "--D1=32768,8,64",
                         "--LL=8388608,16,64", *command, cwd=directory)
    assert result.returncode == 0, result.stderr
    theirs = int(re.search(r"D1  misses: +([\d,]+)", result.stderr)[1].replace(",", ""))
    # L1D.REPLACEMENT counts the misses of loads and of stores.
    ours, = stat(guest, ["r151:u"], "sh", "-c", 'exec "$@" >/dev/null', "-", *command)
    print(f"{command[0]}: {ours.value} against {theirs}")
    assert ours.value == pytest.approx(theirs, rel=0.1)


@pytest.mark.one_in(2)
@pytest.mark.parametrize("pmu, program, first_level_miss, branch_miss", [
    ("skylake", "./patterns", L1_MISS, BRANCH_MISS),
    # PM_LD_MISS_L1 and PM_BR_MPRED_CMPL.
    ("power9", "./patterns-powerpc", "3e054", "400f6")])
def test_the_geometry_can_be_changed(directory, pmu, program, first_level_miss, branch_miss):
    with boot(directory, "--pmu", pmu, "--geometry", "L1D=12k/3,line=64", "--geometry",
              "history=0") as guest:
        for size, expected in [(10 * K, ALMOST_NONE), (16 * K, ALMOST_ALL)]:
            assert per_step(guest, "lines", size, first_level_miss, program=program) == [expected]
        assert per_step(guest, "branch", 200, branch_miss, program=program)[0] > 0.35
        assert per_step(guest, "call-in-turn", 3, branch_miss, program=program) == [ALMOST_NONE]


def test_haswell_counts_the_micro_operations_of_loads_and_stores():
    result = product.vpmu("stat", "--pmu", "haswell", "-x,", "-e",
                          "L1-dcache-loads:u,L1-dcache-stores:u,loads:u,stores:u", "--",
                          "./operations", cwd=COUNTED)
    assert [count.value for count in parse_stat(result.stderr)] == list(
        calculated("operations", "load_uops", "store_uops", "loads", "stores").values())


def test_power_counts_loads_and_stores_exactly():
    result = product.vpmu("stat", "--pmu", "power9", "-x,", "-e", "loads:u,stores:u", "--",
                          "./operations", cwd=COUNTED / "powerpc")
    assert dict(parse_stat(result.stderr)) == calculated("powerpc/operations", "loads", "stores")
