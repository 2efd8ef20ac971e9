# SPDX-License-Identifier: MIT
"""The patches are a series that git takes, with those that are fit for upstream first."""

import re
import shutil
from pathlib import Path

import pytest

from support.product import ROOT, run

PATCHES = sorted((ROOT / "host/qemu/patches").glob("*.patch"))
UPSTREAM = [patch for patch in PATCHES if "vpmu" not in patch.name.lower()]


@pytest.fixture(scope="module")
def source():
    script = '. scripts/lib/common.sh; printf %s "${QEMU_SRC:-$cache/$qemu_source_entry/source}"'
    return Path(run("bash", "-c", script, cwd=ROOT, check=True).stdout)


def git(tree, *arguments):
    return run("git", "-C", tree, *arguments, check=True).stdout


@pytest.fixture
def tree(source, tmp_path):
    """A repository of just the files that the series changes."""
    tree = tmp_path / "qemu"
    for name in {name for patch in PATCHES
                 for name in re.findall(r"^--- a/(\S+)", patch.read_text(), re.MULTILINE)}:
        (tree / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source / name, tree / name)
    git(tree, "init")
    git(tree, "config", "user.name", "test")
    git(tree, "config", "user.email", "test@vpmu.invalid")
    git(tree, "add", ".")
    git(tree, "commit", "-m", "base")
    git(tree, "tag", "base")
    return tree


def test_the_series_becomes_a_branch_and_comes_back_the_same(tree, tmp_path):
    # The script replaces the patches that are beside it, so this runs a copy.
    copy = tmp_path / "vpmu"
    for folder in "scripts", "host/qemu/patches":
        shutil.copytree(ROOT / folder, copy / folder)
    run(copy / "scripts/qemu-patches", "import", tree, check=True)
    assert git(tree, "rev-list", "--count", "base..") == f"{len(PATCHES)}\n"
    run(copy / "scripts/qemu-patches", "export", tree, "base", check=True)

    def outline(patches):
        """Another release of QEMU 10.0 has other line numbers."""
        return {patch.name: re.sub(r"^(index|@@) .*", "", patch.read_text(), flags=re.MULTILINE)
                for patch in patches}

    assert outline((copy / "host/qemu/patches").glob("*.patch")) == outline(PATCHES)


def test_fixes_and_speed_ups_come_first_and_know_nothing_of_vpmu(tree):
    assert UPSTREAM == PATCHES[:len(UPSTREAM)]
    git(tree, "am", *UPSTREAM)
    assert "vpmu" not in git(tree, "log", "--patch", "--format=%B", "base..").lower()


def test_checkpatch_finds_nothing(source):
    result = run("perl", source / "scripts/checkpatch.pl", "--no-tree", "--no-signoff", "--terse",
                 *PATCHES)
    findings = re.findall(r"^(.*\.patch):(\d+): (.*)", result.stdout, re.MULTILINE)
    assert result.returncode == bool(findings), result.stdout + result.stderr
    # The decoder's tables have a style of their own.
    assert [(patch, text) for patch, line, text in findings
            if "X86_OP_ENTRY" not in Path(patch).read_text().splitlines()[int(line) - 1]] == []


def rows_of(section):
    page = (ROOT / "Documentation/contributing/patches.md").read_text()
    text = page.partition(f"## {section}\n")[2].partition("\n## ")[0]
    rows = re.findall(r"^\| ([\d, ]+) \|(.*)", text, re.MULTILINE)
    return {number: rest for numbers, rest in rows for number in numbers.split(", ")}


def test_the_manual_lists_each_patch_and_a_test_for_each_fix():
    fixes = rows_of("Fixes")
    assert [*fixes, *rows_of("Speed-ups")] == [patch.name[:4] for patch in UPSTREAM]
    assert list(rows_of("Hooks")) == [patch.name[:4] for patch in PATCHES[len(UPSTREAM):]]
    tests = (ROOT / "host/tests/qemu/test_fixes.py").read_text()
    for number, row in fixes.items():
        names = re.findall(r"`(\w+)`", row.split("|")[-2])
        assert names and all(name in tests for name in names), number


def test_each_speed_up_states_a_gain_of_two_percent_or_more():
    for number in rows_of("Speed-ups"):
        patch, = (patch for patch in PATCHES if patch.name.startswith(number))
        message = patch.read_text().partition("\n---\n")[0]
        assert max(map(int, re.findall(r"(\d+)%\s+less", message)), default=0) >= 2, patch.name


def test_no_header_of_the_glue_has_the_name_of_one_of_qemus(source):
    """Both are included as "qemu/NAME.h", and QEMU's would be found."""
    ours = [header.relative_to(ROOT / "host") for header in (ROOT / "host/qemu").rglob("*.h")]
    assert ours and [header for header in ours if (source / "include" / header).exists()] == []
