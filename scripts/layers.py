# SPDX-License-Identifier: MIT
"""Usage: layers.py ROOT

Checks the shape of the C code, which Documentation/contributing/internals.md describes:

- A folder includes only the folders below it.
- Modules do not include each other in a circle. A module is NAME.c with NAME.h.
- Among the parts of the vpmu command, only cli/ prints or exits.
- Only an architecture's own folders ask which architecture it is.
"""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from os.path import normpath
from pathlib import Path

# Top down. Each layer may include those after it, and not the others in its own row.
LAYERS = [
    ["host/cli"],
    ["host/bench"],
    ["host/calibrate", "host/measure", "host/selftest"],
    ["host/lab"],
    ["host/profile"],
    ["host/vm"],
    ["host/qemu"],
    ["host/events"],
    ["host/monitor"],
    ["host/arch"],
    ["host/agent", "host/counted", "host/linux"],
    ["host/files", "host/kvm"],
    ["host/sources"],
    ["host/base"],
    ["include"],
]
ENGINE_LAYERS = [
    ["vpmu/context", "vpmu/models"],
    ["vpmu/driver", "vpmu/timing"],
    ["vpmu/sched", "vpmu/uarch"],
    ["vpmu/core"],
    ["include"],
]
# Tests may look into anything.
UNCHECKED = ["host/tests", "vpmu/tests"]

QUIET = [f"host/{name}"
         for name in "bench calibrate measure selftest lab profile events vm arch base".split()]
PRINTS_OR_EXITS = re.compile(
    r"\b(?:(?:v?printf|puts|putchar|perror|g_print|g_printerr|errx?|warnx|_?exit|_Exit)\s*\("
    r"|stdout\b|stderr\b)")

ARCHITECTURE_FOLDERS = {"x86", "power", "ppc", "cell", "itanium"}
NAMES_AN_ARCHITECTURE = re.compile(
    r"\b(?:(?:VPMU_ARCHITECTURE|EM)_(?!NONE)\w+|TARGET_(?:I386|X86_64|PPC\w*|ARM|AARCH64)"
    r"|__(?:x86_64|i386|powerpc\w*|PPC\w*|arm|aarch64)__)\b")

INCLUDE = re.compile(r'^\s*#\s*include\s+["<]([^">]+)[">]', re.M)
COMMENT_OR_STRING = re.compile(r"""/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'""", re.S)


def within(path: Path, folders: list[str]) -> str | None:
    return next((folder for folder in folders if path.is_relative_to(folder)), None)


def line_at(text: str, match: re.Match[str]) -> int:
    return text.count("\n", 0, match.end()) + 1


def included(path: Path, sources: dict[Path, str]) -> Iterator[tuple[int, Path]]:
    """The project's own headers, found as the compiler finds them."""
    for match in INCLUDE.finditer(sources[path]):
        for folder in path.parent, *path.parents[1:], Path("include"), Path("host"), Path("vpmu"):
            if (header := Path(normpath(folder / match[1]))) in sources:
                yield line_at(sources[path], match), header
                break


def depth_of(path: Path, layers: list[list[str]]) -> int | None:
    return next((depth for depth, row in enumerate(layers) if within(path, row)), None)


def may_include(path: Path, header: Path) -> bool:
    layers = ENGINE_LAYERS if path.is_relative_to("vpmu") else LAYERS
    own, other = depth_of(path, layers), depth_of(header, layers)
    if own is None or other is None:
        return False
    return own < other or within(path, layers[own]) == within(header, layers[other])


def check_layers(sources: dict[Path, str]) -> Iterator[str]:
    for path in sources:
        if depth_of(path, LAYERS + ENGINE_LAYERS) is None:
            yield f"{path}: its folder has no layer in scripts/layers.py"
            continue
        for line, header in included(path, sources):
            if not may_include(path, header):
                yield f"{path}:{line}: includes {header}, which is not in a layer below"


def check_circles(sources: dict[Path, str]) -> Iterator[str]:
    uses: defaultdict[Path, set[Path]] = defaultdict(set)
    for path in sources:
        module = path.with_suffix("")
        uses[module] |= {header.with_suffix("") for _, header in included(path, sources)} - {module}
    while True:
        try:
            TopologicalSorter({module: sorted(used) for module, used in uses.items()}).prepare()
            return
        except CycleError as error:
            circle = error.args[1][::-1]
            yield "a circle of includes: " + " -> ".join(map(str, circle))
            uses[circle[0]].remove(circle[1])


def find_in_code(path: Path, text: str, pattern: re.Pattern[str]) -> Iterator[str]:
    code = COMMENT_OR_STRING.sub(lambda match: "\n" * match[0].count("\n"), text)
    for match in pattern.finditer(code):
        yield f"{path}:{line_at(code, match)}: {match[0].rstrip('( ')}"


def check_words(sources: dict[Path, str]) -> Iterator[str]:
    for path, text in sources.items():
        if within(path, QUIET):
            for found in find_in_code(path, text, PRINTS_OR_EXITS):
                yield f"{found} is for host/cli; return a GError, or call g_message()"
        # The public headers define the names.
        if not ARCHITECTURE_FOLDERS & set(path.parts) and not path.is_relative_to("include"):
            for found in find_in_code(path, text, NAMES_AN_ARCHITECTURE):
                yield f"{found} is for an architecture's own folder; add to its descriptor"


def main(root: Path) -> int:
    files = sorted(file.relative_to(root) for top in ("include", "vpmu", "host")
                   for file in (root / top).rglob("*.[ch]"))
    sources = {path: (root / path).read_text() for path in files if not within(path, UNCHECKED)}
    faults = [*check_layers(sources), *check_circles(sources), *check_words(sources)]
    for fault in faults:
        print(fault, file=sys.stderr)
    return bool(faults)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    sys.exit(main(Path(sys.argv[1])))
