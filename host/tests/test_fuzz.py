# SPDX-License-Identifier: MIT
"""A short, seeded run of each fuzzer."""

import pytest

from product import BUILD, ROOT, run

RUNS = 20000
# An unknown event is compared with every name that there is.
FEWER_RUNS = {"events": 500}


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
    runs = FEWER_RUNS.get(name, RUNS)
    result = run(BUILD / "tests/fuzz" / name, "-seed=1", f"-runs={runs}", "-max_len=1024",
                 tmp_path, *seeds, cwd=tmp_path)
    assert result.returncode == 0, result.stderr[-5000:]
    assert f"Done {runs} runs" in result.stderr
