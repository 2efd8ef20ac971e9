/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Makes icount's clock follow the modelled cycles.
 *
 * A vCPU leaves its loop at moments that depend on the host, and QEMU then runs the timers that are
 * due. For a run to repeat, the clock therefore moves only at moments that the guest decides: when
 * it is read, when the vCPU halts, and after each so many instructions.
 */
#ifndef VPMU_QEMU_TCG_CLOCK_H
#define VPMU_QEMU_TCG_CLOCK_H

/* For the property's value. The CPU has its core already. */
bool clock_choose(CPUState *cpu, const char *name, Error **errp);

/*
 * These two come between blocks. The first starts a clock that is model-after-boot, or leaves that
 * to the second. With icount, it also makes the CPU's ticks go @rate times as fast, and leaves the
 * timers as they are.
 */
void clock_end_boot(uint32_t rate, bool awaits_function);
void clock_note_entry(void);

void clock_before_halt(CPUState *cpu);

/* The rest is for icount. Whether the instructions that have run are no measure of time. */
bool tcg_vpmu_clock_is_modelled(void);

/* The nanoseconds that have passed on the running vCPU, since the clock stood at @now. */
int64_t tcg_vpmu_clock_gain(CPUState *cpu, int64_t now);

/* How many instructions may run, where icount would allow @limit. */
int64_t tcg_vpmu_clock_limit(int64_t limit);

/* For the TSC and its like. */
int64_t tcg_vpmu_clock_ticks(void);

#endif
