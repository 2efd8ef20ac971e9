# SPDX-License-Identifier: MIT
"""Profiles of programs whose shares are known, as `vpmu report` and stock perf show them."""

import csv
import json
import re
import shutil
import signal
import struct
from collections import Counter
from xml.etree import ElementTree

import pytest

from support.linux_guest import KERNELS, NEWEST_KERNEL, one_boot
from support.product import ROOT, TIMEOUT
from support.profiling import PROFILED, SPINNER, SPINNER_SYMBOLS, Place, share, size_limit

THREAD_NAME = '<b>&\\x1b[1m;",\ufffd'
SHT_SYMTAB = 2
SVG = "{http://www.w3.org/2000/svg}"
BARE_METAL = ["--symbols", SPINNER_SYMBOLS, "--boot", SPINNER]


@pytest.fixture
def place(tmp_path):
    return Place(tmp_path)


@pytest.fixture(scope="module",
                params=[one_boot("record", kernel) for kernel in [*KERNELS, "newest"]])
def linux(request, tmp_path_factory):
    """A profile of three programs: from a share, from the guest's own /run, and from an overlay."""
    place = Place(tmp_path_factory.mktemp("record"))
    shutil.copytree(PROFILED, place.path, dirs_exist_ok=True)
    place.options["env"]["HOME"] = str(tmp_path_factory.mktemp("home"))
    place.vpmu("record", "-g", "-e", "instructions", "-c", 100003, "--smp", 2, "--kernel",
               NEWEST_KERNEL if request.param[1] == "newest" else request.param[1],
               "--throwaway", place.options["env"]["HOME"], "--", "sh", "-ec",
               "./shares; cp deep /run; /run/deep; cp shares ~/copy; cp *.so ~; ~/copy 5; "
               "dd if=/dev/zero bs=1 count=2000 status=none >~/zeros")
    return place


def of_task(paths, task):
    return [(path, weight) for path, weight in paths if path[0] == task]


def perf_shares(place, *options):
    rows = place.perf("report", "--stdio", "--no-children", "-g", "none", "--sort", "dso,sym",
                      "--percentage", "relative", *options)
    shares = Counter()
    for percent, name, symbol in re.findall(r"([\d.]+)% +(\S+) +\[.\] (\S+)", rows):
        shares[name, symbol] += float(percent)
    return shares


def test_shares_and_callers_in_linux(linux):
    # Timer interrupts take a share that depends on the host's speed.
    paths = [(path, weight) for path, weight in of_task(linux.folded(), "shares")
             if not any(name.startswith(("asm_", "entry_")) for name in path)]
    assert share(paths, "main", "calls_own", "three_quarters") == pytest.approx(75, abs=1)
    assert share(paths, "main", "calls_library", "one_quarter") == pytest.approx(25, abs=1)


def test_stock_perf_finds_the_same_symbols(linux):
    theirs = perf_shares(linux)
    ours = Counter()
    for weight, _, _, name, symbol in csv.reader(linux.vpmu("report", "-x,").stdout.splitlines()):
        ours[name.replace("[kernel]", "[kernel.kallsyms]"), symbol] += int(weight)
    for function in [("shares", "three_quarters"), ("libquarter.so", "one_quarter"),
                     ("deep", "in_handler"), ("[kernel.kallsyms]", "chacha_permute")]:
        assert theirs[function] == pytest.approx(100 * ours[function] / sum(ours.values()),
                                                 abs=0.02)
    chains = " ".join(linux.perf("script", "-F", "ip,sym").split()[1::2])
    assert "one_quarter calls_library main" in chains


def test_chains_cross_signals_threads_the_vdso_and_the_kernel(linux):
    paths = [";".join(path) for path, _ in linux.folded()]
    for pattern in [r"deep;_start;.*;main;raises;.*;in_handler$",
                    r"deep;_start;.*;main;reads_clock;clock_gettime;\w*clock_gettime$",
                    r"deep;_start;.*;main(;descends){100}$",
                    r"deep;_start;.*;main;reads_random;\w*read;(\w*syscall_cancel;)*"
                    r"entry_SYSCALL_64.*;chacha_permute$",
                    r"shares;_start;.*;three_quarters;asm_sysvec_apic_timer_interrupt;.*hrtimer",
                    r"copy;_start;.*;main;calls_library;one_quarter$",
                    r".*;in_thread$",
                    r".*;do_syscall_64;.*;ovl_\w+"]:
        assert any(re.match(pattern, path) for path in paths), pattern


def test_a_file_is_whole_even_if_its_pages_were_locked(linux):
    """Sixty copies spin for 2 * 250,007 instructions: five samples each, but for interrupts."""
    weights = [(weight, path[-2:]) for path, weight in of_task(linux.folded(), "deep")
               if path[-1] == "in_copy" or "memfd:" in path[-1]]
    assert {tuple(end) for _, end in weights} == {("runs_copy", "in_copy")}
    assert sum(weight for weight, _ in weights) == pytest.approx(60 * 500014, rel=0.1)


def test_a_file_that_could_not_be_copied_whole_stays_out_of_perfs_cache(place):
    limit = 32 << 20
    source = (f"char padding[{limit}] = {{ 1 }};"
              "int main(void) { for (volatile int i = 0; i < 1000000; i++); }")
    place.run("cc", "-o", "big", "-xc", "-", input=source, check=True)
    record = ["record", "-e", "instructions:u", "-c", 100003, "--", "sh", "-ec",
              "cp big /run; /run/big"]

    def cached_copies():
        files = (place.path / "home/.debug/[vpmu]").glob("*/elf")
        return [path.read_bytes() for path in files if path.stat().st_size > limit // 2]

    said = place.vpmu(*record, preexec_fn=size_limit(limit)).stderr
    assert "some samples may have no symbols" in said and "File too large" in said
    assert not cached_copies()
    place.vpmu(*record)
    assert cached_copies() == [(place.path / "big").read_bytes()]


def check_rally(place, *options):
    """Every frame that only one of two processes can have is in that one's samples."""
    place.vpmu("record", "-g", "-e", "instructions", "-c", 1009, *options, "--", "./rally")
    paths = [path for path, _ in place.folded()]
    marks = {"pings": r"pings|ksys_read|ksys_write",
             "pongs": r"pongs|(__)?sys_(recv|send)(from|to)?"}
    for task, mark in marks.items():
        # Until they have their names, both are rally.
        proven = [path for path in paths if path[0] not in ("rally", "init")
                  and any(re.fullmatch(mark, name) for name in path[1:])]
        assert {path[0] for path in proven} == {task}
        switching = [path for path in proven if "__schedule" in path and path[-1] != "__schedule"]
        assert len(switching) > 10
        assert all(path.count(task) == 2 for path in switching if "main" in path)
    idle = [path for path in paths if "do_idle" in path]
    assert all(path[0].startswith("swapper/") for path in idle)
    if "-a" not in options:
        # Linux copies a new name over the old one a byte at a time.
        renames = [("init", "rally"), *(("rally", task) for task in marks)]
        assert {path[0] for path in paths} <= {new[:done] + old[done:] for old, new in renames
                                               for done in range(len(new) + 1)}
    assert "guest" not in {path[0] for path in paths}


@pytest.mark.parametrize("options", [
    ["--kernel", "6.12", "--smp", 1],
    pytest.param(["--kernel", "6.1", "--smp", 2, "-a"], marks=pytest.mark.full_only),
    pytest.param(["--kernel", "6.1", "--smp", 3], marks=pytest.mark.full_only),
    pytest.param(["--kernel", "6.12", "--append", "mitigations=auto pti=on", "-a"],
                 marks=pytest.mark.full_only),
    pytest.param(["--kernel", NEWEST_KERNEL, "--smp", 2], marks=pytest.mark.full_only, id="newest"),
    pytest.param(["--pmu", "power8", "-a"], marks=pytest.mark.full_only),
    pytest.param(["--pmu", "power9", "--smp", 2], marks=pytest.mark.full_only),
], ids=lambda options: "".join(map(str, options)))
def test_a_sample_in_mid_switch_goes_to_the_task_whose_stack_it_has(place, options):
    programs = PROFILED.with_name("profiled-powerpc") if "--pmu" in options else PROFILED
    shutil.copy(programs / "rally", place.path)
    check_rally(place, *options)


def test_report_needs_only_the_file(linux, place):
    shutil.copy(linux.path / "perf.data", place.path)
    wanted = linux.folded()
    (linux.path / "shares").rename(linux.path / "away")
    assert place.folded() == wanted
    # Without the cache perf has no kernel symbols, and must not take the host's.
    rows = place.run("perf", "report", "--stdio", "--no-children", "-g", "none").stdout
    assert "[k] 0x" in rows and not re.search(r"\[k\] (?!0x)", rows)


def test_a_guests_names_stay_text(linux):
    assert of_task(linux.folded(), THREAD_NAME.replace(";", ":"))
    linux.vpmu("report", "--flamegraph", "graph.svg")
    graph = ElementTree.parse(linux.path / "graph.svg")
    boxes = {box.get("data-name"): box for box in graph.iter(f"{SVG}g")}
    assert boxes[THREAD_NAME].findtext(f"{SVG}title").startswith(THREAD_NAME)
    assert float(boxes["calls_own"].get("data-share")) > 0
    assert "\x1b" not in linux.perf("script", "-F", "comm")


def test_awkward_symbols_stay_text(place):
    name = '=a,"b"<\x1b]0;\x07'
    (place.path / "map").write_bytes(f"\ufeff\r\n0x100000\tT\t{name}\r\r200000 D end".encode())
    place.vpmu("record", "--symbols", "map", "--append", "rounds=50", "--boot", SPINNER)
    plain = name.replace("\x1b", "\\x1b").replace("\x07", "\\x07")
    assert plain in place.vpmu("report").stdout
    assert json.loads(place.vpmu("report", "--json").stdout.splitlines()[0])["symbol"] == plain
    assert next(csv.reader(place.vpmu("report", "-x,").stdout.splitlines()))[4] == "'" + plain


def test_an_elf_file_is_refused_wherever_it_is_cut(place):
    whole = SPINNER_SYMBOLS.read_bytes()
    section_headers = int.from_bytes(whole[40:48], "little")
    for size, part in [(1, "ELF header"), (4, "ELF header"), (63, "ELF header"),
                       (64, "program headers"), (len(whole) // 2, "section headers"),
                       (section_headers, "section headers"), (len(whole) - 1, "section headers")]:
        (place.path / "cut").write_bytes(whole[:size])
        said = place.vpmu("record", "--symbols", "cut", "--boot", SPINNER, status=125).stderr
        assert f"'cut' are cut short: the file lacks some of its {part};" in said, size


def test_an_elf_file_is_refused_if_it_ends_within_its_symbols(place):
    """Some tools put sections after their headers."""
    whole = bytearray(SPINNER_SYMBOLS.read_bytes())
    [header] = [at for at in range(int.from_bytes(whole[40:48], "little"), len(whole), 64)
                if whole[at + 4] == SHT_SYMTAB]
    offset, size = struct.unpack_from("<QQ", whole, header + 24)
    struct.pack_into("<Q", whole, header + 24, len(whole))
    (place.path / "cut").write_bytes(whole + whole[offset:offset + size - 1])
    said = place.vpmu("record", "--symbols", "cut", "--boot", SPINNER, status=125).stderr
    assert "lacks some of its sections;" in said


@pytest.mark.parametrize("options", [
    ["--kernel", "6.12"],
    *(pytest.param(options, marks=pytest.mark.full_only) for options in [
        ["--kernel", "6.1"], ["--pmu", "power9"], ["--pmu", "power9", "--kernel", "6.1"]]),
], ids="".join)
def test_a_kallsyms_that_is_cut_short_is_refused(place, options):
    whole = place.vpmu("run", "--root", *options, "--", "cat", "/proc/kallsyms").stdout
    kernel = whole[:whole.rindex("\n", 0, whole.index("\t[")) + 1]

    def complaint(text):
        (place.path / "map").write_text(text)
        return place.vpmu("record", "--symbols", "map", "--boot", "nothing", status=125).stderr

    assert all("cannot read the image" in complaint(text) for text in (whole, kernel))
    assert "cut short in its last line" in complaint(whole[:whole.rindex("\t") - 1])
    for part in (0.01, 0.3, 0.6, 0.9):
        assert "cut short before _" in complaint(
            kernel[:kernel.index("\n", int(len(kernel) * part)) + 1]), part


def test_shares_and_callers_with_interrupts_off(place):
    place.vpmu("record", "-g", "-e", "instructions", "-c", 100003, "--pmu", "off", "--append",
               "rounds=1000", *BARE_METAL)
    # The firmware's share depends on the host's speed.
    paths = [(path, weight) for path, weight in place.folded("--no-inline") if "main" in path]
    assert share(paths, "main", "calls_first", "three_quarters") == pytest.approx(75, abs=1)
    assert share(paths, "main", "calls_second", "one_quarter") == pytest.approx(25, abs=1)
    theirs = perf_shares(place, "--symbols", "three_quarters,one_quarter")
    assert theirs["[kernel.kallsyms]", "three_quarters"] == pytest.approx(75, abs=1)


def test_a_short_period_is_raised_and_the_weights_still_add_up(place):
    said = place.vpmu("record", "-e", "instructions", "-c", 1, "--append", "rounds=100",
                      *BARE_METAL).stderr
    raised = int(re.search(r"a period of 1 is too short to sustain, and was raised to (\d+)",
                           said)[1])
    weight = sum(weight for path, weight in place.folded("--no-inline") if "quarter" in path[-1])
    assert weight == pytest.approx(100 * 8 * 250007, abs=2 * raised + 5000)


def test_ctrl_c_leaves_a_whole_file_and_keeps_the_last(place):
    (place.path / "perf.data").write_text("older")
    with place.started("record", "-c", 100003, "--append", "rounds=1000000000",
                       *BARE_METAL) as recorder:
        place.await_profile(recorder, 100000)
        recorder.send_signal(signal.SIGINT)
        said = recorder.communicate(timeout=TIMEOUT)[1]
    assert recorder.returncode == -signal.SIGINT
    samples = re.search(r"wrote (\d+) samples", said)[1]
    assert place.vpmu("report").stdout.startswith(f"{samples} samples")
    assert len(place.perf("script", "-F", "ip").split()) == int(samples)
    assert (place.path / "perf.data.old").read_text() == "older"


def test_a_full_disk_is_a_clear_error(place):
    [line] = place.vpmu("record", "-o", "/dev/full", "--append", "rounds=1000000000", *BARE_METAL,
                        status=125).stderr.splitlines()
    assert "No space left on device" in line and "free some space" in line


def test_the_stored_profile_still_opens(place):
    """A released version recorded `shares 4` every 1,000,003 instructions. Never change it."""
    paths = place.folded("-i", ROOT / "host/tests/stored/profiles/shares.1")
    assert [(path[-3:], weight) for path, weight in paths] == [
        (["main", "calls_own", "three_quarters"], 4 * 1000003),
        (["main", "calls_library", "one_quarter"], 4 * 1000003)]


def test_a_damaged_profile_is_refused(place):
    place.vpmu("record", "-g", "--append", "rounds=20", *BARE_METAL)
    whole = (place.path / "perf.data").read_bytes()
    for size in 50, 200, len(whole) // 2, len(whole) - 1:
        (place.path / "cut").write_bytes(whole[:size])
        result = place.vpmu("report", "-i", "cut", status=125)
        assert not result.stdout and re.search("cut short|not a profile", result.stderr)


def test_the_guests_own_perf_data_has_its_kernel_symbols_on_the_host(tmp_path_factory, place):
    place.options["env"]["HOME"] = str(tmp_path_factory.mktemp("home"))
    shutil.copy(PROFILED / "deep", place.path)
    place.vpmu("run", "--", "perf", "record", "-o", "perf.data", "-e", "instructions:k", "-c",
               200003, "./deep")
    shares = perf_shares(place)
    assert ("[kernel.kallsyms]", "chacha_permute") in shares
    assert "perf report" in place.vpmu("report", status=125).stderr
