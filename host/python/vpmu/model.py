# SPDX-License-Identifier: MIT
"""<vpmu/model.h>: the PMU models, and what each has."""

from collections.abc import Iterator
from ctypes import byref, c_uint
from itertools import count, takewhile
from typing import Any, NamedTuple

from ._library import Error, attempt, call, text
from ._structs import vpmu_sum
from .constants import CYCLES_WITHOUT, Space
from .event import Event, weights_in


class Register(NamedTuple):
    space: Space
    address: int


class ModelEvent(NamedTuple):
    name: str
    alias: str | None
    code: int
    events: frozenset[Event]  # none if it is absent, or if only Model.decode() can say it
    description: str


def _listed(function: str, *arguments: object) -> Iterator[Any]:
    return takewhile(bool, (call(function, *arguments, index) for index in count()))


def models() -> list[str]:
    return [call("model_info", model).contents.name.decode() for model in _listed("model_at")]


class Model:
    def __init__(self, name: str) -> None:
        self._pointer = call("model_find", text(name))
        if not self._pointer:
            raise Error(f"unknown PMU {name!r}; choose one of {', '.join(models())}")
        info = call("model_info", self._pointer).contents
        self.name: str = info.name.decode()
        self.description: str = info.description.decode()
        self.general_counters: int = info.general_counters
        self.fixed_counters: int = info.fixed_counters
        self.counter_widths: list[int] = [
            call("model_counter_width", self._pointer, counter)
            for counter in range(self.general_counters + self.fixed_counters)]
        self.events = list(self._events())
        self.registers = dict(self._registers())

    def event(self, name: str) -> ModelEvent:
        """By the vendor's name or by perf's, in any letter case."""
        for event in self.events:
            if name.lower() in (event.name.lower(), event.alias and event.alias.lower()):
                return event
        raise Error(f"{self.name} has no event {name!r}; see its .events")

    def decode(self, code: int, config1: int = 0) -> dict[Event, int]:
        """What perf's raw event counts, as the weight of each event. Empty if it stays at 0."""
        total = vpmu_sum()
        attempt("model_decode", self._pointer, code, config1, byref(total))
        if total.set & CYCLES_WITHOUT:
            raise Error(f"r{code:x} counts the cycles that lack its events, which is no sum")
        return weights_in(total)

    def _events(self) -> Iterator[ModelEvent]:
        for pointer in _listed("model_event", self._pointer):
            info = pointer.contents
            events = frozenset(event for event in Event if info.events >> event & 1)
            yield ModelEvent(info.name.decode(), info.alias and info.alias.decode(), info.code,
                             events, info.description.decode())

    def _registers(self) -> Iterator[tuple[str, Register]]:
        length = c_uint()
        for index in count():
            pointer = call("model_register", self._pointer, index, byref(length))
            if not pointer:
                return
            info = pointer.contents
            for n in range(length.value):
                name = info.name.decode() + (str(info.first_index + n) if info.stride else "")
                yield name, Register(Space(info.space), info.address + n * info.stride)
