// SPDX-License-Identifier: MIT
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "monitor/parts.h"

#define MAX_PARTS (1u << 20)

static void keep(void *part)
{
	(void)part;
}

void parts_destroy(struct parts *parts)
{
	tdestroy(parts->regions, keep);
	for (struct part *part = LIST_FIRST(&parts->all), *next; part; part = next) {
		next = LIST_NEXT(part, link);
		free(part);
	}
}

static void tell(const struct parts *parts, struct part *part, unsigned int event_count)
{
	part->told.event_count = event_count;
	send_queue_add_locked(parts->queue, CONTROL_PART, &part->told,
			      offsetof(struct control_part, counts[event_count]), NULL, 0);
}

static struct part *add(struct parts *parts, const struct part *model)
{
	struct part *part = parts->last_number < MAX_PARTS ? malloc(sizeof(*part)) : NULL;

	if (!part) {
		parts->failure = "the command has too many processes or requests to Valgrind";
		return NULL;
	}
	*part = *model;
	part->told.number = ++parts->last_number;
	LIST_INSERT_HEAD(&parts->all, part, link);
	return part;
}

static int by_place(const void *first, const void *second)
{
	const struct control_part *a = first, *b = second;

	return (a->outer > b->outer) - (a->outer < b->outer) ?: strcmp(a->name, b->name);
}

struct part *parts_region(struct parts *parts, struct part *outer, const char *name)
{
	struct part wanted = { .told.outer = outer ? outer->told.number : 0,
			       .outer = outer,
			       .depth = outer ? outer->depth + 1 : 1 };
	struct part **found, *part;

	memcpy(wanted.told.name, name, strnlen(name, REGION_NAME_SIZE - 1));
	found = tfind(&wanted, &parts->regions, by_place);
	if (found)
		return *found;
	if (wanted.depth > MAX_REGION_DEPTH || parts->region_count++ >= CONTROL_MAX_REGIONS) {
		parts->failure = wanted.depth > MAX_REGION_DEPTH ?
					 "regions are nested over 64 deep; end each one" :
					 "there are over 4096 regions; use fewer names";
		return NULL;
	}
	part = add(parts, &wanted);
	if (part && !tsearch(part, &parts->regions, by_place))
		parts->failure = "the VM ran out of memory";
	if (part)
		tell(parts, part, 0);
	return part;
}

struct part *parts_new_stretch(struct parts *parts)
{
	return add(parts, &(struct part){ .told.kind = PART_UNWANTED, .users = 1 });
}

struct part *part_use(struct part *stretch)
{
	if (stretch)
		stretch->users++;
	return stretch;
}

void part_release(struct parts *parts, struct part *stretch)
{
	if (!stretch || --stretch->users)
		return;
	tell(parts, stretch, stretch->told.kind == PART_UNWANTED ? 0 : parts->event_count);
	LIST_REMOVE(stretch, link);
	free(stretch);
	if (send_queue_length(parts->queue) > (size_t)4 * MAX_BACKLOG)
		parts->failure = "vpmu fell too far behind the guest";
}

void parts_report(struct parts *parts)
{
	struct part *part;

	LIST_FOREACH(part, &parts->all, link)
	tell(parts, part, parts->event_count);
}
