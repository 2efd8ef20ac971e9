# SPDX-License-Identifier: MIT
"""Each fix to QEMU has a test here, which uses nothing of vpmu.

With QEMU_PREFIX=/usr/bin/qemu-system- they run on another QEMU, and show which fixes it lacks.
"""

import contextlib
import os
import re
import signal
import socket
import time

import pytest

from support.bare_metal import KERNELS, ktap_results
from support.migration import Machine, human_command
from support.product import BUILD, run
from support.qmp import running_qemu

PREFIX = os.environ.get("QEMU_PREFIX", f"{BUILD}/bin/vpmu-qemu-")
GUESTS = BUILD / "guest-tests/qemu"
CONSOLE = ["-nodefaults", "-display", "none", "-no-reboot", "-serial", "stdio"]
PC = ["-cpu", "EPYC-Rome,check=off", "-smp", "2", "-device", "isa-debug-exit,iobase=0xf4"]
PSERIES = ["-machine", "pseries,x-vof=on,cap-cfpc=broken,cap-sbbc=broken,cap-ibs=broken,"
           "cap-ccf-assist=off", "-m", "256", "-cpu", "power9"]
# How long a race is tried, in ticks of the TSC: about a third of a second.
RACE_TICKS = os.environ.get("RACE_TICKS", 10**9)


def check_on(target, kernel, name, *arguments, append=""):
    result = run(PREFIX + target, *CONSOLE, *arguments, "-kernel", kernel,
                 "-append", f"only={name} {append}")
    assert f"ok 1 {name}" in result.stdout, result.stdout + result.stderr
    assert ktap_results(result.stdout) == {name: True}, result.stdout


@pytest.mark.parametrize("name", [
    "a_device_answers_while_the_memory_map_changes",
    "a_store_through_a_new_tlb_entry_replaces_running_code",
    "a_store_replaces_running_code",
    "an_interrupts_frame_has_rf_clear",
    "the_io_bitmap_of_a_tss_from_vmload_takes_effect",
    "vmrun_loses_no_nmi",
    "a_rep_takes_one_step_for_each_iteration",
    "a_rep_traps_after_the_iteration_that_hits_a_watchpoint",
    "a_trap_reports_only_its_own_instructions_watchpoints",
    "an_instruction_that_faults_hits_its_watchpoint_once",
    "a_port_and_a_watchpoint_share_one_trap",
    "an_exceptions_frame_hits_watchpoints",
    "fxsave_hits_only_the_bytes_that_it_writes",
    "fldenv_reads_a_page_that_is_not_writable",
    "rex_w_chooses_the_form_of_the_x87_pointers",
    "fldenv_and_frstor_load_the_x87_pointers",
    "any_debug_exception_clears_general_detect",
    "a_narrow_operand_may_end_where_memory_does",
    "a_setcc_that_faults_keeps_the_flags",
    "an_unaligned_exchange_that_faults_keeps_the_flags",
    "registers_outlast_a_block_that_is_too_long",
    "a_long_rep_at_the_end_of_a_page_leaves_rf_clear",
    "each_flush_brings_a_pages_new_code_and_data",
])
def test_x86(name):
    check_on("x86_64", GUESTS / "x86/fixes", name, *PC, append=f"ticks={RACE_TICKS}")


@pytest.mark.parametrize("name", ["sse_treats_denormals_as_the_architecture_says",
                                  "sse_returns_the_first_of_two_nans"])
def test_softfloat(name):
    """Ours would leave these to the host's CPU."""
    software = [] if "QEMU_PREFIX" in os.environ else ["-global", "x86_64-cpu.x-host-sse=off"]
    check_on("x86_64", GUESTS / "x86/fixes", name, *PC, *software)


def test_instructions_after_an_exception_take_no_time():
    check_on("x86_64", GUESTS / "x86/fixes", "instructions_after_an_exception_take_no_time", *PC,
             "-icount", "shift=0,sleep=off", append="icount=yes")


@pytest.mark.parametrize("name", ["an_interrupt_that_vmrun_injects_arrives_once",
                                  "general_detect_comes_before_the_intercept_of_a_move"])
def test_nested_guests(name):
    """This kernel wants the name of a PMU, but the tests do not need the CPU to have one."""
    check_on("x86_64", KERNELS / "conformance", name, *PC, append="pmu=zen2")


def test_a_cpu_that_switches_the_machine_off_runs_no_further():
    for _ in range(5):
        result = run(PREFIX + "x86_64", *CONSOLE, *PC, "-kernel", GUESTS / "x86/power-off")
        assert (result.returncode, result.stdout) == (0, "switching off\n"), result.stderr


def test_a_forwarded_port_queues_connections():
    with running_qemu("-S", "-netdev", "user,id=net,restrict=on,hostfwd=tcp:127.0.0.1:0-:80",
                      program=PREFIX + "x86_64") as qemu, contextlib.ExitStack() as clients:
        port = int(re.search(r"127\.0\.0\.1 +(\d+)", human_command(qemu, "info usernet"))[1])
        # QEMU now accepts none, so a connection succeeds only if the queue has room.
        qemu.process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, qemu.process.pid, os.WSTOPPED)
        connected = 0
        with contextlib.suppress(TimeoutError):
            while connected < 16:
                clients.enter_context(socket.create_connection(("127.0.0.1", port), timeout=5))
                connected += 1
        assert connected == 16


@pytest.mark.parametrize("name", [
    "rfebb_takes_its_operand_from_the_instruction",
    "rfebb_needs_its_facility_in_problem_state",
    "srr0_points_at_an_illegal_attn_or_rfebb",
])
def test_power(name):
    check_on("ppc64", GUESTS / "powerpc/fixes", name, *PSERIES)


def test_the_log_names_an_event_based_branch(tmp_path):
    check_on("ppc64", GUESTS / "powerpc/fixes", "an_overflow_causes_an_event_based_branch",
             *PSERIES, "-d", "int", "-D", tmp_path / "log")
    assert (tmp_path / "log").read_text().count("=> PERFM_EBB") == 1


def interrupts_keep_coming(qemu):
    """One is due every millisecond, and they get half a minute."""
    counts = set()
    for _ in range(3000):
        counts.add(human_command(qemu, "xp /1wx 0x800000"))
        if len(counts) > 3:
            return True
        time.sleep(0.01)
    return False


def test_a_second_pseries_cpu_takes_interrupts_after_a_migration(tmp_path):
    with Machine(tmp_path, *PSERIES, "-smp", "2", "-kernel", GUESTS / "powerpc/second-cpu",
                 program=PREFIX + "ppc64") as machine:
        assert interrupts_keep_coming(machine.qemu)
        machine.hop()
        assert interrupts_keep_coming(machine.qemu)
