# SPDX-License-Identifier: MIT
"""The Python module agrees with the C headers, and counts what arithmetic says."""

import copy
import ctypes
import enum
import gc
import os
import re
import sys

import pytest

from support.product import ROOT, run

MODULE = ROOT / "host/python"
sys.path.insert(0, str(MODULE))

import vpmu  # noqa: E402
from vpmu import (Attach, Context, Event, Machine, Mode, Pmu, Register, Space, Switch,  # noqa: E402
                  Task, Where, _library, _structs, constants)

HEADERS = "".join(f"#include <vpmu/{name}.h>\n"
                  for name in ("code", "context", "quirk", "state", "tally"))
USR_INT_EN = 1 << 16 | 1 << 20 | 1 << 22


def compile_c(tmp_path, claims, *options):
    source = tmp_path / "claims.c"
    source.write_text(HEADERS + "".join(f'_Static_assert({claim}, "");\n' for claim in claims))
    result = run("gcc", "-fsyntax-only", f"-I{ROOT}/include", *options, source)
    assert result.returncode == 0, result.stderr


def alike(c_type, kind):
    """What holds of a C type if it is this one of ctypes'."""
    if kind is None:
        return f"__builtin_types_compatible_p({c_type}, void)"
    size = f"sizeof({c_type}) == {ctypes.sizeof(kind)}"
    if issubclass(kind, (ctypes.Structure, ctypes.Array)):
        return size
    if getattr(kind, "_type_", None) in list("?HiIlL"):
        return f"{size} && (({c_type})-1 < 0) == {int(kind(-1).value < 0)}"
    return f"{size} && __builtin_classify_type(({c_type})0) == __builtin_classify_type((void *)0)"


def test_structs_match_the_headers(tmp_path):
    claims = []
    for struct in _structs.Struct.__subclasses__():
        c = f"struct {struct.__name__}"
        for name, kind in struct._fields_:
            claims += [f"offsetof({c}, {name}) == {getattr(struct, name).offset}",
                       alike(f"typeof((({c} *)0)->{name})", kind)]
        may_grow = struct._fields_[0][0] == "size" or c.endswith(("_info", "_overflow"))
        claims.append(f"sizeof({c}) {'>=' if may_grow else '=='} {ctypes.sizeof(struct)}")
    assert claims
    compile_c(tmp_path, claims)


def test_constants_match_the_headers(tmp_path):
    claims = []
    for name, value in vars(constants).items():
        if isinstance(value, int):
            claims.append(f"VPMU_{name} == {value}")
        elif isinstance(value, enum.EnumMeta):
            claims += [f"{value.__doc__}{member.name} == {member.value}" for member in value]
    assert claims
    compile_c(tmp_path, claims + [f"VPMU_EVENT_{event.name} == {event.value}" for event in Event])
    rows = (ROOT / "include/vpmu/event-list.h").read_text()
    assert len(Event) == len(re.findall(r"^VPMU_EVENT_ROW\(", rows, re.M))


def test_prototypes_match_the_headers(tmp_path):
    compile_c(tmp_path, [], "-aux-info", tmp_path / "prototypes")
    declared = {name: [result, *(arguments.split(", ") if arguments != "void" else [])]
                for result, name, arguments in re.findall(
                    r"extern (.*?)vpmu_(\w+) \((.*)\);", (tmp_path / "prototypes").read_text())}
    compile_c(tmp_path, [alike(c_type, kind) for name, kinds in _library.PROTOTYPES.items()
                         for c_type, kind in zip(declared[name], kinds, strict=True)])


def test_the_example():
    result = run(sys.executable, "-B", MODULE / "example.py")
    # 10,500 in user mode, and 200 for each thousand of those.
    assert result.stdout == "guest: 10 interrupts\nhost: 12500 instructions, 3 samples\n"
    assert (result.returncode, result.stderr) == (0, "")


def test_a_missing_library_is_named(tmp_path):
    result = run(sys.executable, "-B", MODULE / "example.py",
                 env={**os.environ, "VPMU_LIBRARY": str(tmp_path / "none.so")})
    assert re.search("ImportError: .*none.so.*set VPMU_LIBRARY", result.stderr)


def test_models_have_the_manuals_registers():
    assert vpmu.Model("skylake").registers["IA32_PERFEVTSEL3"] == (Space.MSR, 0x189)
    assert vpmu.Model("power9").registers["PMC1"] == (Space.SPR, 787)
    assert vpmu.Model("core2").counter_widths == [40] * 5
    assert vpmu.Model("ZEN2").event("instructions")[2:4] == (0xc0, {Event.INSTRUCTIONS})
    for name in vpmu.models():
        pmu = Pmu(name)
        pmu.load(pmu.save())
        assert pmu.model.registers and pmu.model.events


def test_a_counter_overflows_on_time_and_is_restored():
    pmu = Pmu("zen2")
    select, counter = Register(Space.MSR, 0xc0010200), Register(Space.MSR, 0xc0010201)
    pmu.write(counter, 2**48 - 100)
    pmu.write(select, 0xc0 | USR_INT_EN)
    pmu.source.retire(Event.INSTRUCTIONS, 500, Where.KERNEL)
    assert (pmu.source.step(Event.INSTRUCTIONS, 500), pmu.interrupts) == (100, 1)
    pmu.source.retire(Event.INSTRUCTIONS, 2**40)
    blob = pmu.save()
    pmu.reset()
    assert pmu.read(counter) == 0
    pmu.load(blob)
    assert pmu.read(counter) == 2**40
    assert not pmu.warnings
    pmu.write(select, 0x87 | USR_INT_EN)
    assert [line[:7] for line in pmu.warnings] == ["absent:"]


def test_a_context_follows_a_process_and_its_children():
    machine, context = Machine(2), Context(Mode.COUNT_TASK)
    context.write_pmc(0, Event.LOADS, Event.STORES, flags=vpmu.PmcFlag.SPLIT)
    context.write_pmc(256, vpmu.SoftwareEvent.FORKS)
    context.attach(machine, 7, Attach.CHILDREN)
    context.start()
    first, second = machine.cpus
    first.switch(Task(7, 7))
    first.retire(Event.LOADS, 1)
    first.fork(Task(8, 8))
    second.switch(Task(9, 9))
    second.retire(Event.LOADS, 10)
    second.switch(Task(8, 8))
    second.retire(Event.STORES, 100, Where.KERNEL)
    context.stop()
    second.retire(Event.STORES, 1000)
    reading = context.read(0)
    assert (reading.count, reading.user, reading.kernel) == (101, 1, 100)
    assert (context.read(0, cpu=1).count, context.read(256).count) == (100, 1)
    assert Context(Mode.COUNT_TASK, blob=context.save()).read(0).count == 101


def test_a_context_counts_a_weighted_sum():
    machine, context = Machine(), Context()
    context.write_pmc(0, Event.LOADS, weights={Event.CYCLES: 4})
    context.attach(machine)
    context.start()
    machine.cpus[0].retire(Event.CYCLES, 100)
    machine.cpus[0].retire(Event.LOADS, 3)
    assert context.read(0).count == 403


def test_a_model_decodes_a_code_with_its_second_register():
    skylake = vpmu.Model("skylake")
    assert skylake.decode(0x300) == {Event.REF_CYCLES: 1}
    assert skylake.decode(0x1b7, 0x10001) == {Event.LOADS_FROM_L3: 1, Event.LOADS_FROM_MEMORY: 1}
    with pytest.raises(vpmu.Error, match="takes none"):
        skylake.decode(0xc0, 1)
    with pytest.raises(vpmu.Error, match="cycles that lack"):
        skylake.decode(0x18000c0)


def test_a_full_buffer_masks_until_a_restart():
    machine, context = Machine(), Context(Mode.SAMPLE_VM, capacity=2)
    context.write_pmc(0, Event.CYCLES)
    context.write_pmc(70, Event.CYCLES)
    context.configure_pmd(0, short_reset=-10, long_reset=-50, record=[70], event_id=5,
                          flags=vpmu.PmdFlag.NOTIFY)
    context.write_pmd(0, -10)
    context.attach(machine)
    context.start()
    machine.cpus[0].retire(Event.CYCLES, 1000)
    assert [(s.event_id, s.period, s.recorded) for s in context.samples] == [
        (5, 10, (10,)), (5, 10, (20,))]
    assert len(context.notices) == 1
    context.samples.clear()
    context.restart()
    machine.cpus[0].retire(Event.CYCLES, 55)
    assert [sample.period for sample in context.samples] == [50]


def test_sets_take_turns_by_the_clock():
    machine, context = Machine(), Context()
    for number in range(2):
        context.add_set(number, Switch.ON_TIME, timeout_ns=100)
        context.write_pmc(0, Event.CYCLES, set=number)
    context.attach(machine)
    context.start()
    for _ in range(4):
        machine.cpus[0].retire(Event.CYCLES, 30)
        machine.advance(100)
    assert (context.read(0, set=1).count, context.read(0, set=1).scaled) == (60, 120)
    machine.advance(1000)
    assert context.read(0).set_active_ns == 700


def test_objects_may_be_dropped_in_any_order():
    machine, context = Machine(), Context(Mode.SAMPLE_VM)
    context.write_pmc(0, Event.INSTRUCTIONS)
    context.write_pmd(0, -1)
    context.attach(machine)
    context.start()
    pmu = Pmu("k8", machine.cpus[0])
    del machine, context
    gc.collect()
    pmu.write(Register(Space.MSR, 0xc0010000), 0xc0 | USR_INT_EN)
    pmu.source.retire(Event.INSTRUCTIONS, 9)
    assert pmu.read(Register(Space.MSR, 0xc0010004)) == 9


@pytest.mark.parametrize("mistake, kind, cause", [
    (lambda: Pmu("pentium"), vpmu.Error, "choose one of .*skylake"),
    (lambda: Pmu("k8\0x"), ValueError, "null"),
    (lambda: Pmu("k8").read("IA32_PMC0"), vpmu.Error, "no register 'IA32_PMC0'"),
    (lambda: Pmu("skylake").write("IA32_PERF_GLOBAL_STATUS", 1), vpmu.Fault, "faults"),
    (lambda: Pmu("skylake").write("IA32_PMC0", 2**64), OverflowError, "out of range"),
    (lambda: Pmu("skylake").enable_quirk("nonsense"), vpmu.Error, "nonsense"),
    (lambda: Pmu("k8").load(Pmu("zen2").save()), vpmu.Error, "zen2"),
    (lambda: vpmu.Source().retire(Event.CYCLES, -1), OverflowError, "out of range"),
    (lambda: vpmu.Source().retire(511, 1), ValueError, "511"),
    (lambda: vpmu.Source().retire(Event.CYCLES, 1, Where.USER | Where.KERNEL), ValueError, "one"),
    (lambda: Context().read(0, set=65536), OverflowError, "65536"),
    (lambda: Context().add_set(1, timeout_ns=-1), OverflowError, "timeout_ns"),
    (lambda: Context().configure_pmd(0, record=[-1]), ValueError, "no register -1"),
    (lambda: Context().start(), vpmu.Error, "attach"),
    (lambda: copy.deepcopy(vpmu.Source()), TypeError, "save"),
])
def test_a_mistake_raises_its_cause(mistake, kind, cause):
    with pytest.raises(kind, match=cause):
        mistake()
