# SPDX-License-Identifier: MIT
"""The vpmu command: its refusals, `list`, `doctor` and `boot`."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from support.product import BUILD, MODELS, TIMEOUT, VPMU, assert_refused, run, vpmu


@pytest.mark.parametrize("arguments, cause, cure", [
    ("", "no command", "--help"),
    ("walk", "'walk'", "--help"),
    ("--fast", "'--fast'", "--help"),
    ("run", "no command", "vpmu run --"),
    ("run --fast -- true", "'--fast'", "vpmu run --help"),
    ("run -vx -- true", "'-vx'", "vpmu run --help"),
    ("run --pmu", "--pmu needs a value", "vpmu run --help"),
    ("run --pmu z80 -- true", "'z80'", ", ".join(MODELS)),
    ("run --pmu \x1b[2J\n -- true", r"'\x1b[2J\x0a'", "skylake"),
    ("run --accel xen -- true", "'xen'", "tcg or kvm"),
    ("run --accel kvm --source sundial -- true", "'sundial'", "perf or clock"),
    ("run --accel kvm --smt shared -- true", "'shared'", "exclusive"),
    ("run --source clock -- true", "under KVM", "--accel kvm"),
    ("run --accel kvm --pmu off --smt split -- true", "under KVM", "--pmu off"),
    ("run --smp 0 -- true", "--smp '0'", "1 to 255"),
    ("run --smp 4,maxcpus=8 -- true", "--smp '4,maxcpus=8'", "1 to 255"),
    ("run --smp 3 --threads 2 -- true", "3 vCPUs", "multiple"),
    ("run --mem lots -- true", "--mem 'lots'", "512M"),
    ("run --mem 18014398509481985G -- true", "--mem", "1024G"),
    ("run --mem 16M -- true", "more memory", "--mem"),
    ("run --kernel /missing -- true", "'/missing': No such file", "6.1 or 6.12"),
    ("run --kernel /etc/passwd -- true", "not a Linux kernel", "bzImage"),
    ("run --rw /missing -- true", "'/missing': No such file", "name a directory"),
    ("run --rw /etc/passwd -- true", "Not a directory", "name a directory"),
    ("run --rw /proc -- true", "/proc", "leave out"),
    ("run --env NAME -- true", "--env 'NAME'", "NAME=VALUE"),
    ("run --sysctl =1 -- true", "--sysctl '=1'", "NAME=VALUE"),
    pytest.param(f"run --append {'x' * 2048} -- true", "too long", "--append", id="long-append"),
    ("run --qemu-arg -nonsense -- true", "-nonsense: invalid option", "-v"),
    ("boot", "no image", "multiboot"),
    ("boot /missing", "'/missing': No such file", "multiboot"),
    ("boot /etc/passwd", "not a kernel", "multiboot"),
    ("boot /etc/passwd extra", "'extra'", "'--'"),
    ("boot --root /etc/passwd", "'--root'", "vpmu boot --help"),
    ("calibrate speed", "'speed'", "multiply"),
    ("calibrate multiply fusion", "'fusion' cannot be measured", "base core"),
    ("calibrate --seconds 0", "--seconds '0'", "up to 90"),
    ("calibrate --seconds 91", "--seconds '91'", "up to 90"),
    ("calibrate --seconds nan", "--seconds 'nan'", "up to 90"),
    ("calibrate alu --seconds 1s", "--seconds '1s'", "up to 90"),
    ("calibrate -o /missing/host.core", "No such file", "another file"),
    ("list colours", "'colours'", "pmus, events, registers"),
    ("list events zen2", "'zen2'", "--pmu"),
    ("list events --pmu off", "'off'", "skylake"),
    ("doctor who", "'who'", "takes none"),
])
def test_mistake_gets_one_line_with_cause_and_cure(arguments, cause, cure):
    assert_refused(vpmu(*filter(None, arguments.split(" "))), cause, cure)


def output(*arguments):
    result = vpmu(*arguments)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def table(*arguments):
    """The rows of a listing, without its heading and notes."""
    lines = output("list", *arguments).split("\n\n")[0].splitlines()
    return [re.split(r"  +", line) for line in lines[1:]]


def test_help_and_manual_cover_every_command_and_option():
    manual = (BUILD.parent / "Documentation/users/running.md").read_text()
    commands = re.findall(r"^  (\w+) ", output("--help"), re.M)
    assert {"run", "boot", "list", "doctor"} <= set(commands)
    for command in commands:
        assert output(command, "--help").startswith(f"Usage: vpmu {command}")
    options = re.findall(r"^  (?:-\w, )?(--[\w-]+)", output("run", "--help"), re.M)
    assert "--pmu" in options
    assert [option for option in options if f"`{option}" not in manual] == []
    assert re.match(r"vpmu \d+\.\d+", output("--version"))


def test_list_pmus():
    assert {row[0]: row[1:4] for row in table()} == {
        "core2": ["2", "3", "40"], "haswell": ["4", "3", "48"], "skylake": ["4", "3", "48"],
        "icelake": ["8", "4", "48"], "k8": ["4", "0", "48"], "zen2": ["6", "0", "48"],
        "zen4": ["6", "0", "48"], "power8": ["4", "2", "32"], "power9": ["4", "2", "32"],
        "power10": ["4", "2", "32"], "p4": ["18", "0", "40"], "cell": ["8", "0", "32"],
        "itanium2": ["4", "0", "47"], "broadwell": ["4", "3", "48"],
        "sapphirerapids": ["8", "4", "48"]}


@pytest.mark.parametrize("model", MODELS)
def test_list_events_gives_each_its_fidelity(model):
    rows = table("events", "--pmu", model.upper())
    assert {row[3] for row in rows} <= {"exact", "modelled", "timed", "absent"}
    by_perf_name = {row[1]: row[2:4] for row in rows}
    assert by_perf_name["instructions"] == ["rc0", "exact"]
    assert by_perf_name["cycles"][1] == "modelled"
    assert by_perf_name["branch-misses"][1] == by_perf_name["cache-misses"][1] == "modelled"


def test_list_registers_spells_out_banks():
    rows = [row[:4] for row in table("--pmu", "core2", "registers")]
    assert [row for row in rows if row[0].startswith("IA32_PERFEVTSEL")] == [
        ["IA32_PERFEVTSEL0", "msr", "0x186", "rw"], ["IA32_PERFEVTSEL1", "msr", "0x187", "rw"]]
    assert ["IA32_PERF_GLOBAL_STATUS", "msr", "0x38e", "ro"] in rows


def test_doctor_boots_a_guest():
    assert re.search(r"^ok +guest .*skylake PMU driver$", output("doctor"), re.M)


def test_incomplete_build_is_diagnosed(tmp_path):
    shutil.copytree(BUILD / "lib", tmp_path / "lib")
    (tmp_path / "bin").mkdir()
    lone = shutil.copy(VPMU, tmp_path / "bin")
    assert_refused(run(lone, "run", "--", "true"), f"{tmp_path}/bin/vpmu-qemu", "run make")
    result = run(lone, "doctor")
    assert result.returncode == 1
    assert re.findall(r"^FAIL +(.*?)  .*run make", result.stdout, re.M) == [
        "QEMU", "init", "kernel 6.12"]


@pytest.fixture
def echo_kernel(tmp_path):
    image = tmp_path / "echo, kernel"
    subprocess.run(["gcc", "-m32", "-nostdlib", "-static", "-Wl,-n,-Ttext=0x100000,--build-id=none",
                    "-o", image, Path(__file__).parent / "echo_kernel.S"], check=True)
    return image


@pytest.mark.parametrize("order, status", [(b"\x00", 0), (b"\x01", 1), (b"\x3e", 62),
                                           (b"\x7f", 127), (b"r", 0), (b"p", 0)])
def test_boot_ends_as_the_guest_asks(echo_kernel, order, status):
    result = subprocess.run([VPMU, "boot", "--append", "a,b", echo_kernel, "--append", "c=d"],
                            input=order, capture_output=True, timeout=TIMEOUT)
    assert (result.returncode, result.stderr) == (status, b"")
    assert result.stdout.decode() == f"{echo_kernel} a,b c=d"


def test_boot_passes_arguments_to_qemu_and_reports_its_failure(echo_kernel):
    assert_refused(vpmu("boot", echo_kernel, "--", "-device", "teapot"), "QEMU failed", "teapot")
