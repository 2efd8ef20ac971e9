# SPDX-License-Identifier: MIT
"""Usage: bench_gate.py [LANGUAGE]...

Tries the verdicts of `vpmu bench`, with its default events and threshold. For each language it
saves a baseline, and compares 20 harmless changes with it. A compiled program also gets slower in
one function. Prints a row for each language, and exits with 1 if any verdict was wrong.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
SOURCES = ROOT / "guest-tests/linux/gated/words"
PATH = "/usr/bin:/bin"
MARK = "Unrelated code goes here.\n"
REGRESSED = 123
SLOWDOWN = 0.03
OTHER_USERS = 65534, 4321


@dataclass
class Language:
    source: str
    build: str
    command: str
    # The rest are text that has no effect, with {n} for a number.
    comment: str
    variable: str
    function: str
    statement: str
    is_compiled: bool = False


LANGUAGES = {
    "c++": Language("words.cc", "c++ -O2 -g -o words words.cc", "./words", "// {n}\n",
                    "char unused{n}[{n}] = {{ 1 }};\n",
                    "void unused(volatile int *x) {{ {body} }}\n", "*x += {n}; ", True),
    "rust": Language("words.rs", "rustc -O -g words.rs", "./words", "// {n}\n",
                     "#[used] static UNUSED: [u8; {n}] = [1; {n}];\n",
                     "#[used] static KEPT: fn(*mut u32) = a_spare;\n"
                     "fn a_spare(x: *mut u32) {{ unsafe {{ {body} }} }}\n",
                     "x.write_volatile({n}); ", True),
    "go": Language("words.go", "go build -o words words.go", "./words", "// {n}\n",
                   "var unused = [{n}]byte{{1}}\nfunc init() {{ unused[0]++ }}\n",
                   "var kept func(x *[100]int)\nfunc init() {{ kept = spare }}\n"
                   "func spare(x *[100]int) {{ {body} }}\n", "x[{n}] += {n}; ", True),
    "python": Language("words.py", "", "python3 words.py", "# {n}\n", "unused = 'x' * {n}\n",
                       "def unused(x):\n    {body}\n", "x += {n}; "),
    "node": Language("words.js", "", "node words.js", "// {n}\n",
                     "const unused = 'x'.repeat({n});\n", "function unused(x) {{ {body} }}\n",
                     "x += {n}; "),
    "java": Language("Words.java", "javac Words.java", "java Words", "// {n}\n",
                     "static int[] unused = new int[{n}];\n",
                     "static void unused(int x) {{ {body} }}\n", "x += {n}; "),
}


class Project:
    def __init__(self, top: Path, language: Language, name: str) -> None:
        self.top, self.language, self.user = top, language, os.geteuid()
        self.path = top / language.source / name
        self.path.mkdir(parents=True)
        self.source = Path(shutil.copy(SOURCES / language.source, self.path))
        self.variables = {"PATH": PATH, "GOCACHE": str(top / "go-cache"), "HOME": str(top)}

    def edit(self, old: str, new: str) -> None:
        text = self.source.read_text()
        assert old in text
        self.source.write_text(text.replace(old, new))

    def add(self, text: str) -> None:
        self.edit(MARK, MARK + text)

    def build(self) -> None:
        subprocess.run(self.language.build, shell=True, cwd=self.path, env=self.variables,
                       check=True)

    def bench(self, option: str, baseline: Path) -> tuple[int, dict[str, Any]]:
        cache = self.top / f"cache-{self.user}"
        cache.mkdir(exist_ok=True)
        os.chown(cache, self.user, -1)
        result = subprocess.run(
            [str(self.top / "bin/vpmu"), "bench", option, str(baseline), "--json", "-", "--",
             *self.language.command.split()], cwd=self.path, user=self.user, text=True,
            env={**self.variables, "VPMU_CACHE": str(cache)}, stdin=subprocess.DEVNULL,
            capture_output=True)
        if result.returncode not in (0, REGRESSED):
            sys.exit(f"{self.path}: {result.stderr}")
        return result.returncode, json.loads(result.stdout)["benchmarks"][0]["measures"]


def give_away(project: Project, user: int) -> None:
    """Only root can, and anybody else has one more rebuild."""
    if not os.geteuid():
        project.user = user
        os.chown(project.path, user, user)


def add_files(project: Project) -> None:
    for number in range(5):
        (project.path / f"notes-{number}.txt").write_text("unrelated")


def harmless_changes(language: Language) -> Iterator[tuple[str, Callable[[Project], object]]]:
    """Each is made in a new clone, which is then built. The name is that of its directory."""
    def adding(text: str) -> Callable[[Project], None]:
        return lambda project: project.add(text)

    def giving(user: int) -> Callable[[Project], None]:
        return lambda project: give_away(project, user)

    for name in "a", "rebuilt", "a/few/levels/down", "long-" * 30, "busy-1", "busy-2":
        yield name, lambda project: None
    for user in OTHER_USERS:
        yield f"user-{user}", giving(user)
    yield "old-source", lambda project: os.utime(project.source, (0, 0))
    yield "more-files", add_files
    yield "host-variable", lambda project: project.variables.update(UNUSED="x" * 1000)
    yield "comments", adding("".join(language.comment.format(n=n) for n in range(20)))
    for size in 8, 100, 1000:
        yield f"variable-{size}", adding(language.variable.format(n=size))
    for count in 1, 3, 5, 8, 20:
        body = "".join(language.statement.format(n=n + 1) for n in range(count))
        yield f"function-{count}", adding(language.function.format(body=body))


def compare(project: Project, baseline: Path) -> tuple[int, dict[str, Any]]:
    project.build()
    spinners = [subprocess.Popen(["sh", "-c", "while :; do :; done"])
                for _ in range(2 * project.path.name.startswith("busy"))]
    try:
        return project.bench("--baseline", baseline)
    finally:
        for spinner in spinners:
            spinner.kill()
            spinner.wait()


def is_blamed(result: tuple[int, dict[str, Any]], event: str, function: str) -> bool:
    blamed = result[1][event].get("blame")
    return result[0] == REGRESSED and bool(blamed) and function in blamed[0]["function"]


def try_slowdowns(top: Path, language: Language, baseline: Path) -> list[bool]:
    """Each comes with one of the unrelated edits."""
    [stored] = json.loads(baseline.read_text())["benchmarks"].values()
    [share] = [function["total"] / stored["counts"]["instructions:u"]
               for name, function in stored["profiles"]["instructions:u"].items()
               if "checksum" in name]
    caught = []
    for name, change in list(harmless_changes(language))[-5:]:
        slower = Project(top, language, f"slower-{name}")
        change(slower)
        slower.edit("= 400000", f"= {round(400000 * (1 + SLOWDOWN / share))}")
        caught.append(is_blamed(compare(slower, baseline), "instructions:u", "checksum"))
        missing = Project(top, language, f"misses-{name}")
        change(missing)
        missing.edit("= 0x3ff", "= 0x3ffff")
        caught.append(is_blamed(compare(missing, baseline), "cycles:u", "walk"))
    return caught


def try_language(top: Path, name: str) -> bool:
    language, baseline = LANGUAGES[name], top / f"{name}.json"
    first = Project(top, language, "first")
    first.build()
    saved = first.bench("--save-baseline", baseline)[1]
    results = {}
    for label, change in harmless_changes(language):
        project = Project(top, language, label)
        change(project)
        results[label] = compare(project, baseline)
    failures = [label for label, (status, _) in results.items() if status]
    same = sum(not any(each["change"] for each in measures.values())
               for _, measures in results.values())
    caught = try_slowdowns(top, language, baseline) if language.is_compiled else []
    cells = [name, f"{len(failures)} of {len(results)} {' '.join(failures)}".strip(), str(same),
             *(f"{saved[event]['spread']:.2f}%, "
               f"{max(abs(each[event]['change']) for _, each in results.values()):.2f}%"
               for event in saved),
             *(f"{sum(caught[kind::2])} of {len(caught) // 2}" if caught else "-"
               for kind in range(2))]
    print("| " + " | ".join(cells) + " |", flush=True)
    return not failures and all(caught)


def main(names: list[str]) -> int:
    if not set(names) <= LANGUAGES.keys():
        sys.exit(__doc__)
    print("| Language | False failures | Unchanged | Instructions: spread, largest change "
          "| Cycles: the same | 3% caught | Misses caught |\n" + "|---" * 7 + "|", flush=True)
    with tempfile.TemporaryDirectory() as directory, ThreadPoolExecutor(2) as pool:
        top = Path(directory)
        top.chmod(0o755)
        # Other users may be unable to reach the build.
        for part in "bin", "lib", "share":
            shutil.copytree(ROOT / "build" / part, top / part, symlinks=True)
        return not all(list(pool.map(lambda name: try_language(top, name), names or LANGUAGES)))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
