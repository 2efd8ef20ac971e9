// SPDX-License-Identifier: MIT
/* A context's sets and registers. */
#include <stdlib.h>
#include <string.h>

#include "context/lookup.h"
#include "context/program.h"
#include "context/subject.h"
#include "core/sized.h"

#define FILTER_BITS (VPMU_ANY_PRIVILEGE | VPMU_ANY_NESTING | VPMU_ANY_ACTIVITY | VPMU_WITH_SIBLINGS)

static bool check_number(const struct vpmu_context *context, const char *kind, unsigned int number,
			 struct vpmu_error *error)
{
	const struct vpmu_model_info *info;

	if (number >= VPMU_REGISTERS)
		return refuse(error, "there is no %s%u: the last is %s%d", kind, number, kind,
			      VPMU_REGISTERS - 1);
	if (is_software(number) || !context->config.model)
		return true;
	info = vpmu_model_info(context->config.model);
	if (number - info->first_counter >= info->general_counters &&
	    number - VPMU_FIRST_FIXED_REGISTER >= info->fixed_counters)
		return refuse(error, "%s has no %s%u", info->name, kind, number);
	return true;
}

static bool may_reshape(const struct vpmu_context *context, struct vpmu_error *error)
{
	if (context->machine)
		return refuse(error, "the context is attached: detach it first");
	if (context->bindings)
		return refuse(error, "a vCPU has not let go of the context: update each first");
	return true;
}

static struct pmd *find_or_add_pmd(struct vpmu_context *context, uint16_t set, unsigned int number,
				   struct vpmu_error *error)
{
	struct pmd *pmd = find_pmd(context, set, number, NULL);
	unsigned int at = pmd_position(context, set, number);

	if (pmd || !find_set(context, set, error) || !check_number(context, "PMD", number, error) ||
	    !may_reshape(context, error))
		return pmd;
	pmd = realloc(context->pmds, (context->pmd_count + 1) * sizeof(*pmd));
	if (!pmd) {
		refuse(error, "out of memory");
		return NULL;
	}
	subjects_clear(context);
	context->pmds = pmd;
	memmove(pmd + at + 1, pmd + at, (context->pmd_count++ - at) * sizeof(*pmd));
	pmd[at] = (struct pmd){ .set = set, .number = number, .pmc = NO_PMC };
	return pmd + at;
}

static void remove_set(struct vpmu_context *context, struct set *set)
{
	unsigned int first, end = pmds_of_set(context, set->id, &first);

	for (unsigned int i = first; i < end; i++)
		free(context->pmds[i].by_cpu);
	if (end > first)
		memmove(context->pmds + first, context->pmds + end,
			(context->pmd_count - end) * sizeof(*context->pmds));
	context->pmd_count -= end - first;
	context->set_count--;
	memmove(set, set + 1, (size_t)(context->sets + context->set_count - set) * sizeof(*set));
	subjects_clear(context);
	context->first_set = 0;
}

static bool add_set(struct vpmu_context *context, uint16_t id, const struct vpmu_set_config *given,
		    struct vpmu_error *error)
{
	struct set *old = find_set(context, id, NULL);
	struct vpmu_set_config config = { 0 };
	unsigned int at;

	if (!ADOPT(&config, given, next, error) || !may_reshape(context, error))
		return false;
	if ((unsigned int)config.switching > VPMU_SWITCH_ON_OVERFLOW)
		return refuse(error, "there is no way %u to switch sets", config.switching);
	if ((config.switching == VPMU_SWITCH_ON_TIME) != !!config.timeout_ns)
		return refuse(error, "a set needs a timeout if, and only if, it switches on time");
	if (!old && context->set_count == VPMU_MAX_SETS)
		return refuse(error, "a context has at most %d sets", VPMU_MAX_SETS);
	if (old)
		remove_set(context, old);
	for (at = context->set_count++; at && context->sets[at - 1].id > id; at--)
		context->sets[at] = context->sets[at - 1];
	context->sets[at] = (struct set){ .id = id, .config = config };
	subjects_clear(context);
	return true;
}

bool vpmu_context_add_set(struct vpmu_context *context, uint16_t set,
			  const struct vpmu_set_config *config, struct vpmu_error *error)
{
	context_lock(context);
	return context_unlock(context, add_set(context, set, config, error));
}

bool vpmu_context_delete_set(struct vpmu_context *context, uint16_t id, struct vpmu_error *error)
{
	struct set *set;

	if (!id)
		return refuse(error, "set 0 cannot be deleted");
	context_lock(context);
	set = may_reshape(context, error) ? find_set(context, id, error) : NULL;
	if (set)
		remove_set(context, set);
	return context_unlock(context, set);
}

static bool check_pmc(struct vpmu_context *context, uint16_t set, unsigned int number,
		      const struct vpmu_pmc *pmc, struct vpmu_error *error)
{
	const struct pmd *pmd = find_pmd(context, set, pmc->pmd, NULL);

	if (!may_reshape(context, error) || !check_number(context, "PMC", number, error))
		return false;
	if ((pmc->flags & ~VPMU_PMC_SPLIT) || (pmc->selector.filter & ~FILTER_BITS))
		return refuse(error, "PMC%u has unknown flags or filter bits", number);
	if (is_software(number) != is_software(pmc->pmd))
		return refuse(error, "PMC%u cannot drive PMD%u: just one of them is in hardware",
			      number, pmc->pmd);
	if (is_software(number) && pmc->flags)
		return refuse(error, "software events have no privilege to be split by");
	if (is_software(number) && pmc->terms[0].weight)
		return refuse(error, "software events have no weights");
	if (pmd && pmd->pmc != NO_PMC && pmd->pmc != number)
		return refuse(error, "PMC%u already drives PMD%u", pmd->pmc, pmc->pmd);
	return true;
}

static bool write_pmc(struct vpmu_context *context, uint16_t set, unsigned int number,
		      const struct vpmu_pmc *given, struct vpmu_error *error)
{
	struct vpmu_pmc pmc = { 0 };
	unsigned int first, end;
	struct pmd *pmd;

	if (!ADOPT(&pmc, given, selector, error) || !check_pmc(context, set, number, &pmc, error))
		return false;
	pmd = find_or_add_pmd(context, set, pmc.pmd, error);
	if (!pmd)
		return false;
	for (end = pmds_of_set(context, set, &first); first < end; first++) {
		if (context->pmds[first].pmc == number) {
			context->pmds[first].pmc = NO_PMC;
			context->pmds[first].sum = (struct vpmu_sum){ 0 };
		}
	}
	pmd->pmc = number;
	pmd->pmc_flags = pmc.flags;
	pmd->filter = pmc.selector.filter;
	pmd->sum = (struct vpmu_sum){ .set = pmc.selector.events };
	for (size_t i = 0; i < VPMU_MAX_TERMS && pmc.terms[i].weight; i++)
		pmd->sum.terms[i] = pmc.terms[i];
	return true;
}

bool vpmu_context_write_pmc(struct vpmu_context *context, uint16_t set, unsigned int pmc,
			    const struct vpmu_pmc *value, struct vpmu_error *error)
{
	context_lock(context);
	return context_unlock(context, write_pmc(context, set, pmc, value, error));
}

static bool check_masks(struct vpmu_context *context, uint16_t set, unsigned int number,
			const struct vpmu_pmd_config *config, struct vpmu_error *error)
{
	for (unsigned int other = 0; other < VPMU_REGISTERS; other++) {
		if ((mask_has(&config->record, other) || mask_has(&config->reset, other)) &&
		    !find_pmd(context, set, other, NULL))
			return refuse(
				error,
				"PMD%u of set %u records or resets PMD%u, which is not in use",
				number, set, other);
	}
	return true;
}

bool vpmu_context_configure_pmd(struct vpmu_context *context, uint16_t set, unsigned int number,
				const struct vpmu_pmd_config *given, struct vpmu_error *error)
{
	struct vpmu_pmd_config config = { 0 };
	struct pmd *pmd = NULL;

	if (!ADOPT(&config, given, reset, error))
		return false;
	if (config.flags & ~VPMU_PMD_NOTIFY)
		return refuse(error, "unknown flags %#x", config.flags & ~VPMU_PMD_NOTIFY);
	context_lock(context);
	if (!context->machine || check_masks(context, set, number, &config, error))
		pmd = find_or_add_pmd(context, set, number, error);
	if (pmd)
		pmd->config = config;
	return context_unlock(context, pmd);
}

bool vpmu_context_write_pmd(struct vpmu_context *context, uint16_t set, unsigned int number,
			    uint64_t value, struct vpmu_error *error)
{
	struct pmd *pmd;

	context_lock(context);
	pmd = find_or_add_pmd(context, set, number, error);
	if (!pmd)
		return context_unlock(context, false);
	pmd->written = pmd->value = value;
	for (size_t i = 0; i < context->subject_count; i++) {
		struct copy *copy = &context->subjects[i]->copies[pmd - context->pmds];

		copy->value = copy->last_reset = value;
		copy->awaits_restart = false;
	}
	return context_unlock(context, true);
}

bool check_references(struct vpmu_context *context, struct vpmu_error *error)
{
	for (unsigned int i = 0; i < context->set_count; i++) {
		const struct set *set = &context->sets[i];

		if (set->config.explicit_next && !find_set(context, set->config.next, NULL))
			return refuse(error, "set %u is followed by set %u, which does not exist",
				      set->id, set->config.next);
	}
	for (unsigned int i = 0; i < context->pmd_count; i++) {
		const struct pmd *pmd = &context->pmds[i];

		if (!check_masks(context, pmd->set, pmd->number, &pmd->config, error))
			return false;
	}
	return true;
}
