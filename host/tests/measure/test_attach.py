# SPDX-License-Identifier: MIT
"""Clients of a running guest's control socket: those that behave, and those that do not."""

import csv
import random
import re
import resource
import shlex
import shutil
import signal
import socket
import stat
import struct
import subprocess

import pytest

from support.linux_guest import guest_shell
from support.product import TIMEOUT, VPMU, run
from support.profiling import (PROFILED, SPINNER, SPINNER_SYMBOLS, Place, await_condition, draft,
                               interrupt, share)

pytestmark = pytest.mark.xdist_group("attach")

ATTACH = ["--attach", "vm.sock"]

# From host/monitor/protocol.h.
VERSION = 7
TYPE_HELLO, TYPE_START, TYPE_COUNT, TYPE_ERROR = 1, 4, 6, 8
WRONG_VERSION, BAD_REQUEST, CANNOT_COUNT = 1, 2, 4
NO_EVENT = 2**32 - 1
ERROR = struct.Struct("<256sII")
COUNTS_HEAD, ROW = 24, struct.Struct("<IiQ40x")
# From <vpmu/event.h>.
EVERYWHERE = 0xf7
INSTRUCTIONS, UNDEFINED_EVENT = 0, 300


def message(kind, payload):
    return struct.pack("<II", kind, len(payload)) + payload


def hello(version=VERSION):
    return message(TYPE_HELLO, struct.pack("<4sI", b"vpmu", version))


def start(*terms):
    """Counts each of these pairs of an event and its weight everywhere, and all at once."""
    events = b"".join(struct.pack("<8xHH60xI4x", *term, EVERYWHERE) for term in terms)
    return message(TYPE_START, struct.pack("<IIQQII2560s", 0, 0, 0, 0, 32, len(terms), events))


def next_reply(replies, wanted):
    kind = None
    while kind != wanted:
        kind, size = struct.unpack("<II", replies.read(8))
        payload = replies.read(size)
    return payload


@pytest.fixture(scope="module")
def place(tmp_path_factory):
    """Its guest spins for as long as the tests last."""
    place = Place(tmp_path_factory.mktemp("attach"))
    with place.started("boot", "--monitor", "vm.sock", "--append", "rounds=1000000000000",
                       SPINNER) as guest:
        assert guest.stdout.readline() == "spinning\n"
        yield place
        assert guest.poll() is None
        guest.terminate()
        guest.wait(TIMEOUT)
    assert not (place.path / "vm.sock").exists()


def assert_guest_runs(place):
    with place.started("stat", "-x,", "-I", 20, "-e", "instructions", *ATTACH) as counter:
        while not int(next(csv.reader([counter.stderr.readline()]))[1]):
            pass
        interrupt(counter)


def connect(place):
    client = socket.socket(socket.AF_UNIX)
    client.connect(str(place.path / "vm.sock"))
    client.settimeout(TIMEOUT)
    return client


def test_only_its_owner_can_open_the_socket(place):
    assert stat.S_IMODE((place.path / "vm.sock").stat().st_mode) == 0o600


def test_attach_sample_and_detach(place):
    # A round is a million turns of a loop, so a period near a round number keeps in step with it.
    for _ in range(2):
        place.record_attached("-g", "-c", 102611, "--symbols", SPINNER_SYMBOLS, *ATTACH,
                              size=500000)
        paths = place.folded("--no-inline")
        assert share(paths, "main", "calls_first", "three_quarters") == pytest.approx(75, abs=1)
        assert share(paths, "main", "calls_second", "one_quarter") == pytest.approx(25, abs=1)


def test_a_weight_multiplies_the_count(place):
    with connect(place) as client, client.makefile("rb") as replies:
        client.sendall(hello() + start((INSTRUCTIONS, 1), (INSTRUCTIONS, 3)))
        next_reply(replies, TYPE_START)
        once = 0
        while not once:
            client.sendall(message(TYPE_COUNT, b""))
            rows = ROW.iter_unpack(next_reply(replies, TYPE_COUNT)[COUNTS_HEAD:])
            once, thrice = (count for _, cpu, count in rows if cpu == -1)
    assert thrice == 3 * once


def test_a_client_that_dies_leaves_the_guest_running(place):
    # More of them than there are slots.
    for _ in range(10):
        with place.started("record", "-g", "-c", 5000, *ATTACH) as recorder:
            place.await_profile(recorder, 5000)
            assert recorder.poll() is None
            (place.path / "unfinished").write_bytes(draft(recorder, place.path))
    assert "never finished" in place.vpmu("report", "-i", "unfinished", status=125).stderr
    assert_guest_runs(place)


def test_a_client_that_stalls_loses_samples_and_is_told(place):
    with place.started("record", "-g", "-e", "instructions", "-c", 100000, *ATTACH) as recorder:
        place.await_profile(recorder, 5000)
        recorder.send_signal(signal.SIGSTOP)
        # Each sample has 64 KiB of stack, so this is twice what the backlog holds.
        with place.started("stat", "-x,", "-I", 20, "-e", "instructions", *ATTACH) as counter:
            instructions = 0
            while instructions < 2048 * 100000:
                instructions += int(counter.stderr.readline().split(",")[1])
        recorder.send_signal(signal.SIGCONT)
        lost = re.search(r"(\d+) samples were lost", interrupt(recorder))[1]
    assert f"; {lost} lost" in place.vpmu("report").stdout
    assert f"Total Lost Samples: {lost}\n" in place.run("perf", "report", "--stdio").stdout


def test_rubbish_and_silence_leave_the_guest_running(place):
    chance = random.Random(1)
    silent = [connect(place) for _ in range(12)]
    for greeting in [b"", hello()] * 10:
        with connect(place) as client:
            client.sendall(greeting + chance.randbytes(200))
            said = b""
            while b"is no request" not in said:
                said += client.recv(4096) or pytest.fail(f"it hung up after {said}")
    assert_guest_runs(place)
    for client in silent:
        client.close()


@pytest.mark.parametrize("requests, code, event, text", [
    (hello(VERSION - 1), WRONG_VERSION, NO_EVENT, f"the VM speaks version {VERSION} "),
    (hello() + start(), BAD_REQUEST, NO_EVENT, "count 1 to 32 events"),
    (hello() + start(*[(INSTRUCTIONS, 1)] * 2, (UNDEFINED_EVENT, 1), (INSTRUCTIONS, 1)),
     CANNOT_COUNT, 2, "vCPU 0 cannot count this event"),
], ids=["version", "request", "event"])
def test_an_error_has_its_text_first_and_then_a_code_and_an_event(place, requests, code, event,
                                                                  text):
    with connect(place) as client, client.makefile("rb") as replies:
        client.sendall(requests)
        said, *data = ERROR.unpack(next_reply(replies, TYPE_ERROR))
    assert said.startswith(text.encode()) and data == [code, event]
    assert_guest_runs(place)


def test_a_refused_event_is_named_as_it_was_typed(tmp_path):
    welcome = struct.pack("<16sQQQ536x", b"skylake", 0, 0, 1)
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(str(tmp_path / "vm.sock"))
        server.listen()
        server.settimeout(TIMEOUT)
        with Place(tmp_path).started("stat", "-e", "cycles,Branches:u", *ATTACH) as counter, \
                server.accept()[0] as client:
            assert client.recv(len(hello()), socket.MSG_WAITALL) == hello()
            client.sendall(message(TYPE_HELLO, welcome))
            assert client.recv(4, socket.MSG_WAITALL) == struct.pack("<I", TYPE_START)
            client.sendall(message(TYPE_ERROR, ERROR.pack(b"not PMC0", CANNOT_COUNT, 1)))
            assert counter.wait(TIMEOUT) == 125
            assert counter.stderr.read().startswith("vpmu: Branches:u: not PMC0; count a plainer")


@pytest.mark.parametrize("more", [b"", bytes(300)], ids=["older", "newer"])
def test_the_refusal_of_a_monitor_of_another_version_is_shown(tmp_path, more):
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(str(tmp_path / "vm.sock"))
        server.listen()
        server.settimeout(TIMEOUT)
        with Place(tmp_path).started("stat", *ATTACH) as counter, server.accept()[0] as client:
            client.sendall(message(TYPE_ERROR, b"the VM speaks another version" + more))
            assert counter.wait(TIMEOUT) == 125
            assert counter.stderr.read() == "vpmu: the VM speaks another version\n"


def test_a_disk_that_fills_up_is_a_clear_error(place):
    result = place.run(VPMU, "record", "-c", 5000, "-o", "big", *ATTACH, preexec_fn=lambda:
                       resource.setrlimit(resource.RLIMIT_FSIZE, (50000, 50000)))
    assert result.returncode == 125
    assert "File too large; free some space" in result.stderr
    assert_guest_runs(place)


def test_top_is_live_and_gives_the_terminal_back(place):
    tmux = ["tmux", "-S", place.path / "tmux.sock"]
    top = shlex.join(map(str, [VPMU, "top", "--symbols", SPINNER_SYMBOLS, *ATTACH]))

    def screen():
        return run(*tmux, "capture-pane", "-p").stdout

    subprocess.run([*tmux, "-f", "/dev/null", "new", "-d", "-x", "100", "-y", "20",
                    f"echo before; {top}; echo status $?; sleep {TIMEOUT}"], check=True,
                   **place.options)
    try:
        await_condition(lambda: re.search(r"three_quarters\n.*one_quarter\n", screen()))
        first = screen()
        await_condition(lambda: screen() != first)
        run(*tmux, "send-keys", "q")
        await_condition(lambda: "status" in screen())
        assert screen().split() == ["before", "status", "0"]
    finally:
        run(*tmux, "kill-server")


def test_kallsyms_is_enough_to_see_into_linux(tmp_path):
    place = Place(tmp_path)
    shutil.copytree(PROFILED, tmp_path, dirs_exist_ok=True)
    with guest_shell([VPMU, "run", "--monitor", "vm.sock", "--"], **place.options) as guest:
        guest.script("cat /proc/kallsyms >kallsyms; ./shares 1000000000 >/dev/null 2>&1 &")
        # As if from another boot, where the kernel was elsewhere.
        moved = re.sub(r"^ffffffff[89ab]\w{7}", lambda match: f"{int(match[0], 16) - 2**21:x}",
                       (tmp_path / "kallsyms").read_text(), flags=re.MULTILINE)
        (tmp_path / "System.map").write_text(moved)
        place.record_attached("-g", "--symbols", "System.map", *ATTACH, size=200000)
        assert share(place.folded(), "main", "calls_library", "one_quarter") > 0
        place.record_attached("-g", "-e", "cycles:k", "-c", 5003, "--symbols", "System.map",
                              *ATTACH)
        assert any("hrtimer_interrupt" in path and "main" in path for path, _ in place.folded())

        shutil.copy(tmp_path / "shares", tmp_path / "once")
        with place.started("record", "--exact", "--symbols", "System.map", *ATTACH) as recorder:
            place.await_profile(recorder, 1)
            guest.script("./once 4 >/dev/null")
            interrupt(recorder)
        weights = place.weights("--process", "once")
        assert weights["three_quarters"] == pytest.approx(3 * weights["one_quarter"], rel=0.0001)

        (tmp_path / "other").write_text("ffffffff81000123 T entry_SYSCALL_64\n")
        said = place.vpmu("record", "--symbols", "other", *ATTACH, status=125).stderr
        assert "another kernel's" in said
