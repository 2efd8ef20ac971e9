# SPDX-License-Identifier: MIT
"""A guest's driver and the host sample the same instructions, each unseen by the other."""

from vpmu import Context, Event, Machine, Mode, Pmu, Where

USR, INT, EN = 1 << 16, 1 << 20, 1 << 22

machine = Machine()
cpu = machine.cpus[0]

# The guest wants an interrupt every 1,000 user-mode instructions.
pmu = Pmu("skylake", cpu)
pmu.write("IA32_PMC0", -1000)
pmu.write("IA32_PERFEVTSEL0", pmu.model.event("instructions").code | USR | INT | EN)
pmu.write("IA32_PERF_GLOBAL_CTRL", 1)

# The host wants a sample every 4,000, in any mode.
context = Context(Mode.SAMPLE_VM)
context.write_pmc(0, Event.INSTRUCTIONS)
context.configure_pmd(0, short_reset=-4000)
context.write_pmd(0, -4000)
context.attach(machine)
context.start()

left = 10_500
while left:
    left -= cpu.step(Event.INSTRUCTIONS, left, Where.USER)
    if pmu.read("IA32_PERF_GLOBAL_STATUS") & 1:
        # The guest's handler takes 200 instructions.
        cpu.retire(Event.INSTRUCTIONS, 200, Where.KERNEL | Where.INTERRUPT)
        pmu.write("IA32_PMC0", -1000)
        pmu.write("IA32_PERF_GLOBAL_OVF_CTRL", 1)

print(f"guest: {pmu.interrupts} interrupts")
print(f"host: {context.read(0).count} instructions, {len(context.samples)} samples")
