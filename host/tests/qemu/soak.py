# SPDX-License-Identifier: MIT
"""`make soak`: a four-vCPU guest under perf keeps its counts exact, whatever befalls it.

For the first half it migrates in each round. For the second it stays in one QEMU, so that a leak
would add up. Two more tests, each a third as long, look for hangs. The last compares guests with
the host, on new seeds.
"""

import itertools
import os
import random
import re
import time
from pathlib import Path

from support.linux_guest import (COUNTED, KERNELS, calculated as calculated_for, guest_shell,
                                 parse_stat, stat, symbols)
from support.migration import GUESTS, Linux, wait_until, write_initramfs
from support.product import FLAT, VPMU
from support.profiling import Place, interrupt
from support.qmp import ONE_TIGHT_HEAP
from qemu.test_migration import PERF_STAT, calculated, run_in_place
from qemu.test_native import TRIALS, WAYS, compare_with_host
from qemu.test_races import patch_linux, race_on_bare_metal

SECONDS = 60 * float(os.environ.get("SOAK_MINUTES", 30))
MINUTES_OF_RACES = max(1, round(SECONDS / 60 / 3))
ECHO = symbols(GUESTS / "echo")
CPUS = 4
GUEST_KIB = 256 << 10
ROUNDS_PER_RESET = 5
BACKGROUND_ROUNDS = 200
ALLOWED_GROWTH_KIB = 4096


def own_memory_kib(qemu):
    """Leaves out the guest's memory and the translated code, which fill up to a bound."""
    maps = Path(f"/proc/{qemu.process.pid}/smaps").read_text()
    found = re.findall(r"^\w+-\w+ (\S+) .*?^Size: +(\d+).*?^Anonymous: +(\d+)", maps, re.M | re.S)
    return sum(int(resident) for rights, size, resident in found
               if "x" not in rights and int(size) != GUEST_KIB)


class Soak:
    def __init__(self, place, guest):
        self.place, self.guest = place, guest
        self.chance = random.Random(1)
        self.sockets = (f"{number}.sock" for number in itertools.count())
        self.add_socket()
        self.start_sampling()

    def add_socket(self):
        self.socket = self.place.path / next(self.sockets)
        self.guest.qemu.command("object-add", id="vpmu", path=str(self.socket),
                                **{"qom-type": "vpmu-monitor"})

    def start_sampling(self):
        self.guest.run("perf record -q -a -g --no-buildid --no-bpf-event -e cycles -c 5000011 "
                       "-o /dev/null >/dev/null 2>&1 & echo $! >sampler")

    def reset(self):
        self.guest.qemu.command("set-action", reboot="reset")
        self.guest.qemu.command("system_reset")
        self.guest.finish()
        self.start_sampling()

    def visit(self):
        """One client dies and one leaves."""
        with self.place.started("stat", "-x,", "-I", 20, "--attach", self.socket) as counter, \
                self.place.started("record", "-g", "-c", 100003, "--attach", self.socket) as victim:
            assert int(counter.stderr.readline().split(",")[1]) >= 0
            self.place.await_profile(victim, self.chance.randrange(1, 50000))
            assert victim.poll() is None, victim.stderr.read()
            victim.kill()
            interrupt(counter)

    def count_everywhere(self, migrating):
        guest = self.guest
        guest.start(f"printf %{BACKGROUND_ROUNDS}s . >input; for cpu in 1 2 3; do taskset -c $cpu "
                    f"{PERF_STAT} /echo <input >/dev/null 3>/dev/null 2>count$cpu & done; "
                    f"taskset -c 0 {PERF_STAT} /echo 3>tally; wait; echo")
        guest.qemu.serial_send("\n")
        assert guest.qemu.serial_line() == ""
        self.visit()
        if migrating:
            guest.hop()
            self.add_socket()
        guest.qemu.serial_send(".")
        output = guest.finish().removeprefix(".").strip()
        assert dict(parse_stat(output)) == calculated(ECHO, int(guest.run("wc -c <tally")))
        for cpu in range(1, CPUS):
            assert dict(parse_stat(guest.run(f"cat count{cpu}"))) == \
                calculated(ECHO, BACKGROUND_ROUNDS)
        guest.run("kill -0 $(cat sampler)")

    def count_on(self, cpu):
        online = f"/sys/devices/system/cpu/cpu{cpu}/online"
        # Linux refuses until it has finished adding the CPU.
        self.guest.run(f"until echo 1 >{online}; do :; done 2>/dev/null")
        output = run_in_place(self.guest, f"taskset -c {cpu} {PERF_STAT}", 3)
        assert dict(parse_stat(output)) == calculated(ECHO, 3)

    def replug(self):
        """TCG starts only `maxcpus` threads in its life, so this needs a new QEMU each time.

        Under TCG, Linux takes only CPUs that were there when it booted.
        """
        qemu, last = self.guest.qemu, CPUS - 1
        slot, = (slot for slot in qemu.command("query-hotpluggable-cpus")
                 if slot["props"]["core-id"] == last)
        qemu.command("device_del", id=slot["qom-path"])
        wait_until(lambda: len(qemu.command("query-cpus-fast")) == last)
        qemu.command("device_add", driver=slot["type"], **slot["props"])
        self.count_on(last)

    def round(self, number, migrating):
        self.count_everywhere(migrating)
        if migrating:
            self.replug()
        cpu = self.chance.randrange(1, CPUS)
        self.guest.run(f"echo 0 >/sys/devices/system/cpu/cpu{cpu}/online")
        self.count_on(cpu)
        if number % ROUNDS_PER_RESET == 0:
            self.reset()


def test_soak(tmp_path, monkeypatch):
    monkeypatch.setenv("GLIBC_TUNABLES", ONE_TIGHT_HEAP)
    initramfs = tmp_path / "initramfs"
    write_initramfs(initramfs, "/bin/sh", "/bin/cat", "/usr/bin/perf", "/usr/bin/wc",
                    "/usr/bin/taskset")
    memory = []
    # QEMU indexes its translations on the heap, so a small buffer soon reaches its bound.
    with Linux(tmp_path, initramfs, "skylake", "6.12", f"{CPUS},maxcpus={CPUS + 1}",
               "-accel", "tcg,tb-size=64") as guest:
        soak, start, number = Soak(Place(tmp_path), guest), time.monotonic(), 0
        while (elapsed := time.monotonic() - start) < SECONDS:
            number += 1
            migrating = elapsed < SECONDS / 2
            soak.round(number, migrating)
            if not migrating:
                memory.append(own_memory_kib(guest.qemu))
            print(f"round {number} at {elapsed:.0f} s:",
                  "migrated" if migrating else f"{memory[-1]} KiB", flush=True)

    # The first third is for warming up. A leak raises the least; a TLB grows only until a reset.
    third = len(memory) // 3
    assert third >= ROUNDS_PER_RESET, "too few rounds to judge the memory; raise SOAK_MINUTES"
    assert min(memory[-third:]) - min(memory[third:-third]) < ALLOWED_GROWTH_KIB


def test_races():
    for _ in range(MINUTES_OF_RACES):
        race_on_bare_metal(4)
        for kernel in KERNELS:
            print(f"Linux {kernel} patched itself for {patch_linux(kernel, 15)} rounds", flush=True)


def test_perf_stat_over_and_over():
    """Each run switches static keys on and off, and sends a little to the host."""
    programs = ["async_signals", "sync_signals", "page_faults"]
    expected = {name: calculated_for(name, "instructions", "branches", "cycles")
                for name in programs}
    end, runs = time.monotonic() + SECONDS / 3, 0
    with guest_shell([VPMU, "run", "--pmu", "k8", *FLAT, "--kernel", "6.1", "--smp", CPUS, "--"],
                     cwd=COUNTED) as guest:
        while time.monotonic() < end:
            for name, counts in expected.items():
                seen = stat(guest, [*counts, "page-faults", "migrations"], f"./{name}")
                assert dict(seen[:len(counts)]) == counts
                runs += 1
            # Linux switches one key off a second after the last event has closed.
            if random.random() < 0.1:
                time.sleep(random.uniform(0.9, 1.1))
    print(f"{runs} runs of perf stat")


def test_guests_compute_what_the_host_does():
    end = time.monotonic() + SECONDS / 6
    while time.monotonic() < end:
        seed = random.getrandbits(32)
        print(f"seed {seed}", flush=True)
        for program in TRIALS:
            compare_with_host(program, random.choice(list(WAYS.values())), seed)
