# SPDX-License-Identifier: MIT
"""The real programs, and their inputs."""

import json
import lzma
import random
import re
from pathlib import Path
from typing import NamedTuple

from accuracy.machines import PROGRAMS, WORK, Command, on_host
from accuracy.results import HELD_OUT, TUNE, Choice

SQL = """
CREATE TABLE sale(id INTEGER PRIMARY KEY, customer INTEGER, item TEXT, price REAL);
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 60000)
INSERT INTO sale SELECT i, i * 7919 % 5003, 'item ' || (i * i % 997), i * 31 % 1000 / 4.0 FROM n;
CREATE INDEX by_customer ON sale(customer);
SELECT item, count(*), sum(price) FROM sale GROUP BY item ORDER BY 3 DESC, 1 LIMIT 10;
SELECT count(*) FROM sale a JOIN sale b USING (customer) WHERE a.id < 20000 AND a.price < b.price;
UPDATE sale SET price = price * 2 WHERE item LIKE '%7%';
SELECT total(price) FROM sale;
"""

PERL = r"""
while (<>) {
    $comments++ if s{//.*}{};
    $count{lc $_}++ for /[A-Za-z_]\w*/g;
}
@words = sort { $count{$b} <=> $count{$a} or $a cmp $b } keys %count;
printf "%s %d\n", $_, $count{$_} for @words[0 .. 19];
print "$comments\n";
"""

PYTHON = """
import difflib, textwrap
lines = open("text-1M").read(200000).splitlines()
edited = [line.replace("err", "fault") for number, line in enumerate(lines) if number % 17]
print(sum(map(len, difflib.unified_diff(lines, edited))))
print(len(textwrap.wrap(" ".join(lines), 60)))
print(difflib.SequenceMatcher(None, "".join(lines[:250]), "".join(edited[:250])).ratio())
"""

LUA = """
local function tree(depth)
    return depth == 0 and {} or { tree(depth - 1), tree(depth - 1) }
end
local function size(node)
    return node[1] and 1 + size(node[1]) + size(node[2]) or 1
end
local nodes, primes, composite = 0, 0, {}
for _ = 1, 200 do nodes = nodes + size(tree(10)) end
for _ = 1, 40 do
    for i = 1, 50000 do composite[i] = false end
    for i = 2, #composite do
        if not composite[i] then
            primes = primes + 1
            for j = i * i, #composite, i do composite[j] = true end
        end
    end
end
print(nodes, primes)
"""

JQ = """
reduce inputs as $order ({}; .[$order.city] += ($order.items | map(.price * .count) | add))
| to_entries | sort_by(-.value) | .[:10]
"""

AWK = """
{
    for (i = 1; i <= NF; i++)
        if (!seen[$i]++)
            letters += length($i)
    widths[int(length($0) / 10)]++
}
/^func / { split($0, parts, /[ (]+/); names[toupper(substr(parts[2], 1, 1))]++ }
END {
    for (i = 0; i < 10; i++)
        printf "%d %.2f%%\\n", 10 * i, 100 * widths[i] / NR
    print letters, names["T"]
}
"""

TCL = """
proc steps {n} {
    for {set count 0} {$n > 1} {incr count} {
        set n [expr {$n % 2 ? 3 * $n + 1 : $n / 2}]
    }
    return $count
}
proc main {} {
    foreach line [split [read [open text-1M] 800000] "\\n"] {
        foreach word [split [string trim $line]] {
            dict incr counts [string tolower $word]
        }
    }
    puts [lrange [lsort -stride 2 -index 1 -integer -decreasing $counts] 0 19]
    for {set n 1} {$n < 12000} {incr n} {
        lappend lengths [steps $n]
    }
    puts [tcl::mathfunc::max {*}$lengths]
}
main
"""

RUBY = """
Word = Struct.new(:text, :lines)
index = Hash.new { |words, text| words[text] = Word.new(text, []) }
File.binread("text-1M").each_line.with_index do |line, number|
  line.split.each { |text| index[text.downcase].lines << number }
end
index.values.max_by(10) { |word| [word.lines.size, word.text] }.each do |word|
  puts "#{word.text} #{word.lines.each_cons(2).sum { |a, b| (b - a)**2 }}"
end
"""


class Workload(NamedTuple):
    name: str
    half: str
    command: Command

    def files(self) -> list[Path]:
        """The program, the arguments that are paths, and the inputs."""
        program, *arguments = self.command
        return [Path(program), *(each for each in arguments if isinstance(each, Path)),
                *(WORK / name for name in INPUTS)]


INPUTS = ["text-1M", "text-2M", "text-8M", "orders.json", "source.i",
          "text-8M.xz", "notes.md", "script.tcl"]


def go_root() -> Path:
    return Path(on_host(["go", "env", "GOROOT"]).decode().strip())


def write_orders(path: Path) -> None:
    draw = random.Random(1).random
    with path.open("w") as file:
        for number in range(6000):
            items = [{"price": int(draw() * 500), "count": int(draw() * 9)}
                     for _ in range(1 + int(draw() * 5))]
            print(json.dumps({"id": number, "city": f"city {int(draw() * 300)}", "items": items}),
                  file=file)


def write_inputs() -> None:
    """The text is source code from Go's library."""
    source = go_root() / "src"
    text = b"".join(path.read_bytes() for package in ["net", "go", "runtime"]
                    for path in sorted((source / package).rglob("*.go")) if path.is_file())
    for megabytes in 1, 2, 8:
        (WORK / f"text-{megabytes}M").write_bytes(text[:megabytes << 20])
    write_orders(WORK / "orders.json")
    (WORK / "source.i").write_bytes((PROGRAMS / "structures.i").read_bytes())
    (WORK / "text-8M.xz").write_bytes(lzma.compress(text[:8 << 20], preset=0))
    # Markdown would take indented lines for code, and only copy them.
    (WORK / "notes.md").write_bytes(re.sub(rb"(?m)^[\t /]+", b"", text[:6 << 20]))
    (WORK / "script.tcl").write_text(TCL)


def tune_commands() -> dict[str, Command]:
    go = go_root()
    cc1 = on_host(["gcc", "-print-prog-name=cc1"]).decode().strip()
    return {
        "gzip": ["/usr/bin/gzip", "-9nc", "text-2M"],
        "xz": ["/usr/bin/xz", "-4c", "-T1", "text-1M"],
        "bzip2": ["/usr/bin/bzip2", "-c", "text-2M"],
        "zstd": ["/usr/bin/zstd", "-7c", "--single-thread", "--no-asyncio", "text-8M"],
        "sqlite": ["/usr/bin/sqlite3", "-init", "/dev/null", ":memory:", SQL],
        "perl": ["/usr/bin/perl", "-e", PERL, "text-2M", "text-1M"],
        "python": ["/usr/bin/python3", "-BS", "-c", PYTHON],
        # By default, how often it collects garbage depends on the machine's memory.
        "cc1": [cc1, "-quiet", "-fpreprocessed", "-O3", "-funroll-all-loops", "-g", "source.i",
                "-o", "-", "--param=ggc-min-expand=100", "--param=ggc-min-heapsize=131072"],
        "gofmt": [go / "bin/gofmt", *sorted((go / "src/go/types").glob("*.go"))],
        "ripgrep": ["/usr/bin/rg", "-j1", "--no-mmap", "--count-matches",
                    r"(?-u)\b[a-z]+[A-Z]\w*\(|[0-9]{3,}|\s[a-z]{8,}\s", *["text-8M"] * 4],
        "lua": ["/usr/bin/lua5.4", "-e", LUA],
        "jq": ["/usr/bin/jq", "-cn", JQ, "orders.json"],
        "unxz": ["/usr/bin/xz", "-dc", "-T1", "text-8M.xz"],
        "mawk": ["/usr/bin/mawk", AWK, "text-2M", "text-2M"],
        # It reads only its standard input.
        "pulldown-cmark": ["/bin/sh", "-c", 'exec "$0" -TFSP <notes.md',
                           Path("/usr/bin/pulldown-cmark")],
    }


def held_out_commands() -> dict[str, Command]:
    go = go_root()
    return {
        "lz4": ["/usr/bin/lz4", "-4c", "text-8M"],
        "brotli": ["/usr/bin/brotli", "-6c", "text-2M"],
        "ruby": ["/usr/bin/ruby", "--disable-gems", "-e", RUBY],
        "tcl": ["/usr/bin/tclsh8.6", "script.tcl"],
        "clang": ["/usr/bin/clang", "-O3", "-g", "-fdebug-compilation-dir=.", "-S", "-w",
                  "-o", "-", "source.i"],
        "go-objdump": [go / "pkg/tool/linux_amd64/objdump", go / "pkg/linux_amd64/go/parser.a"],
        "hexyl": ["/usr/bin/hexyl", "text-1M"],
        # By default, the size of its buffer depends on the machine's memory.
        "sort": ["/usr/bin/sort", "--parallel=1", "--buffer-size=64M", "-fu", "-k2,2", "text-8M"],
        "sed": ["/usr/bin/sed", "-En", r"s/([a-z]+)\.([A-Z][a-z]+)/\2(\1)/gp", "text-8M"],
        "grep": ["/usr/bin/grep", "-Eciw", "[a-z]+(ing|ed) (the|an?)|0x[0-9a-f]{4,}",
                 *["text-8M"] * 4],
    }


def chosen(choice: Choice) -> list[Workload]:
    write_inputs()
    tables = {TUNE: tune_commands(), HELD_OUT: held_out_commands()}
    return [Workload(name, half, command) for half, commands in tables.items()
            for name, command in commands.items() if choice.takes(name, half)]
