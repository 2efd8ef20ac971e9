# SPDX-License-Identifier: MIT
"""<vpmu/pmu.h>: one vCPU's PMU, as its guest sees it."""

import os
from ctypes import byref, c_uint64, c_void_p
from dataclasses import dataclass, field

from ._library import Error, Handle, attempt, call, saved, text, wrapped
from ._structs import INTERRUPT, MESSAGE, vpmu_config
from .constants import Access
from .model import Model, Register
from .source import Source


class Fault(Error):
    """The access faulted, and changed nothing."""


@dataclass
class _Heard:
    """Apart from the PMU, which its own callbacks would otherwise keep alive."""

    interrupts: int = 0
    warnings: set[str] = field(default_factory=set)

    def interrupt(self, opaque: object) -> None:
        self.interrupts += 1

    def absent_event(self, opaque: object, event: bytes) -> None:
        self.warnings.add(f"absent: {event.decode()}")

    def warn(self, opaque: object, line: bytes) -> None:
        self.warnings.add(line.decode())


class Pmu:
    """A register is a name from the model's .registers, or a Register."""

    def __init__(self, model: str, source: Source | None = None) -> None:
        self.model = Model(model)
        self.source = source or Source()
        self._heard = heard = _Heard()
        config = vpmu_config(model=self.model._pointer, source_ops=call("tally_ops"),
                             source=self.source._handle.pointer,
                             interrupt=INTERRUPT(heard.interrupt),
                             absent_event=MESSAGE(heard.absent_event), warn=MESSAGE(heard.warn))
        pointer = c_void_p()
        status = call("new", byref(config), byref(pointer))
        if status:
            raise Error(f"cannot make a {model}: {os.strerror(-status)}")
        self._handle = Handle(pointer.value, ["free"], config, self.source._handle)

    @property
    def interrupts(self) -> int:
        """How many it has raised."""
        return self._heard.interrupts

    @property
    def warnings(self) -> frozenset[str]:
        """The absent events that were programmed, which count 0, and what has spoilt a count."""
        return frozenset(self._heard.warnings)

    def read(self, register: str | Register) -> int:
        value = c_uint64()
        self._access("guest_read", register, byref(value))
        return value.value

    def write(self, register: str | Register, value: int) -> None:
        self._access("guest_write", register, wrapped(value))

    def host_write(self, register: str | Register, value: int) -> None:
        self._access("host_write", register, wrapped(value))

    def reset(self) -> None:
        call("reset", self._handle)

    def enable_quirk(self, quirk: str) -> None:
        attempt("enable_quirk", self._handle, text(quirk))

    def save(self) -> bytes:
        return saved("save", self._handle)

    def load(self, blob: bytes) -> None:
        attempt("load", self._handle, blob, len(blob))

    def _access(self, function: str, register: str | Register, operand: object) -> None:
        found = self.model.registers.get(register) if isinstance(register, str) else register
        result = call(function, self._handle, *found, operand) if found else Access.UNCLAIMED
        if result == Access.UNCLAIMED:
            raise Error(f"{self.model.name} has no register {register!r}; see .model.registers")
        if result != Access.OK:
            raise Fault(f"the {function.replace('_', ' ')} of {register!r} faults")
