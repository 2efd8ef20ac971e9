# SPDX-License-Identifier: MIT
"""Runs rr's own test suite in a guest, going on from where the last run ended."""

import argparse
import collections
import json
import re
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import guest_shell
from guest_shell import GuestError, GuestShell

ROOT = Path(__file__).resolve().parents[1]
OUTCOMES = ["passed", "failed", "timed out", "skipped", "not run"]
BAD_OUTCOMES = ["failed", "timed out"]
# Debian 12's lldb does not find its own.
LLDB_MODULES = "/usr/lib/llvm-14/lib/python3.11/dist-packages"
SKIP_STATUS = 77
TIMEOUT_STATUS = 128 + signal.SIGKILL
# Most programs that give up still succeed, and say so only in a file that the test removes.
SHOW_SKIPS = """
unset BASH_ENV
rm() { [ "$2" != "$tmp_workdir" ] || grep -Iis skipping "$2/record.out"; command rm "$@"; }
"""
# A start-up file, because `bash -c` forgets the finished jobs that some tests wait for.
SHOW_SKIPS_PATH = "/run/show-skips"
# Not in an overlay, where stat() and /proc/PID/maps give a file different devices.
WORK = "/run/rr-tests"
SHOW_LOGS = f"for kind in out err log; do tail -vc 4000 {WORK}/*/*.$kind; done 2>&-; true"


class Test(NamedTuple):
    name: str
    script: Path
    program: str
    rr_option: str


class Result(NamedTuple):
    outcome: str
    seconds: float = 0
    output: str = ""


class Results:
    """A file for each test, so that an interruption loses no more than one."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory

    def path(self, test: Test) -> Path:
        return self.directory / f"{test.name}.log"

    def __getitem__(self, test: Test) -> Result:
        if not self.path(test).exists():
            return Result("not run")
        heading, _, output = self.path(test).read_text().partition("\n")
        outcome, _, seconds = heading.partition(" after ")
        return Result(outcome, float(seconds.removesuffix(" s")), output)

    def __setitem__(self, test: Test, result: Result) -> None:
        partial = self.path(test).with_suffix(".partial")
        partial.parent.mkdir(parents=True, exist_ok=True)
        partial.write_text(f"{result.outcome} after {result.seconds:.1f} s\n{result.output}")
        partial.rename(self.path(test))


def list_tests(suite: Path) -> list[Test]:
    """The default forms come first, and in each form those that need no debugger."""
    tests = []
    for entry in json.loads((suite / "tests.json").read_text())["tests"]:
        _, script, program, rr_option, *_ = entry["command"]
        tests.append(Test(entry["name"], suite / script, program, rr_option))
    return sorted(tests, key=lambda test: (test.rr_option, test.script.name != "basic_test.run",
                                           "debug" in test.script.read_text()))


def judge(status: int, output: str) -> str:
    if status == TIMEOUT_STATUS:
        return "timed out"
    if "FAILED" in output or status not in (0, SKIP_STATUS):
        return "failed"
    return "skipped" if status == SKIP_STATUS or re.search("skipping", output, re.I) else "passed"


def run_test(guest: GuestShell, suite: Path, test: Test, limit: int) -> Result:
    # One test needs a second group. The suite's own limit, for each step, is put out of reach.
    command = shlex.join(map(str, ["setpriv", "--groups=0,1", "timeout", "-sKILL", limit,
                                   "env", f"BASH_ENV={SHOW_SKIPS_PATH}", "bash", test.script,
                                   test.program, test.rr_option, suite, 2 * limit]))
    start = time.monotonic()
    try:
        status, _, output = guest.script(
            f"cd /var/tmp; {command} >/run/output 2>&1; echo $?; cat /run/output").partition("\n")
        outcome = judge(int(status), output)
        if outcome in BAD_OUTCOMES:
            output += guest.script(SHOW_LOGS)
    except GuestError as error:
        outcome, output = "failed", str(error)
    return Result(outcome, time.monotonic() - start, output)


def run_in_one_guest(options: argparse.Namespace, suite: Path, tests: collections.deque[Test],
                     results: Results) -> None:
    """Stops after a failure, which may leave processes and large traces behind."""
    vpmu_run = [options.vpmu, "run", "--pmu", options.pmu, "--core", options.core,
                "--root", "--mem", "4G",
                *(f"--throwaway={path}" for path in ("/tmp", "/var/tmp", Path.home())), "--"]
    environment = {"PATH": "/usr/bin:/usr/sbin", "HOME": str(Path.home()), "TERM": "dumb",
                   "PYTHONPATH": LLDB_MODULES, "TMPDIR": WORK}
    with guest_shell.guest_shell(vpmu_run, cwd="/", env=environment) as guest:
        # This rr is from a later Debian than the host, and needs its C and C++ libraries.
        libraries = "/usr/lib/x86_64-linux-gnu"
        guest.run("mount", "-t", "overlay", "-o", f"lowerdir={suite}/libraries:{libraries}",
                  "overlay", libraries)
        guest.run("mount", "--mkdir", "-t", "tmpfs", "tmpfs", WORK)
        guest.script(f"echo {shlex.quote(SHOW_SKIPS)} >{SHOW_SKIPS_PATH}")
        while tests:
            test = tests.popleft()
            result = results[test] = run_test(guest, suite, test, options.limit)
            print(f"{result.outcome:9} {result.seconds:6.1f} s  {test.name}", flush=True)
            if result.outcome in BAD_OUTCOMES:
                return


def summarize(tests: list[Test], results: Results) -> bool:
    """Returns whether nothing went wrong."""
    outcomes = {test: results[test].outcome for test in tests}
    bad = {test: outcome for test, outcome in outcomes.items() if outcome in BAD_OUTCOMES}
    for test, outcome in bad.items():
        print(f"{outcome}: {results.path(test)}")
    for form, rr_option in ("default", ""), ("no-syscallbuf", "-n"):
        counts = collections.Counter(outcomes[test] for test in tests
                                     if test.rr_option == rr_option)
        print(f"{form}:", ", ".join(f"{counts[outcome]} {outcome}" for outcome in OUTCOMES))
    return not bad


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="",
                        help="a regular expression that chooses tests by name")
    parser.add_argument("--pmu", default="skylake")
    parser.add_argument("--core", default="flat",
                        help="any other makes the tests slower (default: %(default)s)")
    parser.add_argument("--limit", type=int, default=300, metavar="SECONDS",
                        help="for each test (default: %(default)s)")
    parser.add_argument("--again", action="append", default=[], choices=OUTCOMES[:-1],
                        help="also run the tests that had this outcome")
    parser.add_argument("--count", action="store_true", help="run nothing, and print the totals")
    parser.add_argument("--vpmu", type=Path, default=ROOT / "build/bin/vpmu")
    parser.add_argument("--results", type=Path, default=ROOT / "build/rr-suite", metavar="DIR")
    options = parser.parse_args()
    if options.limit < 1:
        parser.error("--limit must be positive")
    try:
        options.pattern = re.compile(options.pattern)
    except re.error as error:
        parser.error(f"bad pattern: {error}")
    options.vpmu = options.vpmu.absolute()
    return options


def main() -> int:
    options = parse_options()
    built = subprocess.run([ROOT / "scripts/build-rr-suite"], stdout=subprocess.PIPE, text=True)
    if built.returncode:
        return built.returncode
    suite = Path(built.stdout.strip())
    tests = [test for test in list_tests(suite) if options.pattern.search(test.name)]
    if not tests:
        sys.exit(f"no test matches {options.pattern.pattern}")
    results = Results(options.results / options.pmu / options.core)
    guest_shell.TIMEOUT = options.limit + 60
    waiting = collections.deque(test for test in tests
                                if results[test].outcome in ["not run", *options.again])
    try:
        while waiting and not options.count:
            run_in_one_guest(options, suite, waiting, results)
    except GuestError as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        summarize(tests, results)
        return 130
    return 0 if summarize(tests, results) else 1


if __name__ == "__main__":
    sys.exit(main())
