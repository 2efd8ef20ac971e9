# SPDX-License-Identifier: MIT
"""Programs as people ship them, whose code a profile must name."""

import re
import socket
import subprocess
from urllib.request import urlopen

import pytest

from support.profiling import await_condition, one_profile

PERIOD = 10007
# Each spins for at least 500,000 instructions.
CHURN = """__attribute__((noipa)) static void NAME(void) LABEL;
static void NAME(void) { for (volatile int i = 0; i < 100000; i++); }
int main(void) { NAME(); }"""
STUBS = """#include <stdlib.h>
#include <string.h>
char *volatile text = "";
int main(void) { long s = 0; for (int i = 0; i < 200000; i++) s += labs(i) + strlen(text);
return !s; }"""
INLINED = """static inline __attribute__((always_inline)) void inner(void)
{ for (volatile int i = 0; i < 100000; i++); }
static inline __attribute__((always_inline)) void middle(void) { inner(); }
int main(void)
{ middle(); }"""
DISCARDED = (CHURN.replace("LABEL", "") + "\nvolatile int v;\nvoid unused(void) {\n"
             + "v++;\n" * 900 + "}")
MISSIZED = CHURN.replace("LABEL", "") + '__asm__(".set a, main + 1; .size a, -0x300000");'

MANGLED = {
    "_RNvNtCs1234_5shelf4sort9by_weight": "shelf::sort::by_weight",
    "_ZN5shelf4sort7by_size17h0123456789abcdefE": "shelf::sort::by_size",
    "_ZN5shelf4sort7by_name17h0123456789abcdefE.llvm.123": "shelf::sort::by_name",
    "_ZN5shelf4findIiEEvT_": "void shelf::find<int>(int)",
    "_Z4wide" + "9something" * 200: f"wide({', '.join(['something'] * 200)})",
    "_RNvCs1234_5shelf10CFGBuilder": "shelf::CFGBuilder",
    # It binds 62 ** 10 lifetimes.
    "_RNvMINvC1a1bFGzzzzzzzzzz_EuEu1c": "_RNvMINvC1a1bFGzzzzzzzzzz_EuEu1c",
}
STUB_FLAGS = {"lazy": "", "bound": "-Wl,-z,now", "guarded": "-fcf-protection -Wl,-z,ibtplt",
              "static": "-static"}
INLINERS = {"gcc5": "gcc -g", "gcc4": "gcc -gdwarf-4 -gz", "split": "gcc -g -gsplit-dwarf",
            "clang": "clang -g"}


def build(place, program, source, compiler="gcc"):
    (place.path / f"{program}.c").write_text(source)
    place.sh(f"{compiler} -O1 {program}.c -o {program}")


def build_churn(place, name, flags="", symbol=None):
    label = f'__asm__("{symbol}")' if symbol else ""
    build(place, name, CHURN.replace("NAME", name).replace("LABEL", label), f"gcc {flags}")


def build_stripped(place):
    for name, flags in ("linked", "-Wl,--build-id=none"), ("hidden", ""), ("stale", ""):
        build_churn(place, name, f"-g {flags}")
        place.sh(f"objcopy --only-keep-debug {name} {name}.debug; strip {name}\n"
                 f"objcopy --add-gnu-debuglink={name}.debug {name}")
    place.sh("mkdir .debug; mv hidden.debug .debug; cp linked.debug stale.debug")
    build_churn(place, "packed")
    place.sh("objcopy --only-keep-debug packed mini; xz mini; strip packed\n"
             "objcopy --add-section .gnu_debugdata=mini.xz packed")


def build_twice_included(place):
    place.sh("mkdir x y")
    (place.path / "inner.h").write_text(INLINED.partition("int main")[0])
    (place.path / "x/a.c").write_text('#include "../inner.h"\nvoid a(void) { inner(); }')
    (place.path / "y/b.c").write_text('#include "../inner.h"\nvoid a(void);\n'
                                      "int main(void) { a(); inner(); }")
    place.sh("gcc -O1 -g x/a.c y/b.c -o twice")


@one_profile("shipped")
def record_shipped(place):
    commands = ["./linked", "./hidden", "./stale", "./packed", "chroot jail /bin/jailed",
                "unshare -m sh -ec 'mount -t tmpfs none jail; mkdir jail/in jail/old; "
                "mount --bind cell jail/in; cd jail; pivot_root . old; exec /in/contained'"]
    build_stripped(place)
    for name in "jailed", "contained":
        build_churn(place, name, "-static")
    place.sh("mkdir -p jail/bin cell; mv jailed jail/bin; mv contained cell")
    for number, symbol in enumerate(MANGLED):
        build_churn(place, f"mangled{number}", symbol=symbol)
        commands.append(f"./mangled{number}")
    for name, flags in STUB_FLAGS.items():
        build(place, name, STUBS, f"gcc -fno-builtin {flags}")
    for name, compiler in INLINERS.items():
        build(place, name, INLINED, compiler)
    build(place, "collected", DISCARDED, "gcc -g -ffunction-sections -Wl,--gc-sections")
    build(place, "missized", MISSIZED, "gcc -no-pie")
    build_twice_included(place)
    commands += [f"./{name}" for name in [*STUB_FLAGS, *INLINERS, "collected", "missized", "twice"]]
    place.vpmu("record", "-g", "-e", "instructions:u", "-c", PERIOD, "--root", "--", "sh", "-ec",
               ";".join(commands))
    # A profile has its names without the programs, and without the copies that perf reads.
    place.sh("find . -mindepth 1 -maxdepth 1 ! -name perf.data -exec rm -r {} +")


def heaviest(place, program, *options):
    return place.rows("report", "--object", program, *options)[0]


@pytest.mark.parametrize("program", ["linked", "hidden", "packed", "jailed", "contained"])
def test_a_stripped_or_confined_program_has_its_names(shipped, program):
    assert heaviest(shipped, program)["symbol"] == program


def test_another_builds_debug_file_is_not_used(shipped):
    assert heaviest(shipped, "stale")["symbol"] == "[stale]"


def test_no_line_is_of_code_that_the_linker_has_discarded(shipped):
    rows = shipped.rows("report", "--object", "collected", "--sort", "function,line")
    assert rows[0]["symbol"] == "NAME" and max(row["line"] for row in rows if row["self"]) <= 3


def test_a_symbol_with_an_absurd_size_harms_no_other(shipped):
    assert heaviest(shipped, "missized")["symbol"] == "NAME"


def test_a_header_is_one_file_by_whatever_path(shipped):
    rows = shipped.rows("report", "--object", "twice")
    assert [row["symbol"] for row in rows].count("inner") == 1


def test_names_are_demangled_and_lose_their_hashes(shipped):
    assert [heaviest(shipped, f"mangled{number}")["symbol"]
            for number in range(len(MANGLED))] == list(MANGLED.values())


@pytest.mark.parametrize("program", STUB_FLAGS)
def test_a_stub_has_the_name_of_its_function_and_its_caller(shipped, program):
    stubs = {"strlen@plt"} if program == "static" else {"strlen@plt", "labs@plt"}
    callees = shipped.rows("report", "--object", program, "--callees", "main")
    assert {row["symbol"] for row in callees if row["self"] > 5 * PERIOD} >= stubs


@pytest.mark.parametrize("program", INLINERS)
def test_inlined_functions_are_frames_with_the_lines_of_their_calls(shipped, program):
    path, _ = max(shipped.folded("--process", program), key=lambda item: item[1])
    assert path[-3:] == ["main", "middle", "inner"]
    rows = shipped.rows("report", "--object", program, "--sort", "function,line")
    assert {(row["symbol"], row["line"]) for row in rows if row["total"] > 30 * PERIOD and
            (row["file"] or "").endswith(f"/{program}.c")} == {
                ("inner", 2), ("middle", 3), ("main", 5)}
    whole = heaviest(shipped, program, "--no-inline", "--sort", "function,line")
    assert (whole["symbol"], whole["line"]) == ("main", 5)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def has_indexed(server):
    try:
        metrics = urlopen(f"{server}/metrics").read().decode()
        return re.search(r"found_debuginfo_total\S* 1", metrics)
    except OSError:
        return False


def test_a_debuginfod_server_is_asked_only_if_it_is_named(place, monkeypatch):
    build_churn(place, "served", "-g")
    place.sh("mkdir store; objcopy --only-keep-debug served store/served.debug; strip served")
    record = ["record", "-e", "instructions:u", "-c", PERIOD, "--", "./served"]
    port = free_port()
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    place.options["env"].update(no_proxy="127.0.0.1", DEBUGINFOD_CACHE_PATH=str(place.path / "got"))
    with subprocess.Popen(["debuginfod", "-p", str(port), "-d", ":memory:", "-F", "store"],
                          stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
                          **place.options) as server:
        try:
            await_condition(lambda: server.poll() or has_indexed(f"http://127.0.0.1:{port}"))
            place.vpmu(*record)
            assert heaviest(place, "served")["symbol"] == "[served]"
            place.options["env"]["DEBUGINFOD_URLS"] = f"http://127.0.0.1:{port}"
            place.vpmu(*record)
        finally:
            server.kill()
    row = heaviest(place, "served", "--sort", "function,line")
    assert (row["symbol"], row["line"]) == ("served", 2)


def test_a_program_that_is_written_over_gives_no_names_to_its_predecessor(place):
    for name in "before", "after":
        build_churn(place, name)
    place.vpmu("record", "--exact", "-e", "instructions:u", "--", "sh", "-ec",
               "cp before p; ./p; sleep 1; cp after p; ./p")
    weights = place.weights()
    assert weights["before"] == weights["after"] > 500000
