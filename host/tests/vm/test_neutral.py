# SPDX-License-Identifier: MIT
"""A repeatable run resumes a snapshot, and a neutral one is the same in any checkout."""

import os
import shutil

import pytest

from support.linux_guest import parse_stat
from support.ordinary_user import ordinary_user
from support.product import assert_refused, vpmu

LOOK = "cat; date +%s.%N; od -An -N8 /dev/urandom; echo $$"
SURVEY = ("id; pwd; echo $HOME $1; ls -f . data; "
          "stat -c '%n %i %u %g %X %Y %Z %b %o %h' . data data/*")


def stat(*options, **more):
    result = vpmu("stat", "-x,", *options, **more)
    assert result.returncode == 0, result.stderr
    return result.stdout, parse_stat(result.stderr)


@pytest.mark.parametrize("options", [
    ["--deterministic"], *(pytest.param(options, marks=pytest.mark.full_only) for options in [
        ["--clock", "model"], ["--neutral", "--kernel", "6.1"],
        ["--deterministic", "--pmu", "power9"]])], ids=" ".join)
def test_a_resumed_guest_counts_what_a_booted_one_does(tmp_path, options):
    def look(*more):
        return stat(*options, *more, "--", "sh", "-c", LOOK, input="input\n", cwd=tmp_path)

    assert look() == look() == look("--cold-boot")


def make_checkout(top, names):
    for name in ".git", "src/data":
        (top / name).mkdir(parents=True)
    for name in names:
        (top / "src/data" / name).write_text(name)
    return top / "src"


def test_nothing_of_the_user_or_the_clone_reaches_the_guest(tmp_path):
    def survey(directory):
        return ["stat", "-x,", "-o", "/dev/stderr", "--neutral", "--", "sh", "-ec", SURVEY, "sh",
                directory / "data"]

    names = [f"file-{number}" for number in range(9)]
    here = make_checkout(tmp_path / "a/longer/path", names)
    ours = vpmu(*survey(here), cwd=here)
    with ordinary_user() as user:
        there = make_checkout(user.cwd, names[::-1])
        (there / "data/__pycache__").mkdir()
        for path in there.rglob("*"):
            os.utime(path, (1, 2))
        theirs = user.vpmu(*survey(there), cwd=there)
    assert (ours.returncode, ours.stdout, ours.stderr) == (0, theirs.stdout, theirs.stderr)
    lines = ours.stdout.splitlines()
    assert lines[:3] == ["uid=65534(nobody) gid=65534(nogroup) groups=65534(nogroup)",
                         "/run/checkout/src", "/run/home /run/checkout/src/data"]
    assert [line for line in lines if line.startswith("file-")] == names
    assert lines[-1].endswith("65534 65534 1000000000 1000000000 1000000000 1 4096 1")


def test_writes_in_the_working_directory_reach_the_host_as_the_callers(tmp_path):
    cwd = make_checkout(tmp_path, ["old"])
    result = vpmu("run", "--neutral", "--", "sh", "-ec",
                  "echo 1 >new; test new -nt data/old; cp -p new copy; echo 2 >../lost", cwd=cwd)
    assert result.returncode == 0 and f"threw away {tmp_path}/lost\n" in result.stderr
    assert (cwd / "copy").read_text() == "1\n" and (cwd / "copy").stat().st_uid == os.geteuid()
    assert not (tmp_path / "lost").exists()


def test_python_never_runs_an_edited_module_from_its_cache(tmp_path):
    for word in "old", "new":
        (tmp_path / "module.py").write_text(f"print('{word}')")
        result = vpmu("run", "--neutral", "--", "python3", "-Sc", "import module", cwd=tmp_path)
        assert (result.returncode, result.stdout) == (0, f"{word}\n")


def test_the_checkout_reaches_as_far_up_as_the_command_does(tmp_path):
    (tmp_path / "build").mkdir()
    shutil.copy("/bin/pwd", tmp_path)
    assert vpmu("run", "--neutral", "--", "../pwd", cwd=tmp_path / "build").stdout == \
        "/run/checkout/build\n"
    assert_refused(vpmu("run", "--checkout", "build", "--", "true", cwd=tmp_path),
                   "is outside the checkout")
