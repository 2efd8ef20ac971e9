# SPDX-License-Identifier: MIT
"""Two KVM guests that count, on the two threads of the nested rig's one core."""

import re

import pytest

from support.nested_rig import COUNTERS, in_rig

pytestmark = in_rig

TRACING = "/sys/kernel/tracing"
EVENTS = "sched:sched_switch kvm:kvm_entry kvm:kvm_userspace_exit"
ROUNDS = 3


class Vm:
    """Each has a thread of its own, so that the rig's scheduler alone would run both at once."""

    def __init__(self, rig, cpu, policy):
        self.rig, self.log, self.said = rig, f"/run/smt-{cpu}.log", f"/run/smt-{cpu}.said"
        self.loops = 3_000_000 + cpu * 123_457
        self.launcher = int(rig.script(
            f": >{self.log}; taskset -c {cpu} bin/vpmu boot --accel kvm --source perf "
            f"--smt {policy} --pmu zen2 --mem 128M --append 'pmu=zen2 loops={self.loops}' "
            f"guest-tests/x86/count-for-ever >>{self.log} 2>{self.said} & echo $!"))
        # A zombie has no program, and would pass kill -0.
        self.is_alive = f"[ -e /proc/{self.launcher}/exe ]"

    def lines(self):
        return self.rig.run("cat", self.log).split("\n")[:-1]

    def wait_for(self, condition):
        self.rig.script(f"until {condition}; do {self.is_alive} || "
                        f"{{ echo vpmu ended; tail -v {self.log} {self.said}; exit 1; }}; "
                        f"sleep 0.2; done")

    def advance(self, rounds):
        goal = len(self.lines()) + rounds
        self.wait_for(f"[ $(wc -l <{self.log}) -ge {goal} ]")

    def check_counts(self):
        # MOV, DEC and JNZ for each loop, and the CALL, RET and SYSCALL round them.
        assert set(self.lines()) == {f"counted {1 + 2 * self.loops + 3}"}

    def qemu(self):
        return int(self.rig.run("cat", f"/proc/{self.launcher}/task/{self.launcher}/children"))

    def stop_while_it_has_the_core(self):
        """A place in the queue is one lock, and the core is a second."""
        qemu = self.qemu()
        self.wait_for(f"kill -CONT {qemu}; sleep 0.1; kill -STOP {qemu}; "
                      f"while grep -L '^State:.T' /proc/{qemu}/task/*/status | grep -q .; "
                      f"do :; done; [ $(cat /proc/{qemu}/fdinfo/* | grep -c OFDLCK) = 2 ]")

    def end(self):
        self.rig.script(f"kill {self.launcher} 2>/dev/null; "
                        f"while {self.is_alive}; do sleep 0.1; done")


@pytest.fixture
def vms(rig, policy):
    rig.run("mkdir", "-p", "/run/lock")
    both = [Vm(rig, cpu, policy) for cpu in (0, 1)]
    yield both
    for vm in both:
        vm.end()


def trace_rounds(rig, vms):
    """The rig's trace of a few rounds of both guests. Its clock orders events across CPUs."""
    for vm in vms:
        vm.advance(1)
    rig.script(f"set -e; [ -e {TRACING}/trace ] || mount -t tracefs tracefs {TRACING}; "
               f"cd {TRACING}; echo counter >trace_clock; echo 0 >options/overwrite; "
               f"echo 0 >tracing_on; echo 256 >buffer_size_kb; echo {EVENTS} >set_event; "
               f"echo 1 >tracing_on")
    for vm in vms:
        vm.advance(ROUNDS)
    return rig.script(f"cd {TRACING}; echo 0 >tracing_on; cat trace; echo >set_event")


def replay(trace):
    """Returns how often one vCPU started to run beside another, and how often after another.

    A vCPU runs while it is scheduled, from its first entry into the guest until KVM_RUN returns.
    """
    in_kvm_run, running = set(), {}
    overlaps, handovers, last = 0, 0, None
    events = re.findall(r"-(\d+) +\[(\d+)\] \S+ +\d+: (\w+): (.*)", trace)
    # Once either CPU's buffer is full, the rest is only half the story.
    end = min({cpu: index for index, (_, cpu, _, _) in enumerate(events)}.values())
    for thread, cpu, event, details in events[:end]:
        if event == "kvm_entry":
            in_kvm_run.add(thread)
        elif event == "kvm_userspace_exit":
            in_kvm_run.discard(thread)
        else:
            thread = re.search(r"next_pid=(\d+)", details)[1]
        running.pop(cpu, None)
        if thread in in_kvm_run:
            overlaps += bool(running)
            handovers += last not in (None, thread)
            running[cpu] = last = thread
    return overlaps, handovers


@pytest.mark.parametrize("policy", ["per-thread"])
def test_guests_overlap_without_exclusion(rig, vms):
    overlaps, _ = replay(trace_rounds(rig, vms))
    assert overlaps
    for vm in vms:
        vm.check_counts()


@pytest.mark.parametrize("policy", ["exclusive"])
def test_exclusive_guests_take_turns_and_killing_one_frees_the_other(rig, vms):
    overlaps, handovers = replay(trace_rounds(rig, vms))
    assert overlaps == 0
    assert handovers >= ROUNDS

    victim, survivor = vms
    victim.check_counts()
    victim.stop_while_it_has_the_core()
    survivor.wait_for(f"grep -q 'the vCPU waits for the core of CPU 0' {survivor.said}")
    rig.run("kill", "-KILL", victim.qemu())
    survivor.advance(ROUNDS)
    survivor.check_counts()


def test_split_gives_half_of_what_cpuid_and_sysfs_describe(rig):
    # The board's first byte orders it to quit.
    output = rig.script(r"printf '\6' >/run/board; truncate -s 4K /run/board; LD_LIBRARY_PATH=lib "
                        "tests/sources/fake-vcpu /run/board 0 split / /sys/devices/system/cpu 0 0")
    assert output == f"quota {COUNTERS // 2}\n"
