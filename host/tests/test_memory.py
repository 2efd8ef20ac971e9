# SPDX-License-Identifier: MIT
"""How much memory a guest gets, and what vpmu says when it runs out."""

import os
import re
import resource

import pytest

from product import BUILD, VPMU, run, vpmu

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
