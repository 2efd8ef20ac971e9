// SPDX-License-Identifier: MIT
/* How x86 silicon and hypervisors misbehaved. Documentation/drivers/repro.md has the stories. */
#include "core/counter.h"
#include "models/x86/intel.h"
#include "models/x86/netburst.h"
#include "models/x86/quirks.h"

#define MSR_GLOBAL_STATUS 0x38e
#define INST_RETIRED_PREC_DIST 0x01c0
#define SHORTEST_SAFE_PERIOD 128
#define LATE_NMI_SKID 32
#define LEAK_ONE_IN 4
#define RAREST_OVERCOUNT 1000000

static bool is_intel(const struct vpmu_model *model)
{
	return model->family == &intel_family;
}

static bool is_x86(const struct vpmu_model *model)
{
	return model->info.architecture == VPMU_ARCHITECTURE_X86;
}

static bool is_amd(const struct vpmu_model *model)
{
	return is_x86(model) && model->info.vendor == VPMU_VENDOR_AMD;
}

static bool has_own_counters(const struct vpmu_model *model)
{
	return is_intel(model) || is_amd(model);
}

static bool is_netburst(const struct vpmu_model *model)
{
	return model->family == &netburst_family;
}

static bool has_full_width(const struct vpmu_model *model)
{
	return is_intel(model) && model_has(model, INTEL_FULL_WIDTH);
}

static bool has_prec_dist(const struct vpmu_model *model)
{
	return is_intel(model) &&
	       vpmu_model_decode_event(model, INST_RETIRED_PREC_DIST) == INSTRUCTIONS;
}

static bool has_ht_erratum(const struct vpmu_model *model)
{
	return is_intel(model) && model_has(model, INTEL_HT_ERRATUM);
}

static bool is_counter(struct reg_ref reg, enum bank bank)
{
	return reg.row->storage == STORAGE_COUNTER && reg.row->bank == bank;
}

static uint64_t sign_extended(const struct vpmu *pmu, unsigned int counter, uint64_t value)
{
	return (uint64_t)(int64_t)(int32_t)value & counter_highest(pmu, counter);
}

static uint64_t extend_fixed(struct vpmu *pmu, struct reg_ref reg, uint64_t value)
{
	if (!is_counter(reg, BANK_FIXED))
		return value;
	return sign_extended(pmu, reg_slot(pmu->config.model, reg), value);
}

static bool is_full_width_alias(struct reg_ref reg)
{
	return reg.row->needs == INTEL_FULL_WIDTH;
}

static void wrap_after_negative(struct vpmu *pmu, struct reg_ref reg, uint64_t value, uint64_t old)
{
	(void)old;
	if (reg.row->write == WRITE_SIGN_EXTENDS && (value & BIT(31)))
		counter_overflow_after(pmu, reg_slot(pmu->config.model, reg), 1);
}

static bool is_too_short(const struct vpmu *pmu, unsigned int index)
{
	const struct counter_setup *setup = &pmu->inputs[index].setup;

	return setup->enabled && setup->code == INST_RETIRED_PREC_DIST &&
	       counter_peek(pmu, index).until_overflow - 1 < SHORTEST_SAFE_PERIOD - 1;
}

static uint64_t keep_short_status(struct vpmu *pmu, struct reg_ref reg, uint64_t value)
{
	if (reg.row->write != WRITE_CLEARS_BITS)
		return value;
	for (unsigned int i = 0; i < pmu->config.model->info.general_counters; i++)
		value &= ~bits_if(is_too_short(pmu, i), BIT(i));
	return value;
}

static void flag_short_reload(struct vpmu *pmu, struct reg_ref reg, uint64_t value, uint64_t old)
{
	(void)value;
	if (is_counter(reg, BANK_GENERAL) && old <= counter_highest(pmu, reg.index) / 2 &&
	    is_too_short(pmu, reg.index))
		pmu->config.model->family->overflow(pmu, (uint32_t)BIT(reg.index), false);
}

static void bump_zeroes(struct vpmu *pmu, uint32_t counters)
{
	for_each_bit(counter, counters) {
		if (!counter_read(pmu, counter))
			counter_write(pmu, counter, 1);
	}
}

static void spoil_restore(struct vpmu *pmu)
{
	for (unsigned int i = 0; i < pmu->config.model->info.general_counters; i++)
		counter_write(pmu, i, sign_extended(pmu, i, counter_read(pmu, i)));
	vpmu_host_write(pmu, VPMU_SPACE_MSR, MSR_GLOBAL_STATUS, 0);
}

/* The events on retired memory operations, 0xd0 to 0xd3. */
static bool corrupts_sibling(const struct counter_setup *setup)
{
	return (setup->code & 0xfc) == 0xd0;
}

/* Each thread sends and takes the stray counts when it next touches its own PMU. */
static void exchange_leaks(struct vpmu *pmu)
{
	for (unsigned int i = 0; i < pmu->config.model->info.general_counters; i++) {
		uint64_t value = counter_read(pmu, i), lost = 0,
			 room = counter_highest(pmu, i) - value;
		uint64_t gained = atomic_exchange(&pmu->core->leaked[pmu->thread_parity][i], 0);
		const struct counter *counter = &pmu->file->counters[i];
		const struct counter_setup *setup = &pmu->inputs[i].setup;

		if (corrupts_sibling(setup) && pmu->config.threads_per_core > 1)
			lost = counter->counted / LEAK_ONE_IN - pmu->leak_marks[i] / LEAK_ONE_IN;
		pmu->leak_marks[i] = counter->counted;
		if (!setup->enabled || setup->held)
			continue;
		/* Neither side is taken across its wrap. */
		lost = lost < value ? lost : value;
		gained = gained < room ? gained : room;
		atomic_fetch_add(&pmu->core->leaked[!pmu->thread_parity][i], lost);
		if (gained != lost)
			counter_write(pmu, i, value + gained - lost);
	}
}

/* They come when the PMU is next touched, and take no counter across its wrap. */
static void add_extra_counts(struct vpmu *pmu)
{
	for (unsigned int i = 0; pmu->overcount && i < model_counters(pmu->config.model); i++) {
		uint64_t value = counter_read(pmu, i), room = counter_highest(pmu, i) - value;
		uint64_t due = pmu->file->counters[i].counted / pmu->overcount;
		uint64_t extra = due > pmu->overcount_marks[i] ? due - pmu->overcount_marks[i] : 0;

		pmu->overcount_marks[i] = due;
		if (extra)
			counter_write(pmu, i, value + (extra < room ? extra : room));
	}
}

/* A counter, its CCCR and its RDPMC index all have the counter's number for their slot. */
static void forget_first_write(struct vpmu *pmu, struct reg_ref reg)
{
	unsigned int slot = reg_slot(pmu->config.model, reg);

	if (slot < NETBURST_COUNTERS)
		pmu->controls[NETBURST_FIRST_WRITES] &= ~BIT(slot);
}

/* Only a period starts a pair: Linux also clears idle counters, with one write. */
static uint64_t drop_second_write(struct vpmu *pmu, struct reg_ref reg, uint64_t value)
{
	unsigned int slot = reg_slot(pmu->config.model, reg);
	bool is_second;

	if (reg.row->storage != STORAGE_COUNTER || reg.row->info.read_only) {
		forget_first_write(pmu, reg);
		return value;
	}
	is_second = pmu->controls[NETBURST_FIRST_WRITES] & BIT(slot);
	if (is_second || (value & counter_highest(pmu, slot)) > counter_highest(pmu, slot) / 2)
		pmu->controls[NETBURST_FIRST_WRITES] ^= BIT(slot);
	return is_second ? counter_read(pmu, slot) : value;
}

/* clang-format off */
const struct quirk x86_quirks[] = {
	{ { "fixed-sign-extend", "A write to a fixed counter sign-extends its low 32 bits", 0 },
	  .fits = is_intel, .before_write = extend_fixed },
	{ { "no-full-width-alias", "Full-width writes are advertised, but their MSRs fault", 0 },
	  .fits = has_full_width, .hides = is_full_width_alias },
	{ { "negative-write-storm",
	    "After a negative 32-bit write, the next event counts as an overflow", 0 },
	  .fits = is_intel, .after_write = wrap_after_negative },
	{ { "short-period-stuck",
	    "Event 0x01c0 reloaded with a period under 128 keeps its status bit", 0 },
	  .fits = has_prec_dist, .before_write = keep_short_status,
	  .after_write = flag_short_reload },
	{ { "extra-count-on-pmi", "A counter that reads 0 at its interrupt becomes 1", 0 },
	  .fits = is_x86, .on_interrupt = bump_zeroes },
	{ { "lvtpc-not-masked", "Delivering an interrupt leaves LVTPC unmasked", 0 },
	  .fits = is_intel, .flags = QUIRK_LVTPC_NOT_MASKED },
	{ { "late-nmi", "Each overflow has its own interrupt, 32 instructions (or the skid) late", 0 },
	  .fits = is_x86, .flags = QUIRK_INTERRUPT_EACH, .skid = LATE_NMI_SKID },
	{ { "restore-as-guest-write",
	    "Loading saved state sign-extends the general counters and loses the status", 0 },
	  .fits = is_intel, .after_load = spoil_restore },
	{ { "sibling-leak",
	    "A quarter of a load event's counts go to the SMT sibling's like-numbered counter", 0 },
	  .fits = has_ht_erratum, .before_access = exchange_leaks },
	{ { "second-write-lost",
	    "A counter ignores the write right after a negative one; Linux's driver needs that", 0 },
	  .fits = is_netburst, .before_read = forget_first_write, .before_write = drop_second_write },
	{ { "vmrun-in-guest", "VMRUN also counts as an instruction and a far branch of the guest", 0 },
	  .fits = is_amd, .flags = QUIRK_VMRUN_IN_GUEST },
	{ { "overcount", "Every counter gains one extra count for each N", RAREST_OVERCOUNT },
	  .fits = has_own_counters, .flags = QUIRK_OVERCOUNTS, .before_access = add_extra_counts },
	{ .info = { 0 } },
};
/* clang-format on */
