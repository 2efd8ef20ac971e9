# SPDX-License-Identifier: MIT
"""Where the built product is, and how the tests run it."""

import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
sys.path.append(str(ROOT / "scripts"))
from stuck import give_up  # noqa: E402

BUILD = ROOT / "build"
VPMU = BUILD / "bin/vpmu"
QEMU = BUILD / "bin/vpmu-qemu-x86_64"
QEMU_POWER = BUILD / "bin/vpmu-qemu-ppc64"

INTEL_MODELS = ["core2", "haswell", "broadwell", "skylake", "icelake", "sapphirerapids"]
AMD_MODELS = ["k8", "zen2", "zen4"]
MODELS = INTEL_MODELS + AMD_MODELS
# So like another model that the usual run leaves them out of some slow tests.
LOOKALIKES = ["haswell", "broadwell", "icelake", "zen2"]
POWER_MODELS = ["power8", "power9", "power10"]
LINUX_MODELS = [*MODELS, "p4", *POWER_MODELS]

# Cost model 1 and the plain cache and branch models, whose counts are simple arithmetic.
FLAT = ["--core", "flat"]

# Only there to end a hang: no test may depend on how fast the machine is.
TIMEOUT = 600


class Hung(Exception):
    """The text has all that the command wrote, and where its guests were."""


def run(*command, input=None, timeout=TIMEOUT, check=False, **options):
    """Runs a command to its end, and returns its status and its output as text."""
    options.setdefault("stdin", subprocess.DEVNULL if input is None else subprocess.PIPE)
    with subprocess.Popen([str(word) for word in command], stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE, text=True, errors="replace",
                          **options) as process:
        try:
            output = process.communicate(input, timeout)
        except subprocess.TimeoutExpired:
            raise Hung(f"{process.args} took over {timeout} s\n{last_words(process)}") from None
        finally:
            process.kill()
    result = subprocess.CompletedProcess(process.args, process.returncode, *output)
    if check:
        result.check_returncode()
    return result


def last_words(process):
    """The report can be more than a pipe holds, and a stray process can keep the pipe open."""
    with ThreadPoolExecutor() as pool:
        stacks = pool.submit(give_up, process)
        while True:
            ended = stacks.done()
            try:
                return "".join(process.communicate(timeout=1)) + stacks.result()
            except subprocess.TimeoutExpired as wait:
                if ended:
                    output = (wait.stdout or b"") + (wait.stderr or b"")
                    return output.decode(errors="replace") + stacks.result()


def vpmu(*arguments, **options):
    return run(VPMU, *arguments, **options)


def assert_refused(result, *words, status=125):
    """One line, with all of the words, and nothing else."""
    assert (result.returncode, result.stdout) == (status, "")
    assert re.fullmatch(r"vpmu: [^\n\x1b]*\n", result.stderr)
    assert [word for word in words if word not in result.stderr] == [], result.stderr
