# SPDX-License-Identifier: MIT
"""Debian's own builds of rr and gdb work in a guest."""

import re
import shutil

import pytest

from support import product
from support.linux_guest import PROGRAMS, guest_shell, one_boot

SCRIPT = "import random, time; print(random.random(), time.time(), hash('rr'))"
RECORDED = {"race": ["./race"], "timer": ["./timer"], "python": ["/usr/bin/python3", "-c", SCRIPT]}


def boot(model, directory):
    return guest_shell([product.VPMU, "run", "--pmu", model, "--env", f"HOME={directory}/home",
                        "--"], cwd=directory / "work")


@pytest.fixture(scope="module", params=[one_boot("skylake"), one_boot("zen2", full_only=True)])
def place(request, tmp_path_factory):
    directory = tmp_path_factory.mktemp("rr")
    shutil.copytree(PROGRAMS / "tools", directory / "work")
    (directory / "home").mkdir()
    return request.param[0], directory


@pytest.fixture(scope="module")
def guest(place):
    with boot(*place) as shell:
        yield shell


@pytest.fixture(scope="module")
def later_guest(place):
    with boot(*place) as shell:
        yield shell


@pytest.mark.parametrize("program", ["race", pytest.param("timer", marks=pytest.mark.full_only),
                                     pytest.param("python", marks=pytest.mark.full_only)])
def test_rr_replays_in_a_later_guest_what_it_recorded(place, guest, later_guest, program):
    recorded = guest.run("rr", "record", *RECORDED[program])
    assert re.fullmatch(r"[-\d. \n]+", recorded)
    assert later_guest.run("rr", "replay", "-a") == recorded
    assert (place[1] / "home/.local/share/rr/latest-trace/events").exists()


def test_gdb_runs_back_to_a_watchpoint(guest):
    # Without preemptions, each of which would cost rr thousands of single steps on AMD.
    guest.run("rr", "record", "--num-cpu-ticks", 10 ** 9, "./race")
    commands = ["break printf", "continue", "watch finished", "reverse-continue", "quit"]
    output = guest.run("rr", "replay", "--", "-batch", "-nx",
                       *(word for command in commands for word in ("-ex", command)))
    assert re.search(r"Old value = 1\nNew value = 0\n.*finish \(\)", output), output


@pytest.mark.parametrize("offset", [0, 4095, 5000, 8191])
def test_a_watchpoint_stops_a_string_instruction_after_the_iteration_that_hit_it(guest, offset):
    traps, stored = map(int, guest.run("./watch", offset).split())
    assert (traps, stored) == (1, offset + 1)


def test_cpuid_can_be_made_to_fault_on_intel(place, guest):
    assert ("cpuid_fault" in guest.run("cat", "/proc/cpuinfo").split()) == (place[0] == "skylake")
    if place[0] == "skylake":
        # rr hides the feature by trapping the instruction.
        assert "AVX2" in guest.run("./features")
        assert "AVX2" not in guest.run("rr", "record", "--disable-cpuid-features-ext", "0x20",
                                       "./features")


def test_a_process_keeps_the_address_of_its_last_x87_instruction(guest):
    assert guest.run("./x87").split() == ["0"] * 4
