// SPDX-License-Identifier: MIT
/* The Pentium 4's PMU. An ESCR picks an event, and a counter's CCCR picks one of a few ESCRs. */
#include "core/counter.h"
#include "models/x86/netburst.h"

#define COUNTER_BLOCK 4
#define LAST_BLOCK 12 /* which has six counters */
#define ODD_SIDE 0x2cccc /* the counters that the odd ESCRs feed */
#define RDPMC_FAST 0x80000000u

#define CCCR_COMPARE BIT(18)
#define CCCR_FILTERS UINT64_C(0x1fc0000) /* compare, complement, threshold and edge */
#define CCCR_FORCE_OVF BIT(25)
#define CCCR_CASCADE BIT(30)
#define CCCR_BITS UINT64_C(0xcffff000)
#define ESCR_BITS UINT64_C(0x7fffffff)

/* The index in the code of an event that Linux has no number for. */
#define UNLISTED 63

static const enum netburst_escr wiring[][ESCR_SELECTS] = {
	{ ESCR_BPU, ESCR_IS, ESCR_MOB, ESCR_ITLB, ESCR_PMH, ESCR_IX, ESCR_FSB, ESCR_BSU },
	{ ESCR_MS, ESCR_TC, ESCR_TBPU },
	{ ESCR_FLAME, ESCR_FIRM, ESCR_SAAT, ESCR_U2L, ESCR_NONE, ESCR_DAC },
	{ ESCR_IQ, ESCR_ALF, ESCR_RAT, ESCR_SSU, ESCR_CRU01, ESCR_CRU23, ESCR_CRU45 },
};

/* clang-format off */
#define OF_THREAD(escr, select) { ESCR_##escr, select, false }
#define OF_CORE(escr, select) { ESCR_##escr, select, true }

/* In the order in which Linux numbers them for raw events. */
const struct netburst_event netburst_events[NETBURST_EVENTS] = {
	OF_CORE(TC, 0x01), OF_THREAD(BPU, 0x03), OF_THREAD(ITLB, 0x18), OF_THREAD(DAC, 0x02),
	OF_THREAD(SAAT, 0x08), OF_THREAD(SAAT, 0x04), OF_THREAD(SAAT, 0x05), OF_THREAD(MOB, 0x03),
	[8] = OF_CORE(PMH, 0x01), OF_THREAD(BSU, 0x0c), OF_THREAD(FSB, 0x03), OF_THREAD(FSB, 0x1a),
	OF_CORE(FSB, 0x17), OF_THREAD(BSU, 0x05), OF_THREAD(BSU, 0x06), OF_CORE(FIRM, 0x34),
	[16] = OF_CORE(FIRM, 0x08), OF_CORE(FIRM, 0x0c), OF_CORE(FIRM, 0x0a), OF_CORE(FIRM, 0x0e),
	OF_CORE(FIRM, 0x02), OF_CORE(FIRM, 0x1a), OF_CORE(FIRM, 0x04), OF_THREAD(TC, 0x06),
	[24] = OF_THREAD(FSB, 0x13), OF_THREAD(MS, 0x05), OF_THREAD(MS, 0x09), OF_THREAD(TBPU, 0x05),
	OF_THREAD(TBPU, 0x04), OF_THREAD(ALF, 0x01), OF_CORE(DAC, 0x05), OF_THREAD(FSB, 0x16),
	[32] = OF_THREAD(FSB, 0x08), OF_THREAD(FSB, 0x06), OF_THREAD(FSB, 0x04),
	OF_THREAD(CRU23, 0x08), OF_THREAD(CRU23, 0x0c), OF_THREAD(CRU23, 0x09),
	OF_THREAD(CRU01, 0x02), OF_THREAD(CRU01, 0x01),
	[40] = OF_THREAD(RAT, 0x02), OF_THREAD(CRU23, 0x06), OF_THREAD(CRU01, 0x03),
	OF_THREAD(CRU23, 0x03), OF_THREAD(CRU23, 0x02), OF_THREAD(CRU01, 0x07),
};
/* clang-format on */

/* The counter whose overflow starts each one that is cascaded. */
static unsigned int cascade_source(unsigned int counter)
{
	return counter < LAST_BLOCK + COUNTER_BLOCK ? counter ^ 2 : counter - 2;
}

uint32_t netburst_escr_of(unsigned int counter, unsigned int select)
{
	unsigned int block = (counter < LAST_BLOCK ? counter : LAST_BLOCK) / COUNTER_BLOCK,
		     odd = ODD_SIDE >> counter & 1;
	enum netburst_escr escr = wiring[block][select];

	return escr == ESCR_NONE || (escr == ESCR_SSU && odd) ? 0 : escr + odd;
}

static uint64_t low_half(const struct vpmu *pmu, unsigned int counter)
{
	return (uint32_t)counter_peek(pmu, counter).value;
}

static uint32_t netburst_counters_behind(const struct vpmu_model *model, struct reg_ref reg)
{
	unsigned int slot = reg_slot(model, reg);
	uint32_t counters = 0;

	if (slot < NETBURST_COUNTERS)
		return (uint32_t)BIT(slot);
	for (unsigned int i = 0; i < NETBURST_COUNTERS; i++) {
		for (unsigned int select = 0; select < ESCR_SELECTS; select++) {
			if (netburst_escr_of(i, select) == reg.row->info.address + reg.index)
				counters |= (uint32_t)BIT(i);
		}
	}
	return counters;
}

static uint64_t cccr_of(const struct vpmu *pmu, unsigned int counter)
{
	return pmu->controls[NETBURST_CCCR0 + counter];
}

static uint32_t escr_address_of(const struct vpmu *pmu, unsigned int counter)
{
	return netburst_escr_of(counter,
				cccr_of(pmu, counter) >> CCCR_SELECT_SHIFT & (ESCR_SELECTS - 1));
}

static uint64_t escr_at(const struct vpmu *pmu, uint32_t address)
{
	return pmu->controls[NETBURST_ESCR0 + address - ESCR_BSU];
}

/* Silicon probably counts all the core's cycles then, which would pass for a task's. */
static bool counts_cycles_in_no_mode(const struct vpmu *pmu, unsigned int counter)
{
	uint32_t escr = escr_address_of(pmu, counter);

	return (cccr_of(pmu, counter) & (CCCR_ENABLE | CCCR_FILTERS)) ==
		       (CCCR_ENABLE | CCCR_EVERY_CYCLE) &&
	       escr && !escr_at(pmu, escr);
}

/* A driver stops a counter before it gives it another event, unless it has booked it twice. */
static bool changes_event_while_running(const struct vpmu *pmu, unsigned int counter)
{
	struct counter_setup now = counter_wanted_setup(pmu, counter);
	const struct counter_setup *was = &pmu->inputs[counter].setup;

	return was->enabled && now.enabled && (was->code != now.code || was->filter != now.filter);
}

static void write_control(struct vpmu *pmu, struct reg_ref reg, uint64_t value, bool by_guest)
{
	const struct vpmu_model *model = pmu->config.model;
	uint64_t *control = &pmu->controls[reg_slot(model, reg)];
	bool checks = by_guest && pmu->config.warn && *control != value;

	*control = value;
	for_each_bit(i, checks ? netburst_counters_behind(model, reg) : 0) {
		if (changes_event_while_running(pmu, i))
			pmu->config.warn(
				pmu->config.opaque,
				"a running counter was given another event, so its count "
				"mixes the two; Linux does that to events that need the same "
				"ESCR or counter: count those in separate runs");
		else if (reg_slot(model, reg) < NETBURST_COUNTERS &&
			 counts_cycles_in_no_mode(pmu, i))
			pmu->config.warn(
				pmu->config.opaque,
				"a counter of cycles was started with an empty ESCR, so it stays at 0; "
				"Linux does that to a CPU's second count of cycles: ask for only one");
	}
}

/* clang-format off */
static const struct vpmu_field cccr_fields[] = {
	{ "enable", 12, 1 }, { "escr", 13, 3 }, { "active", 16, 2 }, { "compare", 18, 1 },
	{ "complement", 19, 1 }, { "threshold", 20, 4 }, { "edge", 24, 1 }, { "force-ovf", 25, 1 },
	{ "pmi-t0", 26, 1 }, { "pmi-t1", 27, 1 }, { "cascade", 30, 1 }, { "ovf", 31, 1 }, { 0 },
};

static const struct vpmu_field escr_fields[] = {
	{ "event", 25, 6 }, { "mask", 9, 16 }, { "tag", 5, 4 }, { "tag-enable", 4, 1 },
	{ "t0-os", 3, 1 }, { "t0-usr", 2, 1 }, { "t1-os", 1, 1 }, { "t1-usr", 0, 1 }, { 0 },
};

#define COUNTERS(name, first, count) \
	{ MSR(MSR_NETBURST_COUNTER0 + (first), name "_COUNTER", "Counter", .stride = 1), \
	  .bank = BANK_LISTED, .limit = (count), .storage = STORAGE_COUNTER, .slot = (first) }
#define CCCRS(name, first, count) \
	{ MSR(MSR_NETBURST_CCCR0 + (first), name "_CCCR", "Counter control", .stride = 1, \
	      .fields = cccr_fields), \
	  .bank = BANK_LISTED, .limit = (count), .slot = NETBURST_CCCR0 + (first), \
	  .bits = CCCR_BITS, .store = write_control }
#define ESCRS(name, address, first, count) \
	{ MSR(address, name "_ESCR", "Event select", .stride = 1, .fields = escr_fields, \
	      .first_index = (first)), \
	  .bank = BANK_LISTED, .limit = (count), .slot = NETBURST_ESCR0 + (address) - ESCR_BSU, \
	  .bits = ESCR_BITS, .store = write_control }
#define PAIR(name) ESCRS(#name, ESCR_##name, 0, 2)

static const struct reg regs[] = {
	COUNTERS("BPU", 0, 4), COUNTERS("MS", 4, 4), COUNTERS("FLAME", 8, 4), COUNTERS("IQ", 12, 6),
	CCCRS("BPU", 0, 4), CCCRS("MS", 4, 4), CCCRS("FLAME", 8, 4), CCCRS("IQ", 12, 6),
	PAIR(BSU), PAIR(FSB), PAIR(FIRM), PAIR(FLAME), PAIR(DAC), PAIR(MOB), PAIR(PMH), PAIR(SAAT),
	PAIR(U2L), PAIR(BPU), PAIR(IS), PAIR(ITLB), ESCRS("CRU", ESCR_CRU01, 0, 2), PAIR(IQ),
	PAIR(RAT), ESCRS("SSU", ESCR_SSU, 0, 1), PAIR(MS), PAIR(TBPU), PAIR(TC), PAIR(IX), PAIR(ALF),
	ESCRS("CRU", ESCR_CRU23, 2, 2), ESCRS("CRU", ESCR_CRU45, 4, 2),
	{ RDPMC(0, "RDPMC", "Counter"),
	  .bank = BANK_GENERAL, .storage = STORAGE_COUNTER, .write = WRITE_FAULTS },
	{ RDPMC(RDPMC_FAST, "RDPMC_FAST", "The counter's low 32 bits"),
	  .bank = BANK_GENERAL, .storage = STORAGE_COMPUTED, .write = WRITE_FAULTS,
	  .compute = low_half },
	INTERNAL(0, NETBURST_FIRST_WRITES, 1, LOW_BITS(NETBURST_COUNTERS)),
};
/* clang-format on */

_Static_assert(NETBURST_ESCR0 + ESCR_CRU45 + 1 - ESCR_BSU < MAX_CONTROLS, "the ESCRs need room");

static bool netburst_reserves(enum vpmu_space space, uint32_t address)
{
	return x86_reserves(space, address) ||
	       (space == VPMU_SPACE_MSR && address >= ESCR_BSU && address <= ESCR_CRU45);
}

static unsigned int event_index(uint32_t escr_address, uint64_t escr)
{
	for (unsigned int i = 0; i < NETBURST_EVENTS; i++) {
		if (netburst_events[i].escr == (escr_address & ~1u) &&
		    netburst_events[i].select == escr >> ESCR_EVENT_SHIFT)
			return i;
	}
	return UNLISTED;
}

static uint32_t privileges(uint64_t escr, unsigned int thread)
{
	return (escr & ESCR_USR(thread) ? VPMU_IN_USER : 0) |
	       (escr & ESCR_OS(thread) ? VPMU_IN_KERNEL : 0);
}

static void select_event(const struct vpmu *pmu, uint32_t escr_address, uint64_t cccr,
			 struct counter_setup *setup)
{
	uint64_t escr = escr_at(pmu, escr_address);
	uint64_t filters = bits_if(cccr & CCCR_COMPARE, cccr & CCCR_FILTERS);
	unsigned int index = event_index(escr_address, escr);
	bool of_core = index != UNLISTED && netburst_events[index].of_core;

	setup->filter = privileges(escr, pmu->thread) | VPMU_ANY_NESTING | VPMU_ANY_ACTIVITY;
	if (of_core)
		setup->filter |= privileges(escr, !pmu->thread);
	setup->code = NETBURST_CODE(index, 0) | (escr & ESCR_MASK) << 32 | filters |
		      bits_if(index == UNLISTED, escr >> ESCR_EVENT_SHIFT);
	/* No source knows when just one thread is awake: these bits make the code an absent one. */
	if ((cccr & CCCR_ANY_ACTIVE) != CCCR_ANY_ACTIVE) {
		setup->code |= (cccr & CCCR_ANY_ACTIVE) | CCCR_ENABLE;
	} else if (filters == CCCR_EVERY_CYCLE && (privileges(escr, 0) || privileges(escr, 1))) {
		setup->events = CYCLES;
	}
}

#define CODE_BITS (NETBURST_CODE(UNLISTED, 0xffff) | CCCR_ANY_ACTIVE)

static void add_unfiltered(const struct pattern_sink *sink, uint64_t code, struct vpmu_sum sum)
{
	if (!(code & CCCR_FILTERS))
		patterns_add(sink, code | CCCR_ANY_ACTIVE, CODE_BITS | CCCR_COMPARE, sum);
}

static void netburst_list_patterns(const struct pattern_sink *sink)
{
	patterns_of_rows(sink, add_unfiltered);
	patterns_add(sink, CCCR_ANY_ACTIVE | CCCR_EVERY_CYCLE, CCCR_ANY_ACTIVE | CCCR_FILTERS,
		     SUM_OF_SET(CYCLES));
}

static uint32_t cascade_links(const struct vpmu *pmu, unsigned int counter)
{
	uint32_t linked = 0;

	/* Only counters of one block cascade. */
	for (unsigned int i = counter > 4 ? counter - 4 : 0;
	     i < NETBURST_COUNTERS && i <= counter + 4; i++) {
		if ((cccr_of(pmu, i) & CCCR_CASCADE) &&
		    (i == counter || cascade_source(i) == counter))
			linked |= (uint32_t)(BIT(i) | BIT(cascade_source(i)));
	}
	return linked;
}

static struct counter_setup netburst_setup(const struct vpmu *pmu, unsigned int counter)
{
	uint64_t cccr = cccr_of(pmu, counter);
	uint32_t escr = escr_address_of(pmu, counter);
	struct counter_setup setup = {
		.enabled = escr && (cccr & (CCCR_ENABLE | CCCR_CASCADE)),
		.interrupts = cccr & CCCR_PMI(pmu->thread),
		.overflows_on_each = cccr & CCCR_FORCE_OVF,
		.linked = cascade_links(pmu, counter),
	};

	if (setup.enabled) {
		setup.held = !(cccr & CCCR_ENABLE) &&
			     !(cccr_of(pmu, cascade_source(counter)) & CCCR_OVF);
		select_event(pmu, escr, cccr, &setup);
	}
	return setup;
}

static void netburst_overflow(struct vpmu *pmu, uint32_t counters, bool interrupting)
{
	(void)interrupting;
	for_each_bit(counter, counters)
		pmu->controls[NETBURST_CCCR0 + counter] |= CCCR_OVF;
}

static bool netburst_flagged(const struct vpmu *pmu, unsigned int counter)
{
	return cccr_of(pmu, counter) & CCCR_OVF;
}

static const struct vpmu_code_field code_fields[] = {
	{ "cccr", UINT32_MAX },
	{ "escr", ESCR_BITS << 32 },
	{ 0 },
};

static const struct vpmu_format_info format = {
	.fields = code_fields,
	.event_bits = NETBURST_CODE(UNLISTED, 0),
	.unit_mask_bits = ESCR_MASK << 32,
	.threshold_bits = CCCR_FILTERS,
	.user_bits = (ESCR_USR(0) | ESCR_USR(1)) << 32,
	.kernel_bits = (ESCR_OS(0) | ESCR_OS(1)) << 32,
	.other_control_bits =
		CCCR_ENABLE | (ESCR_SELECTS - 1) << CCCR_SELECT_SHIFT | CCCR_ANY_ACTIVE,
	.packs_two_registers = true,
};

const struct family netburst_family = {
	.regs = regs,
	.reg_count = ARRAY_SIZE(regs),
	.drops_reserved_bits = true,
	.interrupts_while_flagged = true,
	.format = &format,
	.list_patterns = netburst_list_patterns,
	.reserves = netburst_reserves,
	.setup = netburst_setup,
	.overflow = netburst_overflow,
	.flagged = netburst_flagged,
	.counters_behind = netburst_counters_behind,
};
