# SPDX-License-Identifier: MIT
"""The plugin with which `vpmu bench` has pytest list its benchmarks, or run one of them."""

import ctypes
import importlib
import os
from pathlib import Path
from typing import Any

import pytest

CASE = os.environ.get("VPMU_CASE")
RESULTS = Path(os.environ["VPMU_RESULTS"])


def keep_cost(fixture: Any) -> None:
    if fixture.stats and fixture.stats.stats.data:
        rounds = fixture.stats.stats
        RESULTS.write_text(f"{rounds.mean!r} {rounds.rounds * fixture.stats.iterations}\n")


def measure(item: Any) -> None:
    run = item.runtest

    def run_through_c() -> None:
        """A profile knows no function of Python's, and so goes by libffi's."""
        ctypes.pythonapi.PyObject_CallObject(ctypes.py_object(run), None)
        keep_cost(item.funcargs["benchmark"])
        # The rest would be slow under the model, and the guest keeps nothing.
        os._exit(0)

    item.runtest = run_through_c
    # It would spend a whole second to find that the clock has steps of a nanosecond.
    setattr(importlib.import_module("pytest_benchmark.fixture"), "compute_timer_precision",
            lambda timer: 1e-9)


@pytest.hookimpl(trylast=True)  # type: ignore[misc]  # pluggy has no types
def pytest_collection_modifyitems(items: list[Any]) -> None:
    cases = [item for item in items if "benchmark" in getattr(item, "fixturenames", ())]
    if CASE is None:
        RESULTS.write_text("".join(f"{item.nodeid}\n" for item in cases))
        return
    items[:] = [item for item in cases if item.nodeid == CASE]
    for item in items:
        measure(item)
