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


def every_key():
    return set(settings_in((ROOT / "vpmu/cores/skylake.core").read_text())) - set(HEADER)


def measurable_keys():
    return every_key() - set(NEVER_MEASURED)


def partly(count):
    return f"partly calibrated on this CPU, in {count} of {len(measurable_keys())} settings"


def assert_all_accounted_for(result):
    """Each setting has a value, or else is named both in a comment and on stderr."""
    assert result.returncode == 0, result.stderr
    assert is_a_core(result.stdout)
    left_out = every_key() - set(settings_in(result.stdout))
    comments = " ".join(re.findall(r"^#.*", result.stdout, re.M))
    assert set(NEVER_MEASURED) <= left_out <= set(comments.split()) & set(result.stderr.split())


@pytest.fixture
def older(tmp_path):
    path = tmp_path / "host.core"
    path.write_text(OLDER)
    return path


@pytest.fixture
def header():
    """The lines that make a file this CPU's."""
    return "".join(vpmu("calibrate", "line", check=True).stdout.splitlines(True)[:3])


def line_size():
    return Path("/sys/devices/system/cpu/cpu0/cache/index0/coherency_line_size").read_text().strip()


def limit_memory():
    resource.setrlimit(resource.RLIMIT_DATA, (100 << 20, 100 << 20))


@pytest.mark.parametrize("part", ["fitting", "base"])
def test_what_needs_no_timings(part):
    result = run(BUILD / f"tests/calibrate/test-{part}")
    assert result.returncode == 0, result.stdout + result.stderr


def test_chosen_keys_give_a_core_with_their_known_latencies():
    text = vpmu("calibrate", "multiply", "--seconds", 1, "alu", check=True).stdout
    settings = settings_in(text)
    assert is_a_core(text)
    assert list(settings) == [*HEADER, "alu", "multiply"]
    assert settings["checked"] == partly(2)
    latencies = [float(settings[key].split("/")[0]) for key in ("alu", "multiply")]
    assert latencies == pytest.approx([1, 3], rel=0.2)


def test_an_empty_file_gets_the_caches_that_linux_sees(older):
    older.write_text("")
    assert vpmu("calibrate", "-o", older, "line", "l1d", check=True).stdout == ""
    cache = Path("/sys/devices/system/cpu/cpu0/cache/index0")
    size, ways, line = ((cache / name).read_text().strip()
                        for name in ("size", "ways_of_associativity", "coherency_line_size"))
    settings = settings_in(older.read_text())
    assert (settings["l1d"], settings["line"]) == (f"{size}/{ways}", line)


@pytest.mark.parametrize("keys", [[], ["line", "window"]])
def test_with_too_little_time_nothing_is_guessed(older, header, keys):
    older.write_text(header)
    result = vpmu("calibrate", "-o", older, "--seconds", "1e-6", *keys)
    assert result.returncode == 125 and "nothing could be measured" in result.stderr
    assert list(older.parent.iterdir()) == [older]
    assert older.read_text() == header


@pytest.mark.parametrize("before, after", [
    ("# line = 16\n  Line\t=32 # a guess\nwindow = 99\n", "# line = 16\n  {}\nwindow = 99\n"),
    ("line = 32\r\nwindow = 99\r\n", "{}\r\nwindow = 99\r\n"),
    ("# line is the base's, as the timings disagree.\nwindow = 99\n", "{}\nwindow = 99\n"),
    ("window = 99 # mine", "window = 99 # mine\n{}\n"),
], ids=["value", "crlf", "comment", "absent"])
def test_keys_change_only_their_own_lines(older, header, before, after):
    # With the warning there already, a busy machine adds no line.
    header += ("# the core never ran near its full width, "
               "so another thread may have had half of it\n")
    before = f"{header}checked = no\n{before}".encode()
    after = f"{header}checked = {partly(2)}\n" + after.format(f"line = {line_size()}")
    older.write_bytes(before)
    vpmu("calibrate", "-o", older, "line", check=True)
    assert older.read_bytes() == after.encode()
    assert Path(f"{older}.old").read_bytes() == before


def test_a_key_that_fails_keeps_its_value(older, header):
    older.write_text(header + "from-memory = 777/7\n")
    result = vpmu("calibrate", "-o", older, "--seconds", 1, "from-memory", "alu",
                  preexec_fn=limit_memory, check=True)
    assert "from-memory is left at 777/7" in result.stderr
    settings = settings_in(older.read_text())
    assert settings["from-memory"] == "777/7" and "alu" in settings


def test_the_last_key_makes_a_calibration_whole(older, header):
    skylake = settings_in((ROOT / "vpmu/cores/skylake.core").read_text())
    older.write_text(header + "".join(f"{key} = {skylake[key]}\n"
                                      for key in measurable_keys() - {"line"}))
    vpmu("calibrate", "-o", older, "line", check=True)
    assert settings_in(older.read_text())["checked"] == "calibrated on this CPU"


@pytest.mark.parametrize("key, line, reason", [
    ("format", "", "no core file"),
    ("description", "description = Another CPU", "its description is not this CPU's"),
    ("description", "", "its description is not this CPU's"),
    ("base", "base = p4", "its base is not this CPU's"),
])
def test_keys_update_only_a_core_file_of_this_cpu(older, header, key, line, reason):
    text = re.sub(f"(?m)^{key} = .*", line, header)
    older.write_text(text)
    assert_refused(vpmu("calibrate", "-o", older, "line"), reason, "another file")
    assert list(older.parent.iterdir()) == [older]
    assert older.read_text() == text


def test_an_older_file_survives_a_bad_key(older):
    assert_refused(vpmu("calibrate", "-o", older, "speed"), "'speed'")
    assert older.read_text() == OLDER


def test_an_older_file_survives_when_nothing_can_be_measured(older, header):
    older.write_text(header)
    result = vpmu("calibrate", "-o", older, "from-memory", preexec_fn=limit_memory)
    assert result.returncode == 125
    assert "too little memory" in result.stderr and "nothing could be measured" in result.stderr
    assert older.read_text() == header


def test_an_older_file_survives_a_signal(older, header):
    older.write_text(header)
    with subprocess.Popen([VPMU, "calibrate", "-o", older, "--seconds", "90", "alu"]) as process:
        # Generated code shows that the measuring has begun.
        maps = Path(f"/proc/{process.pid}/maps")
        while process.poll() is None and not re.search(r"r-xp 0+ 00:00 0 *\n", maps.read_text()):
            time.sleep(0.01)
        process.terminate()
        assert process.wait(TIMEOUT) == -signal.SIGTERM
    assert list(older.parent.iterdir()) == [older]
    assert older.read_text() == header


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
