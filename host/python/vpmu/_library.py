# SPDX-License-Identifier: MIT
"""Finds libvpmu, calls it, and frees what it hands out."""

import os
import weakref
from ctypes import (CDLL, POINTER, byref, c_bool, c_char_p, c_int, c_size_t, c_uint, c_uint16,
                    c_uint32, c_uint64, c_void_p, create_string_buffer)
from pathlib import Path
from typing import Any

from ._structs import (check_range, vpmu_error, vpmu_event_info, vpmu_model_info,
                       vpmu_register_info)

SONAME = "libvpmu.so.0"
P = c_void_p

# The result, then the arguments.
PROTOTYPES: dict[str, tuple[Any, ...]] = {
    "event_name": (c_char_p, c_uint),
    "sum_add": (c_bool, P, c_uint, c_uint32),
    "sum_weight": (c_uint32, P, c_uint),
    "model_at": (P, c_size_t),
    "model_find": (P, c_char_p),
    "model_info": (POINTER(vpmu_model_info), P),
    "model_counter_width": (c_uint, P, c_uint),
    "model_event": (POINTER(vpmu_event_info), P, c_size_t),
    "model_decode": (c_bool, P, c_uint64, c_uint64, P, P),
    "model_register": (POINTER(vpmu_register_info), P, c_size_t, P),
    "tally_new": (P,),
    "tally_free": (None, P),
    "tally_ops": (P,),
    "tally_add": (None, P, c_uint32, c_uint, c_uint64),
    "tally_expire": (c_bool, P),
    "tally_hear_event": (None, P, c_uint),
    "tally_wide_budget": (None, P, P, c_size_t),
    "new": (c_int, P, P),
    "free": (None, P),
    "reset": (None, P),
    "guest_read": (c_uint, P, c_uint, c_uint32, P),
    "guest_write": (c_uint, P, c_uint, c_uint32, c_uint64),
    "host_write": (c_uint, P, c_uint, c_uint32, c_uint64),
    "enable_quirk": (c_bool, P, c_char_p, P),
    "save": (c_size_t, P, P, c_size_t),
    "load": (c_bool, P, c_char_p, c_size_t, P),
    "machine_new": (P,),
    "machine_free": (None, P),
    "cpu_new": (P, P, P, P),
    "cpu_free": (None, P),
    "cpu_update": (None, P),
    "cpu_next_update": (c_uint64, P),
    "cpu_switch": (None, P, P),
    "cpu_fork": (None, P, P),
    "cpu_exec": (None, P),
    "cpu_exit": (None, P),
    "context_new": (P, P, P),
    "context_unref": (None, P),
    "context_add_set": (c_bool, P, c_uint16, P, P),
    "context_delete_set": (c_bool, P, c_uint16, P),
    "context_write_pmc": (c_bool, P, c_uint16, c_uint, P, P),
    "context_configure_pmd": (c_bool, P, c_uint16, c_uint, P, P),
    "context_write_pmd": (c_bool, P, c_uint16, c_uint, c_uint64, P),
    "context_attach": (c_bool, P, P, c_uint32, c_uint32, P),
    "context_detach": (None, P),
    "context_start": (c_bool, P, c_int, c_uint32, P),
    "context_stop": (None, P),
    "context_restart": (c_bool, P, P),
    "context_read": (c_bool, P, c_uint16, c_uint, c_int, P, P),
    "context_save": (c_size_t, P, P, c_size_t),
    "context_load": (P, P, c_char_p, c_size_t, P),
}


class Error(Exception):
    """The library refused, for the reason given."""


def _open() -> CDLL:
    # Three levels up is a checkout, or the lib/ of lib/python3/dist-packages/.
    top = Path(__file__).resolve().parent.parent.parent.parent
    near = (str(path) for path in (top / "build/lib" / SONAME, top / SONAME) if path.exists())
    try:
        library = CDLL(os.environ.get("VPMU_LIBRARY") or next(near, SONAME))
        for name, (result, *arguments) in PROTOTYPES.items():
            function = getattr(library, f"vpmu_{name}")
            function.restype, function.argtypes = result, arguments
    except (OSError, AttributeError) as problem:
        raise ImportError(f"{problem}; build vpmu, or set VPMU_LIBRARY to its {SONAME}") from None
    return library


_library = _open()


def call(name: str, *arguments: object) -> Any:
    for kind, argument in zip(PROTOTYPES[name][1:], arguments, strict=True):
        check_range(kind, argument, f"an argument of vpmu_{name}()")
    return getattr(_library, f"vpmu_{name}")(*arguments)


def attempt(name: str, *arguments: object) -> Any:
    """For a function whose last argument is a struct vpmu_error."""
    error = vpmu_error()
    result = call(name, *arguments, byref(error))
    if not result:
        raise Error(error.message.decode())
    return result


def saved(name: str, handle: "Handle") -> bytes:
    size = call(name, handle, None, 0)
    if not size:
        raise Error("it cannot be read, or is too large to save")
    blob = create_string_buffer(size)
    call(name, handle, blob, size)
    return blob.raw


def text(string: str) -> bytes:
    if "\0" in string:
        raise ValueError(f"{string!r} has a null character")
    return string.encode()


def wrapped(value: int) -> int:
    """A register's value, with -n for 2^64 - n."""
    return value + 2**64 if -2**64 < value < 0 else value


def _release(pointer: int, functions: list[str], needs: tuple[object, ...]) -> None:
    for function in functions:
        call(function, pointer)


class Handle:
    """Owns a C object. What that needs outlives it, in whatever order garbage is collected."""

    def __init__(self, pointer: int | None, release: list[str], *needs: object) -> None:
        if not pointer:
            raise MemoryError
        self._as_parameter_ = c_void_p(pointer)
        self.pointer = pointer
        weakref.finalize(self, _release, pointer, release, needs)

    def __reduce__(self) -> str:
        raise TypeError("a C object cannot be copied; use save() and load()")
