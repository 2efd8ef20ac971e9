# SPDX-License-Identifier: MIT
"""`vpmu doctor --selftest` passes counters that are right, and only those."""

import re
import shlex
import shutil

import pytest

from support.linux_guest import COUNTED
from support.nested_rig import in_rig
from support.product import BUILD, LINUX_MODELS, POWER_MODELS, VPMU, assert_refused, run, vpmu

PROGRAM = BUILD / "share/vpmu/selftest"
EVENTS = ["instructions:u", "branches:u"]
PROGRAMS = ["loop", "calls", "system calls", "counter reads", "context switches"]
GOOD = "count\tinstructions:u\tloop\t1000\t1000\n"
IN_RIG = "doctor --selftest --accel kvm --mem 256M"


class Report:
    def __init__(self, text, status):
        self.text, self.status = text, status
        self.facts = dict(re.split("  +", line, maxsplit=1)
                          for line in text.split("\n\n")[0].splitlines())
        rows = [re.split("  +", line) for line in text.splitlines()
                if re.match("(ok|FAIL|absent|note)  ", line)]
        self.grades = {(event, trial): grade for grade, event, trial, _ in rows}
        self.results = {(event, trial): result for _, event, trial, result in rows}
        self.verdict = text.splitlines()[-1]
        assert self.verdict.startswith({0: "PASS: ", 1: "FAIL: "}[status]), text

    def graded(self, grade):
        return {check for check in self.grades if self.grades[check] == grade}

    def median_skid(self):
        return int(re.search(r"median (\d+)", self.results["instructions:u", "skid"])[1])


def selftest(*options, command=VPMU):
    result = run(command, "doctor", "--selftest", *options)
    assert result.stderr == ""
    return Report(result.stdout, result.returncode)


def selftest_in(rig, options, command=VPMU):
    *lines, status = rig.script(f"{shlex.quote(str(command))} {IN_RIG} {options} && echo 0 "
                                "|| echo $?").splitlines()
    return Report("\n".join(lines), int(status))


def assert_all_right(report, programs=PROGRAMS):
    counts = {(event, program) for event in EVENTS for program in programs}
    assert report.status == 0, report.text
    assert report.graded("ok") == counts | {("cycles:u", "loop"), ("instructions:u", "samples")}
    # The loop has two instructions, and one is a branch.
    instructions, branches = (int(report.results[event, "loop"].split()[0]) for event in EVENTS)
    assert instructions == 2 * branches > 0


@pytest.fixture(scope="module")
def with_script(tmp_path_factory):
    """Returns a copy of the command whose guest runs a script for the self-test's program."""
    top = tmp_path_factory.mktemp("selftest")
    for folder in "bin", "share/vpmu":
        (top / folder).mkdir(parents=True)
        for path in set((BUILD / folder).iterdir()) - {VPMU, PROGRAM}:
            (top / folder / path.name).symlink_to(path)
    (top / "lib").symlink_to(BUILD / "lib")
    command = shutil.copy(VPMU, top / "bin")

    def with_script(script):
        (top / "share/vpmu/selftest").write_text(f"#!/bin/sh\n{script}\n")
        (top / "share/vpmu/selftest").chmod(0o755)
        return command

    return with_script


def printing(text):
    return f"printf %s {shlex.quote(text)}"


def test_emulated_counts_are_exact_and_the_report_names_the_machine():
    report = selftest()
    assert_all_right(report)
    assert report.median_skid() == 0
    cpu = dict(re.findall(r"^(.*?)\t*: (.*)", open("/proc/cpuinfo").read().split("\n\n")[0], re.M))
    assert report.facts["host CPU"].startswith(
        f"{cpu['model name'].strip()}, family {cpu['cpu family']}, model {cpu['model']}, "
        f"stepping {cpu['stepping']}, microcode {cpu.get('microcode', 'unknown')}")
    assert {
        "vpmu": vpmu("--version").stdout.split()[1],
        "host kernel": run("uname", "-r").stdout.strip(),
        "perf_event_paranoid": open("/proc/sys/kernel/perf_event_paranoid").read().strip(),
        "accelerator": "tcg", "source": "the emulator",
        "guest PMU": "skylake, which Linux calls skylake",
        "guest kernel": (BUILD / "share/vpmu/kernels/6.12/release").read_text().strip(),
    }.items() <= report.facts.items()


@pytest.mark.full_only
@pytest.mark.parametrize("model", LINUX_MODELS)
def test_every_model_passes(model):
    lacks = ["counter reads"] if model in POWER_MODELS else []
    assert_all_right(selftest("--pmu", model), set(PROGRAMS) - set(lacks))


def test_the_skid_is_measured():
    assert selftest("--quirk", "skid=7").median_skid() == 7


@pytest.mark.full_only
def test_a_pmu_that_miscounts_fails():
    report = selftest("--quirk", "fixed-sign-extend", "--core", "flat")
    assert report.status == 1
    # Branches have no fixed counter.
    assert ("instructions:u", "context switches") in report.graded("FAIL")
    assert {("branches:u", program) for program in PROGRAMS} <= report.graded("ok")


@pytest.mark.full_only
def test_a_guest_without_counters_fails():
    report = selftest("--pmu", "off")
    assert set(report.grades.values()) == {"absent"} and "nothing could be" in report.verdict


def test_a_multiplexed_count_fails(with_script):
    """Pinned events take all four general counters, and branches have no other."""
    pinned = ",".join(["branches:D"] * 4)
    report = selftest(command=with_script(f"perf stat -o /dev/null -a -e {pinned} {PROGRAM}"))
    assert report.graded("FAIL") == {("branches:u", program) for program in PROGRAMS}
    assert "multiplexed" in report.results["branches:u", "loop"]


def test_each_figure_is_judged(with_script):
    lines = {
        "count 1000000000 1000000000": "ok", "count 1000000000 1000000001": "FAIL",
        "count 1000 999": "FAIL", "count 1000 0": "FAIL", "count 0 0": "FAIL",
        "count 1 -9223372036854775808": "FAIL",
        "growth 100 1000": "ok", "growth 100 1200": "FAIL", "growth 100 100": "FAIL",
        "growth 0 0": "FAIL", "growth -100 -1000": "FAIL",
        "samples 25 25": "ok", "samples 25 24": "FAIL", "samples 25 26": "FAIL",
        "samples 0 0": "FAIL",
        "cycle-samples 25 24": "ok", "cycle-samples 25 20": "FAIL", "cycle-samples 25 26": "FAIL",
        "cycle-samples 1 0": "FAIL",
        "skid 0 5 900": "note", "skid -1 0 0": "FAIL", "multiplexed": "FAIL",
        "absent why": "absent",
    }
    text = "".join("\t".join([word, "event", line, *rest]) + "\n"
                   for line in lines for word, *rest in [line.split()])
    report = selftest(command=with_script(printing(f"{text}end\n")))
    assert {line: grade for (_, line), grade in report.grades.items()} == lines
    assert report.status == 1


@pytest.mark.parametrize("script, verdict", [
    (printing("absent\tcycles\tcounting\tno\nend\n"), "nothing could be checked"),
    (printing(GOOD), "cut short"),
    (printing(f"{GOOD}count\ta\tb\t1\nend\n"), "makes no sense"),
    (printing(f"{GOOD}end\n") + "; exit 3", "status 3"),
    (printing(f"{GOOD}end\n") + "; kill -SEGV $$", "died"),
], ids=["absent", "short", "garbled", "status", "signal"])
def test_a_run_that_proves_nothing_fails(with_script, script, verdict):
    report = selftest(command=with_script(script))
    assert report.status == 1 and verdict in report.verdict


def test_the_guests_text_is_made_plain(with_script):
    script = printing(f"kernel\t\x1b[2J\n{GOOD}absent\t\x1b\t\x07\t\x9b\nend\n")
    report = selftest(command=with_script(f"{script}; printf '\\033[H\\nok  a  b  c\\n' >&2"))
    assert report.text.replace("\n", "").isprintable() and "[2J" in report.facts["guest kernel"]
    assert "\n> ok  a  b  c\n" in report.text
    assert report.status == 0 and "absent was not checked" in report.verdict


def test_a_guest_that_cannot_start_fails():
    report = selftest("--mem", "64M")
    assert report.status == 1 and "needs more memory" in report.verdict


@pytest.mark.full_only
def test_a_count_that_vpmu_knows_to_be_wrong_fails(with_script):
    spoil = f"perf stat -o /dev/null {COUNTED / 'long_loop'}"
    report = selftest("--pmu", "p4", command=with_script(f"{spoil}; {printing(GOOD)}; echo end"))
    assert report.status == 1 and "spoilt a count" in report.verdict
    assert "\n> vpmu: a count is wrong: " in report.text


@pytest.mark.parametrize("options, words", [
    ("--accel kvm", ["--accel", "add --selftest"]),
    ("--pmu off", ["--pmu", "add --selftest"]),
    ("--selftest --source clock", ["--accel kvm"]),
    ("--selftest --pmu cell", ["cell"]),
])
def test_refusals(options, words):
    assert_refused(vpmu("doctor", *options.split()), *words)


@in_rig
@pytest.mark.full_only
@pytest.mark.parametrize("model", ["zen2", "skylake"])
def test_kvm_on_counters(rig, model):
    report = selftest_in(rig, f"--pmu {model}")
    assert_all_right(report)
    assert (report.facts["accelerator"], report.facts["source"]) == ("kvm", "perf")


@in_rig
@pytest.mark.full_only
def test_kvm_by_the_clock(rig):
    report = selftest_in(rig, "--source clock")
    assert report.graded("ok") == {("cycles", "loop"), ("cycles", "samples")}, report.text
    assert {(event, "counting") for event in EVENTS} <= report.graded("absent")
    assert report.facts["source"] == "clock" and "no event with a known count" in report.verdict


@in_rig
@pytest.mark.full_only
def test_kvm_may_be_a_thousandth_out(rig, with_script):
    grades = {"99899": "FAIL", "99901": "ok", "100099": "ok", "100101": "FAIL"}
    text = "".join(f"count\tevent\t{count}\t100000\t{count}\n" for count in grades)
    report = selftest_in(rig, "", with_script(printing(f"{text}end\n")))
    assert {count: grade for (_, count), grade in report.grades.items()} == grades
