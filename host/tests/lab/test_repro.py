# SPDX-License-Identifier: MIT
"""`vpmu repro`: each case shows its bug and the right behaviour, and fails without either."""

import os
import re
import shutil
import signal
import sys

import pytest

from support.product import BUILD, QEMU, VPMU, assert_refused, run, vpmu

KERNELS = BUILD / "share/vpmu/repro"
TWO_PARTS = "add up to 0x80000000 at the first try, and then to 0x80000100"

# What the guest must see with the bug, and without it.
DRIVER_CASES = {
    "write-readback": ("0x80000000 reads back as 0xff80000000", TWO_PARTS),
    "write-retry-hang": ("reads back as 0xff80000000 at try 1000", TWO_PARTS),
    "nmi-after-restore": ("1 in B, 1 in C", "0 in B and C, 1 in A"),
    "ds-restore-order": ("1 went to A's buffer and 0 to its own",
                         "0 went to A's buffer and 1 to its own"),
    "narrow-counter-storm": (f"total is {2**32 + 1000}; interrupts: 65536",
                             f"total is {2**32 + 1000}; interrupts: 1"),
}
QUIRK_CASES = {
    "fixed-sign-extend": ("reads back as 0x23456789", "reads back as 0xff0123456789"),
    "no-full-width-alias": ("0xff0123456789 raises #GP",
                            "reads back as 0xff0123456789, and bit 48 raises #GP"),
    "negative-write-storm": ("4095 before the period ends", "0 before the period ends, 1 at"),
    "short-period-stuck": ("1 makes the handler spin, and one of 128 works",
                           "1 works, and one of 128 works"),
    "extra-count-on-pmi": ("500 branches count as 501", "500 branches count as 500"),
    "lvtpc-not-masked": ("0x400 after a PMI; NMIs: 2", "0x10400 after a PMI; NMIs: 1"),
    "late-nmi": ("nothing to do: 1, of which the second handler absorbs 1", "nothing to do: 0"),
    "survives-reset": ("reads 0x530076 after", "reads 0x0 after"),
    "restore-as-guest-write": ("back as 0xffff80000000, and the status 0x2 as 0x0",
                               "back as 0x180000000, and the status 0x2 as 0x2"),
    "sibling-leak": ("750 of 1000 loads; B counts 250 in the same slot, and 0 in another",
                     "1000 of 1000 loads; B counts 0 in the same slot, and 0 in another"),
    "pmao-lost": ("interrupts: 0; 100 instructions count as 0",
                  "interrupts: 2; 100 instructions count as 100"),
    "fcece-cleared": ("MMCR0 reads 0x80004080", "MMCR0 reads 0x82004080"),
    "pmc-rollback": (f"at 0x7ffffff0 a plain driver finds no overflow, and adds {2**32 - 8}",
                     "at 0x80000000 a plain driver finds the overflow, and adds 8"),
}
CASES = DRIVER_CASES | QUIRK_CASES
NO_GUEST = "narrow-counter-storm"

NO_BUG = "FAIL: the bug did not appear"
NOT_RIGHT = "FAIL: the right behaviour did not appear"


def parse_tap(text):
    """Maps each case to whether it passed, and its comments."""
    header, *tests = re.split(r"(?m)^(?=(?:not )?ok )", text)
    assert header == f"TAP version 13\n1..{len(CASES)}\n"
    results = {}
    for number, test in enumerate(tests, 1):
        line, *comments = test.splitlines()
        failed, name = re.fullmatch(rf"(not )?ok {number} - (\S+)", line).groups()
        assert all(comment.startswith("#") for comment in comments)
        results[name] = (not failed, [comment[2:] for comment in comments])
    assert list(results) == list(CASES)
    return results


def failures(lines):
    return [line for line in lines if line.startswith("FAIL")]


def test_list_names_each_case_and_each_kernel():
    result = vpmu("repro", "--list")
    kinds = dict(line.split()[:2] for line in result.stdout.splitlines()[1:])
    assert kinds == dict.fromkeys(DRIVER_CASES, "driver") | dict.fromkeys(QUIRK_CASES, "quirk")
    assert sorted(os.listdir(KERNELS)) == sorted(set(CASES) - {NO_GUEST})
    assert (result.returncode, result.stdout) == (0, vpmu("repro").stdout)


def test_all_cases_see_their_values_and_leave_no_files(tmp_path):
    result = vpmu("repro", "--all", cwd=tmp_path, env={"TMPDIR": tmp_path, "HOME": tmp_path})
    assert (result.returncode, result.stderr) == (0, ""), result.stdout
    for name, (passed, (bug, right)) in parse_tap(result.stdout).items():
        assert passed
        assert bug.startswith("bug: ") and CASES[name][0] in bug
        assert right.startswith("right: ") and CASES[name][1] in right
    assert os.listdir(tmp_path) == []


@pytest.mark.parametrize("options, value", [([], "0xff80000000"),
                                            (["--pmu", "icelake"], "0xffff80000000")])
def test_one_case_shows_the_accesses_then_the_fix_then_why(options, value):
    result = vpmu("repro", "write-readback", *options)
    assert (result.returncode, result.stderr) == (0, "")
    steps = ["The wrong code", "write IA32_PMC0 (0xc1) = 0x80000000\n",
             f"read  IA32_PMC0 (0xc1) = {value}\n", "The right code", TWO_PARTS, "Why:", "PASS"]
    assert re.search(".*".join(map(re.escape, steps)), result.stdout, re.S), result.stdout


def test_the_narrow_counters_warning_names_the_rate():
    wrong, _, right = vpmu("repro", NO_GUEST).stdout.partition("The right code")
    assert "warning: a counter of 16 bits interrupts every 65536 events" in wrong
    assert "warning" not in right and "PASS" in right


def test_quirk_cases_fail_without_their_quirks():
    result = vpmu("repro", "--all", "--no-quirk")
    assert (result.returncode, result.stderr) == (1, "")
    for name, (passed, comments) in parse_tap(result.stdout).items():
        assert (passed, failures(comments)) == \
            ((False, [NO_BUG]) if name in QUIRK_CASES else (True, [])), name


@pytest.mark.parametrize("arguments, failure", [
    *((f"{name} --quirk {name}", NOT_RIGHT) for name in QUIRK_CASES),
    # AMD's counters take a write as it is.
    ("write-readback --pmu zen2", NO_BUG),
    ("write-retry-hang --pmu k8", NO_BUG),
    ("nmi-after-restore --pmu zen4", NO_BUG),
    # With this quirk the right code's sampling task is interrupted too soon.
    ("nmi-after-restore --quirk negative-write-storm", NOT_RIGHT),
])
def test_case_fails_when_one_half_does_not_show(arguments, failure):
    result = vpmu("repro", *arguments.split())
    assert (result.returncode, result.stderr) == (1, "")
    assert failure in failures(result.stdout.splitlines()), result.stdout
    assert "PASS" not in result.stdout


@pytest.mark.parametrize("words, verdicts", [("wrong", ["bug"]), ("right quiet", ["right"]),
                                             ("wrongly", ["bug", "right"])])
def test_driver_kernel_boots_by_itself_and_runs_the_code_named(words, verdicts):
    result = vpmu("boot", "--append", words, KERNELS / "nmi-after-restore")
    assert result.returncode == 0
    assert re.findall(r"(?m)^(bug|right|unexpected): ", result.stdout) == verdicts


@pytest.mark.parametrize("name, mistakes", [
    ("write-readback", {"write-readback"}),
    ("write-retry-hang", {"write-readback"}),
    ("nmi-after-restore", {"write-readback", "stopped-by-data", "control-before-data"}),
])
def test_trace_names_the_mistakes_of_the_wrong_code_alone(name, mistakes):
    for word, expected in ("wrong", mistakes), ("right", set()):
        result = vpmu("trace", "-o", os.devnull, "--pmu", "core2", "--append", word,
                      "--boot", KERNELS / name)
        assert set(re.findall(r"mistake ([\w-]+):", result.stderr)) == expected
        assert ("no driver mistakes" in result.stderr) == (not expected)


@pytest.mark.parametrize("arguments, cause, cure", [
    ("write-only", "unknown case 'write-only'", "--list"),
    ("\x1b[2J", r"'\x1b[2J'", "--list"),
    ("pmao-lost --pmu zen2 --no-quirk", "a case for POWER", "power8"),
    ("write-readback --pmu power9", "a case for x86", "core2"),
    ("late-nmi survives-reset", "'survives-reset'", "--all"),
    ("--all late-nmi", "exclude each other", "give one"),
    ("late-nmi --pmu z80", "'z80'", "zen2"),
    ("late-nmi --quirk gremlins", "gremlins", "vpmu list quirks"),
    ("fixed-sign-extend --pmu zen2", "zen2", "vpmu list quirks"),
])
def test_mistake_gets_one_line_with_cause_and_cure(arguments, cause, cure):
    assert_refused(vpmu("repro", *arguments.split()), cause, cure)


@pytest.fixture
def moved_vpmu(tmp_path):
    """A copy of the command with no kernels, at a path that QEMU or a kernel could misread."""
    root = tmp_path / "the right, or wrong place"
    (root / "share/vpmu/repro").mkdir(parents=True)
    (root / "bin").mkdir()
    (root / "lib").symlink_to(BUILD / "lib")
    (root / "bin" / QEMU.name).symlink_to(QEMU)
    return shutil.copy(VPMU, root / "bin"), root / "share/vpmu/repro"


def test_all_goes_on_after_a_kernel_that_is_missing(moved_vpmu):
    command, kernels = moved_vpmu
    shutil.copy(KERNELS / "write-retry-hang", kernels)
    result = run(command, "repro", "--all")
    assert result.returncode == 125
    assert [name for name, (passed, _) in parse_tap(result.stdout).items() if passed] == \
        ["write-retry-hang", NO_GUEST]
    assert result.stderr.count("run make") == len(CASES) - 2


def test_kernel_that_ends_without_a_verdict_is_no_pass(moved_vpmu):
    command, kernels = moved_vpmu
    # It resets the machine, which this case does not allow.
    shutil.copy(KERNELS / "survives-reset", kernels / "write-readback")
    result = run(command, "repro", "write-readback")
    assert result.returncode == 125
    assert "no verdict" in result.stderr and "PASS" not in result.stdout


def test_signal_that_comes_while_qemu_is_ending_ends_the_run(moved_vpmu):
    command, kernels = moved_vpmu
    shutil.copy(KERNELS / "write-readback", kernels)
    # Gives a verdict on the serial port, and answers vpmu's SIGTERM with one of its own.
    stand_in = kernels.parents[2] / "bin" / QEMU.name
    stand_in.unlink()
    stand_in.write_text(f"""#!{sys.executable}
import os, re, signal, sys
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
os.write(int(re.search(r"id=serial,fd=(\\d+)", " ".join(sys.argv))[1]), b"bug: seen\\n")
signal.sigwait([signal.SIGTERM])
os.kill(os.getppid(), signal.SIGTERM)
""")
    stand_in.chmod(0o755)
    assert run(command, "repro", "write-readback").returncode == -signal.SIGTERM
