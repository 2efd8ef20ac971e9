/* SPDX-License-Identifier: MIT */
/* Samples added up: by function, and if wanted by call path. Weights are the samples' periods. */
#ifndef PROFILE_CALLS_H
#define PROFILE_CALLS_H

#include "profile/code.h"

struct function {
	char *name; /* plain */
	const struct object *object; /* NULL for a task, and for code that is nowhere known */
	bool is_task;
	uint64_t samples, self, total; /* the last includes what it called */
	uint64_t last_sample; /* so that recursion adds to the total once */
};

/* Node 0 is the root, and its children are the tasks. A child comes later than its parent. */
struct node {
	uint32_t parent, function;
	uint64_t self;
};

/* What an address was last found to be in. Samples come back to the same few. */
#define RECENT_BITS 14

struct recent {
	uint64_t address;
	uint64_t space; /* the process and the state of its maps; all ones for the kernel */
	uint32_t function; /* as a symbol's */
};

struct calls {
	struct code *code;
	GArray *functions;
	GHashTable *by_name; /* the tasks among them */
	uint32_t unknown_function; /* as a symbol's */
	uint64_t samples, weight;
	struct recent recent[1 << RECENT_BITS];

	GArray *nodes; /* NULL unless paths are wanted */
	uint32_t *slots; /* a hash table of the nodes, by parent and function */
	uint32_t slot_mask;
};

#define calls_function(calls, index) (&g_array_index((calls)->functions, struct function, index))
#define calls_node(calls, index) (&g_array_index((calls)->nodes, struct node, index))

/* The code's symbols then belong to it, and serve no other. */
struct calls *calls_new(struct code *code, bool with_paths);
void calls_free(struct calls *calls);

/* As a sink's callback. */
void calls_add(void *calls, const struct sample *sample);
/* Starts again from no samples. Only without paths. */
void calls_forget(struct calls *calls);

/* The functions that have any weight, with the most of their own first. */
GPtrArray *calls_ranking(const struct calls *calls);

/* The last part of its object's name. */
const char *function_object(const struct function *function);

#endif
