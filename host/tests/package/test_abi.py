# SPDX-License-Identifier: MIT
"""The libraries keep to their stored baseline, and the check tells breaks from additions."""

import sys

import pytest

from support.product import BUILD, ROOT, run

HEADER = """
#define T_LIMIT 8
enum t_kind { T_ONE, T_TWO };
struct t_config { int size; char tag; long period; void (*notify)(int); };
struct t_pair { struct t_half { int low; } half; struct { int in; } unnamed; int high; };
int t_open(const struct t_config *config);
"""
SOURCE = "int t_open(void) { return 0; }"


def abi(*arguments):
    return run(sys.executable, "-B", ROOT / "scripts/abi.py", *arguments)


def toy(directory, action, baseline, header=HEADER, source=SOURCE, *flags):
    (directory / "t.h").write_text(header)
    library = directory / "libt.so"
    run("cc", "-shared", "-Wl,-soname,libt.so.0", *flags, "-o", library, "-xc", "-", input=source,
        check=True)
    return abi(action, baseline, directory, library)


@pytest.fixture(scope="module")
def baseline(tmp_path_factory):
    directory = tmp_path_factory.mktemp("abi")
    assert toy(directory, "baseline", directory / "abi.txt").returncode == 0
    assert str(directory) not in (directory / "abi.txt").read_text()
    return directory / "abi.txt"


def test_the_libraries_keep_to_the_baseline():
    result = abi("check", ROOT / "host/package/abi.txt", ROOT / "include/vpmu",
                 BUILD / "lib/libvpmu.so", BUILD / "lib/libvpmu-host.so")
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("old, new, named", [
    ("T_LIMIT 8", "T_LIMIT 9", "T_LIMIT"),
    ("T_ONE,", "T_ONE, T_HALF,", "T_TWO"),
    ("char tag;", "char tag; char in_padding;", ".period"),
    ("long period", "double period", ".period"),
    ("(*notify)(int)", "(*notify)(int, int)", ".notify"),
    ("int high;", "int high; int more;", "t_pair has size"),
    ("int low", "float low", "t_half .low"),
    ("int in;", "float in;", ".unnamed.in"),
    ("*config)", "*config, int flags)", "t_open is"),
    ("int t_open(void)", "static int t_open(void)", "exports t_open"),
])
def test_a_break_fails(tmp_path, baseline, old, new, named):
    result = toy(tmp_path, "check", baseline, HEADER.replace(old, new), SOURCE.replace(old, new))
    assert result.returncode == 1 and named in result.stderr


def test_private_symbols_are_not_stored(tmp_path):
    (tmp_path / "map").write_text("T_0 { global: t_*; };\nVPMU_PRIVATE { global: t_inner; };\n")
    result = toy(tmp_path, "baseline", tmp_path / "abi.txt", HEADER,
                 SOURCE + "void t_inner(void) {}", f"-Wl,--version-script={tmp_path}/map")
    assert result.returncode == 0, result.stderr
    stored = (tmp_path / "abi.txt").read_text()
    assert "exports t_open@T_0" in stored and "t_inner" not in stored


def test_additions_pass(tmp_path, baseline):
    header = HEADER.replace("T_TWO", "T_TWO, T_THREE").replace("(int);", "(int); long more;")
    result = toy(tmp_path, "check", baseline, header + "#define T_NEW 1\nvoid t_close(void);\n",
                 SOURCE + "void t_close(void) {}")
    assert result.returncode == 0, result.stderr
    assert "5 are new" in result.stdout
