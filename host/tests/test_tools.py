# SPDX-License-Identifier: MIT
"""Debian's own builds of rr, gdb and PAPI work in a guest."""

import re
import shutil

import pytest

import product
from linux_guest import COUNTED, PROGRAMS, guest_shell, one_boot, stat, symbols

TOOLS = PROGRAMS / "tools"
SCRIPT = "import random, time; print(random.random(), time.time(), hash('rr'))"
RECORDED = {"race": ["./race"], "timer": ["./timer"], "python": ["/usr/bin/python3", "-c", SCRIPT]}
FLOAT_WIDTHS = ["scalar_double", "scalar_single", "128_double", "128_single", "256_double",
                "256_single"]


def boot(model, directory):
    return guest_shell([product.VPMU, "run", "--pmu", model, "--env",
                        f"_RR_TRACE_DIR={directory}/traces", "--"], cwd=directory)


@pytest.fixture(scope="module", params=[one_boot("skylake"), one_boot("zen2", full_only=True)])
def place(request, tmp_path_factory):
    directory = tmp_path_factory.mktemp("tools")
    shutil.copytree(TOOLS, directory, dirs_exist_ok=True)
    shutil.copy(COUNTED / "operations", directory)
    return request.param[0], directory


@pytest.fixture(scope="module")
def guest(place):
    with boot(*place) as shell:
        yield shell


@pytest.fixture(scope="module")
def later_guest(place):
    with boot(*place) as shell:
        yield shell


def test_loads_stores_and_arithmetic_are_the_calculated_ones(place, guest):
    totals = symbols("operations")
    codes = {"flops": "rff03"}
    if place[0] == "skylake":
        codes = {"loads": "L1-dcache-loads", "stores": "L1-dcache-stores",
                 **{width: f"r{1 << bit:x}c7" for bit, width in enumerate(FLOAT_WIDTHS)}}
    names = list(codes)
    for first in range(0, len(names), 4):
        batch = names[first:first + 4]
        *counts, faults = stat(guest, [*(f"{codes[name]}:u" for name in batch), "page-faults"],
                               "./operations")
        assert [count.value for count in counts] == [totals[f"total_{name}"] for name in batch]
        assert faults.value >= totals["least_page_faults"]


def test_papi_measures_a_loop_exactly(place, guest):
    each_turn = {"PAPI_TOT_INS": 5, "PAPI_BR_INS": 1} | (
        {"PAPI_DP_OPS": 9, "PAPI_SP_OPS": 0, "PAPI_LD_INS": 1, "PAPI_SR_INS": 1}
        if place[0] == "skylake" else {"PAPI_FP_OPS": 9})
    assert guest.run("./papi", *each_turn).split() == \
        [word for name, count in each_turn.items() for word in (name, str(1000 * count))]


@pytest.mark.full_only
def test_papis_own_commands_work(guest):
    assert re.search(r"^PAPI_TOT_INS ", guest.run("papi_avail", "-a"), re.M)
    assert re.search(r"^PAPI_TOT_INS : \s*[1-9]\d*", guest.run("papi_command_line", "PAPI_TOT_INS"),
                     re.M)


@pytest.mark.parametrize("program", ["race", pytest.param("timer", marks=pytest.mark.full_only),
                                     pytest.param("python", marks=pytest.mark.full_only)])
def test_rr_replays_in_a_later_guest_what_it_recorded(guest, later_guest, program):
    recorded = guest.run("rr", "record", "-o", f"traces-{program}", *RECORDED[program])
    assert re.fullmatch(r"[-\d. \n]+", recorded)
    assert later_guest.run("rr", "replay", "-a", f"traces-{program}") == recorded


@pytest.mark.full_only
def test_gdb_runs_back_to_a_watchpoint(guest):
    # Without preemptions, each of which would cost rr thousands of single steps on AMD.
    guest.run("rr", "record", "--num-cpu-ticks", 10 ** 9, "./race")
    commands = ["break printf", "continue", "watch finished", "reverse-continue", "quit"]
    output = guest.run("rr", "replay", "--", "-batch", "-nx",
                       *(word for command in commands for word in ("-ex", command)))
    assert re.search(r"Old value = 1\nNew value = 0\n.*finish \(\)", output), output


@pytest.mark.full_only
def test_cpuid_can_be_made_to_fault_on_intel(place, guest):
    assert ("cpuid_fault" in guest.run("cat", "/proc/cpuinfo").split()) == (place[0] == "skylake")
    if place[0] == "skylake":
        # rr hides the feature by trapping the instruction.
        assert "AVX2" in guest.run("./features")
        assert "AVX2" not in guest.run("rr", "record", "--disable-cpuid-features-ext", "0x20",
                                       "./features")
