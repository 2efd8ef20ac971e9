# SPDX-License-Identifier: MIT
"""The build on a system other than Debian 12, and with another release of QEMU."""

import os
import re

import pytest

from support.product import BUILD, ROOT, run

LIBRARY = f"set -euo pipefail; . {ROOT}/scripts/lib/common.sh; . {ROOT}/scripts/lib/debian.sh; "
UPDATE = ["bash", "-c", LIBRARY + "debian_update bookworm"]


@pytest.fixture
def like_ubuntu(tmp_path):
    """An environment whose apt knows of no Debian, with an empty cache."""
    (tmp_path / "none").mkdir()
    (tmp_path / "apt.conf").write_text(
        f'Dir::Etc::SourceList "/dev/null"; Dir::Etc::SourceParts "{tmp_path}/none";\n'
        f'Dir::State::Lists "{tmp_path}/none"; Dir::Cache "{tmp_path}/none";\n')
    return {"PATH": "/usr/bin:/bin", "APT_CONFIG": str(tmp_path / "apt.conf"),
            "VPMU_CACHE": str(tmp_path / "cache")}


@pytest.fixture
def mirror(tmp_path):
    """A copy of the signed indexes that the build has fetched, and of nothing that they list."""
    cache = run("bash", "-c", LIBRARY + 'printf %s "$cache"', check=True).stdout
    for folder, suite in ("debian", "bookworm"), ("debian-security", "bookworm-security"):
        run("sh", "-ec",
            'mkdir -p "$1"; cp "$0"/apt/bookworm/lists/*_"$2"_InRelease "$1/InRelease"',
            cache, tmp_path / folder / "dists" / suite, suite, check=True)
    with open(tmp_path / "apt.conf", "a") as settings:
        settings.write('Acquire::Check-Valid-Until "false";\n'
                       '#clear Acquire::IndexTargets;\n')
    return (tmp_path / "debian").as_uri()


def test_with_no_mirror_the_build_says_how_to_name_one(like_ubuntu):
    result = run(*UPDATE, env=like_ubuntu)
    assert result.returncode == 1 and "export DEBIAN_MIRROR=URL" in result.stderr


def test_a_named_mirror_needs_debians_signatures(like_ubuntu, mirror, tmp_path):
    env = {**like_ubuntu, "DEBIAN_MIRROR": mirror}
    result = run(*UPDATE, env={**env, "DEBIAN_KEYRING": str(tmp_path / "gone")})
    assert result.returncode == 1 and "install debian-archive-keyring" in result.stderr
    index = tmp_path / "debian/dists/bookworm/InRelease"
    signed = index.read_text()
    index.write_text(signed.replace("Origin: Debian", "Origin: Another"))
    result = run(*UPDATE, env=env)
    assert result.returncode == 1 and re.search("signatures? (were invalid|verif)", result.stderr)
    index.write_text(signed)
    result = run(*UPDATE, env=env)
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("suite", ["bookworm", "trixie"])
def test_each_package_has_that_name_in_debian_12_and_13(suite):
    lines = re.findall(r"^[^#:]*: (.*)", (ROOT / "scripts/packages.txt").read_text(), re.M)
    names = {name for line in lines for name in line.split()}
    listed = run("bash", "-c", LIBRARY + f"debian_apt {suite} apt-cache pkgnames", check=True)
    assert "gcc" in names and names - set(listed.stdout.split()) == set()


def test_the_demo_builds_nothing_for_power_and_one_kernel(tmp_path):
    steps = run("make", "-C", ROOT, "--dry-run", f"B={tmp_path}", "product", check=True).stdout
    assert "build-qemu" in steps and "fetch-kernel 6.12 " in steps
    assert not re.search(r"ppc64|powerpc|fetch-kernel 6\.1 ", steps)


@pytest.mark.parametrize("version, words", [
    ("10.1.0", "not the source of a QEMU 10.0, such as 10.0."),
    ("10.0.99", "does not apply to QEMU 10.0.99")])
def test_a_qemu_that_will_not_do_is_refused_with_the_versions_that_will(tmp_path, version, words):
    source = tmp_path / "qemu"
    names = {name for patch in (ROOT / "host/qemu/patches").iterdir()
             for name in re.findall(r"^--- a/(\S+)", patch.read_text(), re.M)}
    for name in *names, "VERSION", "python/wheels/meson-1.whl", "pc-bios/bios-256k.bin":
        (source / name).parent.mkdir(parents=True, exist_ok=True)
        (source / name).write_text(f"{version}\n")
    (tmp_path / "lib").symlink_to(BUILD / "lib")
    result = run(ROOT / "scripts/build-qemu", tmp_path, "x86_64",
                 env={**os.environ, "QEMU_SRC": str(source), "VPMU_CACHE": str(tmp_path / "cache")})
    assert result.returncode == 1 and words in result.stderr and "10.0.13" in result.stderr
