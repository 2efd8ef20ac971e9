# SPDX-License-Identifier: MIT
"""A result is replaced only by a whole new one."""

import os
import re
import signal
import stat
import subprocess

import pytest

from support.ordinary_user import ordinary_user
from support.product import ROOT, TIMEOUT, VPMU, run
from support.profiling import SPINNER, Place, await_condition, size_limit

PROFILE = ROOT / "host/tests/stored/profiles/shares.1"
BRIEFLY = ["--append", "rounds=1", "--boot", SPINNER]
FOREVER = ["--append", "rounds=1000000000000", "--boot", SPINNER]
CRASH = ["--root", "--", "sh", "-c", "echo c >/proc/sysrq-trigger"]
DRAW = ["report", "-i", PROFILE, "--flamegraph"]
OLD = {"out": b"older", "out.old": b"oldest"}

# A file system like NFS has no O_TMPFILE, and cannot exchange two names.
PLAIN_FILE_SYSTEM = """
#define _GNU_SOURCE
#include <errno.h>
#include <linux/fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

int open(const char *path, int flags, int mode)
{
    errno = EOPNOTSUPP;
    return flags & __O_TMPFILE ? -1 : syscall(SYS_openat, AT_FDCWD, path, flags, mode);
}

int renameat2(void)
{
    errno = EINVAL;
    return -1;
}
"""


@pytest.fixture
def place(tmp_path):
    """It shares the user's snapshots of guests, to save booting."""
    place = Place(tmp_path)
    for name, content in OLD.items():
        (tmp_path / name).write_bytes(content)
    return place


@pytest.fixture(params=["local", "like NFS"])
def any_place(request, place):
    if request.param != "local":
        library = place.path / "home/plain.so"
        built = run("cc", "-shared", "-fPIC", "-o", library, "-xc", "-", input=PLAIN_FILE_SYSTEM)
        assert built.returncode == 0, built.stderr
        place.options["env"]["LD_PRELOAD"] = str(library)
    return place


def files(place):
    return {path.name: path.read_bytes() for path in place.path.iterdir() if path.is_file()}


@pytest.mark.parametrize("writer, command, status", [
    (["record"], "./missing", 127),
    (["record", "-a"], "/etc/passwd", 126),
    (["stat"], "./missing", 127),
    (["stat", "--warmup", 1], "/etc/passwd", 126),
    (["stat", "-I", 10], "./missing", 127),
    (["trace"], "./missing", 127),
])
def test_a_command_that_never_ran_has_no_result(place, writer, command, status):
    os.utime(place.path / "out", (1, 1))
    assert "cannot run" in place.vpmu(*writer, "-o", "out", "--", command, status=status).stderr
    assert files(place) == OLD and (place.path / "out").stat().st_mtime == 1


def test_a_stream_of_a_command_that_never_ran_leaves_no_file(place):
    place.vpmu("trace", "-o", "new", "--", "./missing", status=127)
    assert files(place) == OLD


@pytest.mark.parametrize("writer, sign", [("record", b"PERFILE2"), ("stat", b"instructions"),
                                          ("trace", b"version 3")])
def test_a_command_that_exits_with_127_itself_has_one(place, writer, sign):
    place.vpmu(writer, "-o", "out", "--", "sh", "-c", "exit 127", status=127)
    assert sign in files(place)["out"]


@pytest.mark.parametrize("writer", ["record", "stat"])
def test_a_crash_replaces_nothing(place, writer):
    assert "crashed" in place.vpmu(writer, "-o", "out", *CRASH, status=125).stderr
    assert files(place) == OLD


def test_a_crash_keeps_its_trace_and_a_profile_that_replaces_nothing(place):
    place.vpmu("trace", "-o", "out", *CRASH, status=125)
    place.vpmu("replay", "out")
    place.vpmu("record", *CRASH, status=125)
    place.vpmu("report")


@pytest.mark.parametrize("arguments, status, reader", [
    (["record", "-o", "new", *CRASH], 125, ["report", "-i", "new"]),
    (["trace", "-o", "new", *CRASH], 125, ["replay", "new"]),
    (["stat", "--deterministic", "--save-baseline", "new", *BRIEFLY], 0,
     ["stat", "--deterministic", "--baseline", "new", *BRIEFLY]),
], ids=["record", "trace", "baseline"])
def test_a_result_is_saved_though_nobody_reads_stderr(place, arguments, status, reader):
    read_end, write_end = os.pipe()
    os.close(read_end)
    with open(write_end) as stderr:
        assert subprocess.call([VPMU, *arguments], stdin=subprocess.DEVNULL, stderr=stderr,
                               timeout=TIMEOUT, **place.options) == status
    place.vpmu(*reader)


def test_a_killed_recording_leaves_nothing(any_place):
    with any_place.started("record", "-o", "out", "-c", 10000, *FOREVER) as recorder:
        any_place.await_profile(recorder, 5000)
        assert recorder.poll() is None
    assert files(any_place) == OLD


@pytest.mark.parametrize("arguments", [
    ["record", "-o", "out", *BRIEFLY],
    ["stat", "-o", "out", *BRIEFLY],
    ["stat", "-I", 10, "-o", "out", *FOREVER],
    ["stat", "--deterministic", "--save-baseline", "out", *BRIEFLY],
    ["trace", "-o", "out", "--append", "pmu=skylake", "--boot", SPINNER.parent / "sloppy-driver"],
    [*DRAW, "out"],
], ids=lambda arguments: " ".join(map(str, arguments[:2])))
def test_a_write_that_fails_replaces_nothing(place, arguments):
    said = place.vpmu(*arguments, status=125, preexec_fn=size_limit(20)).stderr
    assert "cannot write 'out': File too large" in said
    assert files(place) == OLD


def test_a_link_is_followed_and_permissions_stay(any_place):
    target, link = any_place.path / "out", any_place.path / "home/link"
    link.symlink_to("../out")
    target.chmod(0o604)
    if os.getuid() == 0:
        os.chown(target, 1234, 5678)
    before = target.stat()
    any_place.vpmu("record", "-o", link, *BRIEFLY)
    after = target.stat()
    assert (after.st_mode, after.st_uid, after.st_gid) == \
        (before.st_mode, before.st_uid, before.st_gid)
    assert link.is_symlink() and files(any_place) == {"out": target.read_bytes(),
                                                      "out.old": b"older"}
    any_place.vpmu("report", "-i", "out")


def test_a_new_file_follows_the_umask(any_place):
    (any_place.path / "link").symlink_to("new")
    any_place.vpmu(*DRAW, "link", umask=0o027)
    assert stat.S_IMODE((any_place.path / "new").lstat().st_mode) == 0o640


def test_intervals_can_be_followed(any_place):
    with any_place.started("stat", "-x,", "-I", 10, "-e", "instructions", "-o", "out",
                           *FOREVER) as counter:
        await_condition(lambda: counter.poll() is not None
                        or (any_place.path / "out").read_text().count("instructions") > 2)
        assert counter.poll() is None
    assert files(any_place).keys() == OLD.keys()
    assert re.fullmatch(rb"( *[0-9.]+,\d+,,instructions,.*\n)+", files(any_place)["out"])


def test_pipes_and_descriptors_are_written_in_place(place):
    graph = place.vpmu(*DRAW, "/dev/stdout").stdout
    assert "</svg>" in graph
    place.run("sh", "-c", '"$@" /dev/stdout >>out', "-", VPMU, *DRAW)
    assert (place.path / "out").read_text() == "older" + graph
    os.mkfifo(place.path / "fifo")
    with subprocess.Popen([VPMU, *DRAW, "fifo"], **place.options):
        assert place.run("cat", "fifo").stdout == graph
    assert (place.path / "fifo").is_fifo()
    place.vpmu("stat", "--deterministic", "-o", os.devnull, "--save-baseline", os.devnull, *BRIEFLY)


def test_a_recording_that_cannot_take_its_name_is_kept(any_place):
    with any_place.started("record", "-o", "out", "-c", 10000, *FOREVER) as recorder:
        any_place.await_profile(recorder, 5000)
        (any_place.path / "out.old").unlink()
        (any_place.path / "out.old").mkdir()
        recorder.send_signal(signal.SIGINT)
        said = recorder.communicate(timeout=TIMEOUT)[1]
    assert recorder.returncode == 125
    kept = re.search(r"Is a directory; take it from '\./(.*)'", said)[1]
    any_place.vpmu("report", "-i", kept)
    assert files(any_place).keys() == {"out", kept} and files(any_place)["out"] == b"older"
    said = any_place.vpmu("record", "-o", "out", *FOREVER, status=125).stderr
    assert "cannot replace 'out.old'" in said


def test_a_file_in_an_unwritable_directory_is_refused_at_once():
    with ordinary_user() as user:
        user.give(PROFILE)
        user.cwd.chmod(0o555)
        (user.cwd / PROFILE.name).chmod(0o644)
        result = user.vpmu("stat", "-o", PROFILE.name, "--", "echo", "ran")
    assert (result.returncode, result.stdout) == (125, "")
    assert "its directory is not writable; name a file elsewhere" in result.stderr


def test_a_mounted_file_is_refused_at_once(place):
    mounted = ["unshare", "-rm", "sh", "-c", 'mount --bind out.old out && exec "$@"', "-"]
    if place.run(*mounted, "true").returncode:
        pytest.skip("this user cannot have a mount namespace")
    result = place.run(*mounted, VPMU, "stat", "-o", "out", "--", "echo", "ran")
    assert (result.returncode, result.stdout) == (125, "")
    assert "it is a mount point" in result.stderr


@pytest.mark.parametrize("line, victim", [
    ("stat --deterministic -o out --baseline out -- true", "baseline 'out'"),
    ("stat --deterministic -o hard --baseline soft -- true", "baseline 'soft'"),
    ("stat --deterministic -o new --save-baseline home/../new -- true", "counts 'new'"),
    ("stat --deterministic -o dangling --save-baseline new -- true", "counts 'dangling'"),
    ("stat --deterministic --save-baseline out --boot out", "image 'out'"),
    ("stat -o out --kernel soft -- true", "kernel 'soft'"),
    ("stat -o out -- ./out", "program './out'"),
    ("stat -o out --env PATH=/nowhere:. -- hard", "program './hard'"),
    ("stat -o new --monitor new -- true", "control socket 'new'"),
    ("stat -o out -- cat <out", "input"),
    ("stat -o out -- true >>out", "stdout"),
    ("record -o out --boot out.old", "image 'out.old'"),
    ("record -o map --symbols map -- true", "symbols 'map'"),
    ("trace -o soft --boot out", "image 'out'"),
    ("trace -o out -- ./out", "program './out'"),
    ("report -i out --flamegraph soft", "profile 'out'"),
    ("report -i out --flamegraph /dev/stdout >>out", "profile 'out'"),
])
def test_an_output_that_is_another_of_the_files_is_refused(place, line, victim):
    (place.path / "out").chmod(0o755)
    os.link(place.path / "out", place.path / "hard")
    (place.path / "soft").symlink_to("out")
    (place.path / "dangling").symlink_to("new")
    (place.path / "map").write_text("0000000000100000 T start\n")
    before = files(place)
    result = place.run("sh", "-c", f'"$0" {line}', VPMU)
    assert result.returncode == 125
    assert re.fullmatch(f"vpmu: .* would replace .*{victim}.*; give -.* another file\n",
                        result.stderr)
    assert files(place) == before


@pytest.mark.parametrize("arguments, cause", [
    (["stat", "-e", "stalled-cycles-backend"], "absent"),
    (["record", "-o", "/dev/stdout"], "cannot go to a pipe"),
])
def test_a_command_that_cannot_be_measured_is_not_run(place, arguments, cause):
    result = place.vpmu(*arguments, "--", "touch", "ran", status=125)
    [line] = result.stderr.splitlines()
    assert cause in line
    assert not (place.path / "ran").exists()
