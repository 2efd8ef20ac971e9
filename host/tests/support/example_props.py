# SPDX-License-Identifier: MIT
"""What the manual's examples take for granted, and which of them a test cannot run.

Each table is searched with "PAGE: COMMAND", and its first pattern that is found applies.
"""

from typing import NamedTuple

# For every page. The scripts here run in the page's directory, with $ROOT set to the checkout.
COMMON = r"""
guests=$ROOT/guest-tests/linux
cp $guests/demo.c .
cc -O2 -g -o demo demo.c
sed 's/300000/3000/; s/100000/1000/; s/(30)/(20)/; s/count_primes/parse/' demo.c >prog.c
cc -O2 -g -fno-inline -o prog prog.c
powerpc64le-linux-gnu-gcc -O2 -g -o prog-ppc64le prog.c
for name in app benchmark program import installer; do cp prog $name; done
printf 'all:\n\t./prog\n' >Makefile
echo '.long 0x1badb002, 0, -0x1badb002; .globl _start
      _start: xor %eax, %eax; out %eax, $0xf4' >kernel.s
cc -m32 -nostdlib -static -Wl,-N,-Ttext=0x100000,--build-id=none -o my-kernel kernel.s
cp my-kernel test-kernel.elf
mkdir -p build/demo
cp prog build/demo/demo
for name in bin share guest-tests examples; do ln -s $ROOT/build/$name build; done
ln -s $ROOT/host .
"""

CANNOT_RUN = {
    r": (make (demo|dist|check|bench|test-inputs|all|deb|install|-j|QEMU_SRC)|make$|VPMU_ARCHIVE="
    r"|scripts/install-packages|.*-m pytest)": "it would build or test the checkout that is in use",
    r": sudo ": "it changes the machine",
    r": podman ": "it needs a registry; test_archive.py builds that image with buildah",
    r"~/qemu": "it needs QEMU's git tree; test_patches.py runs that script",
    r" \.\.\.$|: for build in": "it is an outline",
    r"disk\.qcow2|-kernel vmlinux ": "it needs a system of the reader's, and runs until that ends",
    r"-S -gdb": "it waits for gdb",
    r"vpmu top ": "it needs a terminal and a running VM; test_attach.py has those",
    r"--domain ": "it needs a running domain; test_libvirt.py has one",
    r"DEBUGINFOD_URLS=https": "it needs the internet; test_names.py has a server of its own",
    r":8080|--publish 8080|:3000": "it needs a fixed port; test_network.py has free ones",
    r"/srv/data": "it needs a directory outside the test's own",
}

# Of what kvm_host.needs() knows.
NEEDS = {
    r"--accel kvm.*(--pmu host|--source perf|--smt|rc1|--selftest)": ["linux", "counters"],
    r"--accel kvm": ["linux"],
    r": build/examples/kvm-vmm": ["kvm"],
}

SLOW = (r"calibrate -o \w+\.core *(#|$)|support\.intel_rig|-- go test"
        r"|--pmu power.* record|record --pmu power")

FRAGMENTS = {
    "yaml": "test_action.py has it",
    "xml": "test_libvirt.py has the domain",
}


class Scene(NamedTuple):
    before: str = ""
    status: int = 0
    varies: str = "^$"  # the shown lines that depend on the host or its compiler


SUITE_FILE = "$(sed -n '/^```ini/,/^```$/{/```/!p}' $ROOT/Documentation/users/%s.md)"
GOOGLE = "c++ -O2 -g -o build/micro_benchmarks google.cc -lbenchmark -pthread"

SCENES = {
    r": tar -xf vpmu-": Scene('ln -s "$ARCHIVE" $(basename "$ARCHIVE" | sed s/-glibc.*.tar/.tar/)'),
    r"^README.md: vpmu diff": Scene("vpmu record --exact -- ./prog"),
    r"installing.md: cc prog.c": Scene("""
        tar -xf "$ARCHIVE" --one-top-level=prefix --strip-components=1
        printf '#include <vpmu/model.h>\\nint main(void) { return !vpmu_model_find("k8"); }' |
            tee prog.c >vmm.c"""),
    r"ci.md: vpmu bench --save": Scene(f"""
        echo "{SUITE_FILE % "ci"}" >vpmu-bench.ini
        sed s/parse/parse_document/ prog.c | cc -O1 -g -fno-inline -o build/app -xc -
        sed '/^BENCHMARK(sorts/d' $ROOT/guest-tests/linux/gated/google.cc >google.cc
        {GOOGLE}"""),
    r"ci.md: vpmu bench --baseline": Scene(f"sed -i 's/= 1000/= 1030/' google.cc; {GOOGLE}", 123),
    r"benchmarks.md: vpmu bench *#": Scene(f"""
        echo "{SUITE_FILE % "benchmarks"}" >vpmu-bench.ini
        cc -O2 -g -I$ROOT/include -o build/compiler $ROOT/guest-tests/linux/gated/work.c
        cp prog build/zip; mkdir data; touch data/large.c"""),
    r"bench other.ini": Scene("""
        printf '[parse]\\ncommand = ./prog\\nevents = instructions:u' >vpmu-bench.ini
        cp vpmu-bench.ini other.ini
        vpmu bench --save-baseline bench.json; cp bench.json parse.json"""),
    r"bench.json -- go test": Scene("cp $ROOT/guest-tests/linux/gated/go/* .; rm *.[cs]"),
    r"--shard": Scene("cp parse.json bench.json"),
    r"calibrating.md: vpmu stat": Scene(
        "[ -e production.core ] || vpmu calibrate -o production.core window"),
    r"vpmu calibrate window": Scene(varies="^(base|description|checked)"),
    r"\./chase": Scene(f"""
        echo "{SUITE_FILE % "cores"}" >example.core; vpmu list core --core example.core
        cp prog chase"""),
    r"replay script.txt": Scene(
        "sed -n '/^pmu core2/,/^```/{/```/!p}' $ROOT/Documentation/drivers/trace.md >script.txt"),
    r"--symbols kernel.elf": Scene("cp my-kernel kernel; cp my-kernel kernel.elf"),
    r"-o b.json --baseline b.json": Scene(
        "cp host/tests/stored/baselines/version-3.json b.json", 125),
    r"profiling.md: vpmu (stat|record) --pmu power": Scene("cp prog-ppc64le prog"),
    r"\./parser": Scene(
        "c++ -O2 -g -I$ROOT/include -o parser $ROOT/guest-tests/linux/scoped/parser.cc"),
    r"record --regions": Scene(
        "cc -O2 -g -I$ROOT/include -o prog $ROOT/guest-tests/linux/gated/work.c"),
    r"reports.md: vpmu diff$": Scene(varies=r" demo\.c:27 "),
    r"vpmu annotate longest_collatz$": Scene(varies=r"%.* demo\.c:|%.* 2[78] "),
    r": vi demo.c": Scene("""
        printf '#!/bin/sh\\nsed -i "s|3 \\\\* n + 1|(3 * n + 1) / 2|" "$1"' >tools/vi
        chmod +x tools/vi"""),
    r"--pmu core2 -- perf stat": Scene("""
        echo 'void fast(void) { asm("vpaddd %ymm0, %ymm1, %ymm2"); }' |
            cc -shared -o libfast.so -xc -
        echo 'void fast(void); int main(void) { fast(); }' |
            cc -o prog -xc - -L. -lfast -Wl,-rpath,$PWD"""),
    r"running.md: vpmu record -g --publish|--mem 512M": Scene("""
        cp app prog
        echo '#include <stdlib.h>
              int main(void) { for (;;) *(volatile char *)malloc(4000) = 1; }' | cc -o cc1plus -xc -
        printf 'all:\\n\\t./cc1plus\\n' >Makefile""", 2),
    r"vpmu boot test-kernel.elf$": Scene("""
        sed -i 's/xor.*/lidt none; ud2; none: .quad 0/' kernel.s
        cc -m32 -nostdlib -static -Wl,-N,-Ttext=0x100000,--build-id=none -o test-kernel.elf kernel.s
        """, 125),
    r"--pmu power10 test-kernel": Scene("cp build/guest-tests/powerpc/shares test-kernel.elf"),
    r"doctor --selftest$": Scene(varies="^host CPU"),
}
