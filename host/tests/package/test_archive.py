# SPDX-License-Identifier: MIT
"""The archive serves an ordinary user on a system that has none of vpmu's dependencies."""

import json
import os
import re
import shutil
import tarfile

import pytest

from support.gating import SOURCES
from support.linux_guest import COUNTED, calculated, parse_stat
from support.minimal_system import MinimalSystem
from support.product import BUILD, ROOT, run

pytestmark = pytest.mark.xdist_group("archive")

SUITES = {"bookworm": (2, 36), "trixie": (2, 41)}
GLIBC = {"libc.so.6", "libm.so.6"}
IN_PATH = 'PATH=$(echo "$HOME/a place"/vpmu-*/bin):$PATH\n'
UBUNTUS_WRAPPER = """#!/bin/sh
echo "WARNING: perf not found for kernel $(uname -r)" >&2
exit 2
"""


def needed_glibc(archive):
    found = re.search(r"-glibc(\d+)\.(\d+)", archive.name)
    return tuple(map(int, found.groups())) if found else SUITES["bookworm"]


@pytest.fixture(scope="module")
def unpacked_in(archive, tmp_path_factory):
    systems = {}

    def system_of(suite):
        if SUITES[suite] < needed_glibc(archive):
            pytest.skip(f"{archive.name} was built with a newer glibc than {suite} has")
        if suite not in systems:
            system = MinimalSystem(suite, tmp_path_factory.mktemp(suite))
            system.give(archive, COUNTED / "loop")
            system.sh(f"mkdir 'a place'; tar -C 'a place' -xf {archive.name}")
            systems[suite] = system
        return systems[suite]
    return system_of


@pytest.fixture(params=SUITES)
def system(request, unpacked_in):
    return unpacked_in(request.param)


@pytest.fixture(scope="module")
def top(unpacked_in):
    [path] = (unpacked_in("trixie").home / "a place").iterdir()
    return path


def test_perf_counts_where_the_host_has_none(system):
    assert system.run("command -v perf").returncode
    said = system.sh(IN_PATH + "vpmu run -- perf stat true")
    assert re.search(r"[1-9]\d* +instructions", said) and "<not " not in said
    said = system.sh(IN_PATH + "vpmu run -- perf stat -x, -e instructions:u,branches:u ./loop")
    assert dict(parse_stat(said)) == calculated("loop", "instructions", "branches")


@pytest.mark.parametrize("command", [
    "-- perf stat true", "-- sh -c 'perf stat true'", "--deterministic -- perf stat true"])
def test_a_wrapper_like_ubuntus_is_passed_over(unpacked_in, command):
    system = unpacked_in("trixie")
    (system.home / "wrapper").write_text(UBUNTUS_WRAPPER)
    system.sh("mkdir -p ubuntu; cp wrapper ubuntu/perf; chmod +x ubuntu/perf")
    first = IN_PATH + "PATH=$HOME/ubuntu:$PATH\n"
    assert "perf not found" in system.run(first + "perf stat true").stderr
    said = system.sh(first + f'vpmu run --env "PATH=$PATH" {command}')
    assert re.search(r"[1-9]\d* +instructions", said)


def test_a_real_perf_and_a_repeatable_runs_path_are_left_alone(unpacked_in):
    system = unpacked_in("trixie")
    assert system.sh(IN_PATH + "mkdir own; cp /bin/echo own/perf; PATH=$HOME/own:$PATH\n"
                               "vpmu run -- perf mine") == "mine\n"
    assert system.sh(IN_PATH + "vpmu run --deterministic -- printenv PATH") == \
        "/usr/local/bin:/usr/bin:/bin\n"


def test_it_runs_from_where_the_guest_has_files_of_its_own(unpacked_in):
    said = unpacked_in("trixie").sh("cp -a 'a place'/* /dev/shm; ln -s /dev/shm/*/bin/vpmu /tmp\n"
                                    "VPMU_CACHE=/tmp/cache /tmp/vpmu run -- perf stat true")
    assert re.search(r"[1-9]\d* +instructions", said)


def test_record_names_the_kernel_and_the_libraries(system):
    folded = system.sh(IN_PATH + "vpmu record -g -c 10000 -- ls -l /usr/bin >/dev/null\n"
                                 "vpmu report --folded")
    assert re.search(r"^ls;.*__libc_start_main;.*;do_syscall_64;.* \d+$", folded, re.M)


def test_doctor_finds_nothing_wrong_and_says_what_is_left_out(unpacked_in):
    system = unpacked_in("trixie")
    said = system.sh(IN_PATH + "vpmu doctor")
    assert re.search(r"^ok +perf +.*/share/vpmu/perf/bin/perf, as PATH has none", said, re.M)
    assert re.search(r"^note +kernel 6\.1 .*first use", said, re.M)
    for options, cure in [("--pmu power9", "add vpmu's archive"),
                          ("--kernel 6.1", "knows no Debian mirror")]:
        result = system.run(IN_PATH + f"vpmu run {options} -- true")
        assert result.returncode == 125 and cure in result.stderr


@pytest.mark.parametrize("first, second", [
    ("bookworm", "trixie"), pytest.param("trixie", "bookworm", marks=pytest.mark.full_only)])
def test_a_baseline_of_a_static_program_holds_exactly_on_the_other_system(unpacked_in, tmp_path,
                                                                          first, second):
    run("cc", "-O2", "-g", "-static", f"-I{ROOT}/include", "-o", tmp_path / "work",
        SOURCES / "work.c", check=True)
    saver, checker = unpacked_in(first), unpacked_in(second)
    saver.give(tmp_path / "work")
    saver.sh(IN_PATH + "mkdir -p here; cp work here; cd here\n"
                       "vpmu bench --save-baseline ~/base.json -- ./work")
    checker.give(tmp_path / "work", saver.home / "base.json")
    checker.sh(IN_PATH + "mkdir -p else/where; cp work else/where; cd else/where\n"
                         "vpmu bench --baseline ~/base.json --threshold 0 --json ~/out -- ./work")
    [benchmark] = json.loads((checker.home / "out").read_text())["benchmarks"]
    assert list(benchmark["measures"]) == ["instructions:u", "cycles:u"]
    for measure in benchmark["measures"].values():
        assert measure["value"] == measure["baseline"] > 0


def test_only_glibc_comes_from_the_host(top):
    """This machine has all of the libraries, and they must not be taken."""
    for program in [*(top / "bin").iterdir(), top / "share/vpmu/perf/bin/perf"]:
        found = dict(re.findall(r"(\S+) => (.*) \(0x", run("ldd", program, check=True).stdout))
        assert {name for name, path in found.items() if not path.startswith(str(top))} == GLIBC


def test_each_part_has_its_licence_and_its_sources_version(top):
    documents = top / "share/doc/vpmu"
    listed = dict(re.findall(r"^(\S+)=(\d\S*)$", (documents / "SOURCES").read_text(), re.M))
    assert {"qemu", "seabios", "ipxe", "linux", "linux-6.12", "glibc", "libiberty", "glib2.0",
            "elfutils", "libpfm4", "zydis", "libslirp", "perl"} <= set(listed)
    for name, version in listed.items():
        assert (documents / f"licences/{name}_{version}").stat().st_size > 100
    release = (top / "share/vpmu/kernels/6.12/release").read_text()
    assert listed["linux-6.12"].startswith(re.match(r"[\d.]+", release)[0] + "-")
    said = run(top / "bin/vpmu-qemu-x86_64", "--version").stdout
    assert re.search(r"version (\S+)", said)[1] in listed["qemu"]
    assert (documents / "common-licenses/GPL-2").exists() and (documents / "LICENSE").exists()


def test_it_is_small_and_has_one_directory_that_is_open_to_all(archive):
    assert archive.stat().st_size <= 100e6
    with tarfile.open(archive) as tar:
        members = tar.getmembers()
    assert len({member.name.split("/")[0] for member in members}) == 1
    assert {(member.uid, member.mode) for member in members if not member.issym()} == \
        {(0, 0o644), (0, 0o755)}
    assert not [member.name for member in members if "ppc64" in member.name]
    run("sha256sum", "--check", f"{archive.name}.sha256", cwd=archive.parent, check=True)


def test_it_does_not_say_where_it_was_built(top):
    cache = os.environ.get("VPMU_CACHE", ".cache/vpmu")
    found = run("grep", "-rlF", "-e", f"{ROOT}/", "-e", f"{cache}/qemu-tree", top)
    assert (found.returncode, found.stdout) == (1, "")


def test_pkg_config_finds_the_libraries_where_they_are(top, tmp_path):
    moved = tmp_path / "moved"
    for part in "lib", "include":
        shutil.copytree(top / part, moved / part, symlinks=True)
    flags = run("pkgconf", "--cflags", "--libs", "vpmu", check=True,
                env={**os.environ, "PKG_CONFIG_PATH": str(moved / "lib/pkgconfig")}).stdout
    run("cc", "-o", tmp_path / "program", "-xc", "-", *flags.split(), check=True,
        input='#include <vpmu/model.h>\nint main(void) { return !vpmu_model_find("zen2"); }')
    run(tmp_path / "program", check=True)


@pytest.mark.full_only
def test_the_second_archive_adds_power_guests(archive, tmp_path):
    run(ROOT / "scripts/build-archive", BUILD, tmp_path, "power", check=True,
        env={**os.environ, "GZIP_LEVEL": "1"})
    (tmp_path / "home").mkdir()
    system = MinimalSystem("trixie", tmp_path / "home")
    system.give(archive, *tmp_path.glob("*.tar.gz"), COUNTED / "powerpc/loop")
    said = system.sh("for each in *.tar.gz; do tar -xf $each; done\n"
                     "vpmu-*/bin/vpmu run --pmu power9 -- perf stat -x, -e instructions:u ./loop")
    assert dict(parse_stat(said)) == calculated("powerpc/loop", "instructions")


def test_the_containerfile_builds_an_image_in_which_perf_counts(archive, tmp_path):
    if os.getuid():
        pytest.skip("buildah needs root, or subordinate ids")

    # By default it raises these, which root in a container may not.
    limits = ["--ulimit=nofile=4096:4096", "--ulimit=nproc=4096:4096"]

    def buildah(*arguments):
        result = run("buildah", "--root", tmp_path / "store", "--runroot", tmp_path / "run",
                     "--storage-driver", "vfs", *arguments,
                     env={**os.environ, "BUILDAH_ISOLATION": "chroot"})
        assert result.returncode == 0, result.stderr
        return result

    base = buildah("from", *limits, "scratch").stdout.strip()
    buildah("add", base, (BUILD / "tests/systems/trixie").resolve(), "/")
    buildah("run", base, "--", "/bin/mkdir", "-p", "/usr/local/bin")
    buildah("config", "--env", "PATH=/usr/local/bin:/usr/bin:/bin", base)
    buildah("commit", "--rm", base, "localhost/base")
    buildah("build", *limits, "--pull-never", "--build-arg", "BASE=localhost/base",
            "-t", "localhost/vpmu", "-f", ROOT / "host/package/Containerfile", archive.parent)
    container = buildah("from", *limits, "--pull-never", "localhost/vpmu").stdout.strip()
    said = buildah("run", container, "--", "vpmu", "run", "--", "perf", "stat", "true").stderr
    assert re.search(r"[1-9]\d* +instructions", said)
    shutil.rmtree(tmp_path / "store")
