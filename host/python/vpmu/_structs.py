# SPDX-License-Identifier: MIT
"""The headers' structs, under their own names. One that has grown since is a prefix here."""

from ctypes import (CFUNCTYPE, POINTER, Structure, c_bool, c_char, c_char_p, c_uint,
                    c_uint16, c_uint32, c_uint64, c_void_p, sizeof)
from typing import Any

from .constants import EVENT_LIMIT, MAX_TERMS, REGISTERS


def check_range(kind: Any, value: object, what: str) -> None:
    """ctypes would drop the upper bits without a word."""
    if isinstance(value, int) and kind(value).value != value:
        raise OverflowError(f"{value} is out of range for {what}")


class Struct(Structure):
    def __init__(self, *unnamed: Any, **values: Any) -> None:
        kinds = {field[0]: field[1] for field in self._fields_}
        for name, value in values.items():
            check_range(kinds[name], value, name)
        if "size" in kinds:
            values["size"] = sizeof(self)
        super().__init__(*unnamed, **values)


class vpmu_error(Struct):
    _fields_ = [("message", c_char * 256)]


class vpmu_model_info(Struct):
    _fields_ = [("name", c_char_p), ("description", c_char_p), ("vendor", c_uint),
                ("general_counters", c_uint), ("fixed_counters", c_uint)]


class vpmu_event_info(Struct):
    _fields_ = [("name", c_char_p), ("alias", c_char_p), ("code", c_uint64), ("events", c_uint64),
                ("description", c_char_p)]


class vpmu_register_info(Struct):
    _fields_ = [("name", c_char_p), ("description", c_char_p), ("space", c_uint),
                ("address", c_uint32), ("stride", c_uint32), ("read_only", c_bool),
                ("fields", c_void_p), ("write_only", c_bool), ("first_index", c_uint)]


class vpmu_term(Struct):
    _fields_ = [("event", c_uint16), ("weight", c_uint16)]


class vpmu_sum(Struct):
    _fields_ = [("set", c_uint64), ("terms", vpmu_term * MAX_TERMS)]


class vpmu_wide_budget(Struct):
    _fields_ = [("place", c_uint32), ("wanted", c_uint64 * (EVENT_LIMIT // 64)),
                ("allowed", c_uint64 * EVENT_LIMIT)]


INTERRUPT = CFUNCTYPE(None, c_void_p)
MESSAGE = CFUNCTYPE(None, c_void_p, c_char_p)


class vpmu_config(Struct):
    _fields_ = [("size", c_uint32), ("threads_per_core", c_uint32), ("model", c_void_p),
                ("source_ops", c_void_p), ("source", c_void_p), ("opaque", c_void_p),
                ("interrupt", INTERRUPT), ("absent_event", MESSAGE), ("request_meeting", c_void_p),
                ("thread", c_uint32), ("warn", MESSAGE)]


CLOCK = CFUNCTYPE(c_uint64, c_void_p)


class vpmu_cpu_config(Struct):
    _fields_ = [("size", c_uint32), ("index", c_uint), ("source_ops", c_void_p),
                ("source", c_void_p), ("opaque", c_void_p), ("now_ns", CLOCK)]


class vpmu_task(Struct):
    _fields_ = [("key", c_uint64), ("pid", c_uint32), ("tid", c_uint32)]


class vpmu_overflow(Struct):
    _fields_ = [("cpu", c_uint), ("cpu_opaque", c_void_p), ("task", vpmu_task), ("set", c_uint16),
                ("pmd", c_uint), ("event_id", c_uint64), ("last_reset", c_uint64),
                ("period", c_uint64), ("recorded_count", c_uint), ("recorded", POINTER(c_uint64))]


SAMPLE = CFUNCTYPE(c_bool, c_void_p, POINTER(vpmu_overflow))
NOTIFY = CFUNCTYPE(None, c_void_p, POINTER(vpmu_overflow))


class vpmu_context_config(Struct):
    _fields_ = [("size", c_uint32), ("mode", c_uint), ("model", c_void_p), ("seed", c_uint64),
                ("opaque", c_void_p), ("sample", SAMPLE), ("notify", NOTIFY)]


class vpmu_set_config(Struct):
    _fields_ = [("size", c_uint32), ("switching", c_uint), ("timeout_ns", c_uint64),
                ("explicit_next", c_bool), ("next", c_uint16)]


class vpmu_selector(Struct):
    _fields_ = [("events", c_uint64), ("filter", c_uint32)]


class vpmu_pmc(Struct):
    _fields_ = [("size", c_uint32), ("flags", c_uint32), ("pmd", c_uint),
                ("selector", vpmu_selector), ("terms", vpmu_term * MAX_TERMS)]


class vpmu_register_mask(Struct):
    _fields_ = [("words", c_uint64 * (REGISTERS // 64))]


class vpmu_pmd_config(Struct):
    _fields_ = [("size", c_uint32), ("flags", c_uint32), ("short_reset", c_uint64),
                ("long_reset", c_uint64), ("random_mask", c_uint64), ("event_id", c_uint64),
                ("switch_after", c_uint32), ("record", vpmu_register_mask),
                ("reset", vpmu_register_mask)]


class vpmu_reading(Struct):
    _fields_ = [("size", c_uint32), ("value", c_uint64), ("overflows", c_uint64),
                ("count", c_uint64), ("user", c_uint64), ("kernel", c_uint64),
                ("interrupt", c_uint64), ("scaled", c_uint64), ("set_runs", c_uint64),
                ("set_active_ns", c_uint64), ("active_ns", c_uint64)]
