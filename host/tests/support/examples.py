# SPDX-License-Identifier: MIT
"""Finds the examples in a page of Markdown, and compares what they print with what it shows."""

import re
import shlex
import textwrap
from typing import NamedTuple

BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.M | re.S)
COMMAND = re.compile(r"^(?:.*<<EOF\n(?s:.*?)\nEOF|for (?s:.*?)\ndone.*|(?:.*\\\n)*.+)", re.M)


class Example(NamedTuple):
    language: str
    text: str
    shown: str = ""

    @property
    def command(self):
        """None if it is no command, as a piece of C is not."""
        if self.language == "python":
            return f"PYTHONPATH=host/python python3 -B -c {shlex.quote(self.text)}"
        return self.text if self.language == "sh" else None

    @property
    def title(self):
        return " ".join(self.text.split("\n")[0].partition("  #")[0].split())


def blocks(page):
    return [(language, textwrap.dedent(text)) for language, text in BLOCK.findall(page)]


def examples(page):
    """A block that names no language is a diagram, or output."""
    found = []
    for language, text in blocks(page):
        if language == "sh":
            found += [Example("sh", command) for command in COMMAND.findall(text)]
        elif language == "console":
            found += [Example("sh", *step.split("\n", 1))
                      for step in re.split(r"^\$ ", text, flags=re.M)[1:]]
        elif language == "python":
            printed = re.findall(r"^print.*# (.*\n)", text, re.M)
            found.append(Example(language, text, "".join(printed)))
        elif language:
            found.append(Example(language, text))
    return found


def words(line):
    return [word for word in re.findall(r"\w+", line) if not re.search(r"\d", word)]


def lines_missing(shown, printed):
    """Those whose words, numbers apart, are not all in one printed line and in that order."""
    def is_in(wanted, line):
        rest = iter(words(line))
        return all(word in rest for word in wanted)

    return [line for line in shown.splitlines()
            if not any(is_in(words(line), each) for each in printed.splitlines() or [""])]
