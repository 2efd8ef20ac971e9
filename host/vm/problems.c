// SPDX-License-Identifier: MIT
#include <sys/wait.h>
#include "base/error.h"
#include "base/text.h"
#include "qemu/messages.h"
#include "vm/illegal-instruction.h"
#include "vm/problems.h"

#define MEMORY "%" G_GUINT64_FORMAT "M of memory"

static const char *memory_cure(const struct vm_config *config)
{
	return config->deterministic ?
		       "raise --mem, which must also hold a repeatable run's output" :
		       "raise --mem";
}

/* NULL for one that needs no word yet. */
static char *explain(const struct vm_config *config, enum problem_kind kind,
		     const struct problem *problem)
{
	switch (kind) {
	case PROBLEM_KILLED_FOR_MEMORY:
		return g_strdup_printf("the guest ran out of its " MEMORY ", and killed '%s'; %s",
				       config->memory_mib, problem->process, memory_cure(config));
	case PROBLEM_FULL:
		return g_strdup_printf(
			"%s is full, as it may take only half of the guest's " MEMORY
			"; raise --mem, or write %s",
			*problem->path ? problem->path : "the room for files that are thrown away",
			config->memory_mib, *problem->path ? "elsewhere" : "in a --rw directory");
	case PROBLEM_SIGILL:
		return explain_illegal_instruction(config, problem);
	default:
		return NULL;
	}
}

/* A build may run one program many times. Frees @text. */
static void say_once(struct problems *problems, char *text)
{
	if (!problems->said)
		problems->said = strings_new();
	if (text && !g_ptr_array_find_with_equal_func(problems->said, text, g_str_equal, NULL)) {
		g_message("%s", text);
		strings_add(problems->said, "%s", text);
	}
	g_free(text);
}

/* QEMU wrote its line before Linux heard of the instruction, so that is there to be read. */
static void take_code_from_qemu(struct log *log, struct problem *problem)
{
	const char *line;
	char *next;

	while (log->fd >= 0 && log_read(log))
		;
	line = log_find(log, ILLEGAL_AT);
	if (!line || g_ascii_strtoull(line + strlen(ILLEGAL_AT), &next, 16) != problem->address ||
	    *next++ != ':')
		return;
	while (*next && problem->code_size < sizeof(problem->code))
		problem->code[problem->code_size++] = g_ascii_strtoull(next, &next, 16);
	/* Another program may have something else at that address. */
	log_forget(log, ILLEGAL_AT);
}

bool problems_take(struct problems *problems, const struct message *message, const void *payload)
{
	struct problem problem;

	if (message->value >= PROBLEM_KINDS || message->length != sizeof(problem) ||
	    ++problems->counts[message->value] > MAX_PROBLEMS)
		return false;
	memcpy(&problem, payload, sizeof(problem));
	problem.process[sizeof(problem.process) - 1] = problem.path[sizeof(problem.path) - 1] =
		'\0';
	if (problem.code_size > sizeof(problem.code))
		return false;
	if (message->value == PROBLEM_SIGILL && !problem.code_size)
		take_code_from_qemu(problems->qemu_log, &problem);
	if (message->value == PROBLEM_REFUSED_MEMORY)
		problems->refused = problem;
	say_once(problems, explain(problems->config, message->value, &problem));
	return true;
}

int problems_conclude(const struct problems *problems, int status)
{
	const struct vm_config *config = problems->config;

	/* Some programs ask for a lot, and then make do with less. */
	if (status && problems->counts[PROBLEM_REFUSED_MEMORY])
		g_message("the guest, with " MEMORY
			  ", refused '%s' an allocation; if that is why it failed, raise --mem",
			  config->memory_mib, problems->refused.process);
	/* Its counts are low, and would pass against any baseline. */
	if (!status && config->deterministic && problems->counts[PROBLEM_KILLED_FOR_MEMORY])
		return W_EXITCODE(EXIT_VPMU_FAILED, 0);
	return status;
}

bool problems_explain_crash(const struct problems *problems, const struct log *console,
			    GError **error)
{
	const struct vm_config *config = problems->config;

	if (!log_find(console, "not syncing: System is deadlocked on memory") &&
	    !log_find(console, "not syncing: Out of memory"))
		return false;
	fail_with(error,
		  "the guest ran out of its " MEMORY " and crashed, so output may be lost; %s",
		  config->memory_mib, memory_cure(config));
	return true;
}

void problems_free(struct problems *problems)
{
	g_clear_pointer(&problems->said, g_ptr_array_unref);
}
