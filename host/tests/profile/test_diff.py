# SPDX-License-Identifier: MIT
"""`vpmu diff`, after one line has changed in a program of many functions."""

import re
from xml.etree import ElementTree

import pytest

from support.product import assert_refused
from support.profiling import line_of, one_profile

FUNCTIONS = 150
CHANGED = 77
ROUNDS, MORE = 1000, 60000
FUNCTION = """
__attribute__((noipa)) static void work{number}(void)
{{
\tfor (volatile int i = 0; i < {rounds}; i++); /* first of {number} */
\tfor (volatile int i = 0; i < 2000; i++);
\tfor (volatile int i = 0; i < 2000; i++);
}}
"""


def write_program(path, preamble="", more=0):
    bodies = [FUNCTION.format(number=number, rounds=ROUNDS + more * (number == CHANGED))
              for number in range(FUNCTIONS)]
    calls = "".join(f"\twork{number}();\n" for number in range(FUNCTIONS))
    path.write_text(f"{preamble}{''.join(bodies)}\nint main(void)\n{{\n{calls}}}\n")


@one_profile("rebuilt")
def record_rebuilt(place):
    """The new one has another name, and code and lines before the rest that move all of that."""
    for name, changes in ("old", {}), ("new", {
            "preamble": 'void unused(void)\n{\n\t__asm__(".skip 1000");\n}\n', "more": MORE}):
        write_program(place.path / "many.c", **changes)
        place.sh(f"gcc -O1 -g many.c -o {name}-program")
        for kind, options in ("exact", ["--exact"]), ("samples", ["-g", "-c", 5003]):
            place.vpmu("record", *options, "-e", "instructions:u", "-o", f"{name}.{kind}", "--",
                       f"./{name}-program")
        place.sh(f"rm {name}-program")


@pytest.mark.parametrize("kind", ["exact", "samples"])
def test_the_changed_function_and_line_are_all_that_is_shown(rebuilt, kind):
    function, line = rebuilt.rows("diff", f"old.{kind}", f"new.{kind}")
    assert (function["kind"], function["symbol"]) == ("function", f"work{CHANGED}")
    assert (line["kind"], line["symbol"]) == ("line", f"work{CHANGED}")
    assert line["line"] == line_of(rebuilt.path / "many.c", f"first of {CHANGED} ")
    # A round loads, adds, stores, loads, compares and branches.
    for row in function, line:
        assert row["new"] - row["old"] == pytest.approx(6 * MORE, abs=(kind != "exact") * 10006)


def test_with_no_floor_no_other_line_of_the_program_has_changed(rebuilt):
    rows = rebuilt.rows("diff", "old.exact", "new.exact", "--floor", 0, "--line", "many.c")
    assert [(row["kind"], row["new"] - row["old"]) for row in rows] == [
        ("function", 6 * MORE), ("line", 6 * MORE)]
    assert rows[1]["old"] > 6 * ROUNDS


def test_the_text_states_the_floor_and_shows_the_source(rebuilt):
    text = rebuilt.vpmu("diff", "old.samples", "new.samples").stdout
    assert re.search(r"The floor is \d+, or 0.1% of the total, and 4 standard errors", text)
    assert f"first of {CHANGED}" in text
    assert f"-{6 * MORE} " in rebuilt.vpmu("diff", "new.exact", "old.exact").stdout


def test_in_the_flame_graph_only_what_has_grown_is_red(rebuilt):
    rebuilt.vpmu("diff", "old.exact", "new.exact", "--flamegraph", "changes.svg")
    colours = {box.get("data-name"): bytes.fromhex(box.find("{*}rect").get("fill")[1:])
               for box in ElementTree.parse(rebuilt.path / "changes.svg").findall("{*}g")}
    works = {name: red > blue for name, (red, _, blue) in colours.items()
             if name.startswith("work")}
    assert len(works) == FUNCTIONS
    assert [name for name, is_red in works.items() if is_red] == [f"work{CHANGED}"]


def test_lines_are_found_again_after_one_is_put_among_their_like(place):
    loop = "\tfor (volatile int i = 0; i < {}; i++);\n"
    same = [loop.format(1000), loop.format(3000), loop.format(1000)]
    for lines in same + same, [*same, loop.format(7000), *same]:
        (place.path / "a.c").write_text(f"int main(void)\n{{\n{''.join(lines)}}}\n")
        place.sh("gcc -O1 -g a.c -o a")
        place.vpmu("record", "--exact", "-e", "instructions:u", "--", "./a")
    [_, line] = place.rows("diff", "--line", "a.c")
    assert (line["line"], line["old"]) == (6, 0)


def test_lines_are_found_again_in_a_file_of_another_name(place):
    for name, changes in ("old", {}), ("new", {"preamble": "\n\n", "more": MORE}):
        write_program(place.path / f"{name}.c", **changes)
        place.sh(f"gcc -O1 -g {name}.c -o {name}")
        place.vpmu("record", "--exact", "-e", "instructions:u", "--", f"./{name}")
    rows = place.rows("diff", "--floor", 0, "--line", "old.c", "--line", "new.c")
    assert [(row["kind"], row["new"] - row["old"]) for row in rows] == [
        ("function", 6 * MORE), ("line", 6 * MORE)]
    assert rows[1]["line"] == line_of(place.path / "new.c", f"first of {CHANGED} ")


def test_code_that_got_no_sample_is_not_called_new(rebuilt):
    rebuilt.sh("gcc -O1 -g many.c -o new-program")
    rebuilt.vpmu("record", "-e", "instructions:u", "-c", 100003, "-o", "few", "--", "./new-program")
    assert rebuilt.rows("diff", "few", "new.exact") == []


def test_a_filter_may_leave_nothing_of_one_side(rebuilt):
    rows = rebuilt.rows("diff", "old.exact", "new.exact", "--object", "new-program")
    assert (rows[0]["symbol"], rows[0]["old"]) == (f"work{CHANGED}", 0)


def test_functions_of_one_name_do_not_cancel(place):
    """Each version is in a directory of its own."""
    loop = "for (volatile int i = 0; i < {}; i++);"
    helper = "static void helper() {{ {} }}\nvoid {}() {{ helper(); }}\n"
    for version, rounds in ("old", (10000, 30000)), ("new", (30000, 10000)):
        for folder, count in zip("xy", rounds):
            (place.path / version / folder).mkdir(parents=True)
            (place.path / version / folder / "util.cc").write_text(
                helper.format(loop.format(count), folder))
        lambdas = "".join(f"call([]() {{ {loop.format(2 * count)} }});\n" for count in rounds)
        (place.path / version / "main.cc").write_text(
            "void x(), y();\ntemplate <class F> static inline void call(F f) { f(); }\n"
            f"int main() {{ x(); y();\n{lambdas}}}\n")
        place.sh(f"cd {version}; g++ -O1 -g main.cc ?/util.cc -o a")
        place.vpmu("record", "--exact", "-e", "instructions:u", "--", f"{version}/a")
    assert sorted(row["new"] - row["old"] for row in place.rows("diff")
                  if row["kind"] == "function") == [-240000, -120000, 120000, 240000]


def test_lines_that_have_moved_are_not_guessed_at_without_their_texts(place):
    loops = [f"for (volatile int i = 0; i < {rounds}; i++);\n" for rounds in (10, 50000, 20)]
    for name, between in ("old", ""), ("new", "/* a remark */\n"):
        (place.path / "a.c").write_text(f"int main(void)\n{{\n{between.join(loops)}}}\n")
        place.sh(f"gcc -O1 -g a.c -o {name}")
    place.sh("touch -d '1 minute ago' old")
    for name in "old", "new":
        place.vpmu("record", "--exact", "-e", "instructions:u", "--", f"./{name}")
    result = place.vpmu("diff", "--line", "a.c", "--json")
    assert result.stdout == "" and "cannot match the lines of 1 " in result.stderr


def test_a_mistake_is_refused_and_no_profile_is_replaced(rebuilt):
    for arguments, word in [(["old.exact"], "two profiles"), (["old.exact", "nothing"], "nothing"),
                            (["--floor", "lots"], "--floor"),
                            (["old.exact", "new.exact", "--flamegraph", "new.exact"], "replace")]:
        assert_refused(rebuilt.vpmu("diff", *arguments, status=125), word)
