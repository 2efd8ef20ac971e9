# SPDX-License-Identifier: MIT
"""Runs the engine's own test programs, which are built with sanitizers."""

import re

import pytest

from support.product import BUILD, ROOT, run


def check(result):
    output = result.stdout + result.stderr
    assert result.returncode == 0, output
    planned = int(re.search(r"^1\.\.(\d+)$", output, re.MULTILINE)[1])
    assert planned > 0
    assert f"# Totals: pass:{planned} fail:0" in output, output


@pytest.mark.parametrize("name", sorted(path.stem for path in ROOT.glob("vpmu/tests/test-*.c")))
def test_engine(name):
    check(run(BUILD / "tests/engine" / name, cwd=ROOT))


@pytest.mark.parametrize("name", sorted(path.stem for path in ROOT.glob("host/tests/decode/*.c")))
def test_x86_decoder(name):
    check(run(BUILD / "tests/decode" / name))


def test_the_host_library_takes_older_and_newer_configs():
    check(run(BUILD / "tests/sources/test-configs"))


def test_threads_that_share_a_context_do_not_race():
    # ThreadSanitizer cannot start where the kernel randomises addresses widely.
    check(run("setarch", "--addr-no-randomize", "env", "TSAN_OPTIONS=halt_on_error=1",
              BUILD / "tests/races/test-context", cwd=ROOT))
