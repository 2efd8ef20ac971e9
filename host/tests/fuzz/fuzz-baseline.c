// SPDX-License-Identifier: MIT
/* Any file is refused with a reason, or is a baseline that can be written and read again. */
#include <assert.h>

#include "bench/baseline-file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct baseline baseline, copy;
	g_autoptr(GError) error = NULL;
	g_autofree char *text = NULL;
	bool parsed;

	if (!baseline_parse(&baseline, (const char *)data, size, &error)) {
		assert(*error->message);
		return 0;
	}
	text = baseline_text(&baseline, NULL);
	parsed = baseline_parse(&copy, text, strlen(text), NULL);
	assert(parsed && (baseline_entry(&copy, NULL) || baseline_named_entries(&copy)));
	assert(json_object_equal(json_member(baseline.root, "counts"),
				 json_member(copy.root, "counts")));
	baseline_clear(&baseline);
	baseline_clear(&copy);
	return 0;
}
