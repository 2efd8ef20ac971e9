# SPDX-License-Identifier: MIT
"""`vpmu trace` on real guests, and `vpmu replay` on what it wrote."""

import re

import pytest

from support.bare_metal import KERNELS
from support.product import BUILD, FLAT, run, vpmu

CASES = BUILD / "share/vpmu/repro"


def mistakes(stderr):
    """The summary's counts, by name."""
    return {name: int(count)
            for count, name in re.findall(r"^vpmu: (\d+) x mistake ([\w-]+):", stderr, re.M)}


def reads(text):
    return re.findall(r"^cpu\d+ \S+ read .*$", text, re.M)


def trace_and_replay(tmp_path, model, *arguments):
    """Returns the trace's text and vpmu's messages, having checked that it replays."""
    path = tmp_path / "a trace, with a comma"
    traced = vpmu("trace", "-o", path, "--pmu", model, *arguments, cwd=tmp_path)
    assert traced.returncode == 0, traced.stdout + traced.stderr
    text = path.read_text()

    # With the recorded values taken out, the replay has to find them itself.
    blind = re.sub(r"^(cpu\d+ \S+ read \S+) .*$", r"\1", text, flags=re.M)
    replayed = vpmu("replay", "--pmu", model, "-", input=blind)
    assert replayed.returncode == 0, replayed.stderr
    assert reads(replayed.stdout) == reads(text)
    assert mistakes(replayed.stderr) == mistakes(traced.stderr)
    return text, traced.stderr


@pytest.mark.parametrize("case, model, expected", [
    ("write-readback", "core2", {"write-readback"}),
    ("write-retry-hang", "core2", {"write-readback"}),
    ("nmi-after-restore", "core2", {"stopped-by-data", "write-readback", "control-before-data"}),
    ("ds-restore-order", "skylake", {"ds-restore-order"}),
])
def test_each_driver_case_has_its_mistake_named(case, model, expected, tmp_path):
    _, wrong = trace_and_replay(tmp_path, model, "--append", "wrong", "--boot", CASES / case)
    assert set(mistakes(wrong)) == expected
    _, right = trace_and_replay(tmp_path, model, "--append", "right", "--boot", CASES / case)
    assert "vpmu: no driver mistakes" in right


@pytest.mark.parametrize("model, mistake", [
    *[(model, mistake) for model in ("skylake", "zen4") for mistake in
      ("none", "reserved-bit", "read-only", "unacknowledged-overflow", "no-progress")],
    ("skylake", "lvtpc-masked"),
])
def test_a_sloppy_driver_has_just_its_mistake_named_once(model, mistake, tmp_path):
    text, stderr = trace_and_replay(tmp_path, model, "--append", f"pmu={model} mistake={mistake}",
                                    "--boot", KERNELS / "sloppy-driver")
    assert set(mistakes(stderr)) == {mistake} - {"none"}
    assert stderr.count("vpmu: mistake ") == text.count("# mistake ") == (mistake != "none")
    if mistake == "no-progress":
        assert mistakes(stderr)[mistake] == 2500 // 1000


def test_a_line_has_the_vcpu_the_address_the_name_and_the_fields():
    kernel = KERNELS / "sloppy-driver"
    stderr = vpmu("trace", "--append", "pmu=skylake", "--boot", kernel).stderr
    listing = run("objdump", "-d", "--no-show-raw-insn", f"{kernel}.elf").stdout
    code = dict(re.findall(r"^ *([0-9a-f]+):\t(.*)$", listing, re.M))

    def instruction(line):
        return code[re.search(rf"^cpu0 @0x(\w+) {line}$", stderr, re.M)[1]]

    assert "wrmsr" in instruction("write IA32_PERFEVTSEL0 = 0x5300c0  # event=0xc0 usr os int en")
    assert "wrmsr" in instruction(r"write IA32_PMC0 = 0x\w+  # -50000")
    assert re.match(r"mov +%e\w\w,.*\(", instruction("write LVTPC = 0x400  # mode=0x4"))
    assert instruction("interrupt delivered")


@pytest.mark.parametrize("model, options", [
    ("core2", []), ("icelake", ["--icount"]), ("zen4", ["--threads", "2"]),
    ("haswell", []),
])
def test_the_conformance_suite_passes_traced_and_replays(model, options, tmp_path):
    text, _ = trace_and_replay(tmp_path, model, *FLAT, "--smp", "2", *options, "--append",
                               f"pmu={model}", "--boot", KERNELS / "conformance")
    assert len(reads(text)) > 1000
    assert "\ncpu1 " in text


def test_a_trace_with_skid_replays(tmp_path):
    text, _ = trace_and_replay(tmp_path, "skylake", "--quirk", "skid=37", "--append", "pmu=skylake",
                               "--boot", KERNELS / "sloppy-driver")
    before_interrupts = re.findall(r"instructions=(\d+) .*\n.* interrupt ", text)
    assert before_interrupts and set(before_interrupts) == {"37"}


@pytest.mark.one_in(4)
@pytest.mark.parametrize("kernel, model", [
    ("6.1", "skylake"), ("6.12", "skylake"), ("6.1", "zen2"), ("6.12", "zen4"),
    pytest.param("6.12", "icelake", marks=pytest.mark.full_only),
])
def test_linux_makes_no_mistakes(kernel, model, tmp_path):
    work = "sh -c 'i=0; while [ $i -lt 20000 ]; do i=$((i+1)); done; ls /usr | sort >/dev/null'"
    text, stderr = trace_and_replay(tmp_path, model, *FLAT, "--kernel", kernel, "--smp", "2", "--",
                                    "sh", "-c", f"perf stat {work} && perf record -g {work}")
    assert "vpmu: no driver mistakes" in stderr, stderr
    assert text.count(" interrupt delivered") > 10
    assert len(reads(text)) > 100


@pytest.mark.parametrize("arguments, cause", [
    ([], "either '-- COMMAND' or '--boot IMAGE'"),
    (["--pmu", "off", "--", "true"], "no PMU to trace"),
    (["-o", "/nonexistent/trace", "--", "true"], "cannot write '/nonexistent/trace'"),
    (["--root", "--boot", KERNELS / "reset"], "are for a command"),
    (["--quirk", "nonesuch", "--", "true"], "unknown quirk 'nonesuch'"),
    (["-o", "/dev/full", "--append", "pmu=skylake", "--boot", KERNELS / "sloppy-driver"],
     "No space left on device"),
])
def test_a_failure_names_its_cause(arguments, cause):
    result = vpmu("trace", *arguments)
    assert result.returncode == 125
    assert cause in result.stderr.splitlines()[-1]


def test_an_older_trace_is_replaced_only_by_a_new_one(tmp_path):
    path = tmp_path / "trace"
    path.write_text("older\n" * 100000)
    assert vpmu("trace", "-o", path, "--boot", "nonesuch").returncode == 125
    assert vpmu("trace", "-o", path, "--qemu-arg", "-z", "--boot", KERNELS / "reset").returncode
    assert path.read_text() == "older\n" * 100000
    vpmu("trace", "-o", path, "--append", "pmu=skylake", "--boot", KERNELS / "sloppy-driver")
    assert path.read_text().startswith("version 3\n") and "older" not in path.read_text()
