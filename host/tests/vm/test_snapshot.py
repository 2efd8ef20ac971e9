# SPDX-License-Identifier: MIT
"""`vpmu run` resumes a guest that has booted before, which must not show."""

import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.linux_guest import COUNTED, calculated, parse_stat
from support.product import BUILD, run

# The times in a kernel's log tell one boot from another.
WHICH_BOOT = "dmesg | head -n 200 | md5sum"


class Cache:
    def __init__(self, path, program):
        self.path, self.program = path, program
        self.directory = path / f"cache/snapshots-{os.getuid()}"

    def vpmu(self, *arguments):
        return run(self.program, *arguments, cwd=self.path,
                   env={**os.environ, "VPMU_CACHE": str(self.directory.parent)})

    def shell(self, script, *options):
        result = self.vpmu("run", *options, "--", "sh", "-ec", script)
        assert (result.returncode, result.stderr) == (0, "")
        return result.stdout.splitlines()

    def snapshots(self):
        return sorted(self.directory.iterdir())


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    """A copy, since other tests make hard links to the product, which outdates its snapshots."""
    top = tmp_path_factory.mktemp("product")
    for part in "bin", "lib", "share":
        shutil.copytree(BUILD / part, top / part, symlinks=True)
    yield top / "bin/vpmu"
    shutil.rmtree(top)


@pytest.fixture
def cache(tmp_path, program):
    yield Cache(tmp_path, program)
    shutil.rmtree(tmp_path / "cache", ignore_errors=True)


def without_holes(path):
    parts, end = [], 0
    with open(path, "rb", buffering=0) as file:
        while end < path.stat().st_size:
            start = file.seek(end, os.SEEK_DATA)
            end = file.seek(start, os.SEEK_HOLE)
            parts.append(os.pread(file.fileno(), end - start, start))
    return b"".join(parts)


def test_a_resumed_guest_has_new_files_time_and_randomness(cache):
    script = f"{WHICH_BOOT}; cat file; date +%s.%N; od -An -N16 /dev/urandom; " \
             "cat /proc/sys/kernel/random/boot_id; grep stack /proc/self/maps"
    runs = []
    for number in range(3):
        (cache.path / "file").write_text(f"private text {number}\n")
        before = time.time()
        boot, text, now, *random = cache.shell(script)
        assert text == f"private text {number}" and before < float(now)
        runs.append((boot, *random))
    assert [len(set(values)) for values in zip(*runs)] == [1, 3, 3, 3]

    snapshot, = cache.snapshots()
    assert snapshot.stat().st_mode & 0o777 == 0o600
    stored = without_holes(snapshot)
    assert b"Linux version" in stored and len(stored) < 256 << 20
    assert b"private text" not in stored
    assert b"random/boot_id; grep" not in stored

    shutil.copy(COUNTED / "loop", cache.path)
    counted = cache.vpmu("run", "--", "perf", "stat", "-x,", "-e", "instructions:u", "./loop")
    assert dict(parse_stat(counted.stderr)) == calculated("loop", "instructions")
    assert cache.snapshots() == [snapshot]


def test_a_damaged_snapshot_is_replaced(cache):
    cache.shell("true")
    snapshot, = cache.snapshots()
    os.truncate(snapshot, snapshot.stat().st_size // 2)
    assert cache.shell("echo once >>runs; cat runs") == ["once"]
    assert cache.shell(WHICH_BOOT) == cache.shell(WHICH_BOOT)


@pytest.mark.full_only
def test_what_changes_the_boot_gets_another_snapshot(cache):
    kernel = shutil.copytree(BUILD / "share/vpmu/kernels/6.1", cache.path / "kernel") / "vmlinux"
    boots = [cache.shell(WHICH_BOOT, *options)[0] for options in
             ([], ["--cold-boot"], ["--pmu", "zen2"], ["--append", "new"], ["--kernel", kernel])]
    assert cache.shell(WHICH_BOOT, "--kernel", kernel) == boots[-1:]
    kernel.touch()
    boots += cache.shell(WHICH_BOOT, "--kernel", kernel)
    assert len(set(boots)) == 6 and len(cache.snapshots()) == 5
    for megabytes in range(512, 516):
        cache.shell("true", "--mem", f"{megabytes}M")
    assert len(cache.snapshots()) == 8


def test_a_cache_that_others_can_write_is_not_used(cache):
    cache.directory.mkdir(parents=True)
    cache.directory.chmod(0o777)
    cache.shell("true")
    assert not cache.snapshots()


def test_runs_at_once_leave_one_snapshot(cache):
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda number: cache.shell(f"echo {number}"), range(8))) == \
            [[str(number)] for number in range(8)]
    assert len(cache.snapshots()) == 1
