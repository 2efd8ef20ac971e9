// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>

#include "monitor/open-calls.h"

#define LEAST_SLOTS 16384
#define MOST_SLOTS (1u << 23)

bool open_calls_init(struct open_calls *calls)
{
	calls->mask = LEAST_SLOTS - 1;
	calls->slots = calloc(LEAST_SLOTS, sizeof(*calls->slots));
	return calls->slots;
}

void open_calls_rebuild(struct open_calls *calls)
{
	struct open_calls next = { .mask = LEAST_SLOTS - 1 };

	for (size_t i = 0; i <= calls->mask; i++)
		next.used += calls->slots[i].is_open;
	while (next.used > next.mask / 4)
		next.mask = 2 * next.mask + 1;
	next.slots = next.mask < MOST_SLOTS ? calloc(next.mask + 1, sizeof(*next.slots)) : NULL;
	/* Their returns can still be told by their addresses. */
	if (!next.slots) {
		memset(calls->slots, 0, (calls->mask + 1) * sizeof(*calls->slots));
		calls->used = 0;
		return;
	}
	for (const struct open_call *call = calls->slots; call <= calls->slots + calls->mask;
	     call++) {
		if (call->is_open)
			*open_calls_slot(&next, call->pid, call->sp) = *call;
	}
	free(calls->slots);
	*calls = next;
}
