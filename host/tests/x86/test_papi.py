# SPDX-License-Identifier: MIT
"""Debian's own build of PAPI works in a guest."""

import re
import shutil

import pytest

from support import product
from support.linux_guest import COUNTED, PROGRAMS, guest_shell, one_boot, output_of, stat, symbols

TOOLS = PROGRAMS / "tools"
FIDELITIES = ["exact", "modelled", "timed", "absent"]
FLOAT_WIDTHS = ["scalar_double", "scalar_single", "128_double", "128_single", "256_double",
                "256_single"]


def boot(model, directory):
    return guest_shell([product.VPMU, "run", "--pmu", model, "--"], cwd=directory)


@pytest.fixture(scope="module", params=[one_boot("skylake"), one_boot("zen2", full_only=True)])
def place(request, tmp_path_factory):
    directory = tmp_path_factory.mktemp("tools")
    shutil.copy(TOOLS / "papi", directory)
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


def documented_fidelities(model):
    text = (product.ROOT / "Documentation/users/papi.md").read_text()
    column = ["skylake", "zen2"].index(model) + 1
    rows = re.findall(rf"^\| ({'|'.join(FIDELITIES)}) \|(.*)\|(.*)\|$", text, re.M)
    return {f"PAPI_{name}": row[0] for row in rows for name in re.findall(r"`(\w+)`", row[column])}


def fidelities_of(model, events):
    names = [name.replace("perf::PERF_COUNT_HW_CACHE_L1D:ACCESS", "L1-dcache-loads")
             for name in events]
    listing = output_of(product.VPMU, "list", "events", "-v", "--pmu", model, *names)
    return set(re.findall(r"^  fidelity +(\w+)", listing, re.M))


def preset_fidelities(model, guest):
    """A preset has that of its weakest event."""
    entries = re.split(r"^(?=PAPI_)", guest.run("papi_avail", "-a", "-d"), flags=re.M)[1:]
    return {entry.split()[0]: max(fidelities_of(model, re.findall(r"Native Code.*\|(.*)\|", entry)),
                                  key=FIDELITIES.index) for entry in entries}


def test_the_manual_gives_each_preset_the_fidelity_of_its_events(place, guest):
    assert preset_fidelities(place[0], guest) == documented_fidelities(place[0])


def usable_presets(guest):
    """With --check, PAPI adds each preset to a set, and so opens its events."""
    return set(re.findall(r"^(PAPI_\w+) +0x", guest.run("papi_avail", "--check"), re.M))


def test_papi_refuses_just_the_absent_presets(place, guest):
    fidelities = documented_fidelities(place[0])
    absent = [name for name, fidelity in fidelities.items() if fidelity == "absent"]
    assert usable_presets(guest) == set(fidelities) - set(absent)
    assert "does not exist" in guest.script(f"! ./papi {absent[0]}")


@pytest.mark.one_in(2)
@pytest.mark.parametrize("model, mixed", [("core2", {"PAPI_L1_ICH", "PAPI_L1_TCA", "PAPI_L2_LDM"}),
                                          ("k8", {"PAPI_L1_ICH", "PAPI_L1_TCA", "PAPI_L1_TCH"})])
def test_papi_refuses_a_preset_of_which_only_a_part_is_absent(model, mixed, tmp_path):
    with boot(model, tmp_path) as shell:
        offered = set(re.findall(r"^(PAPI_\w+) +0x", shell.run("papi_avail", "-a"), re.M))
        usable = usable_presets(shell)
    assert mixed <= offered - usable and "PAPI_L1_ICM" in usable


@pytest.mark.full_only
def test_every_usable_preset_counts_with_no_absent_event(place):
    with boot(*place) as shell:
        for preset in usable_presets(shell):
            shell.run("./papi", preset)
        assert shell.finish() == ""


def test_papi_command_line_counts_and_its_differences_are_positive(place, guest):
    presets = (["PAPI_TOT_INS", "PAPI_L2_DCM", "PAPI_BR_PRC"] if place[0] == "skylake" else
               ["PAPI_TOT_INS", "PAPI_L1_DCA", "PAPI_TLB_DM", "PAPI_BR_MSP"])
    output = guest.run("papi_command_line", *presets)
    assert re.findall(r"^(PAPI_\w+) : \s*[1-9]", output, re.M) == presets, output
