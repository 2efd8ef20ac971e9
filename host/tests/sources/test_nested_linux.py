# SPDX-License-Identifier: MIT
"""perf in a Linux guest of the nested rig's KVM gives the counts that the programs work out."""

import re
import shutil
import tempfile
from pathlib import Path

import pytest

from support.linux_guest import COUNTED, parse_stat, symbols
from support.migration import KERNEL_ARGUMENTS, write_initramfs
from support.nested_rig import INIT_MAY_EXIT, boot_in, in_rig
from support.product import BUILD, VPMU

pytestmark = in_rig

TOLERANCE = 0.001
PERIOD = 100_000
PROGRAMS = ["loop", "syscalls", "page_faults"]

# Each part of a script's output follows a line that names it.
PROLOGUE = """
export PATH=/bin:/usr/bin
mkdir /proc /sys
mount -t proc proc /proc
mount -t sysfs sysfs /sys
record() {
    echo "== record"
    perf record --no-buildid --no-bpf-event "$@"
    echo "== samples"
    perf script -F ip
}
"""

ON_COUNTERS = f"""
for program in {" ".join(PROGRAMS)}; do
    echo "== $program"
    perf stat -x, -e instructions:u,branches:u /$program
done
record -e instructions:u -c {PERIOD} /loop
"""

# Under 3 ms, so that the loop gets dozens of samples, and out of step with the timer's tick.
CLOCK_PERIOD = 7_000_003

BY_THE_CLOCK = f"""
echo "== watchdog"
echo 1 >/proc/sys/kernel/watchdog_thresh
echo 1 >/proc/sys/kernel/nmi_watchdog
nmis=0
while [ $nmis = 0 ]; do
    while read -r name nmis rest && [ $name != NMI: ]; do :; done </proc/interrupts
done
echo "NMIs: $nmis"
echo 0 >/proc/sys/kernel/nmi_watchdog
record -e cycles -c {CLOCK_PERIOD} /long_loop
"""


def run_linux(rig, source, model, kernel, commands):
    """Returns the parts of the output by name, and the whole of it under "all"."""
    with tempfile.TemporaryDirectory(dir=BUILD) as directory:
        script, initramfs = Path(directory, "script"), Path(directory, "initramfs")
        script.write_text(f"{PROLOGUE}{commands}echo '== end'\n")
        write_initramfs(initramfs, "/bin/sh", *map(shutil.which, ["mkdir", "mount", "perf"]),
                        others=[script, *(COUNTED / name for name in [*PROGRAMS, "long_loop"])])
        output = boot_in(rig, "--source", source, "--pmu", model, "--mem", "256M", "--append",
                         " ".join([*KERNEL_ARGUMENTS, "rodata=off rdinit=/bin/sh -- -e /script"]),
                         BUILD / "share/vpmu/kernels" / kernel / "vmlinux",
                         "--", "-initrd", initramfs, *INIT_MAY_EXIT)
    found = dict(part.split("\n", 1) for part in output.split("== ")[1:])
    assert "end" in found and "physical counter" not in output, output
    return {**found, "all": output}


def samples_in(parts):
    return [int(address, 16) for address in parts["samples"].split()]


@pytest.fixture(scope="module", ids="-".join, params=[
    pytest.param(("skylake", "6.12"), marks=pytest.mark.full_only), ("zen2", "6.1")])
def parts(request, rig):
    return run_linux(rig, "perf", *request.param, ON_COUNTERS)


@pytest.mark.parametrize("program", PROGRAMS)
def test_perf_stat(parts, program):
    totals = symbols(program)
    expected = {f"{event}:u": totals[f"total_{event}"] for event in ["instructions", "branches"]}
    assert dict(parse_stat(parts[program])) == pytest.approx(expected, rel=TOLERANCE)


def test_perf_record(parts):
    labels = symbols("loop")
    addresses = samples_in(parts)
    assert len(addresses) * PERIOD == pytest.approx(labels["total_instructions"], rel=TOLERANCE)
    # The function that the loop calls comes last, and has three bytes.
    assert all(labels["_start"] < address < labels["leaf"] + 3 for address in addresses)


def test_the_watchdog_and_sampling_work_by_the_clock(rig):
    found = run_linux(rig, "clock", "skylake", "6.1", BY_THE_CLOCK)
    start = symbols("long_loop")["_start"]
    assert re.search(r"^NMIs: [1-9]", found["watchdog"], re.MULTILINE), found["all"]
    # The kernel's ticks and the program's start take about a tenth of the samples.
    addresses = samples_in(found)
    in_loop = [address for address in addresses if start < address < start + 64]
    assert len(in_loop) > len(addresses) / 2, found["all"]
    assert "user and kernel time cannot be split" in found["all"]


@pytest.mark.full_only
@pytest.mark.parametrize("options, counting, absent", [
    (["--source", "clock"], ["cycles", "ref-cycles"], ["cycles:u", "r00c0", "r81d0"]),
    (["--event-filter", "-cycles"], ["instructions:u", "r01c4"], ["r003c", "r02c4", "r01c9"]),
], ids=["clock", "perf"])
def test_a_command_cannot_open_what_the_host_cannot_count(rig, options, counting, absent):
    """The rig is a Zen 2, which has conditional branches, but no calls and no TSX."""
    output = rig.run(VPMU, "run", "--accel", "kvm", "--mem", "256M", *options, "--", "perf", "stat",
                     "-x,", "-e", ",".join(counting + absent), "true")
    assert re.findall(r"^[1-9]\d*,,([^,]*)", output, re.M) == counting, output
    assert re.findall(r"^<not supported>,,([^,]*)", output, re.M) == absent, output
