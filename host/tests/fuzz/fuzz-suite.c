// SPDX-License-Identifier: MIT
/* Any file is refused with the number of a line, or is a suite in which each recipe can be run. */
#include <assert.h>

#include "bench/harness.h"
#include "bench/suite.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The real ones would bring all of the command along. */
const struct harness *harness_named(const char *name)
{
	static const struct harness any;

	return *name == 'g' ? &any : NULL;
}

bool check_harness_name(const char *name, GError **error)
{
	return *name != 'x' || fail_with(error, "unknown harness");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(GPtrArray) recipes = suite_parse((const char *)data, size, "/", &error);

	assert(recipes ? recipes->len && !error : g_str_has_prefix(error->message, "line "));
	for (guint i = 0; recipes && i < recipes->len; i++) {
		const struct recipe *recipe = recipes->pdata[i];

		assert(*recipe->command && recipe->line && g_path_is_absolute(recipe->directory));
		assert(g_utf8_validate(recipe->name, -1, NULL) && !strchr(recipe->name, '/'));
	}
	return 0;
}
