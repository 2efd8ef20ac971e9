# SPDX-License-Identifier: MIT
"""The manual's links lead somewhere, its index is whole, and the paths that it names exist."""

import re
from collections import Counter

import pytest

from support.product import ROOT

INDEX = ROOT / "Documentation/README.md"
MANUAL = sorted(INDEX.parent.rglob("*.md"))
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *MANUAL]
SOURCE_FOLDERS = ("vpmu/", "host/", "guest-tests/", "include/", "scripts/", "Documentation/",
                  ".ci/")

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def prose(page):
    return re.sub(r"^ *```.*?^ *```", "", page.read_text(), flags=re.M | re.S)


def anchors(page):
    """As GitHub makes them: a repeated heading gets -1, -2 and so on."""
    names = Counter(re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
                    for heading in re.findall(r"^#+ (.*)", prose(page), re.M))
    return {f"{name}-{n}" if n else name for name, count in names.items() for n in range(count)}


def relative_links(page):
    targets = re.findall(r"\]\(([^)\s]+)", re.sub(r"`[^`]*`", "", prose(page)))
    return [target for target in targets if not re.match(r"\w+:", target)]


def linked_file(page, link):
    path = link.partition("#")[0]
    return (page.parent / path).resolve() if path else page


def broken_links(page):
    def resolves(link):
        file, anchor = linked_file(page, link), link.partition("#")[2]
        return file.exists() and (not anchor or anchor in anchors(file))

    return [link for link in relative_links(page) if not resolves(link)]


def path_exists(path):
    """A word in capitals, such as NAME, stands for any name. {a,b} needs both."""
    if choice := re.search(r"\{(.*?)\}", path):
        return all(path_exists(path.replace(choice[0], word, 1)) for word in choice[1].split(","))
    return (ROOT / path).exists() or any(ROOT.glob(re.sub(r"\b[A-Z]{2,}\b", "*", path)))


def missing_paths(page):
    words = [word for code in re.findall(r"`([^`]*)`", prose(page)) for word in code.split()]
    return [word for word in words if word.startswith(SOURCE_FOLDERS) and not path_exists(word)]


@each_page
def test_links_and_anchors_resolve(page):
    assert broken_links(page) == []


@each_page
def test_named_paths_exist(page):
    assert missing_paths(page) == []


def test_the_index_lists_every_page():
    listed = {linked_file(INDEX, link) for link in relative_links(INDEX)}
    assert set(MANUAL) - listed - {INDEX} == set()


def test_the_checks_find_what_is_wrong(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# It's `here`\n"
                    "[a](#its-here) [b](page.md#gone) [c](gone.md) [d](#a-comment)\n"
                    "`host/tests/` `host/gone.c` `scripts/NAME.py` `host/{tests,gone}/`\n"
                    "```sh\n# a comment\n```\n")
    assert broken_links(page) == ["page.md#gone", "gone.md", "#a-comment"]
    assert missing_paths(page) == ["host/gone.c", "host/{tests,gone}/"]
