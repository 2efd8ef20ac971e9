// SPDX-License-Identifier: MIT
/* Documentation/drivers/trace.md states each rule. */
#include "lab/checker.h"

#include <inttypes.h>

#include "lab/registers.h"

/* In instructions: a context switch is shorter than the first, and a handler than the second. */
#define SOON 10000
#define LONG_AFTER 1000000
/* Linux throttles an event after 400 interrupts without a timer tick. */
#define STORM_LENGTH 1000

#define MSR_DS_AREA 0x600

struct watch {
	struct vpmu_counter_facts last;

	bool has_data; /* it was written since it last stopped */
	struct vpmu_counter_facts when_stopped;

	/* It was started without data, as is right when it only resumes. */
	bool started_bare;
	bool started_changed;
	uint64_t started_at;

	bool needs_reload;
	bool was_read; /* since it last started or was written */
	uint64_t value_read;

	bool signalled; /* an interrupt was delivered for its flag, which is still set */
	uint64_t signalled_at;
};

struct checker {
	struct vcpu *vcpu;
	struct findings *findings;
	unsigned int cpu;
	uint64_t guest_address;

	uint64_t delivered, lost;
	bool losing; /* LVTPC has been masked since an interrupt was lost */
	uint64_t lost_at, lost_at_user;
	unsigned int storm;
	uint64_t ds_area;

	unsigned int counters;
	struct watch watches[];
};

enum severity {
	NOTE,
	MISTAKE
};

static void G_GNUC_PRINTF(5, 6) report(struct checker *c, enum severity severity, const char *name,
				       const char *subject, const char *format, ...)
{
	struct finding *finding = findings_add(c->findings, severity == MISTAKE, name, subject);
	GString *detail;
	va_list args;

	if (!finding)
		return;
	detail = g_string_new(NULL);
	va_start(args, format);
	g_string_vprintf(detail, format, args);
	va_end(args);
	g_string_append_printf(detail, " (cpu%u", c->cpu);
	if (c->guest_address)
		g_string_append_printf(detail, " at 0x%" PRIx64, c->guest_address);
	finding->detail = g_string_free(g_string_append_c(detail, ')'), FALSE);
}

static struct vpmu_counter_facts inspect(const struct checker *c, unsigned int counter)
{
	struct vpmu_counter_facts facts = { .size = sizeof(facts) };

	vpmu_inspect_counter(c->vcpu->pmu, counter, &facts);
	return facts;
}

static uint64_t read_ds_area(const struct checker *c)
{
	uint64_t address = 0;

	vpmu_guest_read(c->vcpu->pmu, VPMU_SPACE_MSR, MSR_DS_AREA, &address);
	return address;
}

static void forget_history(struct checker *c)
{
	for (unsigned int i = 0; i < c->counters; i++)
		c->watches[i] = (struct watch){ .last = inspect(c, i) };
	c->losing = false;
	c->storm = 0;
	c->ds_area = read_ds_area(c);
}

struct checker *checker_new(struct vcpu *vcpu, struct findings *findings)
{
	const struct vpmu_model_info *info = vpmu_model_info(vcpu->model);
	unsigned int counters = info->general_counters + info->fixed_counters;
	struct checker *c = g_malloc0(sizeof(*c) + counters * sizeof(struct watch));

	c->vcpu = vcpu;
	c->findings = findings;
	c->counters = counters;
	forget_history(c);
	return c;
}

void checker_free(struct checker *checker)
{
	g_free(checker);
}

static void check_data_write(struct checker *c, const struct vpmu_register_facts *reg,
			     const char *name, uint64_t value)
{
	struct watch *watch = &c->watches[reg->counter];
	uint64_t stored = inspect(c, reg->counter).value;
	uint64_t difference = watch->value_read ^ value;
	/* A driver may leave out the half that such a write ignores. */
	uint64_t changed =
		difference &
		(reg->sign_extends && (uint32_t)difference ? UINT32_MAX : reg->valid_bits);
	bool clears_a_bit = (changed & watch->value_read) && !(changed & (changed - 1));
	bool is_reload = watch->needs_reload && !watch->started_changed;

	if (stored != (value & reg->valid_bits))
		report(c, MISTAKE, "write-readback", name,
		       "0x%" PRIx64 " was written, but it will read back as 0x%" PRIx64 "%s", value,
		       stored, reg->sign_extends ? ", since this write sign-extends bit 31" : "");

	/* Near 0, taking a count off a counter can clear one bit as well. */
	if (watch->last.running && watch->was_read && !watch->needs_reload && clears_a_bit &&
	    watch->value_read > reg->valid_bits / 2)
		report(c, MISTAKE, "stopped-by-data", name,
		       "clearing a bit of a running counter's data does not stop it; "
		       "only its control register does");
	else if (watch->last.running && watch->started_bare && !is_reload &&
		 (!watch->was_read || watch->needs_reload) &&
		 c->vcpu->instructions - watch->started_at < SOON)
		report(c, MISTAKE, "control-before-data", name,
		       "the counter was started before it was given its data, and ran on from its "
		       "old value; write the data first");

	/* A handler may come between the start and the data. */
	watch->started_bare = watch->started_bare && is_reload;
	watch->has_data = true;
	watch->needs_reload = watch->was_read = false;
}

static void check_reserved_bits(struct checker *c, const struct vpmu_register_facts *reg,
				const char *name, const struct statement *s)
{
	uint64_t reserved = s->value & ~reg->valid_bits;
	bool all_ones = reserved == ~reg->valid_bits;

	if (!reserved || reg->sign_extends)
		return;
	if (!(reserved & ~reg->probed_bits))
		report(c, NOTE, "probe", name, "it tries a feature that is not there, and faults");
	else if (s->fault || !(reg->clears_bits || (all_ones && reg->counter >= 0)))
		report(c, MISTAKE, "reserved-bit", name,
		       "0x%" PRIx64 " sets the reserved bits 0x%" PRIx64 ", %s", s->value, reserved,
		       s->fault ? "so the write faults" : "which are dropped");
	else if (reg->clears_bits)
		report(c, NOTE, "clears-all", name, "it clears bits that do not exist");
}

static void check_ds_area(struct checker *c, const char *name, uint64_t address)
{
	bool precise = false;

	for (unsigned int i = 0; i < c->counters; i++)
		precise |= c->watches[i].last.running && c->watches[i].last.records;
	if (address != c->ds_area && (precise || (vpmu_recording(c->vcpu->pmu) & VPMU_RECORDS_BTS)))
		report(c, MISTAKE, "ds-restore-order", name,
		       "%s was already running, so its records went to the area at 0x%" PRIx64
		       "; write this register first",
		       precise ? "a PEBS counter" : "BTS", c->ds_area);
	c->ds_area = address;
}

static void check_access(struct checker *c, const struct statement *s)
{
	struct vpmu_register_facts reg = register_facts(c->vcpu->model, s->reg);
	g_autoptr(GString) name = NULL;

	if (s->verb != VERB_WRITE && !s->fault) {
		if (reg.counter >= 0) {
			c->watches[reg.counter].was_read = true;
			c->watches[reg.counter].value_read = s->value;
		}
		return;
	}
	name = g_string_new(NULL);
	append_register(name, c->vcpu->model, s->reg);
	if (s->verb != VERB_WRITE || !reg.info) {
		report(c, NOTE, "probe", name->str, "there is no such register, so it faults");
	} else if (reg.info->read_only) {
		report(c, MISTAKE, "read-only", name->str, "the write %s",
		       s->fault ? "faults" : "does nothing");
	} else {
		check_reserved_bits(c, &reg, name->str, s);
		if (reg.counter >= 0 && !s->fault)
			check_data_write(c, &reg, name->str, s->value);
		if (s->reg.space == VPMU_SPACE_MSR && s->reg.address == MSR_DS_AREA && !s->fault)
			check_ds_area(c, name->str, s->value);
	}
}

static void report_unacknowledged(struct checker *c, unsigned int counter)
{
	unsigned int general = vpmu_model_info(c->vcpu->model)->general_counters;
	g_autofree char *name = g_strdup_printf("%scounter %u", counter < general ? "" : "fixed ",
						counter < general ? counter : counter - general);

	report(c, MISTAKE, "unacknowledged-overflow", name,
	       "its interrupt was delivered, but its status bit was never cleared");
}

static void follow_counter(struct checker *c, unsigned int counter)
{
	struct vpmu_counter_facts now = inspect(c, counter);
	struct watch *watch = &c->watches[counter];
	bool changed = now.code != watch->last.code || now.filter != watch->last.filter;

	if (now.overflows != watch->last.overflows) {
		watch->needs_reload = true;
		if (watch->signalled)
			report_unacknowledged(c, counter);
	}
	watch->signalled = watch->signalled && now.flagged;
	if (now.flagged && now.interrupts && c->vcpu->delivered != c->delivered &&
	    !watch->signalled) {
		watch->signalled = true;
		watch->signalled_at = c->vcpu->instructions;
	}

	if (watch->last.running && (!now.running || changed)) {
		watch->has_data = false;
		watch->when_stopped = watch->last;
	}
	if (now.running && (!watch->last.running || changed)) {
		watch->started_bare = !watch->has_data;
		watch->started_changed =
			!watch->has_data && (now.code != watch->when_stopped.code ||
					     now.filter != watch->when_stopped.filter);
		watch->started_at = c->vcpu->instructions;
		watch->was_read = false;
	}
	watch->last = now;
}

static void report_masked(struct checker *c)
{
	report(c, MISTAKE, "lvtpc-masked", "LVTPC",
	       "it was left masked, so an interrupt was lost; unmask it in every handler");
	c->losing = false;
}

static void follow_lvtpc(struct checker *c)
{
	const struct vcpu *vcpu = c->vcpu;

	if (c->losing && !(vcpu->lvtpc & LVTPC_MASKED)) {
		report(c, NOTE, "overflow-in-handler", "LVTPC",
		       "an interrupt was lost just before the handler unmasked it");
		c->losing = false;
	} else if (c->losing && (vcpu->user_instructions != c->lost_at_user ||
				 vcpu->instructions - c->lost_at > LONG_AFTER)) {
		report_masked(c);
	}
	if (vcpu->lost != c->lost && !c->losing) {
		c->losing = true;
		c->lost_at = vcpu->instructions;
		c->lost_at_user = vcpu->user_instructions;
	}
}

static void check_progress(struct checker *c, const struct statement *s)
{
	if (s->masked)
		return;
	c->storm = s->in_handler ? c->storm + 1 : 0;
	if (c->storm == STORM_LENGTH) {
		report(c, MISTAKE, "no-progress", "interrupts",
		       "%d in a row were raised before the handler of the last had returned; "
		       "lengthen the period",
		       STORM_LENGTH);
		c->storm = 0;
	}
}

void checker_observe(struct checker *checker, const struct statement *statement)
{
	struct vcpu *vcpu = checker->vcpu;
	enum verb verb = statement->verb;

	checker->cpu = statement->cpu;
	checker->guest_address = statement->guest_address;
	if (verb == VERB_RESET || verb == VERB_LOAD)
		forget_history(checker);
	else if (verb == VERB_INTERRUPT)
		check_progress(checker, statement);
	else if ((verb == VERB_WRITE || verb == VERB_READ || verb == VERB_EXPECT) &&
		 !is_lvtpc(statement->reg))
		check_access(checker, statement);

	for (unsigned int i = 0; i < checker->counters; i++)
		follow_counter(checker, i);
	follow_lvtpc(checker);
	checker->delivered = vcpu->delivered;
	checker->lost = vcpu->lost;

	if (vcpu->absent_event)
		report(checker, NOTE, "absent-event", vcpu->absent_event, "it counts 0 here");
	g_clear_pointer(&vcpu->absent_event, g_free);
}

/* A guest that was stopped inside its handler has done nothing wrong. */
void checker_finish(struct checker *checker)
{
	uint64_t now = checker->vcpu->instructions;

	checker->guest_address = 0;
	for (unsigned int i = 0; i < checker->counters; i++) {
		if (checker->watches[i].signalled && now - checker->watches[i].signalled_at >= SOON)
			report_unacknowledged(checker, i);
	}
	if (checker->losing && now - checker->lost_at >= SOON)
		report_masked(checker);
}
