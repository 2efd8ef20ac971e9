// SPDX-License-Identifier: MIT
#include "lab/vcpu.h"

#include <vpmu/itanium.h>
#include <vpmu/quirk.h>
#include <vpmu/state.h>
#include <vpmu/x86.h>

#include "lab/registers.h"

/* Unmasked, unlike the APIC's, so that a script need not mention it. */
#define LVTPC_AT_START 0x400

static void take_interrupt(void *opaque)
{
	struct vcpu *vcpu = opaque;

	if (vcpu->lvtpc & LVTPC_MASKED)
		vcpu->lost++;
	else
		vcpu->delivered++;
	if (has_lvtpc(vcpu->model) && vpmu_x86_masks_lvtpc(vcpu->pmu))
		vcpu->lvtpc |= LVTPC_MASKED;
}

static void note_absent_event(void *opaque, const char *event)
{
	struct vcpu *vcpu = opaque;

	g_free(vcpu->absent_event);
	vcpu->absent_event = g_strdup(event);
}

static bool read_words(void *vcpu, uint64_t address, uint64_t *words, size_t count)
{
	return memory_read(&((struct vcpu *)vcpu)->memory, address, words, count);
}

static bool write_words(void *vcpu, uint64_t address, const uint64_t *words, size_t count)
{
	return memory_write(&((struct vcpu *)vcpu)->memory, address, words, count);
}

/* No register depends on what a record holds. */
static void describe_nothing(void *vcpu, struct vpmu_moment *moment)
{
	(void)vcpu;
	(void)moment;
}

static const struct vpmu_recorder recorder = { sizeof(recorder), read_words, write_words,
					       describe_nothing };

static void promise_events(struct vpmu_tally *tally, enum costs costs)
{
	vpmu_tally_hear_siblings(tally);
	if (costs == COSTS_CORE)
		vpmu_tally_hear_core(tally, false);
	for (enum vpmu_event event = 0; event < VPMU_EVENT_LIMIT; event++) {
		const struct vpmu_base_event_info *row = vpmu_base_event(event);

		if (row && (costs != COSTS_FLAT || row->instrumentation != VPMU_INSTRUMENT_CORE))
			vpmu_tally_hear_event(tally, event);
	}
}

struct vcpu *vcpu_new(const struct vpmu_model *model, unsigned int thread, unsigned int threads,
		      const GPtrArray *quirks, bool records, enum costs costs)
{
	struct vcpu *vcpu = g_new0(struct vcpu, 1);
	struct vpmu_config config = {
		.size = sizeof(config),
		.threads_per_core = threads,
		.model = model,
		.source_ops = vpmu_tally_ops(),
		.source = vpmu_tally_new(),
		.opaque = vcpu,
		.interrupt = take_interrupt,
		.absent_event = note_absent_event,
		.thread = thread,
		.recorder = records ? &recorder : NULL,
	};

	if (!config.source)
		g_error("out of memory");
	promise_events(config.source, costs);
	if (vpmu_new(&config, &vcpu->pmu))
		g_error("out of memory");
	vcpu->model = model;
	vcpu->tally = config.source;
	vcpu->lvtpc = LVTPC_AT_START;
	for (guint i = 0; i < quirks->len; i++)
		vpmu_enable_quirk(vcpu->pmu, quirks->pdata[i], NULL);
	return vcpu;
}

void vcpu_free(struct vcpu *vcpu)
{
	vpmu_free(vcpu->pmu);
	vpmu_tally_free(vcpu->tally);
	g_free(vcpu->absent_event);
	g_free(vcpu);
}

enum vpmu_access vcpu_read(struct vcpu *vcpu, struct location reg, uint64_t *value)
{
	if (!is_lvtpc(reg))
		return vpmu_guest_read(vcpu->pmu, reg.space, reg.address, value);
	*value = vcpu->lvtpc;
	return VPMU_ACCESS_OK;
}

enum vpmu_access vcpu_write(struct vcpu *vcpu, struct location reg, uint64_t value)
{
	if (!is_lvtpc(reg))
		return vpmu_guest_write(vcpu->pmu, reg.space, reg.address, value);
	vcpu->lvtpc = (uint32_t)value;
	if (!(value & LVTPC_MASKED) && vpmu_x86_interrupt_asserted(vcpu->pmu))
		take_interrupt(vcpu);
	return VPMU_ACCESS_OK;
}

/* Where the registers are shared, a sibling's events go to its own source. */
static struct vcpu *owner_of(struct vcpu *vcpu, uint32_t *place)
{
	if (!vcpu->sibling || !(*place & VPMU_WITH_SIBLINGS))
		return vcpu;
	*place &= ~VPMU_WITH_SIBLINGS;
	return vcpu->sibling;
}

void vcpu_add_events(struct vcpu *vcpu, const struct term *terms, unsigned int count)
{
	for (const struct term *term = terms; term < terms + count; term++) {
		uint32_t place = term->place;
		struct vcpu *owner = owner_of(vcpu, &place);

		vpmu_tally_add(owner->tally, place, term->event, term->count);
		if (term->event != VPMU_EVENT_INSTRUCTIONS || (place & VPMU_WITH_SIBLINGS))
			continue;
		owner->instructions += term->count;
		if (place & VPMU_IN_USER)
			owner->user_instructions += term->count;
	}
	vpmu_tally_expire(vcpu->tally);
	if (vcpu->sibling)
		vpmu_tally_expire(vcpu->sibling->tally);
}

uint64_t vcpu_retire_some(struct vcpu *vcpu, const struct term *term)
{
	/* A branch of any kind is also a branch. */
	struct term step[] = { *term, { term->place, VPMU_EVENT_BRANCHES, 0 } };
	bool is_kind = vpmu_base_event(term->event)->group == VPMU_EVENT_COND_TAKEN;
	unsigned int count = is_kind ? 2 : 1;
	uint32_t place = term->place;
	const struct vcpu *owner = owner_of(vcpu, &place);
	struct vpmu_wide_budget budget;
	uint64_t now = term->count;

	budget.place = place;
	vpmu_tally_wide_budget(owner->tally, &budget, 1);
	for (unsigned int i = 0; i < count; i++) {
		if ((budget.wanted[step[i].event / 64] >> step[i].event % 64 & 1) &&
		    budget.allowed[step[i].event] < now)
			now = budget.allowed[step[i].event] + 1;
	}
	step[0].count = step[1].count = now;
	vcpu_add_events(vcpu, step, count);
	return now;
}

bool vcpu_trace_branch(struct vcpu *vcpu, const struct statement *s, GError **error)
{
	struct vpmu_traced_branch branch = { sizeof(branch), s->terms->place, s->terms->event,
					     s->from, s->to };

	return vpmu_trace_branch(vcpu->pmu, &branch) ||
	       fail_with(error, "'branch' needs itanium2, a kind of branch, and an address that "
				"is a bundle's plus a slot from 0 to 2");
}

bool vcpu_load(struct vcpu *vcpu, const char *hex, GError **error)
{
	g_autoptr(GByteArray) blob = g_byte_array_new();
	struct vpmu_error reason;

	for (; *hex; hex += 2) {
		guint8 byte;

		if (!g_ascii_isxdigit(hex[0]) || !g_ascii_isxdigit(hex[1]))
			return fail_with(error, "a saved state is pairs of hexadecimal digits");
		byte = (guint8)(g_ascii_xdigit_value(hex[0]) * 16 + g_ascii_xdigit_value(hex[1]));
		g_byte_array_append(blob, &byte, 1);
	}
	return vpmu_load(vcpu->pmu, blob->data, blob->len, &reason) ||
	       fail_with(error, "%s", reason.message);
}
