// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include "profile/ranking.h"

char *ranking_title(const struct calls *calls, const struct profile_info *info)
{
	return g_strdup_printf("%" PRIu64 " samples of %s (%s), for %" PRIu64 " events; %" PRIu64
			       " lost",
			       calls->samples, info->event, vpmu_fidelity_name(info->fidelity),
			       calls->weight, info->lost);
}

static double percent(const struct calls *calls, uint64_t weight)
{
	return 100 * (double)weight / (double)calls->weight;
}

char *ranking_row(const struct calls *calls, const struct function *function, bool with_total)
{
	g_autofree char *total = NULL;

	if (!function)
		return g_strdup_printf("%7s%s %9s  %-24s %s", "Self", with_total ? "    Total" : "",
				       "Samples", "Object", "Symbol");
	total = g_strdup_printf(" %7.2f%%", percent(calls, function->total));
	return g_strdup_printf("%6.2f%%%s %9" PRIu64 "  %-24s %s", percent(calls, function->self),
			       with_total ? total : "", function->samples,
			       function_object(function), function->name);
}
