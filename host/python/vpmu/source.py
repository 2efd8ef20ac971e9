# SPDX-License-Identifier: MIT
"""<vpmu/tally.h>: a source that counts what the script says has happened."""

from ctypes import byref

from ._library import Handle, call
from ._structs import vpmu_wide_budget
from .constants import Where
from .event import Event

PRIVILEGE = Where.USER | Where.KERNEL | Where.HYPERVISOR
GROUPS = (PRIVILEGE, Where.HOST | Where.NESTED, Where.TASK | Where.INTERRUPT)


def as_filter(where: Where) -> int:
    """Any will do of a group that is left out."""
    return where | sum(group for group in GROUPS if not where & group)


def as_place(where: Where) -> int:
    """A group that is left out stands for its first."""
    if where & ~sum(GROUPS) or any((where & group).bit_count() > 1 for group in GROUPS):
        raise ValueError(f"an event happens in one place, and {where!r} is not one")
    return where | sum(group & -group for group in map(int, GROUPS) if not where & group)


class Source:
    """The events of one vCPU, for any number of PMUs and contexts."""

    def __init__(self) -> None:
        self._handle = Handle(call("tally_new"), ["tally_free"])
        for event in Event:
            call("tally_hear_event", self._handle, event)

    def step(self, event: Event, count: int, where: Where = Where.USER) -> int:
        """Makes up to so many events happen, and stops at an overflow. Returns how many did."""
        if not 0 <= count < 2**63:
            raise OverflowError(f"{count} events are out of range; give 0 to 2^63 - 1")
        event = Event(event)
        budget = vpmu_wide_budget(place=as_place(where))
        call("tally_wide_budget", self._handle, byref(budget), 1)
        if budget.wanted[event // 64] >> event % 64 & 1:
            count = min(count, budget.allowed[event] + 1)
        call("tally_add", self._handle, budget.place, event, count)
        call("tally_expire", self._handle)
        return count

    def retire(self, event: Event, count: int, where: Where = Where.USER) -> None:
        """Makes them all happen. No overflow has any skid."""
        while count:
            count -= self.step(event, count, where)
