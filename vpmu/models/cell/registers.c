// SPDX-License-Identifier: MIT
/* The Cell Broadband Engine's PMU, with the PPU's instruction signals on its debug bus. */
#include "core/counter.h"
#include "models/cell/registers.h"

enum {
	STATUS,
	CONTROL,
	INTERVAL,
	START_STOP,
	GROUP_CONTROL,
	DEBUG_BUS_CONTROL,
	TRACE_ADDRESS,
	EXT_TR_TIMER,
	PM07_CONTROL0,
	INTERRUPT_MASK = PM07_CONTROL0 + CELL_COUNTERS,
	INTERRUPTED_THREAD,
	LATCH0,
	LATCHED = LATCH0 + CELL_PHYSICAL, /* a bit for each latch that is waiting */
	SATURATED, /* a bit for each counter */
	FROZEN,
};

#define END_OF_REGISTERS 0x480
#define ALL_BITS UPPER(UINT32_MAX)

#define PM_STOP_AT_MAX UPPER(BIT(30))
#define PM_FREEZE UPPER(BIT(20))
#define PM07_INPUT_CONTROL UPPER(BIT(25))
#define PM07_BITS UPPER(0xffc00000)
#define SIGNALS_ON_BUS 32

/* Marks a code that is no signal's number. */
#define NO_SIGNAL UINT64_C(0x100000000)

const uint32_t cell_modes[] = { VPMU_IN_KERNEL, VPMU_IN_HYPERVISOR, VPMU_IN_USER,
				VPMU_ANY_PRIVILEGE };

static bool is_split(const struct vpmu *pmu, unsigned int physical)
{
	return pmu->controls[CONTROL] & PM_SPLIT(physical);
}

static uint64_t read_physical(const struct vpmu *pmu, unsigned int physical)
{
	uint64_t value = counter_peek(pmu, physical).value;

	if (is_split(pmu, physical))
		value = value << CELL_HALF | counter_peek(pmu, physical + CELL_PHYSICAL).value;
	return UPPER(value);
}

static void load_physical(struct vpmu *pmu, unsigned int physical, uint64_t value)
{
	bool split = is_split(pmu, physical);

	value >>= 32;
	counter_write(pmu, physical, split ? value >> CELL_HALF : value);
	counter_write(pmu, physical + CELL_PHYSICAL, bits_if(split, value & LOW_BITS(CELL_HALF)));
	pmu->controls[SATURATED] &= ~(BIT(physical) | BIT(physical + CELL_PHYSICAL));
}

static void write_counter(struct vpmu *pmu, struct reg_ref reg, uint64_t value, bool by_guest)
{
	unsigned int physical = reg.index;

	if (by_guest) {
		pmu->controls[LATCH0 + physical] = value;
		pmu->controls[LATCHED] |= BIT(physical);
	} else {
		load_physical(pmu, physical, value);
	}
}

static void write_control(struct vpmu *pmu, struct reg_ref reg, uint64_t value, bool by_guest)
{
	uint64_t changed = pmu->controls[CONTROL] ^ value, bits[CELL_PHYSICAL];

	(void)reg;
	for (unsigned int i = 0; i < CELL_PHYSICAL; i++)
		bits[i] = read_physical(pmu, i);
	pmu->controls[CONTROL] = value;
	counters_follow_controls(pmu);
	/* Splitting or joining a counter leaves its bits where they are. */
	for (unsigned int i = 0; i < CELL_PHYSICAL; i++) {
		if (changed & PM_SPLIT(i))
			load_physical(pmu, i, bits[i]);
	}
	if (!by_guest || !(value & PM_ENABLE))
		return;
	for_each_bit(i, pmu->controls[LATCHED])
		load_physical(pmu, i, pmu->controls[LATCH0 + i]);
	pmu->controls[LATCHED] = pmu->controls[FROZEN] = 0;
}

/* The interrupt controller, which really picks the thread, is no part of the PMU. */
static void write_status(struct vpmu *pmu, struct reg_ref reg, uint64_t value, bool by_guest)
{
	(void)reg;
	pmu->controls[by_guest ? INTERRUPT_MASK : STATUS] = value;
	if (by_guest)
		pmu->controls[INTERRUPTED_THREAD] = pmu->thread;
}

/* clang-format off */
static const struct vpmu_field status_fields[] = {
	{ "ctr0", 63, 1 }, { "ctr1", 62, 1 }, { "ctr2", 61, 1 }, { "ctr3", 60, 1 },
	{ "ctr4", 59, 1 }, { "ctr5", 58, 1 }, { "ctr6", 57, 1 }, { "ctr7", 56, 1 }, { 0 },
};

static const struct vpmu_field control_fields[] = {
	{ "enable", 63, 1 }, { "stop-at-max", 62, 1 }, { "trace", 60, 2 }, { "split0", 56, 1 },
	{ "split1", 55, 1 }, { "split2", 54, 1 }, { "split3", 53, 1 }, { "freeze", 52, 1 },
	{ "mode", 50, 2 }, { 0 },
};

static const struct vpmu_field pm07_fields[] = {
	{ "select", 58, 6 }, { "input-control", 57, 1 }, { "polarity", 56, 1 },
	{ "count-cycles", 55, 1 }, { "enable", 54, 1 }, { 0 },
};

static const struct vpmu_field counter_fields[] = { { "high", 48, 16 }, { "low", 32, 16 }, { 0 } };

#define MMIO(offset, name, text, ...) { name, text, VPMU_SPACE_MMIO, offset, __VA_ARGS__ }
#define INERT(offset, name, control, ...) \
	{ MMIO(offset, name, "Stored, and does nothing", __VA_ARGS__), .slot = (control), \
	  .bits = ALL_BITS }

static const struct reg regs[] = {
	INERT(0x008, "group_control", GROUP_CONTROL, .write_only = true),
	INERT(0x0a8, "debug_bus_control", DEBUG_BUS_CONTROL, .write_only = true),
	INERT(0x118, "trace_address", TRACE_ADDRESS, .write_only = false),
	INERT(0x120, "ext_tr_timer", EXT_TR_TIMER, .write_only = true),
	{ MMIO(CELL_PM_STATUS, "pm_status", "A read takes the overflows; a write sets their mask",
	       .fields = status_fields),
	  .slot = STATUS, .read = READ_CLEARS, .bits = ALL_BITS, .store = write_status },
	{ MMIO(CELL_PM_CONTROL, "pm_control", "Enables, splits and freezes the counters",
	       .write_only = true, .fields = control_fields),
	  .slot = CONTROL, .bits = ALL_BITS, .store = write_control },
	INERT(0x410, "pm_interval", INTERVAL, .write_only = false),
	{ MMIO(CELL_PM_CTR0, "pm_ctr", "One counter or two; a write waits in a latch",
	       .stride = CELL_STRIDE, .fields = counter_fields),
	  .bank = BANK_LISTED, .limit = CELL_PHYSICAL, .storage = STORAGE_COMPUTED, .bits = ALL_BITS,
	  .compute = read_physical, .store = write_counter },
	{ MMIO(0x438, "pm_start_stop", "Triggers; any makes every event absent", .write_only = true),
	  .slot = START_STOP, .bits = ALL_BITS },
	{ MMIO(CELL_PM07_CONTROL0, "pm07_control", "Event select", .stride = CELL_STRIDE,
	       .write_only = true, .fields = pm07_fields),
	  .bank = BANK_GENERAL, .slot = PM07_CONTROL0, .bits = PM07_BITS },
	INTERNAL(0, INTERRUPT_MASK, 1, ALL_BITS),
	INTERNAL(1, INTERRUPTED_THREAD, 1, 1),
	INTERNAL(2, LATCH0, CELL_PHYSICAL, ALL_BITS),
	INTERNAL(6, LATCHED, 1, LOW_BITS(CELL_PHYSICAL)),
	INTERNAL(7, SATURATED, 1, LOW_BITS(CELL_COUNTERS)),
	INTERNAL(8, FROZEN, 1, 1),
};
/* clang-format on */

static bool cell_reserves(enum vpmu_space space, uint32_t address)
{
	return space == VPMU_SPACE_MMIO && address < END_OF_REGISTERS;
}

static uint64_t selected_signal(const struct vpmu *pmu, uint64_t pm07)
{
	uint64_t select = pm07 >> PM07_SELECT_SHIFT;

	if (pmu->controls[START_STOP])
		return NO_SIGNAL | pm07 >> 32;
	if ((pm07 | PM07_ENABLE) == PM07_CYCLES)
		return SIGNAL_CYCLES;
	if ((pm07 & PM07_INPUT_CONTROL) || !(pm07 & PM07_POLARITY) || select >= SIGNALS_ON_BUS)
		return NO_SIGNAL | pm07 >> 32;
	return SIGNAL_GROUP + select;
}

static bool comes_from(uint64_t signal, unsigned int thread)
{
	return signal == SIGNAL_CYCLES || (signal & NO_SIGNAL) ||
	       (signal - SIGNAL_GROUP) / SIGNALS_PER_THREAD == thread;
}

static struct counter_setup cell_setup(const struct vpmu *pmu, unsigned int counter)
{
	const uint64_t *controls = pmu->controls;
	uint64_t pm07 = controls[PM07_CONTROL0 + counter], signal = selected_signal(pmu, pm07);
	bool split = is_split(pmu, counter % CELL_PHYSICAL), upper = counter < CELL_PHYSICAL;

	return (struct counter_setup){
		.code = signal,
		.filter = cell_modes[controls[CONTROL] >> PM_MODE_SHIFT & 3] | VPMU_ANY_NESTING |
			  VPMU_ANY_ACTIVITY,
		.enabled =
			(pm07 & PM07_ENABLE) && (split || upper) && comes_from(signal, pmu->thread),
		.held = !(controls[CONTROL] & PM_ENABLE) || controls[FROZEN] ||
			(controls[SATURATED] & BIT(counter)),
		.interrupts = (controls[INTERRUPT_MASK] & PM_STATUS_OVERFLOW(counter)) &&
			      controls[INTERRUPTED_THREAD] == pmu->thread,
		.width = upper && !split ? 2 * CELL_HALF : CELL_HALF,
		.linked = (uint32_t)LOW_BITS(CELL_COUNTERS),
	};
}

static void cell_overflow(struct vpmu *pmu, uint32_t counters, bool interrupting)
{
	uint64_t *controls = pmu->controls;

	(void)interrupting;
	for_each_bit(counter, counters) {
		controls[STATUS] |= PM_STATUS_OVERFLOW(counter);
		if (controls[CONTROL] & PM_STOP_AT_MAX) {
			controls[SATURATED] |= BIT(counter);
			counters_follow_controls(pmu);
			counter_write(pmu, counter, counter_highest(pmu, counter));
		}
	}
	if (controls[CONTROL] & PM_FREEZE)
		controls[FROZEN] = true;
}

static bool cell_flagged(const struct vpmu *pmu, unsigned int counter)
{
	return pmu->controls[STATUS] & PM_STATUS_OVERFLOW(counter);
}

const struct family cell_family = {
	.regs = regs,
	.reg_count = ARRAY_SIZE(regs),
	.drops_reserved_bits = true,
	.reserves = cell_reserves,
	.setup = cell_setup,
	.overflow = cell_overflow,
	.flagged = cell_flagged,
};
