# SPDX-License-Identifier: MIT
"""`vpmu replay` on scripts as people type them."""

import re

import pytest

from support.product import ROOT, vpmu

SCRIPTS = ROOT / "host/tests/scripts"
OVERFLOW = (SCRIPTS / "overflow.txt").read_text()


def replay(text, *options):
    return vpmu("replay", *options, "-", input=text)


def values(result):
    return [int(value, 16) for value in re.findall(r" read \S+ = (\w+)", result.stdout)]


@pytest.mark.parametrize("name, expected", [
    ("sign-extension.txt", [0xff80000000]),
    ("overflow.txt", [0, 7, 1 << 59 | 1, 25]),
    # As the first release wrote it: 36 cycles from -10, then a counter from a saved state.
    ("trace-1.txt", [26, 0x180000000]),
    ("top-down.txt", []),
])
def test_stored_scripts_run(name, expected):
    result = vpmu("replay", SCRIPTS / name)
    assert (result.returncode, values(result)) == (0, expected), result.stderr


@pytest.mark.parametrize("setting, capabilities", [
    ("", 0xe4c5), ("costs core", 0xe4c5), ("costs flat", 0x64c5), ("version 2", 0x2000)])
def test_the_settings_say_which_registers_the_guest_found(setting, capabilities):
    assert values(replay(f"pmu icelake\n{setting}\nread CAPABILITIES")) == [capabilities]


@pytest.mark.parametrize("retype", [
    str.upper,
    str.lower,
    lambda text: text.replace(" ", "\t \t"),
    lambda text: text.replace("\n", "\r\n"),
    lambda text: text.replace("\n", "\r"),
    lambda text: text.replace("\n", "  # a remark: write 1 2\n\n \n  "),
    lambda text: "\ufeff" + text.rstrip(),
    lambda text: text.replace("IA32_PERF_", "").replace("IA32_", ""),
    lambda text: text.replace("IA32_PMC0", "0xC1").replace("IA32_PERFEVTSEL1", "391"),
    lambda text: re.sub(r"(write \S+)", r"\1,", text).replace("-100", "0xffffff9c")
    .replace("retire 25", "cpu 0 retire 025 events"),
    lambda text: "#" + "x" * 100000 + "\n" + text,
])
def test_spelling_makes_no_difference(retype):
    result = replay(retype(OVERFLOW))
    assert (result.returncode, result.stdout) == (0, replay(OVERFLOW).stdout), result.stderr


def test_verbose_output_is_itself_a_script():
    once = replay(OVERFLOW, "-v").stdout
    assert "write IA32_PERFEVTSEL0 = 0x5100c0  # event=0xc0 usr int en" in once
    assert replay(once, "-v").stdout == once


def test_a_script_runs_against_any_model():
    result = vpmu("replay", "--pmu", "skylake", SCRIPTS / "sign-extension.txt")
    assert (result.returncode, values(result)) == (1, [0xffff80000000])
    assert ":5: reading IA32_PMC0: expected 0xff80000000, got 0xffff80000000" in result.stderr
    assert ":6: writing IA32_A_PMC0: expected a fault, got no fault" in result.stderr


def test_quirks_come_from_the_script_or_the_command_line():
    script = "write FIXED_CTR0 0xff0123456789\nread FIXED_CTR0\n"
    assert values(replay(script, "--pmu", "skylake")) == [0xff0123456789]
    spoilt = replay(script, "--pmu", "skylake", "--quirk", "fixed-sign-extend")
    assert values(spoilt) == [0x23456789]
    assert values(replay("pmu skylake\nquirk Fixed-Sign-Extend\n" + script)) == [0x23456789]


def test_verbose_output_keeps_the_command_lines_quirks():
    script = "pmu skylake\nwrite FIXED_CTR0 0x123456789\nread FIXED_CTR0\n"
    again = replay(replay(script, "-v", "--quirk", "fixed-sign-extend").stdout)
    assert (again.returncode, values(again)) == (0, [0x23456789])


def test_each_interrupt_is_claimed_as_what_it_was():
    two = "pmu skylake\nwrite PERFEVTSEL0 0x5300c0" + "\nwrite PMC0 -1\nretire 1" * 2
    assert replay(f"{two}\ninterrupt\ninterrupt masked").returncode == 0
    assert replay(f"{two}\ninterrupt masked\ninterrupt masked").returncode == 1


def test_each_vcpu_has_its_own_pmu():
    script = "cpu7 write CTL0 0x4100c0\ncpu7 retire 9\nretire 5\ncpu7 read CTR0\nread CTR0\n"
    assert values(replay(script, "--pmu", "zen2")) == [9, 0]


@pytest.mark.parametrize("line, message", [
    ("write PERFEVTSEL0 0x100000000", "expected no fault, got a fault"),
    ("expect interrupts 1", "expected 1 interrupts, got 0"),
    ("interrupt", "expected an interrupt, got none"),
    ("expect PMC0 fault", "expected a fault, got 0x0"),
])
def test_an_unmet_expectation_fails_and_the_script_goes_on(line, message):
    result = replay(f"\n{line}\nread GLOBAL_CTRL\n", "--pmu", "skylake")
    assert (result.returncode, values(result)) == (1, [0xf])
    assert re.search(f"^vpmu: -:2: .*{message}", result.stderr, re.M)


@pytest.mark.parametrize("line, cause", [
    ("wirte PMC0 1", "not 'wirte'"),
    ("write PMC99 1", "not 'PMC99'"),
    ("write PMC0", "expected a 64-bit value"),
    ("write PMC0 ff", "not 'ff'"),
    ("write PMC0 0x10000000000000000", "64-bit"),
    ("write PMC0 1,000", "expected the end of the line, not '000'"),
    ("read 186", "0xba (186) is not a PMU register"),
    ("retire 10 bananas", "an event (instructions, cycles,"),
    ("retire 9999999999999999", "2^50"),
    ("cpu4096 reset", "up to 4095"),
    ("load 7670", "truncated"),
    ("load 7", "pairs of hexadecimal digits"),
    ("quirk skid=1", "must come before"),
    ("read \x1b[2J", "not '\\x1b[2J'"),
    ("r\0e\0", "NUL byte"),
    pytest.param("read " + "1" * 9000, "over 8192 bytes", id="long"),
])
def test_an_error_names_its_line_and_cause(line, cause):
    result = replay(f"reset\r\n\r\n{line}\r\nread PMC0\r\n", "--pmu", "skylake")
    assert (result.returncode, result.stdout) == (125, "")
    assert result.stderr.startswith("vpmu: -:3: ") and result.stderr.count("\n") == 1
    assert cause in result.stderr


@pytest.mark.parametrize("script, cause", [
    ("read PMC0", "give --pmu NAME"),
    ("pmu pentium", "unknown PMU 'pentium'"),
    ("version 4", "newer"),
    ("costs cheap", "'flat' or 'core'"),
    ("pmu k8 # and no more", "no access or event"),
    ("pmu k8\nquirk lvtpc-not-masked", "does not fit k8"),
])
def test_bad_settings_are_refused(script, cause):
    result = replay(script)
    assert result.returncode == 125 and cause in result.stderr


@pytest.mark.parametrize("model, script, summary", [
    ("core2", "write PMC0 0x80000000\n" * 3, ["3 x mistake write-readback: IA32_PMC0"]),
    ("core2", "write PMC0 -5\nwrite PMC0 0xfffffffffb\nwrite PMC0 5", []),
    ("zen4", "write CTR0 -5\nwrite CNTR_GLOBAL_STATUS_CLR -1\nwrite CTL0 0x410080\nread 0x38f",
     ["1 x note clears-all: PERF_CNTR_GLOBAL_STATUS_CLR",
      "1 x note absent-event: r80 (L1-icache-loads)", "1 x note probe: 0x38f"]),
    ("skylake", "write GLOBAL_OVF_CTRL -1 fault",
     ["1 x mistake reserved-bit: IA32_PERF_GLOBAL_OVF_CTRL"]),
    ("skylake", "write DEBUGCTL 0x4000 fault", ["1 x note probe: IA32_DEBUGCTL"]),
    ("k8", "write 0xc0010000 0x4100c0\nwrite 0xc0010004 0",
     ["1 x mistake control-before-data: PERF_LEGACY_CTR0"]),
    ("core2", "write PMC0 -2\nwrite PERFEVTSEL0 0x5100c0\nread PMC0\nwrite PMC0 0xffffbffffe",
     ["1 x mistake stopped-by-data: IA32_PMC0"]),
    ("core2", "write PMC0 -2\nwrite PERFEVTSEL0 0x5100c0\nread PMC0\nwrite PMC0 0x7ffffffe",
     ["1 x mistake stopped-by-data: IA32_PMC0"]),
    ("skylake", "write PMC0 -10\nwrite PERFEVTSEL0 0x5300c0\nretire 5000000",
     ["1 x mistake unacknowledged-overflow: counter 0"]),
    ("zen2", "write LVTPC 0x10400\nwrite CTR0 -10\nwrite CTL0 0x5300c0\nretire 5000000 kernel\n"
     "write LVTPC 0x400", ["1 x mistake lvtpc-masked: LVTPC"]),
    # Pausing and resuming, then reloading after an overflow.
    ("zen2", "write CTR0 -9\nwrite CTL0 0x5100c0\nwrite CTL0 0x1100c0\nwrite CTL0 0x5100c0\n"
     "retire 9\nread CTR0\nwrite CTR0 -9", []),
])
def test_findings_are_counted(model, script, summary):
    stderr = replay(script, "--pmu", model).stderr
    assert re.findall(r"^vpmu: (\d+ x .*)$", stderr, re.M) == summary
