# SPDX-License-Identifier: MIT
"""Lines, instructions and reasons, in loops that each have one limit."""

import os
import re
import shutil

import pytest

from support.product import ROOT, assert_refused
from support.profiling import SPINNER, SPINNER_SYMBOLS, line_of

BOTH = pytest.mark.parametrize("profile", ["perf.data", "exact.data"])
STORED = ROOT / "host/tests/stored/profiles"


def costliest(rows, kind):
    return max((row for row in rows if row["kind"] == kind), key=lambda row: row["self"])


def largest(amounts):
    return max(amounts, key=amounts.get)


@BOTH
@pytest.mark.parametrize("function, mark, instruction, reason, category", [
    ("from_memory", "waits for memory", "mov ", "memory", "memory-bound"),
    ("from_l2", "waits for L2", "mov ", "l2", "memory-bound"),
    ("toss", "is mispredicted", "j", "misprediction", "bad-speculation"),
    ("square", "depends", "imul ", "dependency", "core-bound"),
    ("divide", "divides", "divsd ", "divider", "core-bound"),
])
def test_the_line_and_the_instruction_that_wait_get_the_cycles_and_say_why(
        limits, profile, function, mark, instruction, reason, category):
    rows = limits.rows("annotate", "-i", profile, function)
    line, insn = costliest(rows, "line"), costliest(rows, "instruction")
    assert mark in line["text"]
    assert line["line"] == insn["line"] == line_of(limits.path / "limits.c", mark)
    assert insn["text"].startswith(instruction)
    assert largest(line["reasons"]) == largest(insn["reasons"]) == reason
    [row] = [row for row in limits.rows("report", "-i", profile) if row["symbol"] == function]
    assert largest(row["topdown"]) == category
    assert sum(line["self"] for line in rows if line["kind"] == "line") == row["self"]


def test_a_chain_retires_in_the_slots_that_its_width_leaves(limits):
    """A round has a multiplication of 3 cycles, a subtraction, and a fused test and branch."""
    [row] = [row for row in limits.rows("report", "-i", "exact.data") if row["symbol"] == "square"]
    assert row["topdown"]["retiring"] / row["self"] == pytest.approx(3 / (3 * 4), abs=0.01)
    assert sum(row["topdown"].values()) == row["self"]


@BOTH
def test_addresses_are_objdumps(limits, profile):
    listing = limits.sh("objdump -d --no-show-raw-insn --disassemble=toss limits")
    theirs = [int(line.split(":")[0], 16) for line in listing.splitlines() if ":\t" in line]
    rows = limits.rows("annotate", "-i", profile, "--all", "toss")
    assert [int(row["address"], 16) for row in rows if row["address"]] == theirs


def test_an_inlined_function_has_lines_of_its_own_and_adds_to_that_of_its_call(limits):
    options = ["annotate", "-i", "exact.data", "-e", "instructions"]
    own = costliest(limits.rows(*options, "scramble"), "line")
    [call] = [row for row in limits.rows(*options, "toss")
              if row["kind"] == "line" and "inlines" in row["text"]]
    assert "is inlined" in own["text"]
    assert own["self"] == call["total"] - call["self"] == 2 * 100000


def test_without_a_name_the_heaviest_come_first(limits):
    text = limits.vpmu("annotate").stdout
    heaviest = limits.rows("report")[0]["symbol"]
    assert text.splitlines()[2].startswith(f"{heaviest} in limits: ")
    [row] = [row for row in text.splitlines() if "waits for memory" in row]
    # The load retires in one cycle of a round's 250, where a few of 500 samples may fall.
    assert int(re.search(r"memory (\d+)%", row)[1]) >= 97


def test_a_missed_load_is_blamed_and_not_the_instruction_after_it(limits, place):
    place.vpmu("record", "--core", "flat", "-e", "L1-dcache-load-misses:u", "-c", 1009, "--",
               limits.path / "limits")
    rows = [row for row in place.rows("annotate", "from_l2") if row["self"]]
    assert [row["text"].strip()[:4] for row in rows] == ["next", "mov "]


@pytest.fixture
def edited(place):
    """A profile of a program whose source and file a test may change."""
    (place.path / "a.c").write_bytes(
        b"\xef\xbb\xbfint main(void)\r\n{\r\n\tfor (volatile int i = 0; i < 99999; i++); "
        b"// \x1b[2J\xff\r\n}\r\n")
    place.sh("gcc -g -Wl,--build-id=none a.c -o a")
    return place


def record_and_annotate(place, *options):
    place.vpmu("record", "--exact", "-e", "instructions:u", "--", "./a")
    return place.vpmu("annotate", "main", *options).stdout


def test_source_and_code_are_shown_only_while_they_are_the_same(edited):
    shown = record_and_annotate(edited)
    assert "i++); // \\x1b[2J\ufffd" in shown and "cmp " in shown and "\x1b" not in shown
    # A copy of the project elsewhere will do.
    edited.sh("mkdir copy; mv a a.c perf.data copy")
    assert edited.sh(f"cd copy; {edited.program} annotate main") == shown
    edited.sh("mv copy/* .; sed -i s/99999/88888/ a.c; gcc -g -Wl,--build-id=none a.c -o a")
    shown = edited.vpmu("annotate", "main", "--newer-source").stdout
    assert "i++" not in shown and "it has changed since" in shown
    assert "cmp " not in shown and "its file has changed" in shown
    assert costliest(edited.rows("annotate", "main"), "line")["line"] == 3
    edited.vpmu("report", "--html", "a.html")
    assert "i++" not in (edited.path / "a.html").read_text().partition("<script>")[0]


def test_source_that_is_newer_than_the_program_is_not_shown(edited):
    later = (edited.path / "a").stat().st_mtime + 1
    os.utime(edited.path / "a.c", (later, later))
    shown = record_and_annotate(edited)
    assert "i++" not in shown and "newer than the program" in shown
    assert "i++" in edited.vpmu("annotate", "main", "--newer-source").stdout
    assert b"i++" not in (edited.path / "perf.data").read_bytes()


def test_a_kernels_code_is_in_the_profile(place):
    shutil.copy(SPINNER_SYMBOLS, place.path / "symbols")
    place.vpmu("record", "-e", "instructions", "--symbols", "symbols", "--append", "rounds=20",
               "--boot", SPINNER)
    place.sh("rm -r symbols home")
    rows = place.rows("annotate", "three_quarters")
    costly = [row for row in rows if row["address"] and row["self"]]
    assert {row["text"].split()[0] for row in costly} == {"dec", "jnz"}


def test_a_profile_of_version_1_has_every_view(place):
    old = ["-i", STORED / "shares.1"]
    assert "too old" in place.vpmu("annotate", *old, "three_quarters").stdout
    place.vpmu("report", *old, "--html", "h", "--pprof", "p", "--callgrind", "c")
    assert f"totals: {8 * 1000003}" in (place.path / "c").read_text()
    assert place.rows("diff", old[1], old[1]) == []
    assert_refused(place.vpmu("diff", old[1], STORED / "exact.2", status=125), "--no-inline")


@pytest.mark.parametrize("name, weight", [("samples.2", 5 * 100003), ("exact.2", 600000)])
def test_the_stored_profiles_of_version_2_still_open(place, name, weight):
    """They are of a loop of 2 instructions on line 4, inlined on line 9. Never change them."""
    assert place.folded("-i", STORED / name, "--line", "tiny.c:4") == [
        (["tiny", "_start", "counts_down"], weight)]
    lines = place.rows("report", "-i", STORED / name, "--no-inline", "--sort", "line")
    assert lines[0]["line"] == 9
