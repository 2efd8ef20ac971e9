# SPDX-License-Identifier: MIT
"""Where the built product is, and how the tests run it."""

import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
VPMU = BUILD / "bin/vpmu"
QEMU = BUILD / "bin/vpmu-qemu-x86_64"
QEMU_POWER = BUILD / "bin/vpmu-qemu-ppc64"

INTEL_MODELS = ["core2", "haswell", "skylake", "icelake"]
AMD_MODELS = ["k8", "zen2", "zen4"]
MODELS = INTEL_MODELS + AMD_MODELS
POWER_MODELS = ["power8", "power9", "power10"]

# Only there to end a hang: no test may depend on how fast the machine is.
TIMEOUT = 600


def run(*command, **options):
    """Runs a command to its end, and returns its status and its output as text."""
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    options.setdefault("timeout", TIMEOUT)
    return subprocess.run([str(word) for word in command], capture_output=True, text=True,
                          errors="replace", **options)


def vpmu(*arguments, **options):
    return run(VPMU, *arguments, **options)
