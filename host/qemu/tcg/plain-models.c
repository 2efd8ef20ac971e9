// SPDX-License-Identifier: GPL-2.0-or-later
#include "qemu/osdep.h"
#include "cpu.h"

#include "qemu/tcg/plain-models.h"

typedef struct PlainModels {
	struct vpmu_uarch *uarch;
	uint64_t totals[VPMU_ACCOUNTS][VPMU_MAX_EVENTS];
	uint64_t ever_wanted; /* since the caches were cold */
	size_t references_read, branches_read;
	struct vpmu_reference references[LOG_ENTRIES];
	struct vpmu_branch branches[LOG_ENTRIES];
} PlainModels;

static void start(CPUState *cpu, uint32_t instrumentation)
{
	PlainModels *m = cpu->vpmu->models;

	if (m) {
		if (instrumentation & INSTRUMENT_CACHES) {
			m->ever_wanted = 0;
			vpmu_uarch_chill(m->uarch, VPMU_CACHE_EVENTS);
		}
		if (instrumentation & INSTRUMENT_PREDICTOR)
			vpmu_uarch_chill(m->uarch, VPMU_PREDICTOR_EVENTS);
		return;
	}
	m = cpu->vpmu->models = g_new0(PlainModels, 1);
	m->uarch = vpmu_uarch_new(&cpu->vpmu->geometry);
	if (!m->uarch)
		g_error("out of memory");
}

static void free_models(void *models)
{
	vpmu_uarch_free(((PlainModels *)models)->uarch);
	g_free(models);
}

static void want(void *models, uint64_t events)
{
	PlainModels *m = models;

	vpmu_uarch_want(m->uarch, m->ever_wanted |= events);
}

static void predict(const VPMUCounting *c, struct vpmu_branch *branches, size_t count)
{
	PlainModels *m = c->models;

	vpmu_uarch_predict(m->uarch, branches, count, m->totals);
	if (c->on_branches)
		c->on_branches(c->on_branches_cookie, branches, count);
}

static void catch_up(CPUState *cpu, unsigned int insns)
{
	PlainModels *m = cpu->vpmu->models;
	size_t references =
		(struct vpmu_reference *)cpu->neg.vpmu_log_ends[LOG_REFERENCES] - m->references;
	size_t branches = (struct vpmu_branch *)cpu->neg.vpmu_log_ends[LOG_BRANCHES] - m->branches;
	size_t read = m->references_read;

	g_assert(references < LOG_ENTRIES && branches < LOG_ENTRIES);
	m->references_read = references;
	if (references > read)
		vpmu_uarch_refer(m->uarch, m->references + read, references - read, m->totals);
	read = m->branches_read;
	m->branches_read = branches;
	if (branches > read)
		predict(cpu->vpmu, m->branches + read, branches - read);
}

static void set_space(CPUState *cpu, uint64_t space)
{
	catch_up(cpu, VPMU_WHOLE_BLOCK);
	vpmu_uarch_set_space(((PlainModels *)cpu->vpmu->models)->uarch, space);
}

static void empty_logs(CPUState *cpu)
{
	PlainModels *m = cpu->vpmu->models;

	cpu->neg.vpmu_log_ends[LOG_REFERENCES] = m->references;
	cpu->neg.vpmu_log_ends[LOG_BRANCHES] = m->branches;
	m->references_read = m->branches_read = 0;
	cpu->vpmu->running_references = m->references;
}

static void interrupt(CPUState *cpu, struct vpmu_branch *branch)
{
	catch_up(cpu, VPMU_WHOLE_BLOCK);
	predict(cpu->vpmu, branch, 1);
}

static uint64_t total(const void *models, unsigned int mode, enum vpmu_event event)
{
	return ((const PlainModels *)models)->totals[mode][event];
}

static uint64_t most(const void *models, enum vpmu_event event)
{
	return 1;
}

static struct vpmu_outcome running_outcome(const CPUState *cpu, enum vpmu_use use)
{
	const struct vpmu_reference *entry = cpu->neg.vpmu_log_ends[LOG_REFERENCES];

	while (entry > cpu->vpmu->running_references) {
		if ((--entry)->use == use)
			return (struct vpmu_outcome){ entry->address, entry->found,
						      entry->translated };
	}
	return (struct vpmu_outcome){ 0 };
}

static struct vpmu_accesses running_accesses(const CPUState *cpu)
{
	return (struct vpmu_accesses){ .load = running_outcome(cpu, VPMU_USE_LOAD),
				       .store = running_outcome(cpu, VPMU_USE_STORE) };
}

const VPMUModelKind plain_models = {
	.start = start,
	.free = free_models,
	.set_space = set_space,
	.want = want,
	.catch_up = catch_up,
	.empty_logs = empty_logs,
	.interrupt = interrupt,
	.total = total,
	.most = most,
	.running_accesses = running_accesses,
};
