# SPDX-License-Identifier: MIT
"""likwid, msr-tools and cpuid, through the guest's /dev/cpu, with no root on the host."""

import re
import shutil

import pytest

from support.linux_guest import guest_shell, one_boot
from support.ordinary_user import ordinary_user
from support.product import BUILD, FLAT, run, vpmu

ROUNDS = 10_000_000
# likwid starts the program before it stops it and sets the counters up, so this waits for that.
LOOP = f"""
    .globl _start
    _start: mov $35, %eax; mov $second, %edi; xor %esi, %esi; syscall
            mov ${ROUNDS}, %ecx
    1:      nop; dec %ecx; jnz 1b
            mov $60, %eax; xor %edi, %edi; syscall
    second: .quad 1, 0
"""
INSTRUCTIONS = 4 + 1 + 3 * ROUNDS + 3
# The counters are the CPU's, and so also count likwid's own script and its daemon.
LIKWIDS_SHARE = 30_000

# likwid's events, the first event select and counter, and what cpuid names.
FACTS = {
    "skylake": ("INSTR_RETIRED_ANY:FIXC0,BR_INST_RETIRED_ALL_BRANCHES:PMC0", 0x186, 0xc1,
                "GenuineIntel"),
    "zen2": ("RETIRED_INSTRUCTIONS:PMC0,RETIRED_BRANCH_INSTR:PMC1", 0xc0010200, 0xc0010201,
             "AuthenticAMD"),
}


@pytest.fixture(scope="module", params=[one_boot("skylake", "6.12"), one_boot("zen2", "6.12"),
                                        one_boot("zen2", "6.1", full_only=True)])
def guest(request):
    model, kernel = request.param
    with ordinary_user() as user:
        assert run("gcc", "-nostdlib", "-static", "-xassembler", "-o", user.cwd / "loop", "-",
                   input=LOOP, umask=0o22).returncode == 0
        timed = model == "skylake"
        command = [user.program, "run", "--pmu", model, "--kernel", kernel,
                   *([] if timed else FLAT), "--root", "--"]
        with guest_shell(command, **user.options()) as shell:
            shell.model, shell.timed = model, timed
            # On a core, each round's decrement waits a cycle for the last.
            shell.least_cycles = ROUNDS if timed else INSTRUCTIONS
            yield shell
            assert shell.finish() == ""


def test_likwid_counts(guest):
    events = FACTS[guest.model][0]
    output = guest.run("likwid-perfctr", "-O", "-C", "0", "-g", events, "./loop")
    instructions, branches = (int(re.search(rf"^{event.replace(':', ',')},(\d+)", output, re.M)[1])
                              for event in events.split(","))
    assert 0 <= instructions - INSTRUCTIONS < LIKWIDS_SHARE
    assert 0 <= branches - ROUNDS < LIKWIDS_SHARE


def test_msr_tools_and_cpuid(guest):
    _, select, counter, vendor = FACTS[guest.model]
    assert guest.script(f"""PATH=$PATH:/usr/sbin
        wrmsr {select} 0 && wrmsr {counter} 12345 && rdmsr -d {counter}""") == "12345\n"
    assert f'vendor_id = "{vendor}"' in guest.run("cpuid", "--kernel", "--one-cpu", "-l", "0")


def test_likwid_has_no_reading_of_energy_or_temperature(guest):
    output = guest.run("likwid-perfctr", "-O", "-C", "0", "-g", "ENERGY", "true")
    readings = re.findall(r"^\w+,(?:PWR|TMP)\d,([^,\n]*)", output, re.M)
    assert set(readings) == {"-"}, output


def test_the_counters_that_run_by_themselves_count(guest):
    """IRPerfCount, then APERF and MPERF. They see the kernel and the other processes too."""
    read = "for msr in 0xc00000e9 0xe8 0xe7; do /usr/sbin/rdmsr -u $msr; done"
    values = [int(value) for value in guest.script(f"{read}; ./loop; {read}").split()]
    instructions, cycles, ticks = (after - before for before, after in zip(values, values[3:]))
    assert instructions > INSTRUCTIONS and cycles > guest.least_cycles and ticks > 0
    assert cycles > instructions or guest.timed


def test_they_count_on_from_what_is_written(guest):
    start = 1 << 50
    output = guest.script(f"PATH=$PATH:/usr/sbin; wrmsr 0xe8 {start}; ./loop; rdmsr -u 0xe8")
    assert guest.least_cycles < int(output) - start < start // 1000


def test_likwid_counts_flops_with_a_merged_pair(guest):
    output = guest.run("likwid-perfctr", "-O", "-C", "0", "-g", "FLOPS_DP", "true")
    assert re.search(r"^(MERGE|FP_ARITH_INST_RETIRED_256B_PACKED_DOUBLE),PMC\d,0", output, re.M)


def test_an_absent_event_that_likwid_programs_fails_the_run():
    result = vpmu("run", "--root", "likwid-perfctr", "-C", "0", "-g", "L2_TRANS_L2_WB:PMC0",
                  "true")
    assert result.returncode == 125
    assert "vpmu: event r40f0 (L2_TRANS:L2_WB) is absent" in result.stderr


@pytest.mark.full_only
def test_a_kernel_boots_without_the_optional_modules(tmp_path):
    kernel = shutil.copytree(BUILD / "share/vpmu/kernels/6.1", tmp_path / "kernel")
    next(kernel.rglob("msr.ko")).unlink()
    next(kernel.rglob("cpuid.ko")).write_text("no module")
    next(kernel.rglob("virtio_net.ko")).unlink()
    command = ["run", "--cold-boot", "--kernel", kernel / "vmlinux"]
    result = vpmu(*command, "test", "!", "-e", "/dev/cpu")
    assert (result.returncode, result.stderr) == (0, "")
    result = vpmu(*command, "--net", "true")
    assert result.returncode == 125 and "CONFIG_VIRTIO_NET" in result.stderr
