# SPDX-License-Identifier: MIT
"""Debian's own build of PAPI works in a guest."""

import re
import shutil

import pytest

import product
from linux_guest import COUNTED, PROGRAMS, guest_shell, one_boot, stat, symbols

TOOLS = PROGRAMS / "tools"
FLOAT_WIDTHS = ["scalar_double", "scalar_single", "128_double", "128_single", "256_double",
                "256_single"]


def boot(model, directory):
    return guest_shell([product.VPMU, "run", "--pmu", model, "--"], cwd=directory)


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
