# SPDX-License-Identifier: MIT
"""<vpmu/event.h> and <vpmu/sum.h>: the base events, which come from the library, and their sums."""

from collections.abc import Mapping
from ctypes import byref
from enum import EnumMeta, IntEnum
from typing import TYPE_CHECKING

from ._library import call
from ._structs import vpmu_sum
from .constants import EVENT_LIMIT, MAX_TERMS

if TYPE_CHECKING:
    class _AnyMember(EnumMeta):
        def __getattr__(cls, name: str) -> "Event": ...

    class Event(IntEnum, metaclass=_AnyMember):
        pass
else:
    Event = IntEnum("Event", {name.decode().upper().replace("-", "_"): number
                              for number in range(EVENT_LIMIT)
                              if (name := call("event_name", number))})


def as_sum(weights: Mapping[Event, int]) -> vpmu_sum:
    total = vpmu_sum()
    for event, weight in weights.items():
        if not call("sum_add", byref(total), Event(event), weight):
            raise ValueError(f"a sum has at most {MAX_TERMS} terms, with weights up to 65535")
    return total


def weights_in(total: vpmu_sum) -> dict[Event, int]:
    return {event: weight for event in Event if (weight := call("sum_weight", byref(total), event))}
