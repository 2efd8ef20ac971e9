// SPDX-License-Identifier: MIT
/* Keeps a command from computing with an event that counts nothing. */
#include <inttypes.h>
#include "agent/protocol.h"
#include "base/error.h"
#include "qemu/messages.h"
#include "vm/absent-events.h"
#include "vm/countable.h"
#include "vm/event-hook.h"
#include "vm/job.h"

/* With --strict-events, the guest must get as far as enabling one. */
static bool refuses_absent_events(const struct vm_config *config)
{
	return config->pmu && !config->strict_events && !config->zero_absent_events &&
	       g_strv_contains(bundled_kernels, config->kernel);
}

static bool add_hook(GString *job, const struct kernel *kernel, const GArray *patterns,
		     GError **error)
{
	int hook;
	g_autoptr(GArray) program = event_hook_program(kernel->image, patterns, &hook, error);

	if (!program)
		return false;
	if (program->len)
		job_add(job, JOB_EVENT_HOOK, "%d", hook);
	for (guint i = 0; i < program->len; i++)
		job_add(job, JOB_HOOK_INSTRUCTION, "%#" PRIx64,
			g_array_index(program, uint64_t, i));
	return true;
}

static void add_codes(GString *job, const GArray *patterns)
{
	for (guint i = 0; i < patterns->len; i++) {
		struct vpmu_bit_pattern code =
			g_array_index(patterns, struct vpmu_event_pattern, i).code;

		job_add(job, JOB_COUNTING_CODE, "%#" PRIx64 " %#" PRIx64, code.value, code.mask);
	}
}

bool job_refuse_absent_events(GString *job, const struct vm_config *config,
			      const struct kernel *kernel, GError **error)
{
	g_autoptr(GArray) patterns =
		refuses_absent_events(config) ? countable_events(config) : NULL;

	if (patterns && kernel->architecture->has_bpf_security_hooks)
		return add_hook(job, kernel, patterns, error);
	if (patterns)
		add_codes(job, patterns);
	return true;
}

bool check_counts(const struct qemu *qemu, GError **error)
{
	if (log_find(&qemu->log, SPOILT_COUNT))
		return fail_with(error, "the run has failed, as the guest's driver spoilt a count");
	if (refuses_absent_events(qemu->config) && log_find(&qemu->log, COUNTS_ZERO))
		return fail_with(
			error,
			"the run has failed, as the 0 of an absent event may pass for a count; leave the event out, or give --zero-absent-events");
	return true;
}
