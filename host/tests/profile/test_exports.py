# SPDX-License-Identifier: MIT
"""What other tools make of the files that `vpmu report` writes for them."""

import re

import pytest

from support.product import assert_refused
from support.profiling import line_of

EVENTS = pytest.mark.parametrize("profile, event", [
    ("perf.data", "cycles:u"), ("exact.data", "cycles:u"), ("exact.data", "branch-misses:u")])


def own_rows(place, profile, event):
    """The functions of the program, whose names no other has."""
    rows = place.rows("report", "-i", profile, "-e", event)
    return sum(row["self"] for row in rows), [
        row for row in rows if row["object"] == "limits" and row["symbol"].isidentifier()
        and not row["symbol"].startswith("_")]


def annotated(place, event, *options):
    result = place.run("callgrind_annotate", f"--show={re.sub('[:-]', '_', event)}",
                       "--threshold=100", "--show-percs=no", *options, "out.callgrind")
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout.replace(",", "")


@EVENTS
def test_callgrind_annotate_has_the_same_numbers(limits, profile, event):
    total, rows = own_rows(limits, profile, event)
    limits.vpmu("report", "-i", profile, "--callgrind", "out.callgrind")
    for column, option in ("self", "--inclusive=no"), ("total", "--inclusive=yes"):
        text = annotated(limits, event, option, "--auto=no")
        theirs = re.findall(r"^ *(\d+) +\S+?:(\S.*?)(?: \[.*\])?$", text, re.M)
        assert re.search(rf"^ *{total} +PROGRAM TOTALS", text, re.M)
        assert column == "total" or sum(int(weight) for weight, _ in theirs) == total
        assert {(str(row[column]), row["symbol"]) for row in rows if row[column]} <= set(theirs)
    [line] = limits.rows("report", "-i", profile, "-e", event, "--sort", "line", "--line",
                         f"limits.c:{line_of(limits.path / 'limits.c', 'is mispredicted')}")[:1]
    assert re.search(rf"^ *{line['self']} .*is mispredicted", annotated(limits, event), re.M)


@EVENTS
def test_pprof_has_the_same_numbers(limits, profile, event):
    total, rows = own_rows(limits, profile, event)
    limits.vpmu("report", "-i", profile, "-e", event, "--pprof", "out.pprof")
    result = limits.run("go", "tool", "pprof", "-top", "-nodefraction=0", "out.pprof")
    assert (result.returncode, result.stderr) == (0, "")
    assert f"File: limits\nType: {event}\n" in result.stdout
    assert f"accounting for {total}, 100% of {total} total" in result.stdout
    theirs = re.findall(r"^ *(\d+) +\S+ +\S+ +(\d+) +\S+ +(.*)$", result.stdout, re.M)
    assert {(str(row["self"]), str(row["total"]), row["symbol"]) for row in rows} <= set(theirs)


@pytest.mark.parametrize("option", ["--callgrind", "--pprof", "--html"])
def test_an_export_replaces_no_profile_and_a_full_disk_is_an_error(limits, option):
    assert_refused(limits.vpmu("report", option, "perf.data", status=125), "replace")
    assert_refused(limits.vpmu("report", option, "/dev/full", status=125), "No space left")


def test_stock_perf_reads_samples_that_have_reasons(limits):
    assert len(limits.perf("script", "-F", "period", "-G").split()) == sum(
        row["samples"] for row in limits.rows("report"))
    assert "from_memory" in limits.perf("report", "--stdio", "--no-children", "-g", "none")
