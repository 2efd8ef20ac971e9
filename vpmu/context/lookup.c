// SPDX-License-Identifier: MIT
#include "context/lookup.h"

struct set *find_set(struct vpmu_context *context, unsigned int id, struct vpmu_error *error)
{
	for (unsigned int i = 0; i < context->set_count; i++) {
		if (context->sets[i].id == id)
			return &context->sets[i];
	}
	refuse(error, "there is no set %d", (int)id);
	return NULL;
}

unsigned int pmd_position(const struct vpmu_context *context, uint16_t set, unsigned int number)
{
	unsigned int low = 0, high = context->pmd_count;

	while (low < high) {
		unsigned int middle = (low + high) / 2;
		const struct pmd *pmd = &context->pmds[middle];

		if (pmd->set < set || (pmd->set == set && pmd->number < number))
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

unsigned int pmds_of_set(const struct vpmu_context *context, uint16_t set, unsigned int *first)
{
	*first = pmd_position(context, set, 0);
	return pmd_position(context, set, VPMU_REGISTERS);
}

struct pmd *find_pmd(struct vpmu_context *context, uint16_t set, unsigned int number,
		     struct vpmu_error *error)
{
	unsigned int at = pmd_position(context, set, number);

	if (at < context->pmd_count && context->pmds[at].set == set &&
	    context->pmds[at].number == number)
		return &context->pmds[at];
	refuse(error, "PMD%u of set %u is not in use", number, set);
	return NULL;
}
