# SPDX-License-Identifier: MIT
"""How much memory a guest gets, and what vpmu says when it runs out."""

import os
import re
import resource

import pytest

from support.product import BUILD, VPMU, assert_refused, run, vpmu

MIB = 1 << 20
HALF_THE_HOST = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE") // 2 // MIB
# QEMU's command line is shown, and no guest starts.
ONLY_SHOW = ["-v", "--qemu-arg", "-version"]

V1 = "3:cpu:/elsewhere\n2:memory:/jobs/ours\n0::/"
V2 = "0::/jobs/ours"


def size_in(result):
    return int(re.search(r"'-m' '(\d+)M'", result.stderr)[1])


def size_in_cgroup(place, groups, root, files, *arguments, **options):
    """Made-up files stand in for the kernel's, in a mount namespace."""
    hierarchy = place / "c groups"
    for name, text in files.items():
        (hierarchy / name).parent.mkdir(parents=True, exist_ok=True)
        (hierarchy / name).write_text(f"{text}\n")
    mount_point = str(hierarchy).replace(" ", r"\040")
    kind = "cgroup2 none rw" if groups == V2 else "cgroup none rw,memory"
    (place / "cgroup").write_text(f"{groups}\n")
    (place / "mountinfo").write_text(f"30 20 0:26 {root} {mount_point} rw shared:4 - {kind}\n")
    script = 'for f in cgroup mountinfo; do mount -c --bind $f /proc/$$/$f; done; exec "$@"'
    return size_in(run("unshare", "-Urm", "sh", "-ec", script, "sh", VPMU, "run", *ONLY_SHOW,
                       *arguments, "true", cwd=place, **options))


@pytest.mark.parametrize("groups, root, files, arguments, mib", [
    (V2, "/", {"jobs/ours/memory.max": "max"}, [], 4096),
    (V2, "/", {"jobs/ours/memory.max": 9000 * MIB}, [], 4096),
    (V2, "/", {"jobs/ours/memory.max": 1400 * MIB, "jobs/other/memory.max": MIB}, [], 700),
    (V2, "/", {"jobs/ours/memory.max": 1400 * MIB, "jobs/memory.max": 1200 * MIB}, [], 600),
    (V2, "/", {"jobs/ours/memory.max": "max", "memory.high": 1000 * MIB}, [], 500),
    (V2, "/jobs", {"ours/memory.max": 1400 * MIB, "../memory.max": MIB}, [], 700),
    (V2, "/job", {"memory.max": MIB}, [], 4096),
    (V1, "/", {"jobs/ours/memory.stat": f"rss 1\nhierarchical_memory_limit {1400 * MIB}"}, [], 700),
    (V1, "/jobs/ours", {"memory.stat": f"hierarchical_memory_limit {1400 * MIB}"}, [], 700),
    (V2, "/", {"memory.max": 1900 * MIB}, ["--pmu", "power9"], 768),
    (V2, "/", {"memory.max": 100 * MIB}, ["--pmu", "power9"], 512),
])
def test_the_default_is_half_of_the_limit_up_to_4g(tmp_path, groups, root, files, arguments, mib):
    assert size_in_cgroup(tmp_path, groups, root, files, *arguments) == min(mib, HALF_THE_HOST)


@pytest.mark.full_only
def test_the_default_fits_the_address_space(tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (4096 * MIB,) * 2)

    assert size_in_cgroup(tmp_path, V2, "/", {}, preexec_fn=limit) == 1024
    assert vpmu("run", "true", preexec_fn=limit).returncode == 0


def test_what_must_repeat_has_one_size(tmp_path):
    for limit in "max", 600 * MIB:
        assert size_in_cgroup(tmp_path, V2, "/", {"memory.max": limit}, "--deterministic") == 1024
    assert size_in_cgroup(tmp_path, V2, "/", {}, "--mem", "3G") == 3072
    assert size_in(vpmu("boot", *ONLY_SHOW, BUILD / "share/vpmu/kernels/6.12/vmlinuz")) == 1024


@pytest.mark.full_only
@pytest.mark.skipif(HALF_THE_HOST < 4096, reason="the host is too small")
def test_a_program_can_use_3g():
    result = vpmu("run", "dd", "if=/dev/zero", "of=/dev/null", "bs=3G", "count=1",
                  "iflag=fullblock", "status=none")
    assert (result.returncode, result.stderr) == (0, "")


def remarks(result):
    return [line for line in result.stderr.splitlines() if line.startswith("vpmu: ")]


def assert_remarks(result, status, *causes):
    assert (result.returncode, len(remarks(result))) == (status, len(causes)), result.stderr
    for line, cause in zip(remarks(result), causes):
        assert cause in line and "128M" in line and "raise --mem" in line


# Linux grants this much, and then cannot find it.
HOG = """dd if=/dev/zero of=/dev/null count=1 \
         bs=$(awk '/MemTotal/ { print $2 - 1024 }' /proc/meminfo)K"""


@pytest.mark.parametrize("kernel", ["6.12", pytest.param("6.1", marks=pytest.mark.full_only)])
def test_each_shortage_is_named(tmp_path, kernel):
    result = vpmu("run", "--kernel", kernel, "--mem", "128M", "--throwaway", ".", "sh", "-c", f"""
        for file in /dev/shm/large large; do cat /dev/zero >$file; rm $file; done
        {HOG}
        dd if=/dev/zero bs=1G count=1""", cwd=tmp_path)
    assert_remarks(result, 1, "/dev/shm is full", "thrown away is full", "killed 'dd'",
                   "refused 'dd'")


def test_a_refusal_that_the_command_survives_is_not_named():
    assert_remarks(vpmu("run", "--mem", "128M", "sh", "-c", "dd if=/dev/zero bs=1G; true"), 0)


@pytest.mark.full_only
def test_the_command_itself_is_killed():
    assert_remarks(vpmu("run", "--mem", "128M", "sh", "-c", f"exec {HOG}"), -9, "killed 'dd'")


@pytest.mark.full_only
def test_a_repeatable_run_that_lost_a_process_is_no_baseline(tmp_path):
    result = vpmu("stat", "--deterministic", "--mem", "128M", "--save-baseline", "saved", "--",
                  "sh", "-c", f"{HOG}; true", cwd=tmp_path)
    assert result.returncode == 125 and "killed 'dd'" in result.stderr
    assert list(tmp_path.iterdir()) == []


def test_output_that_does_not_fit_is_a_failure():
    result = vpmu("run", "--deterministic", "--mem", "128M", "sh", "-c",
                  "head -c 128M /dev/zero; true")
    assert_refused(result, "ran out of memory", "output", "raise --mem")
