# SPDX-License-Identifier: MIT
"""`make lint` fails on code that breaks the project's shape, before it does anything slow."""

import shutil

import pytest

from support.product import ROOT, run

PASSED_ON = "the shape is right"


@pytest.fixture
def lint(tmp_path):
    """Lints a copy of the sources, with lines added to some files."""
    for top in "include", "vpmu", "host", "guest-tests", "scripts", ".ci":
        shutil.copytree(ROOT / top, tmp_path / top)
    shutil.copy(ROOT / "Makefile", tmp_path)
    # The next step of `make lint`.
    (tmp_path / "scripts/install-packages").write_text(f"#!/bin/sh\necho {PASSED_ON}\nexit 1\n")

    def with_lines(lines):
        for name, line in lines.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            with open(tmp_path / name, "a") as file:
                print(line, file=file)
        result = run("make", "-C", tmp_path, "lint")
        assert result.returncode != 0
        return result.stdout + result.stderr
    return with_lines


def test_includes_that_go_down_and_words_in_comments_pass(lint):
    assert PASSED_ON in lint({"host/measure/target.c": '#include "vm/log.h"',
                              "host/vm/log.c": '/* exit(1) */ char *x = "printf(EM_386)";'})


@pytest.mark.parametrize("lines, complaint", [
    ({"host/vm/log.c": '#include "cli/print.h"'}, "includes host/cli/print.h, which is not in a"),
    ({"host/vm/log.c": '#include "../lab/vcpu.h"'}, "includes host/lab/vcpu.h, which is not in a"),
    ({"host/vm/log.c": "#include <core/pmu.h>"}, "includes vpmu/core/pmu.h, which is not in a"),
    ({"vpmu/core/blob.c": '#include "context/context.h"'}, "includes vpmu/context/context.h"),
    ({"host/new/thing.c": ""}, "host/new/thing.c: its folder has no layer"),
    ({"host/vm/log.h": '#include "vm/qemu.h"'}, "a circle of includes"),
    ({"host/vm/a.c": '#include "b.h"', "host/vm/b.c": '#include "c.h"', "host/vm/a.h": "",
      "host/vm/b.h": "", "host/vm/c.h": '#include "a.h"'}, "a circle of includes"),
    ({"host/vm/log.c": "void quit(void) { exit(1); }"}, "exit is for host/cli"),
    ({"host/measure/target.c": "#ifdef __x86_64__"}, "__x86_64__ is for an architecture's own"),
    ({"host/profile/code.c": "int machine = EM_AARCH64;"}, "EM_AARCH64 is for an architecture's"),
], ids=["up", "up-by-dots", "into-the-engine", "up-in-the-engine", "no-layer", "circle-of-two",
        "circle-of-three", "exit", "architecture", "new-architecture"])
def test_lint_fails_on(lint, lines, complaint):
    output = lint(lines)
    assert complaint in output
    assert PASSED_ON not in output
