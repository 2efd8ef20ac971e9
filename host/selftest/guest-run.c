// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <unistd.h>
#include "base/error.h"
#include "base/paths.h"
#include "counted/protocol.h"
#include "events/events.h"
#include "selftest/guest-run.h"
#include "vm/guest-parts.h"
#include "vm/run.h"

#define STREAMS 3
#define MAX_TEXT 65536

/* Replaces a standard stream with a file in memory. Returns a copy of the real one, or -1. */
static int divert(int fd, GError **error)
{
	int file = memory_file("selftest", error), real;

	if (file < 0)
		return -1;
	real = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	if (call_succeeded(real, "set a stream aside", error))
		dup2(file, fd);
	close(file);
	return real;
}

/* Adds what was written meanwhile to any @text. */
static void restore(int fd, int real, GString *text)
{
	char bytes[MAX_TEXT];
	ssize_t length = pread(fd, bytes, sizeof(bytes), 0);

	if (text && length > 0)
		g_string_append_len(text, bytes, length);
	dup2(real, fd);
	close(real);
}

/* As the Pentium 4's does. */
static bool counts_near_branches_only(const struct vpmu_model *pmu)
{
	struct event event;

	if (!pmu)
		return false;
	events_init(pmu);
	if (!event_parse(&event, "branches", VPMU_IN_USER, NULL))
		return false;
	g_free(event.name);
	return !vpmu_sum_weight(&event.sum, VPMU_EVENT_BRANCHES) &&
	       !vpmu_sum_weight(&event.sum, VPMU_EVENT_FAR_BRANCHES);
}

bool guest_run(struct guest_run *run, const struct vm_config *config, GError **error)
{
	g_autofree char *program = built_guest_part(architecture_of(config->pmu), "selftest");
	char *command[] = { program,
			    counts_near_branches_only(config->pmu) ? NEAR_BRANCHES_ONLY : NULL,
			    NULL };
	const char *problem = file_problem(program);
	int wanted = config->verbose ? STDERR_FILENO : STREAMS, diverted = 0, real[STREAMS];

	if (problem)
		return fail_with(error, "%s: %s; %s", program, problem,
				 cure_for_missing_part(architecture_of(config->pmu)));
	*run = (struct guest_run){ .report = g_string_new(NULL), .remarks = g_string_new(NULL) };
	while (diverted < wanted && (real[diverted] = divert(diverted, error)) >= 0)
		diverted++;
	if (diverted == wanted)
		run->outcome = vm_run(config, command);
	for (int fd = 0; fd < diverted; fd++)
		restore(fd, real[fd], (GString *[]){ NULL, run->report, run->remarks }[fd]);
	return diverted == wanted;
}
