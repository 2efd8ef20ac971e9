# SPDX-License-Identifier: MIT
"""<vpmu/machine.h>: the vCPUs, threads and clock that contexts measure."""

from ctypes import byref, c_uint64
from typing import NamedTuple

from ._library import Handle, attempt, call
from ._structs import CLOCK, vpmu_cpu_config, vpmu_task
from .constants import MAX_CPUS
from .source import Source


class Task(NamedTuple):
    """A guest's thread, which is known by its tid."""

    pid: int
    tid: int


def _named(task: Task) -> object:
    return byref(vpmu_task(key=task.tid + 1, pid=task.pid, tid=task.tid))


class Cpu(Source):
    """One of a Machine's. As it is a source, a Pmu can count on it too."""

    def __init__(self, machine: Handle, index: int, now: c_uint64) -> None:
        super().__init__()
        config = vpmu_cpu_config(index=index, source_ops=call("tally_ops"),
                                 source=self._handle.pointer, now_ns=CLOCK(lambda _: now.value))
        self._cpu = Handle(attempt("cpu_new", machine, byref(config)), ["cpu_free"], config,
                           machine, self._handle)

    def switch(self, task: Task | None) -> None:
        call("cpu_switch", self._cpu, _named(task) if task else None)

    def fork(self, child: Task) -> None:
        call("cpu_fork", self._cpu, _named(child))

    def exec(self) -> None:
        call("cpu_exec", self._cpu)

    def exit(self) -> None:
        call("cpu_exit", self._cpu)


class Machine:
    def __init__(self, cpus: int = 1) -> None:
        if not 1 <= cpus <= MAX_CPUS:
            raise ValueError(f"a machine has 1 to {MAX_CPUS} vCPUs, not {cpus}")
        self._now = c_uint64()
        # A vCPU may call a context back after Python has dropped that.
        self._callbacks: dict[int, object] = {}
        self._handle = Handle(call("machine_new"), ["machine_free"], self._callbacks)
        self.cpus = tuple(Cpu(self._handle, index, self._now) for index in range(cpus))

    def advance(self, ns: int) -> None:
        """Lets time pass, which nothing else does. Sets switch when they are due."""
        end = self._now.value + ns
        if not self._now.value <= end < 2**63:
            raise OverflowError(f"{ns} ns are out of range; the clock runs from 0 to 2^63 - 1")
        while self._now.value < end:
            due = min(call("cpu_next_update", cpu._cpu) for cpu in self.cpus)
            self._now.value = min(end, max(due, self._now.value + 1))
            self._update()

    def _update(self) -> None:
        for cpu in self.cpus:
            call("cpu_update", cpu._cpu)
