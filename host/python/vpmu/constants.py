# SPDX-License-Identifier: MIT
"""The headers' constants. Each class's first line gives the prefix that its names have in C."""

from enum import IntEnum, IntFlag

CYCLES_WITHOUT = 1 << 62
MAX_TERMS = 16
EVENT_LIMIT = 512
MAX_CPUS = 4096
REGISTERS = 320
ALL_CPUS = -1
CURRENT_SET = -1


class SoftwareEvent(IntEnum):
    """VPMU_SOFTWARE_"""

    SWITCHES = 0
    FORKS = 1
    EXECS = 2
    EXITS = 3


class Where(IntFlag):
    """VPMU_IN_"""

    USER = 1
    KERNEL = 2
    HYPERVISOR = 4
    HOST = 16
    NESTED = 32
    TASK = 64
    INTERRUPT = 128


class Space(IntEnum):
    """VPMU_SPACE_"""

    MSR = 0
    RDPMC = 1
    SPR = 2
    MMIO = 3
    PMC = 4
    PMD = 5


class Access(IntEnum):
    """VPMU_ACCESS_"""

    OK = 0
    FAULT = 1
    UNCLAIMED = 2


class Mode(IntEnum):
    """VPMU_"""

    COUNT_VM = 0
    SAMPLE_VM = 1
    COUNT_TASK = 2
    SAMPLE_TASK = 3


class Switch(IntEnum):
    """VPMU_SWITCH_"""

    NEVER = 0
    ON_TIME = 1
    ON_OVERFLOW = 2


class PmcFlag(IntFlag):
    """VPMU_PMC_"""

    SPLIT = 1


class PmdFlag(IntFlag):
    """VPMU_PMD_"""

    NOTIFY = 1


class Attach(IntFlag):
    """VPMU_ATTACH_"""

    THREAD = 1
    CHILDREN = 2
    RESUME = 4


class Start(IntFlag):
    """VPMU_START_"""

    AT_EXEC = 1
