// SPDX-License-Identifier: MIT
/* Keeps a command from computing with an event that counts nothing. */
#include <inttypes.h>
#include "vm/absent-events.h"
#include "agent/protocol.h"
#include "vm/countable.h"
#include "vm/event-hook.h"
#include "vm/job.h"
#include "qemu/messages.h"

/* With --strict-events, the guest must get as far as enabling one. */
static bool refuses_absent_events(const struct vm_config *config)
{
	return config->pmu && !config->strict_events && !config->zero_absent_events &&
	       g_strv_contains(bundled_kernels, config->kernel);
}

static void add_hook(GString *job, const struct kernel *kernel, const GArray *patterns)
{
	int hook;
	g_autoptr(GArray) program = event_hook_program(kernel->image, patterns, &hook);

	if (program)
		job_add(job, JOB_EVENT_HOOK, "%d", hook);
	for (guint i = 0; program && i < program->len; i++)
		job_add(job, JOB_HOOK_INSTRUCTION, "%#" PRIx64,
			g_array_index(program, uint64_t, i));
}

static void add_codes(GString *job, const GArray *patterns)
{
	for (guint i = 0; i < patterns->len; i++) {
		struct vpmu_bit_pattern code =
			g_array_index(patterns, struct vpmu_event_pattern, i).code;

		job_add(job, JOB_COUNTING_CODE, "%#" PRIx64 " %#" PRIx64, code.value, code.mask);
	}
}

void job_refuse_absent_events(GString *job, const struct vm_config *config,
			      const struct kernel *kernel)
{
	g_autoptr(GArray) patterns =
		refuses_absent_events(config) ? countable_events(config) : NULL;

	if (patterns && kernel->architecture->id == VPMU_ARCHITECTURE_X86)
		add_hook(job, kernel, patterns);
	else if (patterns)
		add_codes(job, patterns);
}

bool report_wrong_counts(const struct qemu *qemu)
{
	if (log_find(&qemu->log, SPOILT_COUNT))
		complain("the run has failed, as the guest's driver spoilt a count");
	else if (refuses_absent_events(qemu->config) && log_find(&qemu->log, COUNTS_ZERO))
		complain(
			"the run has failed, as the 0 of an absent event may pass for a count; leave the event out, or give --zero-absent-events");
	else
		return false;
	return true;
}
