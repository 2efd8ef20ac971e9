# SPDX-License-Identifier: MIT
"""Shares the nested rig, keeps the usual run short, and ends each with a plain line of totals."""

import os
from collections import Counter

import pytest

from nested_rig import rig  # noqa: F401


@pytest.fixture(scope="session", autouse=True)
def own_home(tmp_path_factory):
    """Guests write to $HOME, perf's cache for one, and the real one is not for tests."""
    cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    os.environ.update(HOME=str(tmp_path_factory.mktemp("home")), XDG_CACHE_HOME=cache)


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="run slow tests in every combination")


def pytest_collection_modifyitems(config, items):
    if config.getoption("--full"):
        return
    seen = Counter()

    def has_its_turn(item):
        mark = item.get_closest_marker("one_in")
        seen[item.originalname] += 1
        if item.get_closest_marker("full_only"):
            return False
        return not mark or seen[item.originalname] % mark.args[0] == 1

    items[:] = filter(has_its_turn, items)


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter is None or hasattr(config, "workerinput"):
        return

    def count(*outcomes):
        return sum(len(reporter.stats.get(outcome, [])) for outcome in outcomes)

    print(f"{count('passed')} passed, {count('failed', 'error')} failed, "
          f"{count('skipped')} skipped")
