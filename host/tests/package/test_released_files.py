# SPDX-License-Identifier: MIT
"""Release 0.1.0 wrote these files, of a kernel whose counts follow from its source.

The unit tests open its saved PMU states and contexts, from vpmu/tests/states and contexts.
"""

import json
import re
import shutil

from support.gating import REGRESSED
from support.product import ROOT, run, vpmu

STORED = ROOT / "host/tests/stored/0.1.0"
ROUNDS = 100_000_000
PERIOD = 10_000_019


def build_kernel(directory, rounds):
    source = (STORED / "kernel.s").read_text().replace(str(ROUNDS), str(rounds))
    run("cc", "-m32", "-nostdlib", "-static", "-Wl,-N,-Ttext=0x100000,--build-id=none",
        "-o", directory / "kernel", "-xassembler", "-", input=source, check=True)


def test_its_trace_replays():
    result = vpmu("replay", STORED / "trace")
    assert result.returncode == 0, result.stderr
    # The counter also sees the WRMSR that starts it, and a MOV on each side of the loop.
    assert re.search(rf"IA32_PMC0 = {2 * ROUNDS + 3:#x}\b", result.stdout)


def test_its_profile_has_every_sample_with_its_name():
    result = vpmu("report", "--folded", "-i", STORED / "profile")
    assert result.returncode == 0, result.stderr
    # The firmware takes about half a period, which makes up for what the loop lacks of twenty.
    assert re.fullmatch(rf"(.*;)?spin {20 * PERIOD}\n", result.stdout)


def test_its_baseline_passes_the_same_kernel_and_fails_a_slower_one(tmp_path):
    shutil.copy(STORED / "baseline.json", tmp_path)
    counts = json.loads((STORED / "baseline.json").read_text())["counts"]
    for rounds, status, verdict in (ROUNDS, 0, "ok"), (ROUNDS * 11 // 10, REGRESSED, "FAILED"):
        build_kernel(tmp_path, rounds)
        result = vpmu("stat", "--deterministic", "-e", ",".join(counts), "--baseline",
                      "baseline.json", "--boot", "kernel", cwd=tmp_path)
        assert result.returncode == status, result.stderr
        for event, count in counts.items():
            assert f"{verdict}: {event} went from {count} to" in result.stderr
