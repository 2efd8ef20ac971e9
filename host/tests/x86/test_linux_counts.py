# SPDX-License-Identifier: MIT
"""`perf stat` in a guest gives the counts worked out in guest-tests/linux/counted."""

import pytest

from support import product
from support.linux_guest import (COUNTED, calculated, guest_shell, one_boot, parse_stat, stat,
                                 symbols)
from support.ordinary_user import ordinary_user

PROGRAMS = ["loop", "long_loop", "page_faults", "sync_signals", "async_signals", "rep", "syscalls",
            "fork", "threads"]
# The usual run checks the other models' counts without Linux, and their drivers apart.
USUAL = [("skylake", "threaded"), ("skylake", "icount"), ("icelake", "threaded"),
         ("zen4", "threaded")]
# These have the PMU's own core, and the others the flat costs.
TIMED = [("skylake", "threaded"), ("zen2", "icount")]
# Neither core has more than six slots a cycle, and a slot holds at most a fused pair.
MOST_INSTRUCTIONS_A_CYCLE = 12
# Debian's kernels take turns, so that each model meets both.
BOOTS = [one_boot(model, mode, ["6.1", "6.12"][(row + column) % 2],
                  full_only=(model, mode) not in USUAL)
         for row, model in enumerate(product.MODELS)
         for column, mode in enumerate(["threaded", "icount"])]


@pytest.fixture(scope="module", params=BOOTS)
def guest(request):
    model, mode, kernel = request.param
    timed = (model, mode) in TIMED
    with ordinary_user() as user:
        user.give(*(COUNTED / program for program in PROGRAMS))
        command = [user.program, "run", "--pmu", model, "--kernel", kernel, "--smp", 4,
                   *([] if timed else product.FLAT), *(["--icount"] if mode == "icount" else []),
                   "--"]
        with guest_shell(command, **user.options()) as shell:
            shell.timed = timed
            assert int(shell.run("id", "-u")) == user.uid != 0
            yield shell


@pytest.mark.parametrize("program", PROGRAMS)
def test_counts_are_the_calculated_ones(guest, program, pytestconfig):
    expected = calculated(program, "instructions", "branches", "cycles")
    claims = symbols(program)
    for _ in range(2 if pytestconfig.getoption("--full") else 1):
        counts = dict(stat(guest, [*expected, "page-faults", "migrations"], f"./{program}"))
        # The kernel's own events show that the program did meet what it is there to meet.
        assert counts.pop("page-faults") >= claims.get("least_page_faults", 0)
        assert counts.pop("migrations") >= claims.get("least_migrations", 0)
        if guest.timed:
            assert counts.pop("cycles:u") * MOST_INSTRUCTIONS_A_CYCLE >= expected["instructions:u"]
            assert counts == calculated(program, "instructions", "branches")
        else:
            assert counts == expected


def test_one_plain_command_counts():
    with ordinary_user() as user:
        user.give(COUNTED / "loop")
        result = user.vpmu("run", "--", "perf", "stat", "-x,", "-e", "instructions:u,branches:u",
                           "./loop")
    assert result.returncode == 0, result.stderr
    assert dict(parse_stat(result.stderr)) == calculated("loop", "instructions", "branches")
