# SPDX-License-Identifier: MIT
"""What an overflow and a context switch in a KVM guest cost its host.

The host is emulated, so its instructions are counted exactly. Documentation/embedding/kvm.md has
the figures and the method.
"""

import argparse
import os
import re
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path

BUILD = Path(__file__).resolve().parent.parent / "build"
KERNEL = BUILD / "share/vpmu/kernels/6.12"
LOOP = BUILD / "guest-tests/linux/counted/long_loop"
PERIODS = 4_000_000, 400_000
ROUND_TRIPS = 500, 2500
COUNT_SAMPLES = "perf script -i /tmp/data -F ip | wc -l"

# The guest's shell takes one command at a time, and the host counts while it runs. KVM counts a
# reload of the FPU for each return to user space.
HOST_SCRIPT = """
set -e
/sbin/modprobe --dirname {kernel} kvm-amd
cd "$(mktemp -dp /run)"; mkfifo in out
{guest} <in >out 2>said &
exec 3>in 4<out
ask='echo "$1 >/tmp/out 2>&1; echo \\$? \\$(cat /tmp/out)" >&3; read -r said <&4; echo "$said"'
exits() {{ cat /sys/kernel/debug/kvm/exits /sys/kernel/debug/kvm/fpu_reload; }}
for command in {commands}; do
    echo $(exits; perf stat -a -x, -e instructions:H --log-fd 1 sh -c "$ask" sh "$command"; exits)
done
exec 3>&-
wait $! || {{ cat said >&2; exit 1; }}
"""


@dataclass
class Cost:
    exits: float
    user_exits: float
    instructions: float

    def __sub__(self, other: "Cost") -> "Cost":
        return Cost(self.exits - other.exits, self.user_exits - other.user_exits,
                    self.instructions - other.instructions)

    def __truediv__(self, number: int) -> "Cost":
        return Cost(self.exits / number, self.user_exits / number, self.instructions / number)


def record(period: int) -> str:
    return f"perf record --no-buildid --no-bpf-event -o /tmp/data -e cycles:u -c {period} {LOOP}"


def rally(round_trips: int, counted: bool) -> str:
    """Only one of the two processes counts, so each switch stops or starts the counters."""
    stat = "perf stat --no-inherit -e cycles,instructions,branches " if counted else ""
    return f"{stat}perf bench sched pipe -l {round_trips}"


def parse(line: str) -> tuple[Cost, str]:
    found = re.fullmatch(r"(\d+) (\d+) 0 ?(.*?) ?(\d+),,instructions:H.* (\d+) (\d+)", line)
    if not found:
        raise SystemExit(f"a command failed in the guest: {line}")
    exits, user_exits = int(found[5]) - int(found[1]), int(found[6]) - int(found[2])
    return Cost(exits, user_exits, int(found[4])), found[3]


def run(vpmu: Path, pmu: str, quirks: list[str], commands: list[str]) -> list[tuple[Cost, str]]:
    guest = [str(vpmu), "run", "--accel", "kvm", "--pmu", pmu, "--mem", "256M",
             "--throwaway", "/tmp", "--", "sh"]
    script = HOST_SCRIPT.format(kernel=shlex.quote(str(KERNEL)), guest=shlex.join(guest),
                                commands=shlex.join(commands))
    output = subprocess.run(
        [BUILD / "bin/vpmu", "run", "--pmu", "zen2", "--core", "flat", "--deterministic", "--root",
         "--throwaway", "/tmp",
         *(f"--quirk={quirk}" for quirk in quirks), "--", "sh", "-c", script],
        stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True, check=True, cwd=BUILD,
        env={**os.environ, "LC_ALL": "C"}).stdout
    return [parse(line) for line in output.splitlines()]


def measure(vpmu: Path, pmu: str, quirks: list[str]) -> dict[str, Cost]:
    """Each cost is a difference between runs, which leaves out starting them."""
    warm_up = [record(PERIODS[0]), rally(1, counted=True)]
    commands = [*(command for period in PERIODS for command in (record(period), COUNT_SAMPLES)),
                *(rally(trips, counted) for counted in (True, False) for trips in ROUND_TRIPS)]
    results = run(vpmu, pmu, quirks, warm_up + commands)[len(warm_up):]
    (sparse, _), (_, few), (dense, _), (_, many), *rallies = results
    short, long, plain_short, plain_long = (cost for cost, _ in rallies)
    switches = 2 * (ROUND_TRIPS[1] - ROUND_TRIPS[0])
    return {"overflow": (dense - sparse) / (int(many) - int(few)),
            "context switch": ((long - short) - (plain_long - plain_short)) / switches}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pmus", nargs="*", default=["skylake", "zen2", "host"])
    parser.add_argument("--vpmu", type=Path, default=BUILD / "bin/vpmu",
                        help="the vpmu that runs the KVM guest, to compare two builds")
    parser.add_argument("--quirk", action="append", default=[], help="of the host's PMU")
    arguments = parser.parse_args()
    print(f"{'':25}{'VM exits':>10}{'to user space':>15}{'host instructions':>19}")
    for pmu in arguments.pmus:
        for name, cost in measure(arguments.vpmu, pmu, arguments.quirk).items():
            print(f"{pmu:9}{name:16}{cost.exits:10.1f}{cost.user_exits:15.1f}"
                  f"{cost.instructions:19,.0f}", flush=True)


if __name__ == "__main__":
    main()
