// SPDX-License-Identifier: MIT
#include "lab/findings.h"

#include <inttypes.h>

/* Only notes have subjects that a guest can make up without end. */
#define MAX_NAMED_NOTES 256

static void free_finding(void *data)
{
	struct finding *finding = data;

	g_free(finding->title);
	g_free(finding->detail);
	g_free(finding);
}

void findings_init(struct findings *findings)
{
	findings->all = g_ptr_array_new_with_free_func(free_finding);
	findings->by_title = g_hash_table_new(g_str_hash, g_str_equal);
}

void findings_clear(struct findings *findings)
{
	g_hash_table_unref(findings->by_title);
	g_ptr_array_unref(findings->all);
}

struct finding *findings_add(struct findings *findings, bool is_mistake, const char *name,
			     const char *subject)
{
	g_autofree char *title = g_strdup_printf("%s: %s", name, subject);
	struct finding *finding = g_hash_table_lookup(findings->by_title, title);

	if (!finding && !is_mistake && findings->all->len >= MAX_NAMED_NOTES) {
		g_free(title);
		title = g_strdup_printf("%s: others", name);
		finding = g_hash_table_lookup(findings->by_title, title);
	}
	if (finding) {
		finding->count++;
		return NULL;
	}
	finding = g_new(struct finding, 1);
	*finding = (struct finding){ is_mistake, g_steal_pointer(&title), NULL, 1 };
	g_ptr_array_add(findings->all, finding);
	g_hash_table_insert(findings->by_title, finding->title, finding);
	return finding;
}

static const char *severity(const struct finding *finding)
{
	return finding->is_mistake ? "mistake" : "note";
}

char *finding_describe(const struct finding *finding)
{
	return g_strdup_printf("%s %s: %s", severity(finding), finding->title, finding->detail);
}

char *finding_summarise(const struct finding *finding)
{
	return g_strdup_printf("%" PRIu64 " x %s %s", finding->count, severity(finding),
			       finding->title);
}
