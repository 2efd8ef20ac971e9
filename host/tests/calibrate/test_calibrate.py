# SPDX-License-Identifier: MIT
"""vpmu calibrate. The expected cycles are those of every x86-64 core since Nehalem and Zen."""

import ctypes
import re
import resource
import signal
import subprocess
import time
from pathlib import Path

import pytest

from support.product import BUILD, ROOT, TIMEOUT, VPMU, assert_refused, run, vpmu

HEADER = ["format", "base", "description", "checked"]
NEVER_MEASURED = ["itlb", "page", "fusion", "microcoded", "far-branch", "system"]
OLDER = "an older result\n"


def settings_in(text):
    return dict(re.findall(r"^([\w-]+) = (.*)", text, re.M))


def is_a_core(text):
    engine = ctypes.CDLL(str(BUILD / "lib/libvpmu.so"))
    engine.vpmu_core_new.restype = ctypes.c_void_p
    return engine.vpmu_core_new(text.encode(), ctypes.c_size_t(len(text)), None) is not None


def assert_all_accounted_for(result):
    """Each setting has a value, or else is named both in a comment and on stderr."""
    assert result.returncode == 0, result.stderr
    assert is_a_core(result.stdout)
    every_key = settings_in((ROOT / "vpmu/cores/skylake.core").read_text())
    left_out = set(every_key) - set(settings_in(result.stdout))
    comments = " ".join(re.findall(r"^#.*", result.stdout, re.M))
    assert set(NEVER_MEASURED) <= left_out <= set(comments.split()) & set(result.stderr.split())


@pytest.fixture
def older(tmp_path):
    path = tmp_path / "host.core"
    path.write_text(OLDER)
    return path


def test_fitting():
    result = run(BUILD / "tests/calibrate/test-fitting")
    assert result.returncode == 0, result.stdout + result.stderr


def test_chosen_keys_give_a_core_with_their_known_latencies():
    text = vpmu("calibrate", "multiply", "--seconds", 1, "alu", check=True).stdout
    settings = settings_in(text)
    assert is_a_core(text)
    assert list(settings) == [*HEADER, "alu", "multiply"]
    assert settings["checked"] == "calibrated on this CPU"
    latencies = [float(settings[key].split("/")[0]) for key in ("alu", "multiply")]
    assert latencies == pytest.approx([1, 3], rel=0.2)


def test_the_file_replaces_an_older_one_and_has_the_caches_that_linux_sees(older):
    assert vpmu("calibrate", "-o", older, "line", "l1d", check=True).stdout == ""
    cache = Path("/sys/devices/system/cpu/cpu0/cache/index0")
    size, ways, line = ((cache / name).read_text().strip()
                        for name in ("size", "ways_of_associativity", "coherency_line_size"))
    settings = settings_in(older.read_text())
    assert (settings["l1d"], settings["line"]) == (f"{size}/{ways}", line)


def test_with_too_little_time_nothing_is_guessed():
    result = vpmu("calibrate", "--seconds", "1e-6")
    assert_all_accounted_for(result)
    assert list(settings_in(result.stdout)) == [*HEADER, "l1i", "l1d", "l2", "line"]


def test_an_older_file_survives_a_bad_key(older):
    assert_refused(vpmu("calibrate", "-o", older, "speed"), "'speed'")
    assert older.read_text() == OLDER


def test_an_older_file_survives_when_nothing_can_be_measured(older):
    def limit_memory():
        resource.setrlimit(resource.RLIMIT_DATA, (100 << 20, 100 << 20))

    result = vpmu("calibrate", "-o", older, "from-memory", preexec_fn=limit_memory)
    assert result.returncode == 125
    assert "too little memory" in result.stderr and "nothing could be measured" in result.stderr
    assert older.read_text() == OLDER


def test_an_older_file_survives_a_signal(older):
    with subprocess.Popen([VPMU, "calibrate", "-o", older, "--seconds", "90", "alu"]) as process:
        # Generated code shows that the measuring has begun.
        maps = Path(f"/proc/{process.pid}/maps")
        while process.poll() is None and not re.search(r"r-xp 0+ 00:00 0 *\n", maps.read_text()):
            time.sleep(0.01)
        process.terminate()
        assert process.wait(TIMEOUT) == -signal.SIGTERM
    assert list(older.parent.iterdir()) == [older]
    assert older.read_text() == OLDER


@pytest.mark.full_only
def test_a_whole_calibration():
    start = time.monotonic()
    result = vpmu("calibrate")
    assert time.monotonic() - start < 120
    assert_all_accounted_for(result)
    settings = settings_in(result.stdout)
    latencies = [float(settings[key].split("/")[0]) for key in ("load", "from-l2", "from-memory")]
    assert latencies == sorted(latencies)
    assert len(settings) > 60
