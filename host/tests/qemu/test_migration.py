# SPDX-License-Identifier: MIT
"""The PMU outlasts migration and snapshots, and QEMU refuses a state that it cannot trust."""

import contextlib

import pytest

from support import product
from support.bare_metal import TCG_MODES, ktap_results, qemu_arguments
from support.linux_guest import parse_record_kinds, parse_stat, symbols
from support.migration import (GUESTS, PAUSE_ON_REQUEST, Linux, Machine, human_command, migrate,
                               run_state, wait_until, write_initramfs)
from support.qmp import running_qemu

HOPS = 20
SAMPLES_PER_ROUND = 5
EVENTS = ["instructions", "branches", "cycles"]
PERF_STAT = "perf stat -x, -e " + ",".join(f"{event}:u" for event in EVENTS)

# SLED_INSTRUCTIONS in guest-tests/migration/sled.h.
LAP = 105
SKID = 25

MAGIC = b"vpmustat"


@pytest.fixture(scope="module")
def initramfs(tmp_path_factory):
    path = tmp_path_factory.mktemp("linux") / "initramfs"
    write_initramfs(path, "/bin/sh", "/usr/bin/perf", "/usr/bin/wc", "/usr/bin/taskset")
    yield path
    path.unlink()


@pytest.fixture(scope="module")
def echo():
    return symbols(GUESTS / "echo")


def calculated(echo, rounds):
    return {f"{event}:u": echo[f"total_{event}"] + (rounds - 1) * echo[f"round_{event}"]
            for event in EVENTS}


def run_migrating(guest, perf, echo, hops):
    """Measures the echo program. Returns perf's output, and how many rounds the hops took."""
    def hear_echo(text):
        guest.qemu.serial_send(text)
        assert guest.qemu.serial_line() == ""

    # Only the program echoes, so each hop lies between two moments at which it was running.
    guest.start(f"{perf} /echo 3>tally; echo")
    hear_echo("\n")
    made, met_the_program = 0, False
    # A task that is off its CPU has its counts in memory, where they would prove nothing.
    while made < hops or not met_the_program:
        assert made < hops + 20, "no hop has found the program on a CPU"
        met_the_program |= any(echo["spin"] <= ip < echo["spin_end"] for ip in guest.hop())
        made += 1
        hear_echo("\n")
    guest.qemu.serial_send(".")
    output = guest.finish().removeprefix(".").strip()

    return output, int(guest.run("wc -c <tally"))


def run_in_place(guest, perf, rounds):
    return guest.run(f"printf %{rounds}s . >input; {perf} /echo <input >/dev/null 3>/dev/null")


def samples(guest):
    kinds = parse_record_kinds(guest.run("perf report --stats -i perf.data"))
    assert not {"LOST", "THROTTLE"} & set(kinds)
    return kinds["SAMPLE"]


@pytest.mark.one_in(2)
@pytest.mark.parametrize("model, kernel, cpus", [("skylake", "6.12", "2"), ("zen4", "6.1", "1")])
def test_perf_reports_the_same_with_and_without_migration(tmp_path, initramfs, echo, model, kernel,
                                                          cpus, pytestconfig):
    hops = HOPS if pytestconfig.getoption("--full") else 5
    # With this period no overflow falls on a SYSCALL, where perf would drop the sample.
    period, remainder = divmod(echo["round_instructions"], SAMPLES_PER_ROUND)
    assert remainder == 0
    record = ("perf record --quiet --no-buildid --no-bpf-event --per-thread --mmap-pages 4M "
              f"-e instructions:u -c {period} -o perf.data")

    with Linux(tmp_path, initramfs, model, kernel, cpus) as guest:
        migrated_stat, stat_rounds = run_migrating(guest, PERF_STAT, echo, hops)
        _, record_rounds = run_migrating(guest, record, echo, hops)
        migrated_samples = samples(guest)

    with Linux(tmp_path, initramfs, model, kernel, cpus) as guest:
        unmoved_stat = run_in_place(guest, PERF_STAT, stat_rounds)
        run_in_place(guest, record, record_rounds)
        unmoved_samples = samples(guest)

    assert dict(parse_stat(migrated_stat)) == dict(parse_stat(unmoved_stat)) == \
        calculated(echo, stat_rounds)
    assert migrated_samples == unmoved_samples == \
        calculated(echo, record_rounds)["instructions:u"] // period


def test_a_core_keeps_its_counts_across_migrations(tmp_path, initramfs, echo):
    with Linux(tmp_path, initramfs, "skylake", "6.12", "1", "-global",
               "x86_64-cpu.vpmu-core=skylake") as guest:
        output, rounds = run_migrating(guest, PERF_STAT, echo, 2)
    counts, expected = dict(parse_stat(output)), calculated(echo, rounds)
    # Four slots a cycle hold at most eight instructions. A count that wrapped would be vast.
    assert expected["instructions:u"] / 8 <= counts.pop("cycles:u") < 10 * expected.pop("cycles:u")
    assert counts == expected


def test_a_cpu_that_comes_and_goes_counts_each_time(tmp_path, initramfs, echo):
    online = "/sys/devices/system/cpu/cpu1/online"
    # TCG starts at most maxcpus threads in its life, with or without a PMU.
    with Linux(tmp_path, initramfs, "skylake", "6.1", "1,maxcpus=3") as guest:
        def check_counts_on(cpu):
            output = run_in_place(guest, f"taskset -c {cpu} {PERF_STAT}", 3)
            assert dict(parse_stat(output)) == calculated(echo, 3)

        slot, = (slot for slot in guest.qemu.command("query-hotpluggable-cpus")
                 if slot["props"]["core-id"] == 1)
        for _ in range(2):
            guest.qemu.command("device_add", id="extra", driver=slot["type"], **slot["props"])
            guest.run(f"until [ -e {online} ]; do :; done; echo 1 >{online}")
            check_counts_on(1)
            guest.qemu.command("device_del", id="extra")
            wait_until(lambda: len(guest.qemu.command("query-cpus-fast")) == 1)

        # The new process has never had the CPU, and would refuse a section left over from it.
        guest.hop()
        check_counts_on(0)


def kernel_arguments(kernel, model, append=""):
    return [*qemu_arguments(GUESTS / kernel, model, append), "-m", "20M", *PAUSE_ON_REQUEST]


def wait_for_pause(qemu):
    wait_until(lambda: run_state(qemu) == "guest-panicked")


def run_survival(directory, model, mode, quirk=None, append=""):
    """Runs the survival kernel, hopping at each pause, and returns its output."""
    quirks = ["-global", f"x86_64-cpu.vpmu-quirks={quirk}"] if quirk else []
    output = ""
    with Machine(directory, *kernel_arguments("survival", model, append), "-smp", "2",
                 *TCG_MODES[mode], *quirks) as machine:
        while (line := machine.qemu.serial_line()) != "# finished":
            output += f"{line}\n"
            assert not line.startswith("Bail out!"), output
            if line == "# pausing":
                wait_for_pause(machine.qemu)
                machine.hop()
                machine.qemu.command("cont")
    return output


every_machine = pytest.mark.parametrize(
    "model, mode", [pytest.param(model, "threads",
                                 marks=[pytest.mark.full_only] * (model in product.LOOKALIKES))
                    for model in product.MODELS] + [("skylake", "icount")])


@every_machine
def test_registers_counts_and_pending_interrupts_survive(tmp_path, model, mode):
    output = run_survival(tmp_path, model, mode)
    results = ktap_results(output)
    assert all(results.values()), output
    assert ("reference_cycles_keep_step_with_the_tsc" in results) == (model not in ("k8", "zen2"))


@every_machine
def test_an_interrupt_on_its_way_keeps_its_skid(tmp_path, model, mode):
    name = "an_interrupt_arrives_at_the_calculated_instruction"
    output = run_survival(tmp_path, model, mode, f"skid={SKID}", f"skid={SKID} only={name}")
    assert ktap_results(output) == {name: True}, output


def test_the_kernel_notices_a_faulty_restore(tmp_path):
    name = "every_register_of_both_cpus_survives"
    output = run_survival(tmp_path, "core2", "threads", "restore-as-guest-write", f"only={name}")
    assert ktap_results(output) == {name: False}
    assert "MSR 0xc1 of CPU 1: expected" in output


@contextlib.contextmanager
def odometer(model):
    """Runs the odometer kernel as far as the pause in its first lap."""
    with running_qemu(*kernel_arguments("odometer", model)) as qemu:
        assert qemu.serial_line() == "# pausing"
        wait_for_pause(qemu)
        yield qemu


def next_lap(qemu):
    """Runs on to the next pause, and returns the count at the end of the lap in between."""
    qemu.command("cont")
    count = int(qemu.serial_line())
    assert qemu.serial_line() == "# pausing"
    wait_for_pause(qemu)
    return count


def add_qcow2_image(qemu, path):
    path.touch()
    qemu.command("blockdev-add", driver="file", filename=str(path), **{"node-name": "file"})
    qemu.command("blockdev-create", options={"driver": "qcow2", "file": "file", "size": 0},
                 **{"job-id": "format"})
    wait_until(lambda: qemu.command("query-jobs")[0]["status"] == "concluded")
    qemu.command("job-dismiss", id="format")
    qemu.command("blockdev-add", driver="qcow2", file="file", **{"node-name": "image"})


@pytest.mark.parametrize("model", ["skylake", "zen4"])
def test_loading_a_snapshot_takes_the_count_back(tmp_path, model):
    with odometer(model) as qemu:
        add_qcow2_image(qemu, tmp_path / "snapshots.qcow2")
        assert next_lap(qemu) == LAP
        assert human_command(qemu, "savevm second-lap") == ""
        for _ in range(2):
            assert [next_lap(qemu) for _ in range(3)] == [2 * LAP, 3 * LAP, 4 * LAP]
            assert human_command(qemu, "loadvm second-lap") == ""


@pytest.fixture
def stream(tmp_path):
    """A file that holds a skylake machine in its first lap."""
    path = tmp_path / "stream"
    with odometer("skylake") as qemu:
        migrate(qemu, f"file:{path}")
    return path


def refusal(stream, *arguments):
    result = product.run(product.QEMU, "-nodefaults", "-display", "none", "-serial", "null",
                         *kernel_arguments("odometer", "skylake"), *arguments,
                         "-incoming", f"file:{stream}")
    assert result.returncode == 1, result.stderr
    return result.stderr


def test_an_intact_stream_is_loaded(stream):
    with running_qemu(*kernel_arguments("odometer", "skylake"),
                      "-incoming", f"file:{stream}") as qemu:
        wait_for_pause(qemu)
        assert next_lap(qemu) == LAP


def test_a_stream_of_another_model_is_refused(stream):
    assert "cannot load the PMU of vCPU 0: the saved state is of another model: skylake, not " \
        "haswell" in refusal(stream, "-cpu", "Skylake-Client-noTSX-IBRS,vpmu=haswell,check=off")


# Offsets are from the blob's start. Its length comes before it, in four big-endian bytes.
@pytest.mark.parametrize("offset, bits, reason", [
    (0, 0x01, "this is not a saved PMU state"),
    (100, 0x01, "the saved state is corrupt: its checksum is wrong"),
    (-2, 0x01, "the saved state is truncated"),
    (-4, 0x80, "the saved state is corrupt: it is too large"),
], ids=["magic", "body", "shortened", "lengthened"])
def test_a_damaged_stream_is_refused(stream, offset, bits, reason):
    content = bytearray(stream.read_bytes())
    assert content.count(MAGIC) == 1
    content[content.index(MAGIC) + offset] ^= bits
    stream.write_bytes(content)
    assert f"cannot load the PMU of vCPU 0: {reason}" in refusal(stream)
