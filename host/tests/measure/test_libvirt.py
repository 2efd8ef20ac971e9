# SPDX-License-Identifier: MIT
"""The manual's domain, under a libvirtd of an ordinary user's own."""

import contextlib
import re
import signal
import socket
import subprocess
from xml.etree import ElementTree

import pytest

from support.linux_guest import parse_stat, symbols
from support.migration import GUESTS, KERNEL_ARGUMENTS, Linux, write_initramfs
from support.ordinary_user import ordinary_user
from support.product import ROOT, TIMEOUT, run
from support.profiling import await_condition, await_profile, interrupt
from support.qmp import Qemu
from qemu.test_migration import PERF_STAT, calculated, run_in_place, run_migrating

pytestmark = pytest.mark.xdist_group("libvirt")

NAME = "counting"
DOMAIN, CHOSEN_PMU = re.findall(r"```xml\n(.*?)```",
                                (ROOT / "Documentation/users/libvirt.md").read_text(), re.S)
ECHO = symbols(GUESTS / "echo")


class Host:
    def __init__(self, user):
        self.user = user
        self.options = user.options()
        self.options["env"].update(LIBVIRT_DEFAULT_URI="qemu:///session", LIBVIRT_AUTOSTART="0")

    def try_virsh(self, *arguments):
        return run("virsh", *arguments, **self.options)

    def virsh(self, *arguments):
        result = self.try_virsh(*arguments)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def vpmu(self, *arguments, **variables):
        return self.user.vpmu(*arguments, env={**self.options["env"], **variables})

    @contextlib.contextmanager
    def started(self, *command):
        with subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True,
                              **self.options) as process:
            try:
                yield process
            finally:
                process.kill()


@pytest.fixture(scope="module")
def host():
    with ordinary_user() as user:
        write_initramfs(user.cwd / "initramfs", "/bin/sh", "/usr/bin/perf", "/usr/bin/wc")
        (user.cwd / "initramfs").chmod(0o644)
        user.give(GUESTS / "echo")
        settings = user.home
        for part in ".config", "libvirt":
            settings = user.mkdir(settings / part)
        # Otherwise it starts virtlogd, which would outlive the test.
        (settings / "qemu.conf").write_text('stdio_handler = "file"\n')
        (settings / "qemu.conf").chmod(0o644)
        host = Host(user)
        with host.started("/usr/sbin/libvirtd") as daemon:
            await_condition(lambda: daemon.poll() is not None
                            or host.try_virsh("uri").returncode == 0)
            assert daemon.poll() is None, daemon.stderr.read()
            yield host


def without_disk(user):
    """The manual's domain, made to boot a kernel and to have its console on a socket."""
    prefix = user.program.parents[1]
    domain = ElementTree.fromstring(DOMAIN)
    domain.find("memory").text = "256"
    for tag, text in [("kernel", prefix / "share/vpmu/kernels/6.12/vmlinux"),
                      ("initrd", user.cwd / "initramfs"), ("cmdline", " ".join(KERNEL_ARGUMENTS))]:
        ElementTree.SubElement(domain.find("os"), tag).text = str(text)
    devices = domain.find("devices")
    devices.find("emulator").text = str(prefix / "bin/vpmu-qemu-x86_64")
    devices.remove(devices.find("disk"))
    devices.find("serial").set("type", "unix")
    ElementTree.SubElement(devices.find("serial"), "source", mode="bind",
                           path=str(user.cwd / "console"))
    return domain


class Domain(Linux):
    """Its hop is by way of a file."""

    def __init__(self, host, definition):
        self.host = host
        self._lifetime = contextlib.ExitStack()
        self._lifetime.callback(host.try_virsh, "destroy", NAME)
        path = host.user.cwd / "domain.xml"
        path.write_bytes(ElementTree.tostring(definition))
        path.chmod(0o644)
        host.virsh("create", "--paused", path)
        self._resume()

    def _resume(self):
        console = self._lifetime.enter_context(socket.socket(socket.AF_UNIX))
        console.connect(str(self.host.user.cwd / "console"))
        console.settimeout(TIMEOUT)
        self.qemu = Qemu(None, None, self._lifetime.enter_context(console.makefile("rw")),
                         self.host.user.home / f".cache/libvirt/qemu/log/{NAME}.log")
        self.host.virsh("resume", NAME)

    def hop(self):
        self.host.virsh("suspend", NAME)
        registers = self.host.virsh("qemu-monitor-command", NAME, "--hmp", "info registers -a")
        self.host.virsh("save", NAME, "saved")
        assert NAME not in self.host.virsh("list")
        self.host.virsh("restore", "saved")
        self._resume()
        return [int(address, 16) for address in re.findall(r"RIP=(\w+)", registers)]


def profile_by_name(host, guest):
    """Returns the report of a program that spins meanwhile."""
    guest.start("/echo 3>/dev/null; echo")
    guest.qemu.serial_send("\n")
    assert guest.qemu.serial_line() == ""
    with host.started(host.user.program, "record", "-e", "instructions:u", "-c", "100003",
                      "--symbols", "echo", "--domain", NAME) as recorder:
        await_profile(recorder, host.user.cwd, 10000)
        interrupt(recorder)
    guest.qemu.serial_send(".")
    guest.finish()
    return host.vpmu("report", "-x,").stdout


def test_a_domain_counts_is_profiled_by_name_and_outlasts_its_process(host):
    with Domain(host, without_disk(host.user)) as guest:
        assert float(profile_by_name(host, guest).split(",")[0]) > 99
        output, rounds = run_migrating(guest, PERF_STAT, ECHO, hops=2)
        assert dict(parse_stat(output)) == calculated(ECHO, rounds)

        # The first makes the new process a socket, and the second finds it.
        for _ in range(2):
            with host.started(host.user.program, "stat", "-x,", "-I", "20", "-e", "instructions:u",
                              "--domain", NAME) as counter:
                counted = int(counter.stderr.readline().split(",")[1])
                run_in_place(guest, "", 50)
                counter.send_signal(signal.SIGINT)
                counted += sum(int(line.split(",")[1]) for line in counter.stderr)
            # The shell adds less than a round.
            assert counted // ECHO["round_instructions"] == 50


def test_a_domain_can_name_its_pmu(host):
    definition = without_disk(host.user)
    definition.find("features").remove(definition.find("features/pmu"))
    definition.append(ElementTree.fromstring(CHOSEN_PMU))
    with Domain(host, definition) as guest:
        assert dict(parse_stat(run_in_place(guest, PERF_STAT, 3))) == calculated(ECHO, 3)


@pytest.mark.parametrize("arguments, variables, cause", [
    (["--domain=--help"], {}, "failed to get domain '--help'"),
    (["--domain", NAME], {"PATH": "/nowhere"}, "needs virsh"),
    (["--domain", NAME], {"LIBVIRT_DEFAULT_URI": "test:///default"}, "not to this host's QEMU"),
    (["--domain", NAME, "--attach", "vm.sock"], {}, "measure one thing"),
    (["--domain", NAME, "--smp", "2"], {}, "--smp is for a guest that vpmu starts")])
def test_a_domain_out_of_reach_is_a_clear_error(host, arguments, variables, cause):
    result = host.vpmu("stat", *arguments, **variables)
    assert result.returncode == 125 and cause in result.stderr, result.stderr
