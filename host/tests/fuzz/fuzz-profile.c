// SPDX-License-Identifier: MIT
/* Any file is refused with a reason, or gives a flame graph that is well-formed XML. */
#include <assert.h>

#include "profile/flamegraph.h"
#include "profile/perf-file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_flamegraph(const struct calls *calls, const char *event)
{
	static const GMarkupParser ignore_all;
	g_autoptr(GMarkupParseContext) parser =
		g_markup_parse_context_new(&ignore_all, 0, NULL, NULL);
	g_autofree char *svg = NULL;
	size_t size;
	FILE *out = open_memstream(&svg, &size);
	bool well_formed;

	write_flamegraph(calls, event, event, out);
	fclose(out);
	well_formed = g_markup_parse_context_parse(parser, svg, (gssize)size, NULL) &&
		      g_markup_parse_context_end_parse(parser, NULL);
	assert(well_formed && !strchr(svg, '\033'));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	FILE *file = fmemopen((void *)data, size, "r");
	struct code *code = code_new();
	struct calls *calls = calls_new(code, true);
	struct profile_sink sink = { .sample = calls_add, .opaque = calls };
	g_autoptr(GError) error = NULL;
	struct profile_info info;

	if (perf_read(file, code, &info, &sink, &error))
		check_flamegraph(calls, info.event);
	else
		assert(*error->message);
	g_free(info.event);
	calls_free(calls);
	code_free(code);
	fclose(file);
	return 0;
}
