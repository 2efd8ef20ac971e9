# SPDX-License-Identifier: MIT
"""What every test gets: the nested rig, a home of its own, and the choice of what runs."""

import os

import pytest

from support.nested_rig import rig  # noqa: F401
from support.selection import (pytest_addoption, pytest_collection_modifyitems,  # noqa: F401
                               pytest_unconfigure)


@pytest.fixture(scope="session", autouse=True)
def own_home(tmp_path_factory):
    """Guests write to $HOME, perf's cache for one, and the real one is not for tests."""
    cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    os.environ.update(HOME=str(tmp_path_factory.mktemp("home")), XDG_CACHE_HOME=cache)
