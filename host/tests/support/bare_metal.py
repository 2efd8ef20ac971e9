# SPDX-License-Identifier: MIT
"""How the tests boot the bare-metal kernels, and read their KTAP."""

import re

from support.product import BUILD, FLAT, vpmu

KERNELS = BUILD / "guest-tests/x86"
POWER_KERNELS = BUILD / "guest-tests/powerpc"

CPUS = {
    "core2": "Penryn",
    "haswell": "Haswell-noTSX",
    "broadwell": "Broadwell-noTSX",
    "skylake": "Skylake-Client-noTSX-IBRS",
    "icelake": "Icelake-Server-v4",
    "sapphirerapids": "SapphireRapids-v2",
    "k8": "Opteron_G2",
    "zen2": "EPYC-Rome",
    "zen4": "EPYC-Genoa",
}

# QEMU's arguments for each of TCG's two ways to run.
TCG_MODES = {"threads": [], "icount": ["-icount", "shift=0,sleep=off"]}


def boot(kernel, model, *qemu_arguments, append=""):
    """Runs a kernel on two CPUs through `vpmu boot`. Its first pmu= word is the one that counts."""
    return vpmu("boot", "--pmu", model, *FLAT, "--smp", "2", "--append", f"{append} pmu={model}",
                KERNELS / kernel, "--", *qemu_arguments)


def qemu_arguments(kernel, model, append=""):
    """What QEMU itself needs to run a kernel. check=off quietens it about features TCG lacks."""
    return ["-cpu", f"{CPUS[model]},vpmu={model},check=off", "-kernel", KERNELS / kernel,
            "-append", f"{append} pmu={model}"]


def power_qemu_arguments(kernel, model, append=""):
    """The same for POWER. The capabilities are those that TCG lacks."""
    return ["-machine", "pseries,x-vof=on,cap-cfpc=broken,cap-sbbc=broken,cap-ibs=broken,"
            "cap-ccf-assist=off", "-m", "256", "-cpu", f"{model},vpmu={model}",
            "-kernel", POWER_KERNELS / kernel, "-append", f"{append} pmu={model}"]


def ktap_results(output):
    """Returns whether each test passed, by name, after checking that the plan was carried out."""
    plan = re.search(r"^KTAP version 1\n1\.\.(\d+)$", output, re.MULTILINE)
    assert plan, output
    results = re.findall(r"^(ok|not ok) (\d+) (\w+)$", output, re.MULTILINE)
    assert [int(number) for _, number, _ in results] == list(range(1, int(plan[1]) + 1)), output
    return {name: verdict == "ok" for verdict, _, name in results}


def passed_tests(result):
    results = ktap_results(result.stdout + result.stderr)
    assert all(results.values()), result.stdout
    assert result.returncode == 0, result.stderr
    return set(results)
