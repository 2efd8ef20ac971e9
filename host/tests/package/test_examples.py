# SPDX-License-Identifier: MIT
"""The examples of the README, the manual and the last release's README work as they are written."""

import os
import re
import shlex
import shutil

import pytest

from support.example_props import CANNOT_RUN, COMMON, FRAGMENTS, NEEDS, SCENES, SLOW, Scene
from support.examples import examples, lines_missing
from support.kvm_host import needs
from support.product import BUILD, ROOT, run

RELEASE = re.search(r"^RELEASE := (\w+)", (ROOT / "Makefile").read_text(), re.M)[1]
PAGES = {str(path.relative_to(ROOT)): path.read_text()
         for path in [ROOT / "README.md", *sorted((ROOT / "Documentation").rglob("*.md"))]}
PAGES[f"{RELEASE}/README.md"] = run("git", "-C", ROOT, "show", f"{RELEASE}:README.md").stdout
EXAMPLES = {page: examples(text) for page, text in PAGES.items()}


def look_up(table, page, example, default=None):
    return next((value for pattern, value in table.items()
                 if re.search(pattern, f"{page}: {example.text}")), default)


def uses_archive(page):
    return "tar -xf vpmu-" in PAGES[page]


def cases():
    for page, found in EXAMPLES.items():
        group = pytest.mark.xdist_group("archive" if uses_archive(page) else page)
        for index, example in enumerate(found):
            marks = [group]
            if not example.command:
                reason = FRAGMENTS.get(example.language, "it is a part of a file, and no command")
            else:
                reason = look_up(CANNOT_RUN, page, example)
            if reason:
                marks.append(pytest.mark.skip(reason=f"{page}: `{example.title}`: {reason}"))
            elif look_up({SLOW: True}, page, example):
                marks.append(pytest.mark.full_only)
            yield pytest.param(page, index, marks=marks, id=f"{page}-{index}")


class Reader:
    """Works through one page, in a directory of its own."""

    def __init__(self, page, path, props, archive):
        self.page, self.work, self.exports = page, path / "work", []
        shutil.copytree(props, self.work, symlinks=True)
        for folder in path / "home", self.work / "tools":
            folder.mkdir()
        self.env = {"PATH": f"{self.work}/tools:{BUILD}/bin:/usr/bin:/bin", "ROOT": ROOT,
                    "HOME": path / "home", "ARCHIVE": archive, "PYTHONDONTWRITEBYTECODE": "1",
                    "PKG_CONFIG_PATH": self.work / "prefix/lib/pkgconfig",
                    **{name: value for name, value in os.environ.items()
                       if name in ("XDG_CACHE_HOME", "VPMU_CACHE")}}

    def bash(self, script):
        """The output goes to a file, as `perf record` would write its samples to a pipe."""
        output = self.work.parent / "output"
        lines = [f"exec >{shlex.quote(str(output))} 2>&1", *self.exports, script]
        result = run("bash", "-ec", "\n".join(lines), cwd=self.work, env=self.env, timeout=900)
        return result.returncode, output.read_text(errors="replace")

    def follow(self, example):
        scene = look_up(SCENES, self.page, example, Scene())
        status, printed = self.bash(scene.before)
        assert status == 0, printed
        status, printed = self.bash(example.command)
        assert status == scene.status, f"{example.text}\n{printed}"
        assert [line for line in lines_missing(example.shown, printed)
                if not re.search(scene.varies, line)] == [], printed
        if example.command.startswith("export "):
            self.exports.append(example.command)


@pytest.fixture(scope="session")
def props(tmp_path_factory):
    path = tmp_path_factory.mktemp("props")
    result = run("bash", "-ec", COMMON, cwd=path, env={"PATH": "/usr/bin:/bin", "ROOT": ROOT})
    assert result.returncode == 0, result.stderr
    return path


@pytest.fixture(scope="session")
def readers():
    return {}


@pytest.mark.parametrize("page, index", cases())
def test_example(page, index, readers, props, tmp_path_factory, request):
    """A page's examples build on each other, so choose whole pages, as with `-k ci.md`."""
    example = EXAMPLES[page][index]
    for part in look_up(NEEDS, page, example, []):
        needs(part, f"{page}: `{example.title}`: ")
    if page not in readers:
        archive = request.getfixturevalue("archive") if uses_archive(page) else ""
        readers[page] = Reader(page, tmp_path_factory.mktemp("example"), props, archive)
    readers[page].follow(example)


def test_the_last_releases_readme_is_among_them():
    if not (ROOT / ".git").exists() or run("git", "-C", ROOT, "cat-file", "-e", RELEASE).returncode:
        pytest.skip("this checkout lacks the project's history")
    assert len(EXAMPLES[f"{RELEASE}/README.md"]) > 10


@pytest.mark.parametrize("pattern", [*CANNOT_RUN, *NEEDS, *SCENES])
def test_each_exception_still_has_its_example(pattern):
    assert any(look_up({pattern: True}, page, example)
               for page, found in EXAMPLES.items() for example in found)


def test_examples_are_found_and_wrong_output_is_noticed():
    found = examples("```sh\na \\\n  b\nc\n```\n```\nd\n```\n"
                     "```console\n$ e\n12 cycles\nf g\n```\n")
    assert [example.command for example in found] == ["a \\\n  b", "c", "e"]
    assert lines_missing(found[2].shown, "  34 cycles # modelled\ng f\n") == ["f g"]
