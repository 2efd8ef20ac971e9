// SPDX-License-Identifier: MIT
#include "cli/guest-outcome.h"
#include "cli/print.h"
#include "profile/file/perf-cache.h"

/* So that the host's perf can read what the guest's recorded. */
static void keep_kallsyms(const struct vm_outcome *outcome)
{
	g_autoptr(GError) error = NULL;
	gsize size;
	const char *text = g_bytes_get_data(outcome->kallsyms, &size);

	if (!perf_cache_adopt_kallsyms(outcome->build_id, text, size, &error))
		complain("the host's perf will lack the guest kernel's symbols: %s",
			 error->message);
}

int report_outcome(const struct vm_outcome *outcome)
{
	if (outcome->kallsyms)
		keep_kallsyms(outcome);
	if (outcome->error)
		complain("%s", outcome->error->message);
	return outcome->status;
}
