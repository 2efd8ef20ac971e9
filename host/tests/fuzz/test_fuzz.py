# SPDX-License-Identifier: MIT
"""A short, seeded run of each fuzzer."""

import os

import pytest

from support.product import BUILD, ROOT, run

RUNS = 10000
# Each of its inputs is hundreds of requests, on real files.
FILES_RUNS = 400


def fuzz(name, runs, directory, *seeds, **options):
    result = run(BUILD / "tests/fuzz" / name, "-seed=1", f"-runs={runs}", "-max_len=1024",
                 directory, *seeds, cwd=directory, **options)
    assert result.returncode == 0, result.stderr[-5000:]
    assert f"Done {runs} runs" in result.stderr


@pytest.mark.parametrize("name, seeds", [
    ("registers", []),
    ("state", [ROOT / "vpmu/tests/states"]),
    ("context", [ROOT / "vpmu/tests/contexts"]),
    ("script", [ROOT / "host/tests/scripts"]),
    ("control", []),
    ("profile", [ROOT / "host/tests/stored/profiles", ROOT / "host/tests/fuzz/profiles"]),
    ("symbols", []),
    ("events", [ROOT / "host/tests/fuzz/event-names"]),
    ("geometry", [ROOT / "vpmu/tests/geometries"]),
    ("core", [ROOT / "vpmu/cores"]),
    ("baseline", [ROOT / "host/tests/stored/baselines"]),
    ("suite", [ROOT / "host/tests/fuzz/suites"]),
])
def test_fuzzer_finds_nothing(name, seeds, tmp_path):
    fuzz(name, RUNS, tmp_path, *seeds)


def test_file_server_fuzzer_finds_nothing(tmp_path):
    # GLib's own allocator would hide its lists and tables from the sanitizers.
    fuzz("files", FILES_RUNS, tmp_path, env={**os.environ, "G_SLICE": "always-malloc"})
