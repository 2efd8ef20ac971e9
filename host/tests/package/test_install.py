# SPDX-License-Identifier: MIT
"""What `make install` and `make deb` deliver, tried as an ordinary user."""

import os
import re
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.ordinary_user import ordinary_user
from support.product import BUILD, ROOT, run

pytestmark = pytest.mark.xdist_group("install")

PROGRAM = """
#include <stdio.h>
#include <vpmu/host-source.h>
#include <vpmu/model.h>

int main(void)
{
    void (*volatile of_the_host_library)(struct vpmu_host_source *) = vpmu_host_source_free;

    puts(vpmu_model_info(vpmu_model_find("ZEN2"))->name);
    return !of_the_host_library;
}
"""


def output(*command, **options):
    result = run(*command, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


def install(*variables):
    """Builds nothing, as other tests are using the build."""
    return run("make", "-C", ROOT, "--assume-old=all", "install", *variables, umask=0o077)


def settle(user, prefix):
    user.home.parent.chmod(0o755)
    user.prefix, user.program = prefix, prefix / "bin/vpmu"
    return user


@pytest.fixture(scope="module")
def user():
    """Staged with DESTDIR, then moved to its prefix."""
    with ordinary_user() as user:
        prefix, stage = user.home.parent / "prefix", user.home.parent / "a stage"
        for _ in "install", "upgrade":
            result = install(f"PREFIX={prefix}", f"DESTDIR={stage}")
            assert result.returncode == 0, result.stderr
        assert not prefix.exists()
        (stage / prefix.relative_to("/")).rename(prefix)
        yield settle(user, prefix)


def count_and_record(user, name):
    counted = user.vpmu("run", "--", "perf", "stat", "true")
    assert counted.returncode == 0, counted.stderr
    assert re.search(r"[1-9]\d* +instructions", counted.stderr)
    record(user, name)


def record(user, name):
    recorded = user.vpmu("record", "-c", "10000", "-o", name, "--", "ls", "/")
    assert recorded.returncode == 0, recorded.stderr
    assert re.search(r"^ls;.* \d+$", user.vpmu("report", "-i", name, "--folded").stdout, re.M)


def eight_at_once(user):
    assert not list(user.home.iterdir())
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda index: count_and_record(user, f"{index}.data"), range(8)))


def test_an_ordinary_user_records(user):
    record(user, "perf.data")


def test_the_self_tests_programs_are_installed(user):
    for program in "share/vpmu/selftest", "share/vpmu/ppc64el/selftest":
        assert (user.prefix / program).read_bytes() == (BUILD / program).read_bytes()


def test_everything_is_inside_the_prefix_and_open_to_all(user):
    for path in user.prefix.rglob("*"):
        assert path.resolve(strict=True).is_relative_to(user.prefix)
        assert path.stat().st_mode & 0o777 in (0o644, 0o755), path
        # So nothing can clash with another package's files, such as QEMU's.
        assert path.is_dir() or "vpmu" in str(path.relative_to(user.prefix))
    for program in (user.prefix / "bin").iterdir():
        found = re.findall(r"libvpmu\S* => (\S+)", output("ldd", program))
        assert len(found) == 2 and all(path.startswith(str(user.prefix)) for path in found)


def test_a_relative_prefix_is_refused(tmp_path):
    result = install("PREFIX=usr", f"DESTDIR={tmp_path}/")
    assert result.returncode and "absolute" in result.stderr and not list(tmp_path.iterdir())


@pytest.mark.parametrize("suffix, table", [("so", "--dynamic"), ("a", "--extern-only")])
def test_the_libraries_export_just_what_the_headers_declare(user, suffix, table):
    headers = output("cc", "-E", f"-I{user.prefix}/include", *user.prefix.glob("include/vpmu/*"))
    symbols = output("nm", table, "--defined-only", *user.prefix.glob(f"lib/*.{suffix}"))
    declared = re.findall(r"(vpmu_\w+)\(", re.sub(r"typedef[^;]*;", "", headers))
    inline = re.findall(r"static _*inline[^{;]*?(vpmu_\w+)\(", headers)
    exported = set(re.findall(r" [^A] (\w+)", symbols))
    private = {name for name in exported if re.match("vpmu_(timing|emulator)_", name)}
    assert exported - private == set(declared) - set(inline)
    if suffix == "so":
        assert set(re.findall(r"(\w+)@@VPMU_PRIVATE", symbols)) == private


@pytest.mark.parametrize("static", [[], ["--static"]])
def test_a_program_builds_with_pkg_config_alone(user, tmp_path, static):
    flags = output("pkgconf", *static, "--cflags", "--libs", "vpmu-host",
                   env={**os.environ, "PKG_CONFIG_PATH": str(user.prefix / "lib/pkgconfig")})
    output("cc", *static, "-o", tmp_path / "program", "-xc", "-", *flags.split(), input=PROGRAM)
    assert output(tmp_path / "program", env={}) == "zen2\n"


def test_the_python_module_finds_its_library(user):
    modules = user.prefix / "lib/python3/dist-packages"
    assert output("/usr/bin/python3", "-B", "-c", "import vpmu; print(vpmu.Model('ZEN2').name)",
                  **user.options(env={"PYTHONPATH": str(modules)})) == "zen2\n"


def test_the_man_pages_have_every_command_and_option(user):
    def page(name):
        result = run("groff", "-man", "-ww", "-Tascii", "-P-cbou",
                     user.prefix / f"share/man/man1/{name}.1")
        assert (result.returncode, result.stderr) == (0, "")
        return result.stdout

    assert "vpmu=NAME" in page("vpmu-qemu-x86_64")
    index = page("vpmu")
    commands = re.findall(r"^  (\w+) ", user.vpmu("--help").stdout, re.M)
    assert "run" in commands
    for command in commands:
        assert f"vpmu-{command}(1)" in index
        options = re.compile(r"^ +((?:-\w, )?--[\w-]+(?: \S+)?)", re.M)
        shown = page(f"vpmu-{command}").partition("\nOPTIONS")[2]
        for option in options.findall(user.vpmu(command, "--help").stdout):
            assert option in shown


@pytest.mark.parametrize("line, offered", [
    ("rep", "report replay repro"),
    ("run --determ", "--deterministic"),
    ("boot --roo", ""),
    ("doctor --self", "--selftest"),
    ("stat --pmu ze", "zen2 zen4"),
    ("run --pmu = of", "off"),
    ("run --accel ", "tcg kvm"),
    ("run --core fl", "flat"),
    ("run --clock ", "model"),
    ("run --quirk fixed-s", "fixed-sign-extend"),
    ("list q", "quirks"),
    ("list --pmu q", ""),
    ("report -i ", ""),
    ("run -- mktem", "mktemp"),
    ("run -- ls --determ", ""),
])
def test_completion(user, line, offered):
    script = """. "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
                _vpmu "$1" "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[@]}" """
    words = output("bash", "-c", script, user.prefix / "share/bash-completion/completions/vpmu",
                   user.program, *line.split(" "), **user.options())
    assert set(words.split()) == set(offered.split())


@pytest.mark.full_only
def test_the_package_serves_eight_at_once(tmp_path):
    output(ROOT / "scripts/build-deb", BUILD, tmp_path, env={**os.environ, "DEB_LEVEL": "1"})
    package, = tmp_path.glob("vpmu_*.deb")
    depends = output("dpkg-deb", "--field", package, "Depends")
    assert "libglib2.0" in depends and "libslirp0" in depends and "vpmu" not in depends
    assert "libzydis" in depends
    lintian = run("lintian", "--allow-root", "--fail-on", "error,warning", package)
    assert (lintian.returncode, lintian.stdout) == (0, "")
    assert "/usr/share/doc/vpmu/CHANGELOG.md" in output("dpkg-deb", "--contents", package)
    with ordinary_user() as user:
        output("dpkg-deb", "--extract", package, user.home.parent / "root")
        eight_at_once(settle(user, user.home.parent / "root/usr"))


@pytest.mark.full_only
def test_an_installed_clone_outlives_its_checkout(tmp_path):
    with ordinary_user() as user:
        prefix = user.home.parent / "prefix"
        output("git", "clone", ROOT, tmp_path / "clone")
        output("make", "-C", tmp_path / "clone", "install", f"PREFIX={prefix}", timeout=3600)
        shutil.rmtree(tmp_path / "clone")
        count_and_record(settle(user, prefix), "perf.data")
