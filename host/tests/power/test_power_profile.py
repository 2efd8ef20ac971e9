# SPDX-License-Identifier: MIT
"""`vpmu stat`, `record` and `report` on POWER guests. power8 has a hash MMU, the others radix."""

import re
import shutil

import pytest

from support.linux_guest import COUNTED, PROGRAMS, one_boot, symbols
from support.product import BUILD
from support.profiling import Place, share
from measure.test_record import of_task, perf_shares
from measure.test_stat import EVENTS, PIPELINE, calculated, values

PROFILED = PROGRAMS / "profiled-powerpc"
SPINNER = BUILD / "guest-tests/powerpc/shares"
# The functions between a system call's entry and the kernel's own name for it.
SYSTEM_CALL = r"system_call_(vectored_)?common;system_call_exception"


@pytest.fixture
def place(tmp_path):
    shutil.copytree(COUNTED / "powerpc", tmp_path, dirs_exist_ok=True)
    shutil.copytree(PROFILED, tmp_path, dirs_exist_ok=True)
    return Place(tmp_path)


@pytest.mark.one_in(3)
@pytest.mark.parametrize("model", ["power10", "power8", "power9"])
def test_host_and_guest_agree_on_one_run_of_a_pipeline(place, model):
    result = place.vpmu("stat", "-x,", "-e", EVENTS, "--smp", 2, "--pmu", model, "--",
                        "./launcher", *PIPELINE)
    lines, *guests = result.stdout.split()
    assert lines == "500"
    assert values(result.stderr) == [int(guest, 8) + own for guest, own
                                     in zip(guests, calculated("powerpc/launcher"))]


@pytest.mark.one_in(2)
@pytest.mark.parametrize("model, program", [("power8", "faults"), ("power9", "syscalls")])
def test_a_command_and_its_children_count_as_calculated(place, model, program):
    result = place.vpmu("stat", "-x,", "-e", "PM_INST_CMPL:u,r10068:u,cpu/event=0x1e/u", "--pmu",
                        model, "--", f"./{program}")
    assert values(result.stderr) == calculated(f"powerpc/{program}")


def test_a_kernel_without_btf_is_measured_only_as_a_whole(place):
    command = ["-x,", "-e", "instructions:u", "--pmu", "power9", "--kernel", "6.1", "--", "./loop"]
    assert "no BTF; add -a" in place.vpmu("stat", *command, status=125).stderr
    assert values(place.vpmu("stat", "-a", *command).stderr)[0] > calculated("powerpc/loop")[0]


@pytest.mark.full_only
def test_deterministic_runs_repeat(place):
    outputs = [place.vpmu("stat", "-x,", "--pmu", "power9", "--deterministic", "--", "sh", "-c",
                          "od -N8 /dev/urandom & date +%s%N; sleep 0.1; wait") for _ in range(3)]
    assert len({(result.stdout, result.stderr) for result in outputs}) == 1
    assert all(values(outputs[0].stderr))


def test_a_sample_at_a_system_call_stays_in_user_mode(place):
    """The period is prime, so samples fall on each of the loop's four instructions."""
    place.vpmu("record", "-e", "instructions:u", "-c", 1009, "--pmu", "power9", "--", "./syscalls")
    addresses = [int(word, 16) for word in place.perf("script", "-F", "ip").split()]
    start = symbols("powerpc/syscalls")["_start"]
    assert len(addresses) == calculated("powerpc/syscalls")[0] // 1009
    assert addresses[:70] == [start + 4 + 4 * ((1009 * n - 1) % 4) for n in range(1, 71)]


@pytest.fixture(scope="module", params=[
    one_boot("record", model, full_only=model != "power8")
    for model in ("power8", "power9", "power10")])
def linux(request, tmp_path_factory):
    """A profile of three programs: from a share, from the guest's own /run, and from an overlay."""
    place = Place(tmp_path_factory.mktemp("record"))
    shutil.copytree(PROFILED, place.path, dirs_exist_ok=True)
    place.options["env"]["HOME"] = str(tmp_path_factory.mktemp("home"))
    place.vpmu("record", "-g", "-e", "instructions", "-c", 100003, "--pmu", request.param[1],
               "--throwaway", place.options["env"]["HOME"], "--", "sh", "-ec",
               "./shares; cp deep /run; /run/deep; cp shares ~/copy; cp *.so ~; ~/copy 5; "
               "dd if=/dev/zero bs=1 count=2000 status=none >~/zeros")
    return place


def test_shares_and_callers_in_linux(linux):
    # Timer interrupts take a share that depends on the host's speed.
    paths = [(path, weight) for path, weight in of_task(linux.folded(), "shares")
             if path[-1].endswith(("_quarter", "_quarters"))]
    assert sum(weight for _, weight in paths) == pytest.approx(200 * 8 * 250007, rel=0.01)
    assert share(paths, "main", "calls_own", "three_quarters") == pytest.approx(75, abs=1)
    assert share(paths, "main", "calls_library", "one_quarter") == pytest.approx(25, abs=1)


def test_stock_perf_finds_the_architecture_and_the_symbols(linux):
    assert "# arch : ppc64le" in linux.perf("report", "--header-only")
    assert {("shares", "three_quarters"), ("libquarter.so", "one_quarter"), ("deep", "in_handler"),
            ("[kernel.kallsyms]", "chacha_permute")} <= set(perf_shares(linux))


def test_chains_cross_signals_threads_the_vdso_and_the_kernel(linux):
    paths = [";".join(path) for path, _ in linux.folded()]
    for pattern in [r"deep;__libc_start_main;.*;main;raises;.*;in_handler$",
                    r"deep;.*;main;reads_clock;clock_gettime;__kernel_clock_gettime",
                    r"deep;.*;main(;descends){100}$",
                    r"deep;.*;main;runs_copy;in_copy$",
                    rf"deep;.*;main;reads_random;\w*read;(.*;)?{SYSTEM_CALL};.*;chacha_permute$",
                    r"shares;.*;calls_own;three_quarters;decrementer_common_virt;timer_interrupt;",
                    r"copy;.*;main;calls_library;one_quarter$",
                    r".*;in_thread$",
                    rf".*;{SYSTEM_CALL};.*;ovl_\w+"]:
        assert any(re.match(pattern, path) for path in paths), pattern


def test_a_leaf_of_the_kernel_has_its_own_caller(linux):
    """The back chain alone would skip it. Only these two functions call chacha_permute()."""
    callers = {path[-2] for path, _ in linux.folded() if path[-1] == "chacha_permute"}
    assert callers and callers <= {"chacha_block_generic", "hchacha_block_generic"}


def test_shares_and_callers_on_bare_metal(place):
    place.vpmu("record", "-g", "-e", "instructions", "-c", 100003, "--pmu", "power10", "--append",
               "rounds=300", "--symbols", SPINNER, "--boot", SPINNER)
    paths = place.folded("--no-inline")
    assert share(paths, "main", "calls_first", "three_quarters") == pytest.approx(75, abs=1)
    assert share(paths, "main", "calls_second", "one_quarter") == pytest.approx(25, abs=1)


@pytest.mark.one_in(2)
@pytest.mark.parametrize("model", ["power8", "power9"])
def test_attach_to_linux(place, model):
    with place.started("run", "--pmu", model, "--monitor", "vm.sock", "--", "sh", "-c",
                       "cat /proc/kallsyms >kallsyms; echo ready; ./shares 1000000000") as guest:
        assert guest.stdout.readline() == "ready\n"
        place.record_attached("-g", "-e", "instructions:u", "-c", 100003, "--symbols", "kallsyms",
                              "--attach", "vm.sock", size=1000000)
    paths = of_task(place.folded(), "shares")
    assert share(paths, "main", "calls_own", "three_quarters") == pytest.approx(75, abs=1)
