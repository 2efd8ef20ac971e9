# SPDX-License-Identifier: MIT
"""DR6 tells a debugger of every watchpoint that an instruction hit, and of no other."""

import re

import pytest

from support.linux_guest import PROGRAMS
from support.nested_rig import in_rig
from support.product import VPMU, vpmu

TOOLS = PROGRAMS / "tools"
# What an AMD EPYC prints.
REAL_CPU = """\
overlapping d
16-bytes 3
32-bytes f
load 5
two-pages 3
movs 3
cmps 3
push 3
unaligned-lock 6
cmpxchg16b 3
rep 3 c
rep-with-breakpoint 1 2
breakpoint-next 2 1
fxsave 3
fxsave-two-pages 3
xsave 5
fldenv 6
step 4003
steps 4002 4000 4001 4000
one-by-one 2 1
fault fault
fault-in-second-page fault
"""


@pytest.mark.parametrize("command", [
    ["run", "--smp", 2],
    pytest.param(["run", "--icount", "--pmu", "zen2"], marks=pytest.mark.full_only),
    pytest.param(["record", "-e", "instructions", "-c", 1000, "-o", "/dev/null"],
                 marks=pytest.mark.full_only),
], ids=["threads", "icount", "sampled"])
def test_each_stop_is_as_on_a_real_cpu(command):
    result = vpmu(*command, "--", TOOLS / "debug-status")
    assert (result.returncode, result.stdout) == (0, REAL_CPU), result.stderr


@in_rig
@pytest.mark.full_only
def test_each_stop_is_the_same_under_kvm(rig):
    assert rig.run(VPMU, "run", "--accel", "kvm", "--mem", "256M", "--smp", 2, "--",
                   TOOLS / "debug-status") == REAL_CPU


@pytest.mark.full_only
def test_gdb_sees_a_store_change_the_second_of_two_words():
    commands = ["break main", "run", "set $pc = store_16", "set $rdi = &memory",
                "set $xmm0.v2_int64 = {0, 6}", "watch ((long *)&memory)[0]",
                "watch ((long *)&memory)[1]", "continue"]
    result = vpmu("run", "--", "gdb", "-batch", "-nx",
                  *(word for command in commands for word in ("-ex", command)),
                  TOOLS / "debug-status")
    assert re.findall(r"New value = (\d+)", result.stdout) == ["6"], result
