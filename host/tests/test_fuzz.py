# SPDX-License-Identifier: MIT
"""A short, seeded run of each fuzzer."""

import pytest

from product import BUILD, ROOT, run

RUNS = 20000


@pytest.mark.parametrize("name, seeds", [
    ("registers", []),
    ("state", [ROOT / "vpmu/tests/states"]),
    ("context", [ROOT / "vpmu/tests/contexts"]),
    ("script", [ROOT / "host/tests/scripts"]),
    ("control", []),
    ("profile", [ROOT / "host/tests/profiles"]),
    ("symbols", []),
    ("events", [ROOT / "host/tests/events"]),
    ("geometry", [ROOT / "vpmu/tests/geometries"]),
    ("baseline", [ROOT / "host/tests/baselines"]),
])
def test_fuzzer_finds_nothing(name, seeds, tmp_path):
    result = run(BUILD / "tests/fuzz" / name, "-seed=1", f"-runs={RUNS}", "-max_len=1024",
                 tmp_path, *seeds, cwd=tmp_path)
    assert result.returncode == 0, result.stderr[-5000:]
    assert f"Done {RUNS} runs" in result.stderr
