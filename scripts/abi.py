# SPDX-License-Identifier: MIT
"""Usage: abi.py check|baseline BASELINE HEADER_DIR LIBRARY...

Lists what programs may rely on, one fact a line. `baseline` stores the list, and `check` fails if
a stored fact no longer holds. Unlike a comparison of debug information, this sees macros, and
knows which structs may grow.
"""

import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Node = dict[str, Any]
# A fact's text, and perhaps a C expression whose value completes it.
Fact = tuple[str, str | None]

PREAMBLE = "# What programs may rely on. `make abi-baseline` writes this file.\n"
# Its symbols are for vpmu's own programs, and no installed header declares them.
PRIVATE_VERSION = "VPMU_PRIVATE"
PROBE = r"""
#include <stddef.h>
#include <stdio.h>
void number(const char *text, long long value) { printf("%s %lld\n", text, value); }
void string(const char *text, const char *value) { printf("%s %s\n", text, value); }
#define SHOW(text, value) _Generic(value, char *: string, default: number)(text, value)
"""


def output(*command: str | Path, text: str = "") -> str:
    result = subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True)
    if result.returncode:
        sys.exit(f"abi.py: {command[0]} failed")
    return result.stdout


def type_of(node: Node) -> str:
    """Clang names an unnamed type by its place in a file. Its spelling of bool varies."""
    kind = node["type"]["qualType"].replace("_Bool", "bool")
    return re.sub(r"(\w+::)*\((unnamed|anonymous) [^)]*\)", "{...}", kind)


def member_facts(record: Node, outer: str, path: str = "") -> Iterator[Fact]:
    index, nested = 0, record
    for node in record["inner"]:
        if node["kind"] == "RecordDecl":
            nested = node
            if "name" in node:
                yield from declared_facts(node)
        elif node["kind"] == "FieldDecl":
            member, kind = path + node.get("name", ""), type_of(node)
            if "name" in node:
                # The index shows a member that has been slipped into padding.
                yield f"{outer} .{member} is #{index}, {kind}, at", f"offsetof({outer}, {member})"
                member += "[0]" * kind.count("[") + "."
            if "{...}" in kind:
                yield from member_facts(nested, outer, member)
            index += 1


def may_grow(record: Node) -> bool:
    """The caller states its size, or else the library owns it and hands out one at a time."""
    first = next(node for node in record["inner"] if node["kind"] == "FieldDecl")
    return bool(first.get("name") == "size" or record["name"].endswith(("_info", "_moment")))


def declared_facts(node: Node) -> Iterator[Fact]:
    if node["kind"] in ("FunctionDecl", "VarDecl", "TypedefDecl"):
        yield f"{node['name']} is {type_of(node)}", None
    elif node["kind"] == "EnumDecl":
        for constant in node.get("inner", []):
            if constant["kind"] == "EnumConstantDecl":
                yield f"{constant['name']} =", constant["name"]
    elif node["kind"] == "RecordDecl" and node.get("completeDefinition"):
        name = f"{node['tagUsed']} {node['name']}"
        yield from member_facts(node, name)
        if not may_grow(node):
            yield f"{name} has size", f"sizeof({name})"


def macro_facts(source: str) -> Iterator[Fact]:
    for name, parameters, body in re.findall(r"^#define (\w+)(\(.*?\))?[ \t]+(\S.*)",
                                             source.replace("\\\n", " "), re.M):
        if parameters:
            yield f"{name}{parameters} is {' '.join(body.split('/*')[0].split())}", None
        else:
            yield f"{name} =", name


def header_facts(header: Path) -> list[str]:
    clang = ["clang", "-std=c11", f"-I{header.parent.parent}", "-xc"]
    tree = json.loads(output(*clang, "-fsyntax-only", "-Xclang", "-ast-dump=json", header))
    facts = list(macro_facts(header.read_text()))
    for node in tree["inner"]:
        place = node["loc"].get("expansionLoc", node["loc"])
        if place and "includedFrom" not in place and not node.get("isImplicit"):
            facts += declared_facts(node)
    body = "".join(f"SHOW({json.dumps(text)}, {value});" if value else f"puts({json.dumps(text)});"
                   for text, value in facts)
    with tempfile.TemporaryDirectory() as directory:
        probe = Path(directory, "probe")
        output(*clang, "-include", header, "-o", probe, "-",
               text=f"{PROBE}int main(void) {{ {body} }}")
        return [f"{header.name}: {line}" for line in output(probe).splitlines()]


def library_facts(library: str) -> list[str]:
    soname = re.findall(r"SONAME +(\S+)", output("objdump", "-p", library))[0]
    symbols = re.findall(r" [^A] (\S+)$", output("nm", "-D", "--defined-only", library), re.M)
    # A version that is no longer the default still serves the programs that were linked with it.
    return [f"{soname}: exports {symbol.replace('@@', '@')}" for symbol in sorted(symbols)
            if not symbol.endswith(f"@{PRIVATE_VERSION}")]


def main(action: str, baseline: Path, headers: Path, libraries: list[str]) -> None:
    facts = [fact for header in sorted(headers.glob("*.h")) for fact in header_facts(header)]
    facts += [fact for library in libraries for fact in library_facts(library)]
    if action == "baseline":
        baseline.write_text(PREAMBLE + "".join(f"{fact}\n" for fact in facts))
        return
    stored = baseline.read_text().removeprefix(PREAMBLE).splitlines()
    broken = [f"  {fact}\n" for fact in stored if fact not in facts]
    if broken:
        sys.exit(f"These no longer hold, which breaks programs:\n{''.join(broken)}"
                 "Restore them. If no release had them, run `make abi-baseline`.")
    print(f"All {len(stored)} stored facts hold; {len(set(facts) - set(stored))} are new.")


if __name__ == "__main__":
    if len(sys.argv) < 5 or sys.argv[1] not in ("check", "baseline"):
        sys.exit(__doc__)
    main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]), sys.argv[4:])
