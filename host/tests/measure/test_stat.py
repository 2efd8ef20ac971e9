# SPDX-License-Identifier: MIT
"""`vpmu stat` counts from the host what the programs' sources work out, and what perf counts."""

import csv
import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.linux_guest import COUNTED, KERNELS, parse_stat, symbols
from support.product import FLAT, ROOT, VPMU
from support.profiling import SPINNER, Place

EVENTS = "instructions:u,branches:u"
PIPELINE = ["/bin/sh", "-c", "seq 500 | sort -r | wc -l"]
QUARTER_TURNS = 250007

THREADS_CLOCK_AND_CHANCE = """
import os, random, threading, time
numbers = []

def work():
    end = time.monotonic() + 0.01
    while time.monotonic() < end:
        numbers.append(random.random())
    time.sleep(random.random() / 100)

threads = [threading.Thread(target=work) for _ in range(4)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
print(len(numbers), sum(numbers), time.time(), os.urandom(4), {str(n) for n in range(9)})
"""


@pytest.fixture
def place(tmp_path):
    shutil.copytree(COUNTED, tmp_path, dirs_exist_ok=True)
    return Place(tmp_path)


def calculated(program):
    return [symbols(program)[f"total_{event}"] for event in ("instructions", "branches", "cycles")]


def values(output):
    return [count.value for count in parse_stat(output)]


@pytest.mark.parametrize("program, options", [
    ("threads", ["--smp", 4, "--kernel", "6.1"]),
    ("fork", ["--smp", 2, "--pmu", "zen4", "--icount"]),
    ("async_signals", ["--pmu", "off"]),
])
def test_a_command_and_its_children_count_as_calculated(place, program, options):
    result = place.vpmu("stat", "-x,", "-e", f"{EVENTS},cycles:u", *FLAT, *options, "--",
                        f"./{program}")
    assert values(result.stderr) == calculated(program)


def test_a_core_leaves_the_exact_counts_as_calculated(place):
    result = place.vpmu("stat", "-x,", "-e", f"{EVENTS},cycles:u", "--smp", 2, "--", "./fork")
    instructions, branches, cycles = values(result.stderr)
    assert [instructions, branches] == calculated("fork")[:2]
    # Skylake has four slots a cycle, and a slot holds at most a fused pair.
    assert 8 * cycles >= instructions


@pytest.mark.parametrize("kernel", KERNELS)
def test_host_and_guest_agree_on_one_run_of_a_pipeline(place, kernel):
    result = place.vpmu("stat", "-x,", "-e", EVENTS, "--smp", 2, "--kernel", kernel, "--",
                        "./launcher", *PIPELINE)
    lines, *guests = result.stdout.split()
    assert lines == "500"
    assert values(result.stderr) == [int(guest, 16) + own for guest, own
                                     in zip(guests, calculated("launcher"))]


def test_perf_stat_agrees_on_a_pipeline_and_does_not_notice_the_host(place):
    # A shell's count depends on the order of its children, so none may be preempted or wait.
    fixed = ["--root", "--warmup", 1, "--deterministic", "--"]
    command = ["./launcher", *PIPELINE]
    ours = place.vpmu("stat", "-x,", "-e", EVENTS, *fixed, *command)
    perfs = place.vpmu("stat", "-o", "ours", *fixed, "perf", "stat", "-x,", "-e", EVENTS, *command)
    assert values(ours.stderr) == values(perfs.stderr)


def test_other_processes_count_only_with_all(place):
    # The warm-up leaves a process spinning, and the measured run finds that it is there.
    script = ["--smp", 2, "--warmup", 1, "--", "sh", "-c",
              "[ -e /run/again ] && exec ./long_loop; : >/run/again; while :; do :; done &"]
    loop = calculated("long_loop")[0]
    rows = list(csv.reader(place.vpmu("stat", "-x,", "-A", "-e", "instructions:u",
                                      *script).stderr.splitlines()))
    assert [row[0] for row in rows] == ["CPU0", "CPU1"]
    # A million is ample for the shell that becomes the program.
    assert loop < sum(int(row[1]) for row in rows) < loop + 10**6
    everything = place.vpmu("stat", "-x,", "-a", "-e", "instructions:u", *script)
    assert values(everything.stderr)[0] > loop + 10**6


def test_intervals_and_parts_add_up(place):
    place.vpmu("stat", "--json", "--split", "-I", 10, "-o", "counts", "--privilege", "u", "-e",
               "Inst_Retired:Any_P,cpu/event=0xc4,umask=0/,instructions:uk,r40f0", "--",
               "./long_loop")
    rows = [json.loads(line) for line in (place.path / "counts").read_text().splitlines()]

    def total(event, part):
        return sum(int(row["counter-value"]) for row in rows
                   if (row["event"], row["part"]) == (event, part))

    instructions, branches, _ = calculated("long_loop")
    assert len({row["interval"] for row in rows}) > 1
    assert total("Inst_Retired:Any_P", "all") == instructions
    assert total("cpu/event=0xc4,umask=0/", "all") == branches
    user, kernel, interrupt = (total("instructions:uk", part)
                               for part in ("user", "kernel", "interrupt"))
    assert user == instructions and kernel and interrupt
    assert user + kernel + interrupt == total("instructions:uk", "all")
    assert {(row["counter-value"], row["fidelity"]) for row in rows
            if row["event"] == "r40f0"} == {("<not supported>", "absent")}


def test_a_kernel_with_interrupts_off_counts_as_calculated(place):
    def taken_branches(rounds):
        said = place.vpmu("stat", "-x,", "--split", "--deterministic", "-e", "cond-taken",
                          "--append", f"rounds={rounds}", "--boot", SPINNER).stderr
        return {row[-1]: int(row[0]) for row in csv.reader(said.splitlines())}

    few, many = taken_branches(10), taken_branches(20)
    # Each round has two loops, whose last turns fall through, and goes back once.
    assert many["kernel"] - few["kernel"] == 10 * (4 * QUARTER_TURNS - 2 + 1)
    assert many["interrupt"] == few["interrupt"]


def test_the_commands_status_and_streams_pass_through(place):
    result = place.vpmu("stat", "--deterministic", "--env", "A=b", "--warmup", 2, "--", "sh", "-c",
                        "cat; echo >>/tmp/runs; wc -l </tmp/runs; echo $A; exit 3",
                        input="typed\n", status=3)
    assert result.stdout == "typed\n3\nb\n"
    assert "# exact" in result.stderr and "for this core: Intel Skylake" in result.stderr


def test_a_command_that_never_ran_has_no_count(place):
    said = place.vpmu("stat", "-x,", "-e", "cycles", "--", "./missing", status=127).stderr
    assert "cannot run './missing'" in said and "cycles" not in said


@pytest.mark.one_in(2)
@pytest.mark.parametrize("command", [
    ["python3", "script.py"],
    ["gcc", "-O2", "-o", "/tmp/demo", "demo.c"],
], ids=["python", "gcc"])
def test_deterministic_runs_give_one_count(place, command, request):
    shutil.copy(ROOT / "guest-tests/linux/demo.c", place.path)
    (place.path / "script.py").write_text(THREADS_CLOCK_AND_CHANCE)

    def boot(number):
        result = place.run("env", f"NOISE={'x' * number}", VPMU, "stat", "--deterministic", "-x,",
                           "--throwaway", "/tmp", "-e", f"{EVENTS},cycles:u", "--", *command)
        assert result.returncode == 0, result.stderr
        return result.stdout, *values(result.stderr)

    # Running them at once loads the host.
    boots = 10 if request.config.getoption("--full") else 2
    with ThreadPoolExecutor(5) as pool:
        assert len(set(pool.map(boot, range(boots)))) == 1


def test_a_deterministic_kernel_stops_at_the_instruction_that_ends_it(place):
    def boot(_):
        return place.vpmu("stat", "--deterministic", "-x,", "-e", "instructions", "--append",
                          "rounds=1", "--boot", SPINNER).stderr.partition(",")[0]

    with ThreadPoolExecutor(4) as pool:
        assert len(set(map(int, pool.map(boot, range(12))))) == 1


@pytest.mark.parametrize("arguments, cause, cure", [
    (["stat"], "measure one thing", "--attach"),
    (["stat", "-e", "instrucions", "--", "true"], "unknown event", "nearest are instructions"),
    (["stat", "-e", "BR_INST_RETIRED:CONDITONAL", "--", "true"], "unknown event",
     "nearest are BR_INST_RETIRED:CONDITIONAL"),
    (["stat", "-e", "cycles,", "--", "true"], "unknown event ''", "nearest"),
    (["stat", "-e", "cpu/event=0x1000/", "--", "true"], "bad term", "umask"),
    (["stat", "-e", "cpu/event=0xc0,config1=1/", "--", "true"], "takes none", "list events"),
    (["stat", "-e", "cpu/event=0xb7,umask=1,offcore_rsp=0x4000/", "--", "true"], "reserves",
     "list events"),
    (["stat", "-e", "cpu/event=0xcd,umask=1,ldlat=3,config1=4/", "--", "true"], "bad term",
     "one number each"),
    (["stat", "-e", ",".join(["cycles"] * 33), "--", "true"], "33 events", "at most 32"),
    (["stat", "--deterministic", "--smp", 2, "--", "true"], "one emulated vCPU", "leave out"),
    (["stat", "-o", "nowhere/file", "--", "true"], "cannot write", "another file"),
    (["stat", "--attach", "nothing"], "cannot attach", "--monitor"),
    (["stat", "--attach", "nothing", "--smp", 2], "--smp is for a guest", "leave it out"),
    (["stat", "-e", "stalled-cycles-backend", "--boot", SPINNER], "absent", "vpmu list events"),
    (["record", "-e", "cycles,branches", "--", "true"], "one event", "choose"),
    (["record", "-c", 0, "--", "true"], "bad -c", "from 1"),
    (["record", "--symbols", "/etc/passwd", "--boot", SPINNER], "line 1", "kallsyms"),
    (["report"], "cannot read 'perf.data'", "vpmu record"),
    (["report", "-i", "loop"], "not a profile", "vpmu record"),
])
def test_a_mistake_gets_one_line(place, arguments, cause, cure):
    [line] = place.vpmu(*arguments, status=125).stderr.splitlines()
    assert cause in line and cure in line


@pytest.mark.parametrize("pmu", ["zen2", "p4"])
def test_another_pmus_event_is_refused_even_if_libpfm4_would_encode_it(place, pmu):
    result = place.run("env", "LIBPFM_ENCODE_INACTIVE=1", VPMU, "stat", "--pmu", pmu, "-e",
                       "skl::BR_INST_RETIRED", "--", "true")
    assert result.returncode == 125
    assert f"unknown event 'skl::BR_INST_RETIRED' on {pmu}" in result.stderr


@pytest.mark.parametrize("pmu, name, wanted", [
    ("skylake", "br_inst_retired:conditional:u",
     ["skl::BR_INST_RETIRED:CONDITIONAL:k=0:u=1", "r1c4,", "fidelity exact", "privilege user\n",
      "COND = 0x01, alias of CONDITIONAL", "modifier c, default 0"]),
    ("skylake", "cpu-cycles", ["alias of UNHALTED_CORE_CYCLES", "fidelity modelled"]),
    ("skylake", "INST_RETIRED:ANY_P:c=2", ["r20000c0", "counts nothing", "fidelity absent"]),
    ("zen2", "RETIRED_INSTRUCTIONS:c=1:i", ["counts cycles without instructions"]),
    ("skylake", "INST_RETIRED:ANY_P:t=1", ["r2000c0", "fidelity absent"]),
    ("haswell", "INST_RETIRED:ANY_P:u=0:k=1", ["privilege kernel\n"]),
    ("zen2", "retired_near_returns:uk", ["rc8,", "counts returns", "user and kernel"]),
    ("skylake", "llc-loads:u", ["counts loads-from-l3 + loads-from-memory\n", "modelled"]),
    ("p4", "LLC-loads", ["counts loads-from-l2 + loads-from-l3 + loads-from-memory\n"]),
    ("skylake", "dTLB-loads", ["r81d0", "counts loads\n"]),
    ("haswell", "dTLB-loads", ["r81d0", "counts loads + extra-loads\n", "fidelity modelled"]),
    ("skylake", "rtm_retired:aborted", ["r4c9", "counts nothing", "fidelity exact", "no TSX"]),
    ("zen2", "dTLB-loads", ["rff45"]),
    ("zen2", "dTLB-store-misses", ["counts store-tlb-walks\n"]),
    ("power9", "branch-load-misses", ["r400f6"]),
    ("k8", "rC0:k", ["counts instructions", "privilege kernel\n"]),
])
def test_list_events_describes_a_name(place, pmu, name, wanted):
    lines = place.vpmu("list", "events", "-v", "--pmu", pmu, name).stdout.splitlines()
    text = "".join(" ".join(line.split()) + "\n" for line in lines)
    assert [part for part in wanted if part not in text] == [], text


@pytest.mark.parametrize("name, with_core, when_flat", [
    ("INST_RETIRED:ANY_P:c=2", "absent", "modelled"), ("UOPS_ISSUED:ANY", "modelled", "absent"),
    ("cycles", "modelled", "modelled")])
def test_list_events_gives_the_fidelity_with_the_chosen_core(place, name, with_core, when_flat):
    for options, fidelity in ([], with_core), (FLAT, when_flat):
        said = place.vpmu("list", "events", *options, name).stdout
        assert f"fidelity {fidelity} " in " ".join(said.split()) + " "
