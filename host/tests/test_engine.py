# SPDX-License-Identifier: MIT
"""Runs the engine's own test programs, which are built with ASan and UBSan."""

import re

import pytest

from product import BUILD, ROOT, run


@pytest.mark.parametrize("name", sorted(path.stem for path in ROOT.glob("vpmu/tests/test-*.c")))
def test_engine(name):
    result = run(BUILD / "tests/engine" / name, cwd=ROOT)
    output = result.stdout + result.stderr
    assert result.returncode == 0, output
    planned = int(re.search(r"^1\.\.(\d+)$", output, re.MULTILINE)[1])
    assert planned > 0
    assert f"# Totals: pass:{planned} fail:0" in output, output
