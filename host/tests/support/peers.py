# SPDX-License-Identifier: MIT
"""Two processes of one user in one directory, one on the host and one in a guest."""

import contextlib
import json
import subprocess
import textwrap
import threading
from pathlib import Path

import pytest

from support import product
from support.linux_guest import one_boot
from support.ordinary_user import ordinary_user

PEER = Path(__file__).parent / "peer.py"
PMUS = {"x86": "skylake", "power": "power9"}

# Each test also runs with the host in the guest's place, which shows what is right.
SETTINGS = [one_boot("host", "-", "user"),
            *(one_boot(*setting, full_only=not usual) for setting, usual in [
                (("x86", "6.12", "root"), True), (("x86", "6.12", "user"), False),
                (("x86", "6.1", "root"), False), (("x86", "6.1", "user"), True),
                (("power", "6.12", "root"), False), (("power", "6.12", "user"), False),
                (("power", "6.1", "root"), False), (("power", "6.1", "user"), False)])]


class Peer:
    def __init__(self, process):
        self.process = process

    def start(self, code):
        self.process.stdin.write(json.dumps(textwrap.dedent(code)) + "\n")
        self.process.stdin.flush()

    def result(self):
        """What the last line gave, or the name of the errno that ended it."""
        timer = threading.Timer(product.TIMEOUT, self.process.kill)
        timer.start()
        line = self.process.stdout.readline()
        timer.cancel()
        assert line, "the peer has ended"
        return json.loads(line)

    def __call__(self, code):
        self.start(code)
        return self.result()

    def do(self, code):
        assert self(textwrap.dedent(code) + "\nNone") is None


class Setting:
    """An architecture, a kernel and a user."""

    def __init__(self, architecture, kernel, user):
        self.architecture, self.user = architecture, user
        self.prefix = [] if architecture == "host" else [
            user.program, "run", "--pmu", PMUS[architecture], "--kernel", kernel, "--"]

    @contextlib.contextmanager
    def peer(self, prefix):
        command = [*prefix, "/usr/bin/python3", "-IS", self.user.cwd / PEER.name]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True,
                              **self.user.options()) as process:
            try:
                yield Peer(process)
            finally:
                process.kill()


@pytest.fixture(scope="module", params=SETTINGS)
def setting(request):
    architecture, kernel, who = request.param
    with ordinary_user() as user:
        if architecture == "power":
            user.lend_power_guest()
        if who == "root":
            user.stay_the_caller()
        user.give(PEER)
        yield Setting(architecture, kernel, user)


@pytest.fixture(scope="module")
def peers(setting):
    with setting.peer([]) as host, setting.peer(setting.prefix) as guest:
        yield host, guest


@pytest.fixture
def place(setting, request):
    return setting.user.mkdir(setting.user.cwd / request.node.name)


@pytest.fixture
def host(peers, place):
    peers[0].do(f"os.chdir({str(place)!r})")
    return peers[0]


@pytest.fixture
def guest(peers, place):
    peers[1].do(f"os.chdir({str(place)!r})")
    return peers[1]
