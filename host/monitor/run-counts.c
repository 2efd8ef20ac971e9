// SPDX-License-Identifier: MIT
#include <string.h>

#include "base/rows.h"
#include "linux/bits.h"
#include "monitor/reserve.h"
#include "monitor/run-counts.h"

/* For the runs and their amounts. */
#define TABLE_BYTES (192u << 20)
#define MESSAGE_BYTES 32768

struct message {
	struct send_queue *queue;
	enum control_type type;
	uint64_t above[CONTROL_MAX_ROW];
	size_t size;
	uint8_t bytes[MESSAGE_BYTES + CONTROL_MAX_ROW * MAX_PACKED_NUMBER];
};

bool run_counts_init(struct run_counts *counts, unsigned int width)
{
	size_t rows = TABLE_BYTES / (sizeof(*counts->runs) + width * sizeof(*counts->amounts));

	counts->width = width;
	counts->capacity = rows - 1;
	counts->runs = reserve(TABLE_BYTES);
	counts->amounts = counts->runs ? (uint64_t *)(counts->runs + rows) : NULL;
	return counts->runs;
}

void run_counts_destroy(struct run_counts *counts)
{
	unreserve(counts->runs, TABLE_BYTES);
	number_index_clear(&counts->index);
}

struct run *run_counts_find(struct run_counts *counts, const struct run *key)
{
	uint32_t hash = mix(mix(mix(0, key->context), key->pc), key->shape), number;
	struct number_slot *slot = NULL;

	if (!number_index_reserve(&counts->index))
		return NULL;
	while ((slot = number_index_next(&counts->index, hash, slot))->number) {
		struct run *run = &counts->runs[slot->number];

		if (run_is(run, key->pc, key->shape, key->context))
			return run;
	}
	number = number_index_add(&counts->index, slot, hash);
	counts->runs[number] = *key;
	memset(counts->amounts + (size_t)number * counts->width, 0,
	       counts->width * sizeof(uint64_t));
	return &counts->runs[number];
}

static void end_message(struct message *message)
{
	if (message->size)
		send_queue_add_locked(message->queue, message->type, message->bytes, message->size,
				      NULL, 0);
	message->size = 0;
	memset(message->above, 0, sizeof(message->above));
}

static void add_row(struct message *message, const uint64_t *row, size_t width)
{
	message->size = pack_row(message->bytes + message->size, message->above, row, width) -
			message->bytes;
	if (message->size >= MESSAGE_BYTES)
		end_message(message);
}

void run_counts_send(struct run_counts *counts, const struct call_paths *paths,
		     struct send_queue *queue)
{
	struct message message = { .queue = queue, .type = CONTROL_CALLS };
	uint64_t row[CONTROL_MAX_ROW];

	while (counts->calls_sent < paths->index.count) {
		const struct call *call = &paths->calls[++counts->calls_sent];

		add_row(&message,
			(const uint64_t[]){ call->outer, call->origin.tag, call->origin.time_ms,
					    call->address, call->in_user ? VPMU_SHAPE_USER : 0 },
			CALL_FIELDS);
	}
	end_message(&message);
	message.type = CONTROL_RUNS;
	for (size_t number = 1; number <= counts->index.count; number++) {
		const struct run *run = &counts->runs[number];
		const uint64_t head[RUN_FIELDS] = { (uint32_t)run->context,
						    run->context >> 32,
						    run->time_ms,
						    run->pc,
						    run->shape,
						    run->count };

		memcpy(row, head, sizeof(head));
		memcpy(row + RUN_FIELDS, counts->amounts + number * counts->width,
		       counts->width * sizeof(*row));
		add_row(&message, row, RUN_FIELDS + counts->width);
	}
	end_message(&message);
	if (counts->index.count)
		memset(counts->recent, 0, sizeof(counts->recent));
	number_index_clear(&counts->index);
}
