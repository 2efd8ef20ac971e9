# SPDX-License-Identifier: MIT
"""`vpmu boot` tells a guest that crashed from one that ended on purpose."""

import os
import signal
import subprocess
from pathlib import Path, PosixPath

import pytest

from support.bare_metal import KERNELS, POWER_KERNELS
from support.linux_guest import symbols
from support.migration import write_archive
from support.product import BUILD, TIMEOUT, VPMU, vpmu
from support.profiling import Place

ENDING = KERNELS / "ending"
LINUX = BUILD / "share/vpmu/kernels/6.12/vmlinuz"
CRASHED = "vpmu: the guest crashed: "


def end(way, *qemu_arguments, options=()):
    result = vpmu("boot", "--smp", 2, *options, "--append", f"end={way}", ENDING, "--",
                  *qemu_arguments)
    assert result.stdout.split() == ["started"], result.stderr
    return result.returncode, result.stderr


def triple_fault(cpu):
    address = symbols(ENDING.with_suffix(".elf"))["fatal_instruction"]
    return f"{CRASHED}triple fault on CPU {cpu} at {address:#x}\n"


@pytest.mark.parametrize("way, cpu, qemu_arguments", [
    ("triple-fault", 0, []),
    ("triple-fault-on-second-cpu", 1, []),
    ("triple-fault", 0, ["-icount", "shift=0"]),
    ("triple-fault", 0, ["-action", "reboot=reset"]),
    ("triple-fault", 0, ["-action", "panic=exit-failure"]),
])
def test_a_triple_fault_fails_and_says_where(way, cpu, qemu_arguments):
    assert end(way, *qemu_arguments) == (125, triple_fault(cpu))


def test_a_reset_on_purpose_is_no_failure():
    assert end("reset") == (0, "")
    assert end("triple-fault", "-action", "panic=none") == (0, "")


@pytest.mark.skipif(not os.access("/dev/kvm", os.R_OK | os.W_OK), reason="no /dev/kvm")
def test_kvm_tells_a_triple_fault_from_a_reset():
    options = ["--accel", "kvm", "--pmu", "off", "--mem", "64M"]
    assert end("reset", "-bios", "qboot.rom", options=options) == (0, "")
    # On AMD, KVM does not keep the address.
    assert end("triple-fault", "-bios", "qboot.rom", options=options) in [
        (125, triple_fault(0)), (125, f"{CRASHED}triple fault on CPU 0\n")]


def test_a_watchdogs_reset_fails():
    assert end("watchdog", "-device", "ib700") == (125, f"{CRASHED}its watchdog ran out\n")


def test_the_kernels_own_reset_after_a_watchdogs_nmi_does_not():
    assert end("watchdog", "-device", "ib700", "-action", "watchdog=inject-nmi") == (0, "")


def test_a_crashed_kernel_has_no_counts():
    result = vpmu("stat", "--append", "end=triple-fault", "--boot", ENDING)
    assert (result.returncode, result.stderr) == (125, triple_fault(0))


@pytest.mark.parametrize("image, words", [
    (LINUX, "loglevel=7"), (BUILD / "share/vpmu/kernels/6.1/vmlinux", "reboot=warm"),
], ids=["bzImage", "PVH"])
def test_a_linux_that_panics_fails(image, words):
    result = vpmu("boot", "--append", words, image)
    assert (result.returncode, result.stderr) == (125, f"{CRASHED}Linux panicked\n")
    assert "Command line: console=ttyS0 " in result.stdout
    assert "Unable to mount root fs" in result.stdout


@pytest.mark.full_only
@pytest.mark.parametrize("words", ["loglevel=7", "reboot=warm"])
def test_a_linux_that_reboots_does_not_fail(tmp_path, words):
    source = "#include <sys/reboot.h>\nint main(void) { return reboot(RB_AUTOBOOT); }"
    subprocess.run(["gcc", "-static", "-xc", "-o", tmp_path / "init", "-"], input=source.encode(),
                   check=True)
    write_archive(tmp_path / "initrd", {PosixPath("init"): tmp_path / "init"})
    result = vpmu("boot", "--append", words, LINUX, "--", "-initrd", tmp_path / "initrd")
    assert (result.returncode, result.stderr) == (0, "")
    assert "reboot: machine restart" in result.stdout


@pytest.mark.full_only
def test_a_power_linux_that_panics_fails():
    result = vpmu("boot", "--pmu", "power9", BUILD / "share/vpmu/ppc64el/kernels/6.12/vmlinux")
    assert result.returncode == 125
    assert result.stderr.startswith(f"{CRASHED}it called ibm,os-term")
    assert "Unable to mount root fs" in result.stdout


def test_a_power_kernel_that_gives_up_fails():
    result = vpmu("boot", "--pmu", "power9", POWER_KERNELS / "give-up")
    assert (result.returncode, result.stderr) == (
        125, f"{CRASHED}it called ibm,os-term, saying no \\x1b[1mway\n")


@pytest.mark.parametrize("image, pmu, part", [
    (LINUX, "skylake", "compressed kernel"),
    (POWER_KERNELS / "reset", "power9", "segments"),
], ids=["bzImage", "ELF"])
def test_an_image_that_is_cut_short_is_refused(tmp_path, image, pmu, part):
    (tmp_path / "image").write_bytes(image.read_bytes()[:5000])
    place = Place(tmp_path)
    for command in ["boot", "--pmu", pmu, "image"], ["run", "--pmu", pmu, "--kernel=image", "true"]:
        said = place.vpmu(*command, status=125).stderr
        assert f"'image' is cut short: the file lacks some of its {part};" in said


@pytest.mark.parametrize("arguments", [
    ["run", "--", "sh", "-c", "echo started; sleep 600"],
    ["boot", "--append", "pmu=skylake", KERNELS / "kvm/ticker"],
], ids=["run", "boot"])
def test_a_qemu_that_another_process_stops_is_a_failure(arguments):
    with subprocess.Popen([VPMU, *arguments], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout.read(1)
            children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text()
            os.kill(int(children), signal.SIGTERM)
            said = process.communicate(timeout=TIMEOUT)[1]
        finally:
            process.kill()
    assert process.returncode == 125
    assert f"signal 15 from pid {os.getpid()}" in said.splitlines()[-1]
