# SPDX-License-Identifier: MIT
"""The SMT policies among plain processes, on a topology that the test describes."""

import ctypes
import fcntl
import mmap
import os
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

from support.product import BUILD, TIMEOUT, run

PAUSE, COMPUTE, HALT, EXIT_OFTEN, NOT_COUNT, IGNORE_KICKS, QUIT = range(7)
CPUS = sorted(os.sched_getaffinity(0))[:2]
SECOND = 1_000_000
TURNS = 20
ANOTHER_USER = {"user": "nobody"} if os.getuid() == 0 else {}

needs_two_cpus = pytest.mark.skipif(len(CPUS) < 2, reason="needs two CPUs")


class Seat(ctypes.Structure):
    _fields_ = [(name, ctypes.c_long) for name in (
        "order", "obeyed", "inside", "runs", "refusals", "met_on_my_cpu", "met_elsewhere",
        "first_run")]


def until(condition):
    deadline = time.monotonic() + TIMEOUT
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def all_advance(vms, field="runs", by=TURNS):
    goals = [getattr(vm.seat, field) + by for vm in vms]
    until(lambda: all(getattr(vm.seat, field) >= goal for vm, goal in zip(vms, goals)))


def meetings(vms):
    return sum(vm.seat.met_on_my_cpu + vm.seat.met_elsewhere for vm in vms)


class Vm(subprocess.Popen):
    def tell(self, order):
        self.seat.order = order
        self.send_signal(signal.SIGUSR1)
        until(lambda: self.seat.obeyed == order)
        return self

    def has_locks(self):
        """Locks on open file descriptions are listed with each descriptor."""
        return run("grep", "-rqs", "OFDLCK", f"/proc/{self.pid}/fdinfo").returncode == 0


class Host:
    def __init__(self, top):
        top.chmod(0o755)
        self.vms = []
        self.locks, self.cpus, self.board = (top / name for name in ("locks", "cpu", "board"))
        self.locks.mkdir()
        self.locks.chmod(0o555)
        # The checkout may be out of another user's reach.
        for name in "tests/sources/fake-vcpu", "lib/libvpmu.so.0", "lib/libvpmu-host.so.0":
            os.chmod(shutil.copy(BUILD / name, top), 0o755)
        self.program = top / "fake-vcpu"
        self.board.write_bytes(bytes(mmap.PAGESIZE))
        self.board.chmod(0o666)
        with self.board.open("r+b") as file:
            self.seats = (Seat * 8).from_buffer(mmap.mmap(file.fileno(), 0))
        self.describe(lambda cpu: ",".join(map(str, CPUS)))

    def describe(self, siblings):
        for cpu in CPUS:
            path = self.cpus / f"cpu{cpu}/topology/thread_siblings_list"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"{siblings(cpu)}\n")
        for path in self.cpus, *self.cpus.rglob("*"):
            path.chmod(0o755)

    def describe_two_cores(self):
        self.describe(lambda cpu: f"{cpu},{1000 + CPUS.index(cpu)}")

    def start(self, policy="exclusive", cpus=CPUS, slice_us=0, counters=6, **options):
        command = ["taskset", "-c", ",".join(map(str, cpus)), self.program, self.board,
                   len(self.vms), policy, self.locks, self.cpus, slice_us, counters]
        vm = Vm([str(word) for word in command], stdout=subprocess.PIPE, text=True,
                env={**os.environ, "LD_LIBRARY_PATH": self.program.parent}, **options)
        vm.seat = self.seats[len(self.vms)]
        self.vms.append(vm)
        vm.greeting = vm.stdout.readline().strip()
        return vm

    def owner(self, order, **options):
        vm = self.start(**options).tell(order)
        until(lambda: vm.seat.runs)
        return vm


@pytest.fixture
def host():
    with tempfile.TemporaryDirectory(prefix="vpmu-test-", dir="/tmp") as top:
        host = Host(Path(top))
        yield host
        for vm in host.vms:
            vm.kill()
            vm.communicate()


@pytest.mark.parametrize("siblings, counters, quota", [
    ("{}", 6, 6), ("{},1000", 6, 3), ("{},1000", 5, 2), ("{},1000-1002", 8, 2)])
def test_split_deals_the_counters_among_the_threads_of_a_core(host, siblings, counters, quota):
    host.describe(siblings.format)
    assert host.start("split", counters=counters).greeting == f"quota {quota}"
    assert host.start("exclusive", counters=counters).greeting == "quota 0"


@pytest.mark.parametrize("siblings, options, reason", [
    ("{}", {"policy": "fair"}, "unknown SMT policy 'fair'"),
    ("{}", {"policy": "per-counter"}, "kernel picks the counters"),
    ("{}", {"slice_us": 999}, "from 1 ms to 1 s"),
    ("{},1000", {"policy": "split", "counters": 1}, "cannot be split among 2 threads"),
    *[(text, {}, "is not a list of CPUs") for text in ("", "1000", "{},", "{},9-3", "{}-99999")]])
def test_what_cannot_be_enforced_is_refused(host, siblings, options, reason):
    host.describe(siblings.format)
    vm = host.start(**options)
    assert reason in vm.greeting
    assert vm.wait(TIMEOUT) == 1


def test_missing_directories_are_named(host):
    host.locks.rmdir()
    assert f"cannot take locks on {host.locks}: No such file" in host.start().greeting
    shutil.rmtree(host.cpus)
    assert f"cannot read {host.cpus}/cpu{CPUS[0]}/" in host.start().greeting


def test_without_exclusion_guests_meet(host):
    assert meetings([host.owner(COMPUTE, policy="per-thread") for _ in range(2)])


def test_guests_of_different_users_take_turns_and_never_meet(host):
    vms = [host.start(cpus=CPUS[:1], slice_us=1000).tell(COMPUTE),
           host.start(cpus=CPUS[-1:], slice_us=1000, **ANOTHER_USER).tell(COMPUTE),
           host.start(slice_us=1000).tell(HALT),
           host.start(slice_us=1000).tell(EXIT_OFTEN)]
    all_advance(vms, by=10 * TURNS)
    assert [vm.tell(QUIT).wait(TIMEOUT) for vm in vms] == [0] * 4
    assert not meetings(vms)
    assert not list(host.locks.iterdir())


def test_killing_the_owner_frees_the_core_for_the_others_in_order(host):
    owner = host.owner(IGNORE_KICKS, slice_us=SECOND)
    vms = [host.start(slice_us=SECOND) for _ in range(4)]
    queue = [vms[i] for i in (2, 0, 3, 1)]
    for vm in queue:
        # The first lock may be a try at an idle core, but none is dropped after this.
        all_advance([vm.tell(HALT)], "refusals", 3)
        until(vm.has_locks)
    assert not any(vm.seat.runs for vm in vms)
    owner.kill()
    all_advance(vms, by=1)
    assert [vm.seat.first_run for vm in queue] == [2, 3, 4, 5]


def test_a_waiting_vcpu_answers_its_vmm_and_says_why_it_is_stuck(host):
    owner = host.owner(COMPUTE)
    owner.send_signal(signal.SIGSTOP)
    os.waitpid(owner.pid, os.WUNTRACED)
    vm = host.start().tell(COMPUTE)
    assert "if that is a stopped VM, continue or end it" in vm.stdout.readline()
    assert vm.seat.refusals and not vm.seat.runs
    all_advance([vm.tell(NOT_COUNT)])
    assert vm.tell(QUIT).wait(TIMEOUT) == 0


def test_a_stopped_waiter_is_overtaken_and_later_gets_its_turns(host):
    owner = host.owner(IGNORE_KICKS)
    stopped = host.start().tell(COMPUTE)
    all_advance([stopped], "refusals", 3)
    until(stopped.has_locks)
    stopped.send_signal(signal.SIGSTOP)
    os.waitpid(stopped.pid, os.WUNTRACED)
    vms = [host.start().tell(COMPUTE), owner.tell(COMPUTE)]
    all_advance(vms)
    stopped.send_signal(signal.SIGCONT)
    all_advance([*vms, stopped])
    assert not meetings([*vms, stopped])


@pytest.mark.parametrize("order", [PAUSE, NOT_COUNT])
def test_a_vcpu_that_stops_counting_gets_its_affinity_back_and_holds_nothing(host, order):
    host.describe_two_cores()
    vm = host.owner(COMPUTE)
    assert len(os.sched_getaffinity(vm.pid)) == 1 and vm.has_locks()
    vm.tell(order)
    until(lambda: os.sched_getaffinity(vm.pid) == set(CPUS) and not vm.has_locks())


def test_a_halted_vcpu_passes_the_core_on_before_its_slice_ends(host):
    vms = [host.start(slice_us=SECOND).tell(HALT) for _ in range(2)]
    began = time.monotonic()
    all_advance(vms, by=8)
    # Two of the 16 turns may have begun already. Each should last a sixteenth of a slice or two.
    assert time.monotonic() - began < 13


@needs_two_cpus
def test_three_guests_share_two_cores(host):
    host.describe_two_cores()
    vms = [host.start().tell(COMPUTE) for _ in range(3)]
    all_advance(vms)
    assert not any(vm.seat.met_on_my_cpu for vm in vms)
    assert any(vm.seat.met_elsewhere for vm in vms)


@needs_two_cpus
def test_a_vcpu_that_is_pinned_anew_claims_its_new_core(host):
    host.describe_two_cores()
    host.owner(IGNORE_KICKS, cpus=CPUS[1:])
    vm = host.owner(COMPUTE, cpus=CPUS[:1])
    os.sched_setaffinity(vm.pid, CPUS[1:])
    assert f"waits for the core of CPU {CPUS[1]}," in vm.stdout.readline()
    assert not vm.seat.inside
    os.sched_setaffinity(vm.pid, CPUS)
    until(lambda: vm.seat.inside == CPUS[0] + 1)


def test_a_foreign_lock_on_the_directory_only_delays(host):
    directory = os.open(host.locks, os.O_RDONLY)
    fcntl.lockf(directory, fcntl.LOCK_SH)
    vm = host.start().tell(COMPUTE)
    assert "another process does not pass on" in vm.stdout.readline()
    os.close(directory)
    all_advance([vm, host.start().tell(COMPUTE)])
    assert not meetings(host.vms)
