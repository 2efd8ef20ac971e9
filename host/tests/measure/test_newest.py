# SPDX-License-Identifier: MIT
"""The newest kernel and perf that Debian has, and a kernel that is newer than vpmu knows."""

import re
import shutil

import pytest

from support.linux_guest import COUNTED, NEWEST_KERNEL, NEWEST_PERF, calculated, parse_stat
from support.product import assert_refused, run
from support.profiling import PROFILED, Place


@pytest.fixture
def place(tmp_path):
    return Place(tmp_path)


def test_the_newest_perf_counts_exactly_on_the_newest_kernel(place):
    said = place.vpmu("run", "--kernel", NEWEST_KERNEL, "--", NEWEST_PERF, "stat", "-x,", "-e",
                      "instructions:u,branches:u", COUNTED / "loop").stderr
    assert dict(parse_stat(said)) == calculated("loop", "instructions", "branches")


def test_the_newest_perf_reads_a_profile_with_its_cpus_and_its_kernels_names(place):
    shutil.copy(PROFILED / "deep", place.path)
    place.vpmu("record", "-e", "instructions", "-c", 100003, "--smp", 3, "--", "taskset", "-c", 2,
               "./deep")
    result = place.run(NEWEST_PERF, "script", "--header", "-F", "cpu,ip,sym")
    assert (result.returncode, result.stderr) == (0, "")
    assert "nrcpus avail : 3\n" in result.stdout
    assert re.search(r"\[002\] +\w+ chacha_permute$", result.stdout, re.M)


def test_modules_are_found_round_the_image(place):
    """As Debian's newer packages and Fedora's have them."""
    [modules] = (NEWEST_KERNEL.parent / "lib/modules").iterdir()
    folder = shutil.copytree(modules, place.path / "usr/lib/modules" / modules.name)
    image = shutil.copy(NEWEST_KERNEL, folder)
    assert place.vpmu("run", "--kernel", image, "--", "uname", "-r").stdout == f"{modules.name}\n"


def test_chains_are_refused_if_the_orc_tables_have_an_unknown_format(place):
    sections = run("readelf", "--wide", "--sections", NEWEST_KERNEL, check=True).stdout
    offset = int(re.search(r"\.orc_header +\w+ +\w+ (\w+)", sections)[1], 16)
    with open(shutil.copy(NEWEST_KERNEL, place.path), "r+b") as image:
        image.seek(offset)
        image.write(b"a format to come")
    (place.path / "lib").symlink_to(NEWEST_KERNEL.parent / "lib")
    rest = ["--kernel", "vmlinux", "-e", "instructions:u", "-c", 1009, "--", COUNTED / "loop"]
    assert_refused(place.vpmu("record", "-g", *rest, status=125), "ORC tables", "leave out -g")
    assert not (place.path / "perf.data").exists()
    place.vpmu("record", *rest)
    assert sum(place.weights().values()) == \
        pytest.approx(calculated("loop", "instructions")["instructions:u"], abs=1009)
