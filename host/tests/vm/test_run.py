# SPDX-License-Identifier: MIT
"""`vpmu run`: what a command finds in the guest. Boots are slow, so each checks several things."""

import json
import os
import re
import shutil
import subprocess
import time
from pathlib import Path

import pytest

from support.ordinary_user import ordinary_user
from support.product import BUILD, TIMEOUT, vpmu

EVERYDAY_WORK = Path(__file__).parent / "everyday_work.py"
KERNELS = BUILD / "share/vpmu/kernels"
AWKWARD = "a b,c:d\\e\n'é"


def succeeded(result):
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def release(series):
    return (KERNELS / series / "release").read_text().strip()


@pytest.mark.parametrize("series, parent", [("6.12", "/tmp"), ("6.1", "/var/tmp")])
def test_everyday_work(series, parent):
    with ordinary_user(parent) as user, ordinary_user("/tmp") as elsewhere:
        user.cwd = user.mkdir(user.cwd / AWKWARD)
        user.home = user.mkdir(user.home / AWKWARD)
        extra = user.mkdir(user.cwd.parent / "extra,readonly=on")
        user.give(EVERYDAY_WORK)
        (user.home / "kept").write_text("from the host")
        os.chown(user.home / "kept", user.uid, user.gid)
        (user.home / "profile").write_text("settings")
        temporary = elsewhere.cwd / "temporary"
        temporary.write_text("in the host's /tmp")
        scratch = f"{user.cwd.parents[1].name}.scratch"

        readable = {f"{user.home}/profile": "settings", str(temporary): "in the host's /tmp",
                    "/etc/passwd": Path("/etc/passwd").read_text(),
                    "/proc/sys/kernel/perf_event_paranoid": "-1\n",
                    "/proc/sys/kernel/kptr_restrict": "0\n",
                    "/proc/sys/kernel/nmi_watchdog": "0\n",
                    "/proc/sys/kernel/perf_cpu_time_max_percent": "0\n",
                    "/proc/sys/kernel/perf_event_max_sample_rate": "100000\n",
                    "/sys/kernel/tracing/current_tracer": "nop\n"}
        kept = [user.cwd / "new", extra / "new", user.home / "new", user.home / "kept",
                elsewhere.cwd / "new"]
        discarded = [Path(directory, scratch) for directory in ["/dev/shm", "/run"]]
        writable = {str(path): "written" for path in [*kept, *discarded]}
        writable["/usr/new"] = "EROFS"
        unlinked = {path: [4, "0123"] for path in ["/tmp", ".", str(user.home)]}
        arguments = ["", "--pmu", AWKWARD]
        env = {"HOME": str(user.home), "ODD": AWKWARD, "EMPTY": "", "REPLACED": "old"}

        before = time.time()
        seen = json.loads(succeeded(user.vpmu(
            "run", "--kernel", series, "--rw", extra, "--env", "REPLACED=a=b", "--",
            "/usr/bin/python3", "-IS", "./everyday_work.py", *arguments, env=env, umask=0o27,
            input=json.dumps({"read": readable, "write": writable, "unlinked": unlinked}))))

        assert before <= seen.pop("time") <= time.time()
        env["REPLACED"] = "a=b"
        assert seen == {
            "arguments": arguments,
            "environment": [f"{name}={value}" for name, value in env.items()],
            "identity": [user.uid, user.gid, sorted(user.groups)],
            "umask": 0o27,
            "cwd": str(user.cwd),
            "release": release(series),
            "read": readable,
            "write": writable,
            "unlinked": unlinked,
            "mapping": "child",
            "loopback": "ping",
            "terminal": "/dev/pts/0",
        }
        for path in kept:
            assert (path.read_text(), path.stat().st_uid) == ("from the guest", user.uid)
        assert [path for path in discarded if path.exists()] == []
        assert (user.cwd / "mapped").read_bytes() == bytes(4096) + b"child" + bytes(4091)


def test_edit_compile_and_profile():
    source = """
        #include <stdio.h>
        void spin(void) { for (volatile int i = 0; i < 5000000; i++); }
        int main(void) { spin(); puts("%s"); }
    """
    with ordinary_user() as user:
        (user.cwd / "a.c").write_text(source % "first")
        # If it took this file for a pipe, perf record would write its data there.
        with open(user.cwd / "log", "w") as log:
            subprocess.run([user.program, "run", "--", "sh", "-ec", """
                gcc -o a a.c
                perf stat -x, -o counts -e instructions:u ./a
                perf record -q -e instructions:u -c 100000 ./a"""], check=True, timeout=TIMEOUT,
                           **user.options(stdin=subprocess.DEVNULL, stdout=log, stderr=log))
        assert (user.cwd / "log").read_text() == "first\nfirst\n"
        # Each turn of the loop takes at least a load, a store and a branch.
        assert int(re.search(r"^(\d+),,instructions:u", (user.cwd / "counts").read_text(),
                             re.M)[1]) > 3 * 5000000

        (user.cwd / "a.c").write_text(source % "later")
        second = succeeded(user.vpmu("run", "--", "sh", "-ec", """
            perf report -q --stdio --sort symbol
            gcc -o a a.c
            ./a""")).split()
        assert (second[2], second[-1]) == ("spin", "later")


def test_root_in_the_guest_gains_nothing_on_the_host():
    with ordinary_user("/var/tmp") as user:
        output = succeeded(user.vpmu(
            "run", "--root", "--pmu", "off", "--smp", "2", "--mem", "512M", "--append", "a.b=c",
            "--sysctl", "kernel.perf_event_max_sample_rate=500000",
            "--sysctl", "vm.swappiness=1", "--sysctl", "vm/swappiness=2",
            "--env", "HOME=/nonexistent", "--throwaway", "/var/tmp", "--", "sh", "-c", f"""
            id -u; pwd; nproc; ls -A /run
            cat /proc/sys/kernel/perf_event_max_sample_rate /proc/sys/vm/swappiness
            grep -o a.b=c /proc/cmdline
            dmesg | grep -o 'Linux version'
            test -e /sys/bus/event_source/devices/cpu || echo no-pmu
            test -d /sys/kernel/debug/x86 && echo debugfs
            umount /var/tmp && mount -o remount,rw none / && echo remounted
            touch {user.cwd}/escaped 2>&1 | grep -o Read-only""", cwd="/"))
        assert output.splitlines() == ["0", "/", "2", "500000", "2", "a.b=c", "Linux version",
                                       "no-pmu", "debugfs", "remounted", "Read-only"]
        assert list(user.cwd.iterdir()) == []


def test_own_kernel_with_its_modules_beside_it(tmp_path):
    kernel = tmp_path / "my, kernel"
    shutil.copytree(KERNELS / "6.12/lib", kernel / "lib")
    shutil.copy(KERNELS / "6.12/vmlinuz", kernel / "bzImage")
    result = vpmu("run", "--kernel", kernel / "bzImage", "--env", "HOME=/", "--", "sh", "-ec",
                  "uname -r; test ! -w /usr; test -e /proc/self/exe", cwd="/")
    assert succeeded(result) == release("6.12") + "\n"
