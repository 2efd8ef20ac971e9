# SPDX-License-Identifier: MIT
"""<vpmu/context.h>: measures a machine from outside."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from ctypes import byref
from dataclasses import dataclass, fields
from typing import Any

from ._library import Handle, attempt, call, saved, wrapped
from ._structs import (NOTIFY, SAMPLE, vpmu_context_config, vpmu_pmc, vpmu_pmd_config, vpmu_reading,
                       vpmu_register_mask, vpmu_selector, vpmu_set_config)
from .constants import (ALL_CPUS, CURRENT_SET, REGISTERS, Attach, Mode, PmcFlag, PmdFlag,
                        SoftwareEvent, Start, Switch, Where)
from .event import Event, as_sum
from .machine import Machine, Task
from .model import Model
from .source import as_filter


@dataclass(frozen=True)
class Overflow:
    cpu: int
    task: Task | None
    set: int
    pmd: int
    event_id: int
    last_reset: int
    period: int
    recorded: tuple[int, ...]


@dataclass(frozen=True)
class Reading:
    value: int
    overflows: int
    count: int
    user: int
    kernel: int
    interrupt: int
    scaled: int
    set_runs: int
    set_active_ns: int
    active_ns: int


def _overflow(c: Any) -> Overflow:
    return Overflow(c.cpu, Task(c.task.pid, c.task.tid) if c.task.key else None, c.set, c.pmd,
                    c.event_id, c.last_reset, c.period, tuple(c.recorded[:c.recorded_count]))


def _mask(registers: Iterable[int]) -> vpmu_register_mask:
    mask = vpmu_register_mask()
    for number in registers:
        if not 0 <= number < REGISTERS:
            raise ValueError(f"there is no register {number}; give 0 to {REGISTERS - 1}")
        mask.words[number // 64] |= 1 << number % 64
    return mask


class Context:
    """
    Samples go to .samples, and mask the context once there are `capacity` of them. Overflows that
    notify go to .notices. `blob` is from save().
    """

    def __init__(self, mode: Mode = Mode.COUNT_VM, *, model: str | None = None, seed: int = 0,
                 capacity: int | None = None, blob: bytes | None = None) -> None:
        samples: list[Overflow] = []
        notices: list[Overflow] = []

        def sample(opaque: object, overflow: Any) -> bool:
            samples.append(_overflow(overflow.contents))
            return capacity is None or len(samples) < capacity

        def notify(opaque: object, overflow: Any) -> None:
            notices.append(_overflow(overflow.contents))

        self._samples, self._notices = samples, notices
        self._machine: Machine | None = None
        self._callbacks = SAMPLE(sample), NOTIFY(notify)
        config = vpmu_context_config(
            mode=mode, model=None if model is None else Model(model)._pointer, seed=seed,
            sample=self._callbacks[0], notify=self._callbacks[1])
        pointer = (attempt("context_new", byref(config)) if blob is None else
                   attempt("context_load", byref(config), blob, len(blob)))
        self._handle = Handle(pointer, ["context_detach", "context_unref"], config)

    @property
    def samples(self) -> list[Overflow]:
        """Clear it to make room."""
        return self._samples

    @property
    def notices(self) -> list[Overflow]:
        return self._notices

    def add_set(self, set: int, switching: Switch = Switch.NEVER, *, timeout_ns: int = 0,
                next: int | None = None) -> None:
        self._do("add_set", set, byref(vpmu_set_config(
            switching=switching, timeout_ns=timeout_ns, explicit_next=next is not None,
            next=next or 0)))

    def delete_set(self, set: int) -> None:
        self._do("delete_set", set)

    def write_pmc(self, pmc: int, *events: Event | SoftwareEvent, where: Where = Where(0),
                  pmd: int | None = None, flags: PmcFlag = PmcFlag(0), set: int = 0,
                  weights: Mapping[Event, int] | None = None) -> None:
        """
        It counts the sum of the events and of `weights`, such as {Event.CYCLES: 4}. By default it
        drives the PMD of its own number.
        """
        software = sum({1 << event for event in events if not isinstance(event, Event)})
        counts = Counter({event: 1 for event in events if isinstance(event, Event)})
        counts.update(weights or {})
        total = as_sum(counts)
        selector = vpmu_selector(events=total.set | software, filter=as_filter(where))
        self._do("write_pmc", set, pmc, byref(vpmu_pmc(
            flags=flags, pmd=pmc if pmd is None else pmd, selector=selector, terms=total.terms)))

    def configure_pmd(self, pmd: int, *, short_reset: int = 0, long_reset: int = 0,
                      random_mask: int = 0, event_id: int = 0, switch_after: int = 0,
                      record: Iterable[int] = (), reset: Iterable[int] = (),
                      flags: PmdFlag = PmdFlag(0), set: int = 0) -> None:
        self._do("configure_pmd", set, pmd, byref(vpmu_pmd_config(
            flags=flags, short_reset=wrapped(short_reset), long_reset=wrapped(long_reset),
            random_mask=random_mask, event_id=event_id, switch_after=switch_after,
            record=_mask(record), reset=_mask(reset))))

    def write_pmd(self, pmd: int, value: int, *, set: int = 0) -> None:
        self._do("write_pmd", set, pmd, wrapped(value))

    def attach(self, machine: Machine, id: int = 0, flags: Attach = Attach(0)) -> None:
        self._do("attach", machine._handle, id, flags)
        machine._callbacks[self._handle.pointer] = self._callbacks
        self._machine = machine

    def detach(self) -> None:
        with self._in_step():
            call("context_detach", self._handle)
        self._machine = None

    def start(self, set: int = CURRENT_SET, flags: Start = Start(0)) -> None:
        self._do("start", set, flags)

    def stop(self) -> None:
        with self._in_step():
            call("context_stop", self._handle)

    def restart(self) -> None:
        self._do("restart")

    def read(self, pmd: int, *, set: int = 0, cpu: int = ALL_CPUS) -> Reading:
        reading = vpmu_reading()
        self._do("read", set, pmd, cpu, byref(reading))
        return Reading(*(getattr(reading, field.name) for field in fields(Reading)))

    def save(self) -> bytes:
        with self._in_step():
            return saved("context_save", self._handle)

    @contextmanager
    def _in_step(self) -> Iterator[None]:
        """A vCPU hands over its events, and learns of a change, only when it is updated."""
        if self._machine:
            self._machine._update()
        yield
        if self._machine:
            self._machine._update()

    def _do(self, function: str, *arguments: object) -> None:
        with self._in_step():
            attempt(f"context_{function}", self._handle, *arguments)
