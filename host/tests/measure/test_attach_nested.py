# SPDX-License-Identifier: MIT
"""Measuring a KVM guest from its host, on the nested rig's counters."""

import shlex

import pytest

from support.nested_rig import in_rig
from support.product import VPMU
from support.profiling import PROFILED, SPINNER, SPINNER_SYMBOLS, parse_folded, share

pytestmark = in_rig

SCRIPT = """
set -e; cd "$(mktemp -dp /run)"; export HOME=$PWD
{vpmu} boot --accel kvm --pmu zen2 --mem 64M --monitor vm.sock --append rounds=1000000000000 \\
    {spinner} >console 2>&1 & guest=$!
trap '[ $? = 0 ] || tail console said || true; kill $guest; wait' EXIT
until grep -q spinning console; do kill -0 $guest; sleep 0.2; done

{vpmu} record -g -e instructions -c 370003 --symbols {symbols} --attach vm.sock 2>said & client=$!
until find -L /proc/$client/fd -type f -links 0 -size +100k 2>/dev/null | grep -q .
do kill -0 $client; sleep 0.2; done
kill -INT $client; wait $client
{vpmu} report --no-inline --folded

echo ---
{vpmu} stat -x, -I 1000 -o counts -e {events} --attach vm.sock & client=$!
until [ -e counts ] && [ "$(wc -l <counts)" -ge 10 ]; do kill -0 $client; sleep 0.2; done
kill -TERM $client; wait $client
cat counts
"""


def test_attach_sample_count_and_detach_under_kvm(rig):
    events = ["instructions", "branches", "instructions:k", "cycles", "branches:k"]
    paths = {"vpmu": VPMU, "spinner": SPINNER, "symbols": SPINNER_SYMBOLS}
    folded, counts = rig.script(SCRIPT.format(
        events=",".join(events),
        **{name: shlex.quote(str(path)) for name, path in paths.items()})).split("---\n")

    paths = parse_folded(folded)
    assert share(paths, "main", "calls_first", "three_quarters") == pytest.approx(75, abs=5)
    assert share(paths, "main", "calls_second", "one_quarter") == pytest.approx(25, abs=5)

    # Five events take turns on four counters. The first two share theirs, and a turn of the
    # guest's loop has two instructions.
    rows = [line.split(",") for line in counts.splitlines()]
    counted = [row for row in rows if row[1].isdigit()]
    total = {event: sum(int(row[1]) for row in counted if row[3] == event) for event in events}
    assert all(total.values()) and {row[8] for row in rows} == {"hardware"}
    assert total["instructions"] == pytest.approx(2 * total["branches"], rel=0.01)
    assert any(float(row[5]) < 100 for row in counted)


@pytest.mark.full_only
def test_a_command_is_recorded_under_kvm(rig):
    record = shlex.join(map(str, [
        VPMU, "record", "--accel", "kvm", "--pmu", "zen2", "--mem", "512M", "-g", "-e",
        "instructions", "-c", 370003, "--rw", PROFILED, "--", PROFILED / "shares"]))
    paths = parse_folded(rig.script(f'cd "$(mktemp -dp /run)"; HOME=$PWD; '
                                    f'{record} 2>said || cat said; '
                                    f"{shlex.quote(str(VPMU))} report --folded"))
    assert {path[0] for path, _ in paths} <= {"init", "shares"}
    assert any("main" in path and "asm_sysvec_apic_timer_interrupt" in path for path, _ in paths)
    own = share(paths, "main", "calls_own", "three_quarters")
    assert own == pytest.approx(3 * share(paths, "main", "calls_library", "one_quarter"), rel=0.15)
    assert own > 0
