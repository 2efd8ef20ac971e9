# SPDX-License-Identifier: MIT
"""Scripts libvpmu's PMU models and contexts. The contracts are those of <vpmu/*.h>."""

from ._library import Error
from .constants import Attach, Mode, PmcFlag, PmdFlag, SoftwareEvent, Space, Start, Switch, Where
from .context import Context, Overflow, Reading
from .event import Event
from .machine import Cpu, Machine, Task
from .model import Model, ModelEvent, Register, models
from .pmu import Fault, Pmu
from .source import Source

__all__ = [
    "Attach", "Context", "Cpu", "Error", "Event", "Fault", "Machine", "Mode", "Model", "ModelEvent",
    "Overflow", "PmcFlag", "PmdFlag", "Pmu", "Reading", "Register", "SoftwareEvent", "Source",
    "Space", "Start", "Switch", "Task", "Where", "models",
]
