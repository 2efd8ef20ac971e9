# SPDX-License-Identifier: MIT
"""--net and --publish. The host is a namespace with only loopback, so nothing can leave it."""

import contextlib
import re
import subprocess
import sys
from pathlib import Path
from subprocess import PIPE

import pytest

from support.linux_guest import guest_shell
from support.product import TIMEOUT, VPMU, assert_refused, run, vpmu
from support.profiling import await_condition, parse_folded

MOCK_NETWORK = Path(__file__).parent / "mock_network.py"

# Answers one connection on each address, in the background, once all are listening.
SERVER = """
import os, socket, sys
places = [word.rsplit(":", 1) for word in sys.argv[1:]]
found = [socket.getaddrinfo(name, port, type=socket.SOCK_STREAM)[0] for name, port in places]
servers = [socket.create_server(address, family=family) for family, *_, address in found]
if not os.fork():
    for server, (name, _) in zip(servers, places):
        server.accept()[0].sendall(name.encode())
"""


@pytest.fixture
def on_host(tmp_path):
    """The words that run a command in the namespace."""
    with subprocess.Popen(["unshare", "-Urnm", sys.executable, MOCK_NETWORK, tmp_path / "etc"],
                          stdin=PIPE, stdout=PIPE, text=True) as host:
        yield ["nsenter", "-t", str(int(host.stdout.readline())), "-U", "-n", "-m",
               "--preserve-credentials", f"--wdns={tmp_path}"]


def fetching(name, port):
    return "bash", "-c", f"cat </dev/tcp/{name}/{port}"


def listening(on_host):
    """Each address and port, as the kernel writes them."""
    table = run(*on_host, "cat", "/proc/net/tcp", "/proc/net/tcp6").stdout
    return {row[1] for row in map(str.split, table.splitlines()) if row[3] == "0A"}


@pytest.mark.parametrize("options", [
    pytest.param(options.split(), id=options, marks=[pytest.mark.full_only] * bool(options))
    for options in ["", "--kernel 6.1", "--pmu power9", "--pmu power8 --kernel 6.1"]])
def test_names_the_host_and_published_ports(on_host, options):
    # The second guest is resumed, and has other ports.
    for first in 8000, 9000:
        command = [*on_host, VPMU, "run", *options, "--publish", first, "--publish",
                   f"{first + 1}:81", f"--publish={first + 2}:82", "--"]
        with guest_shell(command) as guest:
            assert guest.run(*fetching("host.vpmu.internal", 7000)) == "from the host\n"
            assert guest.script("getent ahostsv4 shop listed | grep -o '^[^ ]*' | uniq") == \
                "192.0.2.7\n192.0.2.9\n"
            assert listening(on_host) == {
                f"0100007F:{port:04X}" for port in (7000, first, first + 1, first + 2)}
            guest.run("/usr/bin/python3", "-ISc", SERVER, f"0.0.0.0:{first}", "127.0.0.1:81",
                      "localhost:82")
            assert [run(*on_host, *fetching("127.0.0.1", first + i)).stdout for i in range(3)] == \
                ["0.0.0.0", "127.0.0.1", "localhost"]
            assert guest.finish() == ""


@pytest.mark.parametrize("options, interfaces", [
    ([], "lo\n"), pytest.param(["--net"], "eth0\nlo\n", marks=pytest.mark.full_only)])
def test_only_an_option_gives_a_network(on_host, options, interfaces):
    result = run(*on_host, VPMU, "run", *options, "ls", "/sys/class/net")
    assert (result.stdout, result.stderr) == (interfaces, "")


def test_a_busy_port_is_refused(on_host):
    assert_refused(run(*on_host, VPMU, "run", "--publish", "7000:80", "true"),
                   "port 7000", "Address already in use", "--publish HOST-PORT:80")


@pytest.mark.parametrize("arguments, words", [
    *((f"run --publish={ports} true", [f"'{ports}'", "HOST-PORT:PORT"]) for ports in
      ["", "0", "65536", "http", "80:", ":80", "1:2:3", "0.0.0.0:80", "80,smb=/"]),
    ("run --publish 80 --publish 80:81 true", ["port 80", "twice"]),
    ("run --net --deterministic true", ["--net", "--deterministic"]),
    ("stat --deterministic --publish 80 -- true", ["--publish", "--deterministic"]),
    ("stat --net --boot /etc/passwd", ["--net", "--boot"]),
])
def test_mistakes(arguments, words):
    assert_refused(vpmu(*arguments.split()), *words)


@contextlib.contextmanager
def started(*command):
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def test_a_server_is_profiled_under_load_from_the_host(on_host, tmp_path):
    (tmp_path / "index.html").write_text("hello")
    (tmp_path / "conf").write_text(f"""server.document-root = "{tmp_path}"
                                       server.bind = "127.0.0.1"
                                       server.port = 80
                                       server.errorlog = "{tmp_path}/log"
                                    """)
    log = tmp_path / "log"
    log.touch()
    with started(*on_host, VPMU, "record", "-g", "-e", "instructions:u", "-c", "20000", "--publish",
                 "8080:80", "--", "/usr/sbin/lighttpd", "-D", "-f", "conf") as recorder:
        await_condition(lambda: recorder.poll() is not None or "server started" in log.read_text())
        requests = 0
        while requests < 500:
            load = run(*on_host, "wrk", "-t1", "-c50", "-d1", "--timeout", TIMEOUT,
                       "http://127.0.0.1:8080/index.html")
            assert load.returncode == 0 and not re.search("errors|Non-2xx", load.stdout), load
            requests += int(re.search(r"(\d+) requests in", load.stdout)[1])
        # No connection had to try again for lack of room in the queue.
        names, values = map(str.split, run(*on_host, "grep", "^TcpExt", "/proc/net/netstat")
                            .stdout.splitlines())
        assert values[names.index("ListenOverflows")] == "0"
        recorder.terminate()
        said = recorder.communicate(timeout=TIMEOUT)[1]
    report = vpmu("report", "--folded", cwd=tmp_path)
    functions = {name for path, _ in parse_folded(report.stdout) for name in path}
    assert {"connection_state_machine", "http_response_handler"} <= functions, said
