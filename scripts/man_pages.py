# SPDX-License-Identifier: MIT
"""Usage: man_pages.py VPMU SOURCE_DIR OUTPUT_DIR

Writes the man pages. Commands and options come from `vpmu --help`, and so from the tables that
parse them. SOURCE_DIR has the prose: whole pages as NAME.1, and a command's as COMMAND.roff.
"""

import re
import subprocess
import sys
from pathlib import Path

OPTION = re.compile(r"  ((?:-\w, )?--\S+) (\S*) +(.*)")


def escape(text: str) -> str:
    return r"\&" + text.replace("\\", r"\e").replace("-", r"\-").replace("'", r"\(aq")


def ask(*command: str) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def command_page(name: str, help_text: str, prose: str) -> str:
    usage, summary, *rest = help_text.splitlines()
    lines = [".SH NAME", rf"vpmu\-{name} \- {summary[0].lower()}{summary[1:-1]}",
             ".SH SYNOPSIS", f".B vpmu {name}", escape(usage.partition(f"vpmu {name}")[2].strip()),
             prose.strip(), ".SH OPTIONS"]
    for line in filter(None, rest):
        if option := OPTION.fullmatch(line):
            flags, argument, meaning = map(escape, option.groups())
            lines += [".TP", rf"\fB{flags}\fR \fI{argument}\fR", meaning]
        elif line.endswith(":"):
            lines.append(f".SS {line[:-1]}")
        else:
            lines += [".PP", escape(line)]
    return "\n".join(filter(None, [*lines, ".SH SEE ALSO", ".BR vpmu (1)\n"]))


def main(vpmu: str, source: Path, output: Path) -> None:
    version = ask(vpmu, "--version").split()[1]
    commands = re.findall(r"^  (\w+) +(.*)", ask(vpmu, "--help"), re.M)
    index = "\n".join(f".TP\n.BR vpmu\\-{name} (1)\n{escape(text)}." for name, text in commands)
    pages = {page.stem: page.read_text().replace("@COMMANDS@", index)
             for page in source.glob("*.1")}
    for name, _ in commands:
        prose = source / f"{name}.roff"
        pages[f"vpmu-{name}"] = command_page(name, ask(vpmu, name, "--help"),
                                             prose.read_text() if prose.exists() else "")
    for name, body in pages.items():
        title = f'.TH {name.upper()} 1 "" "vpmu {version}" "vpmu manual"\n.nh\n.ad l\n'
        (output / f"{name}.1").write_text(title + body)


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
