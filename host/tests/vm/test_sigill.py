# SPDX-License-Identifier: MIT
"""What vpmu says when a process dies of an illegal instruction."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.product import MODELS, run, vpmu

AVX512 = "vpaddd %zmm0, %zmm1, %zmm2"

# The handler goes on, or dies of the same instruction when it returns.
CATCHING = """
    #include <signal.h>
    #include <unistd.h>
    static void caught(int number) { %s; }
    int main(void) { signal(SIGILL, caught); __asm__("%s"); }
"""

# An instruction of each extension that a CPU may lack. %rdi points at zeroed memory.
SAMPLES = [
    "lahf", "cmpxchg16b (%rdi)", "haddps %xmm0, %xmm1", "pshufb %xmm0, %xmm1", "pshufb %mm0, %mm1",
    "pmulld %xmm0, %xmm1", "crc32 %eax, %ecx", "popcnt %eax, %ecx", "aesenc %xmm0, %xmm1",
    "pclmulqdq $0, %xmm0, %xmm1", "xgetbv", "xsaveopt (%rdi)", "vaddps %ymm0, %ymm1, %ymm2",
    "vaesenc %xmm0, %xmm1, %xmm2", "vpaddd %ymm0, %ymm1, %ymm2",
    "vpgatherdd %ymm3, (%rdi,%ymm4), %ymm5", "vcvtph2ps %xmm0, %ymm1",
    "vfmadd132ps %ymm0, %ymm1, %ymm2", "andn %eax, %ecx, %edx", "shlx %eax, %ecx, %edx",
    "movbe (%rdi), %eax", "rdrand %eax", "rdfsbase %rax", "rdtscp", "adcx %eax, %ecx",
    "rdseed %eax", "clflushopt (%rdi)", "clwb (%rdi)", "sha1msg1 %xmm0, %xmm1", "rdpid %rax",
    "rdpkru", "vaesenc %ymm0, %ymm1, %ymm2", "extrq %xmm0, %xmm1", "lzcnt %eax, %ecx",
    "prefetchw (%rdi)", AVX512, "kmovw %k1, %eax", "gf2p8mulb %xmm0, %xmm1", "xsavec (%rdi)",
    "{vex} vpdpbusd %ymm0, %ymm1, %ymm2", "serialize", "xtest", "femms",
]


def build(place, name, source, *options, compiler="gcc"):
    result = run(compiler, "-o", name, "-xc", "-", "-xnone", *options, input=source, cwd=place)
    assert result.returncode == 0, result.stderr


def executing(instruction, function="main"):
    return f'int {function}(void) {{ __asm__("{instruction}"); return 0; }}'


def remarks(result):
    """By the process that each names."""
    lines = [line for line in result.stderr.splitlines() if line.startswith("vpmu: ")]
    by_process = dict(re.fullmatch(r"vpmu: '(.*?)' died (.*)", line).groups() for line in lines)
    assert len(by_process) == len(lines)
    return by_process


@pytest.mark.parametrize("kernel", ["6.12", pytest.param("6.1", marks=pytest.mark.full_only)])
def test_each_death_gets_the_advice_that_fits(tmp_path, kernel):
    build(tmp_path, "libfast.so", executing(AVX512, "fast"), "-shared", "-fPIC")
    build(tmp_path, "linked", "int fast(void); int main(void) { return fast(); }", "./libfast.so")
    for name, instruction in [("sha", "sha1msg1 %xmm0, %xmm1"), ("trap", "ud2"),
                              ("junk", ".byte 0x06"), ("kernels", "clac"), ("crash", "hlt"),
                              ("odd\x1b[2J", "ud2")]:
        build(tmp_path, name, executing(instruction))
    # Linux cannot log this one, as the page before it is not mapped.
    build(tmp_path, "first", f'__asm__(".globl _start; _start: {AVX512}");', "-nostdlib", "-static")
    build(tmp_path, "probe", CATCHING % ("_exit(0)", AVX512))
    build(tmp_path, "again", CATCHING % ("signal(number, SIG_DFL)", AVX512))
    result = vpmu("run", "--kernel", kernel, "sh", "-c", """
        ./probe || exit; ./crash; sh -c 'kill -ILL $$'
        ./linked; ./linked; ./trap; ./junk; ./kernels; ./again; ./odd*; ./first
        exec ./sha""", cwd=tmp_path)
    said = remarks(result)
    assert result.returncode == -4
    assert sorted(said) == [
        "again", "first", "junk", "kernels", "linked", r"odd\x1b", "sha", "trap"]
    assert said["first"] == said["again"]
    assert said["linked"] == said["again"].replace("of the", "in libfast.so of the") == (
        "in libfast.so of the illegal instruction 'vpaddd zmm2, zmm1, zmm0': it needs AVX-512, "
        "which no emulated CPU has; build with -march=skylake")
    assert said["sha"].endswith("it needs SHA, which skylake's CPU lacks; build with "
                                "-march=skylake, or give --pmu one of icelake, sapphirerapids, "
                                "zen2, zen4")
    assert "'ud2': that is a deliberate trap" in said["trap"] and "march" not in said["trap"]
    assert said["kernels"] == "of the illegal instruction 'clac'"
    assert "that starts 06 " in said["junk"]


@pytest.mark.full_only
def test_a_child_of_perf_under_a_repeatable_stat(tmp_path):
    build(tmp_path, "prog", executing("vpaddd %ymm0, %ymm1, %ymm2"))
    result = vpmu("stat", "--pmu", "core2", "--deterministic", "-o", "/dev/null", "--", "perf",
                  "stat", "-e", "task-clock", "./prog", cwd=tmp_path)
    assert "AVX2, which core2's CPU lacks; build with -march=core2" in remarks(result)["prog"]


@pytest.mark.full_only
def test_power(tmp_path):
    # modsw 3,3,3 is new in POWER9.
    for name, word in ("newer", "0x7c631e16"), ("zero", "0"):
        build(tmp_path, name, executing(f".long {word}"), compiler="powerpc64le-linux-gnu-gcc")
    assert remarks(vpmu("run", "--pmu", "power8", "sh", "-c", "./newer; ./zero", cwd=tmp_path)) == {
        "newer": "of the illegal instruction 0x7c631e16; if it was built for a newer CPU, build "
                 "with -mcpu=power8, or give --pmu power10",
        "zero": "of the illegal instruction 0x00000000"}


@pytest.mark.full_only
def test_the_advice_names_just_the_pmus_whose_guests_run_the_instruction(tmp_path):
    pmus = [*MODELS, "p4"]
    for number, sample in enumerate(SAMPLES):
        text = re.sub("[%{}]", r"%\g<0>", sample)
        build(tmp_path, f"s{number}", f"""_Alignas(64) char memory[4096];
            int main(void) {{ __asm__ volatile("{text}" : : "D"(memory), "a"(0), "c"(0), "d"(0)); }}
        """)

    def attempt(pmu, names):
        return vpmu("run", "--pmu", pmu, "--sysctl", "kernel.printk_ratelimit=0", "sh", "-c",
                    "for name; do ./$name && echo $name; done", "sh", *names, cwd=tmp_path)

    # A run names no more than 32.
    for names in [[f"s{number}" for number in range(first, len(SAMPLES), 2)] for first in (0, 1)]:
        with ThreadPoolExecutor(2) as pool:
            results = dict(zip(pmus, pool.map(lambda pmu: attempt(pmu, names), pmus)))
        wrong = []
        for name in names:
            able = {pmu for pmu in pmus if name in results[pmu].stdout.split()}
            for pmu in set(pmus) - able:
                said = remarks(results[pmu])[name]
                if "-march" not in said or set(re.findall(r"\w+", said.partition("one of")[2])) \
                        != able:
                    wrong.append((SAMPLES[int(name[1:])], sorted(able)))
        assert wrong == []
