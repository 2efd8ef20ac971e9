// SPDX-License-Identifier: MIT
/* The vCPUs or threads that a context measures, each with its own copy of the data registers. */
#include <stdlib.h>
#include <string.h>

#include "context/lookup.h"
#include "context/subject.h"

static size_t position_of(const struct vpmu_context *context, uint64_t key)
{
	size_t low = 0, high = context->subject_count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (context->subjects[middle]->key < key)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

struct subject *subject_find(const struct vpmu_context *context, uint64_t key)
{
	size_t at = position_of(context, key);

	if (at == context->subject_count || context->subjects[at]->key != key)
		return NULL;
	return context->subjects[at];
}

/* The list's room is its length, rounded up to a power of two. */
static bool make_room(struct vpmu_context *context)
{
	size_t count = context->subject_count;
	struct subject **grown;

	if (count == VPMU_MAX_SUBJECTS)
		return refuse(&context->failure, "more than %d threads were to be measured at once",
			      VPMU_MAX_SUBJECTS);
	if (count & (count - 1))
		return true;
	grown = realloc(context->subjects, (count ? 2 * count : 1) * sizeof(struct subject *));
	if (!grown)
		return refuse(&context->failure, "out of memory");
	context->subjects = grown;
	return true;
}

struct subject *subject_add(struct vpmu_context *context, uint64_t key)
{
	size_t at = position_of(context, key);
	struct subject *subject;

	if (!make_room(context))
		return NULL;
	subject = calloc(1, sizeof(*subject) + context->pmd_count * sizeof(struct copy));
	if (!subject) {
		refuse(&context->failure, "out of memory");
		return NULL;
	}
	subject->key = key;
	subject->set = context->first_set;
	for (unsigned int i = 0; i < context->pmd_count; i++)
		subject->copies[i].value = subject->copies[i].last_reset = context->pmds[i].written;
	memmove(context->subjects + at + 1, context->subjects + at,
		(context->subject_count++ - at) * sizeof(struct subject *));
	context->subjects[at] = subject;
	return subject;
}

void subject_remove(struct vpmu_context *context, uint64_t key)
{
	size_t at = position_of(context, key);

	if (!subject_find(context, key))
		return;
	free(context->subjects[at]);
	memmove(context->subjects + at, context->subjects + at + 1,
		(--context->subject_count - at) * sizeof(struct subject *));
}

void subjects_clear(struct vpmu_context *context)
{
	while (context->subject_count)
		free(context->subjects[--context->subject_count]);
	free(context->subjects);
	context->subjects = NULL;
}

void subject_enter_next_set(struct vpmu_context *context, struct subject *subject)
{
	const struct set *set = find_set(context, subject->set, NULL);
	unsigned int first, end;

	if (set->config.explicit_next)
		subject->set = set->config.next;
	else
		subject->set = context->sets[(set - context->sets + 1) % context->set_count].id;
	subject->ns_in_set = 0;
	for (end = pmds_of_set(context, subject->set, &first); first < end; first++)
		subject->copies[first].overflows = 0;
}

/* SplitMix64, whose state is one word to save. */
static uint64_t next_random(uint64_t *state)
{
	uint64_t mixed = *state += UINT64_C(0x9e3779b97f4a7c15);

	mixed = (mixed ^ mixed >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
	mixed = (mixed ^ mixed >> 27) * UINT64_C(0x94d049bb133111eb);
	return mixed ^ mixed >> 31;
}

void subject_add_events(struct vpmu_context *context, struct subject *subject, unsigned int index,
			uint64_t count)
{
	subject->copies[index].value += count;
	context->pmds[index].value += count;
}

void subject_reset(struct vpmu_context *context, struct subject *subject, unsigned int index,
		   bool long_reset)
{
	const struct pmd *cause = &context->pmds[index];
	unsigned int i, end;

	for (end = pmds_of_set(context, cause->set, &i); i < end; i++) {
		const struct pmd *pmd = &context->pmds[i];
		uint64_t value = long_reset ? pmd->config.long_reset : pmd->config.short_reset;

		if (i != index && !mask_has(&cause->config.reset, pmd->number))
			continue;
		if (pmd->config.random_mask)
			value -= next_random(&context->random) & pmd->config.random_mask;
		subject_add_events(context, subject, i, value - subject->copies[i].value);
		subject->copies[i].last_reset = value;
	}
}
