// SPDX-License-Identifier: MIT
/* Any file is refused with a reason, or gives every view. Those in markup are well-formed. */
#include <assert.h>

#include "profile/file/perf-file.h"
#include "profile/views/adder.h"
#include "profile/views/callgrind.h"
#include "profile/views/difference.h"
#include "profile/views/flamegraph.h"
#include "profile/views/page.h"
#include "profile/views/pprof.h"
#include "profile/views/ranking-table.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void write_graph(const struct calls *calls, FILE *out)
{
	struct flame *flame = flame_new(false);

	flame_add(flame, calls, 0, FLAME_NEW);
	write_flamegraph(flame, calls->info->events->name, calls->info->events->name, out);
	flame_free(flame);
}

static void write_whole_page(const struct calls *calls, FILE *out)
{
	struct annotator *annotator = annotator_new(calls, 0, true);

	write_page(annotator, out);
	annotator_free(annotator);
}

static void check_markup(const struct calls *calls, void (*write)(const struct calls *, FILE *))
{
	static const GMarkupParser ignore_all;
	g_autoptr(GMarkupParseContext) parser =
		g_markup_parse_context_new(&ignore_all, 0, NULL, NULL);
	g_autofree char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);
	const char *script;
	bool well_formed;

	write(calls, out);
	fclose(out);
	/* A page's script is no XML, and it is the last thing there. */
	script = write == write_whole_page ? strstr(text, "<script>") : text + size;
	well_formed =
		g_markup_parse_context_parse(parser, text, script - text, NULL) &&
		(!*script || g_markup_parse_context_parse(parser, "</body></html>", -1, NULL)) &&
		g_markup_parse_context_end_parse(parser, NULL);
	assert(well_formed && !strchr(text, '\033'));
}

static void check_table(const struct calls *calls)
{
	struct ranking *ranking =
		ranking_new(calls, (struct grouping){ .key_count = KEYS,
						      .keys = { KEY_PROCESS, KEY_THREAD, KEY_OBJECT,
								KEY_FUNCTION, KEY_LINE } });
	struct table *table = ranking_table(ranking, G_MAXUINT);
	g_autoptr(GPtrArray) lines = table_lines(table, 80);

	for (guint i = 0; i < lines->len; i++)
		assert(g_utf8_validate(lines->pdata[i], -1, NULL) &&
		       !strpbrk(lines->pdata[i], "\033\n"));
	table_free(table);
	ranking_free(ranking);
}

static void check_views(struct calls *calls)
{
	struct difference difference =
		difference_of((struct calls *[]){ calls, calls }, (unsigned int[]){ 0, 0 }, 0);
	FILE *nowhere = fopen("/dev/null", "we");

	assert(!difference.functions.shown->len);
	difference_clear(&difference);
	check_table(calls);
	check_markup(calls, write_graph);
	check_markup(calls, write_whole_page);
	write_callgrind(calls, nowhere);
	write_pprof(calls, 0, nowhere);
	fclose(nowhere);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	FILE *file = fmemopen((void *)data, size, "r");
	struct code *code = code_new();
	g_autoptr(GError) error = NULL;
	struct profile_info info;
	struct perf_reader *reader = perf_reader_new(file, code, &info, &error);

	if (reader) {
		struct calls *calls = calls_new(code, &info, NULL, true);
		struct adder *adder = adder_new(calls);
		struct profile_sink sink = adder_sink(adder);

		if (perf_reader_finish(reader, &sink, &error)) {
			adder_finish(adder);
			check_views(calls);
		}
		adder_free(adder);
		calls_free(calls);
	}
	assert(error ? *error->message : !!reader);
	code_free(code);
	fclose(file);
	return 0;
}
