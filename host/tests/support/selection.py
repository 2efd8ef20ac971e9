# SPDX-License-Identifier: MIT
"""Keeps the usual run short, and counts whatever it leaves out as skipped."""

from collections import Counter

import pytest


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="run slow tests in every combination")


# First, so that -k does not change whose turn it is.
@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    if config.getoption("--full"):
        return
    seen = Counter()

    def why_not(item):
        if item.get_closest_marker("full_only"):
            return "too slow for the usual run"
        mark = item.get_closest_marker("one_in")
        function = item.parent.nodeid, item.originalname
        seen[function] += 1
        if mark and (seen[function] - 1) % mark.args[0]:
            return f"the usual run takes one in {mark.args[0]} of these"
        return None

    for item in items:
        named = any(argument.endswith(f"{item.path.name}::{item.name}") for argument in config.args)
        if (reason := why_not(item)) and not named:
            item.add_marker(pytest.mark.skip(reason=f"{reason}; --full runs it"))


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter is None or hasattr(config, "workerinput"):
        return

    def count(*outcomes):
        return sum(len(reporter.stats.get(outcome, [])) for outcome in outcomes)

    print(f"{count('passed')} passed, {count('failed', 'error')} failed, "
          f"{count('skipped')} skipped")
