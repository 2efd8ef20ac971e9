// SPDX-License-Identifier: MIT
#include "base/checksum.h"
#include "bench/selection.h"

bool selection_may_have(const struct selection *selection, const char *section)
{
	for (guint i = 0; section && i < selection->patterns->len; i++) {
		const char *pattern = selection->patterns->pdata[i];
		size_t length = strcspn(pattern, "/*?");
		/* Either wildcard may stand for the '/'. */
		g_autofree char *start = g_strdup_printf("%.*s%s", (int)length, pattern,
							 strspn(pattern + length, "*?") ? "*" : "");

		if (g_pattern_match_simple(start, section))
			return true;
	}
	return !section || !selection->patterns->len;
}

bool selection_matches(const struct selection *selection, const char *name)
{
	for (guint i = 0; i < selection->patterns->len; i++) {
		const char *pattern = selection->patterns->pdata[i];
		g_autofree char *within = g_strconcat(pattern, "/*", NULL);

		if (g_pattern_match_simple(pattern, name) || g_pattern_match_simple(within, name))
			return true;
	}
	return !selection->patterns->len;
}

bool selection_has_in_shard(const struct selection *selection, const char *name)
{
	guint32 hash;

	checksum_of(G_CHECKSUM_SHA256, name, strlen(name), &hash, sizeof(hash));
	return !selection->shards || hash % selection->shards + 1 == selection->shard;
}
