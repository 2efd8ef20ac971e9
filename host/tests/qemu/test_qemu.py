# SPDX-License-Identifier: MIT
"""The patched QEMU, used as people use QEMU."""

import re

import pytest

from support.bare_metal import KERNELS, ktap_results, passed_tests, qemu_arguments
from support.migration import Linux, wait_until, write_initramfs
from support.product import QEMU, run, vpmu
from support.qmp import ONE_TIGHT_HEAP, running_qemu


def boot_on(cpu, model):
    """The last -cpu option is the one that counts."""
    return vpmu("boot", "--pmu", "off", "--smp", "2", "--append", f"pmu={model}",
                KERNELS / "conformance", "--", "-cpu", cpu)


@pytest.mark.parametrize("cpu, model", [
    ("max", "k8"),
    ("core2duo,pmu=on", "core2"),
    ("Haswell,pmu=on", "haswell"),
    ("Broadwell,pmu=on", "broadwell"),
    ("Cascadelake-Server,pmu=on", "skylake"),
    ("Icelake-Server,pmu=on", "icelake"),
    ("SapphireRapids,pmu=on", "sapphirerapids"),
    ("EPYC-Milan,pmu=on", "zen2"),
    ("EPYC-Genoa,pmu=on", "zen4"),
    ("EPYC,vpmu=ZEN4", "zen4"),
])
def test_a_cpu_gets_the_pmu_that_fits_or_that_is_named(cpu, model):
    passed_tests(boot_on(cpu, model))


@pytest.mark.parametrize("cpu", ["Skylake-Client", "max,pmu=off,vendor=GenuineIntel"])
def test_no_pmu_unless_asked(cpu):
    result = vpmu("boot", "--pmu", "off", "--smp", "2", "--append",
                  "pmu=skylake only=leaf_0xa_describes_the_counters", KERNELS / "conformance",
                  "--", "-cpu", cpu)
    assert "version: expected 4 (0x4), got 0 (0x0)" in result.stdout


@pytest.mark.parametrize("cpu, cause", [
    ("max,vpmu=z80", "unknown PMU 'z80': vpmu takes one of core2,"),
    ("pentium3,pmu=on", "no PMU fits this CPU"),
    ("max,vpmu-quirks=skid=1+nonesuch", "unknown quirk 'nonesuch'"),
    ("qemu64,vpmu-quirks=skid=1", "add vpmu=NAME"),
    ("max,vpmu-trace=/nonexistent/trace", "'/nonexistent/trace'"),
])
def test_a_bad_property_names_its_cause(cpu, cause):
    result = run(QEMU, "-display", "none", "-cpu", cpu)
    assert result.returncode == 1
    assert cause in result.stderr and result.stderr.count("\n") == 1


def test_it_has_what_real_machines_need(tmp_path):
    result = run(QEMU, "-machine", "q35", "-display", "none", "-S", "-monitor", "stdio",
                 "-nic", "user,model=virtio,restrict=on",
                 "-drive", "driver=null-co,if=virtio",
                 "-virtfs", f"local,path={tmp_path},mount_tag=share,security_model=none",
                 input="info qtree\nquit\n", cwd=tmp_path)
    assert (result.returncode, result.stderr) == (0, "")
    for device in "virtio-net-pci", "virtio-blk-pci", "virtio-9p-pci":
        assert device in result.stdout
    assert "kvm" in run(QEMU, "-accel", "help").stdout.split()
    assert "qcow2" in run(QEMU, "-drive", "format=help").stdout.split()


def test_a_cpu_that_fails_to_plug_in_leaves_nothing_behind(monkeypatch):
    monkeypatch.setenv("MALLOC_PERTURB_", "165")
    cpu = {"driver": "Haswell-x86_64-cpu", "socket-id": 0, "core-id": 0, "thread-id": 1}
    with running_qemu("-cpu", "Haswell,pmu=on", "-smp", "1,threads=2,maxcpus=2") as qemu:
        with pytest.raises(AssertionError, match="TCG doesn't support"):
            qemu.command("device_add", **cpu, enforce=True)
        for command in "stop", "system_reset", "cont":
            qemu.command(command)
        qemu.command("device_add", **cpu)
        assert len(qemu.command("query-cpus-fast")) == 2


def test_a_reset_frees_the_tlb_that_a_boot_has_grown(tmp_path, monkeypatch):
    monkeypatch.setenv("GLIBC_TUNABLES", ONE_TIGHT_HEAP)
    # Conflicts alone take it to 8,192 entries of 32 bytes.
    table_kib = 256
    write_initramfs(tmp_path / "initramfs", "/bin/sh")
    with Linux(tmp_path, tmp_path / "initramfs", "skylake", "6.12", "1") as guest:
        qemu = guest.qemu
        qemu.command("set-action", reboot="reset")
        qemu.command("stop")
        grown = qemu.resident_kib()
        qemu.command("system_reset")
        wait_until(lambda: qemu.resident_kib() <= grown - table_kib)


def test_counts_stay_exact_while_the_code_buffer_keeps_filling():
    """The unwind tables lie in that buffer, and the suite counts across many faults."""
    with running_qemu("-accel", "tcg,tb-size=1", "-smp", "2",
                      *qemu_arguments("conformance", "skylake")) as qemu:
        lines = [qemu.serial_line(), qemu.serial_line()]
        last = lines[-1].removeprefix("1..")
        while not re.match(rf"(not )?ok {last} |Bail out", lines[-1]):
            lines.append(qemu.serial_line())
        statistics = qemu.command("x-query-jit")["human-readable-text"]
    assert all(ktap_results("\n".join(lines)).values()), lines
    assert int(re.search(r"TB flush count +(\d+)", statistics)[1]) > 1
