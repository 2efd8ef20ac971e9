# SPDX-License-Identifier: MIT
"""The headers' constants. Each class's first line gives the prefix that its names have in C."""

from enum import IntEnum, IntFlag

MAX_EVENTS = 64
MAX_CPUS = 4096
REGISTERS = 320
ALL_CPUS = -1
CURRENT_SET = -1


class Event(IntEnum):
    """VPMU_EVENT_"""

    INSTRUCTIONS = 0
    CYCLES = 1
    REF_CYCLES = 2
    BRANCHES = 3
    COND_TAKEN = 4
    COND_NOT_TAKEN = 5
    DIRECT_JUMPS = 6
    INDIRECT_JUMPS = 7
    DIRECT_CALLS = 8
    INDIRECT_CALLS = 9
    RETURNS = 10
    FAR_BRANCHES = 11
    LOADS = 12
    STORES = 13
    FP_SCALAR_DOUBLE = 14
    FP_SCALAR_SINGLE = 15
    FP_128_DOUBLE = 16
    FP_128_SINGLE = 17
    FP_256_DOUBLE = 18
    FP_256_SINGLE = 19
    FP_512_DOUBLE = 20
    FP_512_SINGLE = 21
    FLOPS = 22
    COND_TAKEN_MISSES = 23
    COND_NOT_TAKEN_MISSES = 24
    INDIRECT_JUMP_MISSES = 25
    INDIRECT_CALL_MISSES = 26
    RETURN_MISSES = 27
    FETCHES_FROM_L2 = 28
    FETCHES_FROM_L3 = 29
    FETCHES_FROM_MEMORY = 30
    LOADS_FROM_L1 = 31
    LOADS_FROM_L2 = 32
    LOADS_FROM_L3 = 33
    LOADS_FROM_MEMORY = 34
    STORES_FROM_L1 = 35
    STORES_FROM_L2 = 36
    STORES_FROM_L3 = 37
    STORES_FROM_MEMORY = 38
    FETCH_TLB2_HITS = 39
    FETCH_TLB_WALKS = 40
    LOAD_TLB2_HITS = 41
    LOAD_TLB_WALKS = 42
    STORE_TLB2_HITS = 43
    STORE_TLB_WALKS = 44
    EXTRA_LOADS = 45
    EXTRA_STORES = 46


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
