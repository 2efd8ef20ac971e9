# SPDX-License-Identifier: MIT
"""What the tests of stat, record, report and top share."""

import contextlib
import json
import os
import resource
import shlex
import shutil
import signal
import subprocess
import time
from collections import Counter
from pathlib import Path

import pytest

from support import product
from support.linux_guest import PROGRAMS, one_boot

PROFILED = PROGRAMS / "profiled"
SOURCES = product.ROOT / "guest-tests/linux/profiled"
SPINNER = product.BUILD / "guest-tests/x86/shares"
SPINNER_SYMBOLS = SPINNER.with_suffix(".elf")


class Place:
    """A directory to work in. It is also home, so that perf's cache starts empty."""

    program = shlex.quote(str(product.VPMU))

    def __init__(self, path):
        self.path = path
        (path / "home").mkdir()
        self.options = {"cwd": path, "env": {**os.environ, "HOME": str(path / "home")}}
        for name in "DEBUGINFOD_URLS", "NODE_OPTIONS", "JAVA_TOOL_OPTIONS", "COLUMNS":
            self.options["env"].pop(name, None)
        # Debian's compilers, and not those that a user has put before them.
        self.options["env"]["PATH"] = "/usr/bin:/bin:/usr/sbin:/sbin"

    def run(self, *command, **options):
        return product.run(*command, **self.options, **options)

    def vpmu(self, *arguments, status=0, **options):
        result = self.run(product.VPMU, *arguments, **options)
        assert result.returncode == status, result.stderr
        return result

    def perf(self, *arguments):
        result = self.run("perf", *arguments)
        assert (result.returncode, result.stderr) == (0, "")
        return result.stdout

    def sh(self, script):
        result = self.run("sh", "-ec", script)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def copy(self, *names):
        for name in names:
            shutil.copy(SOURCES / name, self.path)

    def rows(self, *arguments):
        return [json.loads(line) for line in self.vpmu(*arguments, "--json").stdout.splitlines()]

    def weights(self, *options):
        """Each name's own."""
        weights = Counter()
        for row in self.rows("report", *options):
            weights[row["symbol"]] += row["self"]
        return weights

    def folded(self, *options):
        return parse_folded(self.vpmu("report", "--folded", *options).stdout)

    @contextlib.contextmanager
    def started(self, *arguments):
        """A vpmu that runs beside the test."""
        with subprocess.Popen([product.VPMU, *map(str, arguments)], stdin=subprocess.DEVNULL,
                              stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True,
                              preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
                              **self.options) as process:
            try:
                yield process
            finally:
                process.kill()

    def record_attached(self, *arguments, size=20000):
        """Records until the file has that size, then presses Ctrl-C. Returns what vpmu said."""
        with self.started("record", *arguments) as recorder:
            self.await_profile(recorder, size)
            return interrupt(recorder)

    def await_profile(self, recorder, size):
        await_profile(recorder, self.path, size)


def one_profile(name):
    """Makes a fixture of a function that records in a place, once for all the tests that use it."""
    def decorate(record):
        @pytest.fixture(name=name, scope="session", params=[one_boot(name)])
        def fixture(tmp_path_factory):
            place = Place(tmp_path_factory.mktemp(name))
            record(place)
            return place
        return fixture
    return decorate


def line_of(path, mark):
    """The number of the one line that has the mark."""
    [number] = [number for number, line in enumerate(path.read_text().splitlines(), 1)
                if mark in line]
    return number


def size_limit(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def draft(process, directory):
    """What a vpmu has written so far to a file there that has no name yet."""
    with contextlib.suppress(FileNotFoundError, ProcessLookupError, PermissionError):
        for fd in Path(f"/proc/{process.pid}/fd").iterdir():
            name = os.readlink(fd)
            if name.startswith(f"{directory.resolve()}/") and name.endswith(" (deleted)"):
                return fd.read_bytes()
    return b""


def await_profile(recorder, directory, size):
    await_condition(lambda: recorder.poll() is not None or len(draft(recorder, directory)) >= size)


def parse_folded(text):
    return [(path.split(";"), int(weight))
            for path, _, weight in (line.rpartition(" ") for line in text.splitlines())]


def await_condition(condition):
    deadline = time.monotonic() + product.TIMEOUT
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def interrupt(process):
    process.send_signal(signal.SIGINT)
    said = process.communicate(timeout=product.TIMEOUT)[1]
    assert process.returncode == 0, said
    return said


def share(paths, *ending):
    """The percentage of the weight whose path ends so."""
    matching = sum(weight for path, weight in paths if tuple(path[-len(ending):]) == ending)
    return 100 * matching / sum(weight for _, weight in paths)
