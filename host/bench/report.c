// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include "bench/blame.h"
#include "bench/report.h"
#include "profile/views/short-name.h"
#include "profile/views/table.h"

#define SOURCE_WIDTH 70

static char *amount_of(const struct benchmark *benchmark, uint64_t count)
{
	double each = (double)count / MILLION;

	if (!benchmark_is_per_iteration(benchmark))
		return g_strdup_printf("%" PRIu64, count);
	return g_strdup_printf("%.*f", each < 10 ? 3 : each < 1000 ? 2 : 0, each);
}

static char *measure_of(const struct benchmark *benchmark, const char *key)
{
	if (!benchmark_is_per_iteration(benchmark))
		return plain_text(key, "");
	return g_strconcat(g_str_equal(key, TIME_KEY) ? "ns" : key, "/iteration", NULL);
}

static const char *result_of(const struct benchmark *benchmark, const struct comparison *comparison)
{
	static const char *const names[] = { [VERDICT_NONE] = "not compared",
					     [VERDICT_OK] = "ok",
					     [VERDICT_IMPROVED] = "improved",
					     [VERDICT_REGRESSED] = "REGRESSED" };

	if (benchmark->state == BENCHMARK_MEASURED)
		return "";
	return comparison && benchmark->stored ? names[comparison->verdict] :
						 benchmark_state_name(benchmark->state);
}

static bool has_spread(const struct benchmark *benchmark)
{
	return json_member(benchmark->stored ?: benchmark->entry, "spreads");
}

static void add_row(struct table *table, const struct benchmark *benchmark,
		    const struct comparison *comparison)
{
	bool is_compared = comparison && comparison->verdict != VERDICT_NONE;

	table_add(table, "%s", benchmark->name);
	table_take(table, comparison ? measure_of(benchmark, comparison->key) : g_strdup(""));
	table_take(table,
		   is_compared ? amount_of(benchmark, comparison->before.value) : g_strdup(""));
	table_take(table, comparison ? amount_of(benchmark, comparison->now.value) : g_strdup(""));
	if (is_compared)
		table_add(table, "%+.2f%%",
			  percent_change(comparison->before.value, comparison->now.value));
	else
		table_add(table, "%s", "");
	if (comparison && has_spread(benchmark))
		table_add(table, "%.2f%%",
			  (double)spread_ppm(benchmark->stored ? comparison->before :
								 comparison->now) *
				  100 / MILLION);
	else
		table_add(table, "%s", "");
	table_add(table, "%s", result_of(benchmark, comparison));
}

static bool is_empty(const struct table *table, unsigned int column)
{
	for (guint row = 1; row < table_rows(table); row++)
		if (*table_cell(table, row, column))
			return false;
	return true;
}

/* Frees the table. */
static struct table *without_empty_columns(struct table *full)
{
	struct table *table = table_new();
	guint rows = table_rows(full);
	bool is_kept[MAX_TABLE_COLUMNS];

	for (unsigned int column = 0; column < full->column_count; column++) {
		is_kept[column] = !column || !is_empty(full, column);
		if (is_kept[column])
			table_add_column(table, full->kinds[column], table_cell(full, 0, column));
	}
	for (guint row = 1; row < rows; row++)
		for (unsigned int column = 0; column < full->column_count; column++)
			if (is_kept[column])
				table_add(table, "%s", table_cell(full, row, column));
	table_free(full);
	return table;
}

static struct table *overview_of(const GPtrArray *benchmarks)
{
	static const char *const numbers[] = { "Baseline", "Now", "Change", "Spread" };
	struct table *table = table_new();

	table_add_column(table, COLUMN_NAME, "Benchmark");
	table_add_column(table, COLUMN_TEXT, "Measure");
	for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
		table_add_column(table, COLUMN_NUMBER, numbers[i]);
	table_add_column(table, COLUMN_TEXT, "Result");
	for (guint i = 0; i < benchmarks->len; i++) {
		const struct benchmark *benchmark = benchmarks->pdata[i];

		for_each_comparison(comparison, benchmark)
			add_row(table, benchmark, comparison);
		if (!benchmark->comparisons->len)
			add_row(table, benchmark, NULL);
	}
	return without_empty_columns(table);
}

static struct table *suspects_of(const struct benchmark *benchmark,
				 const struct comparison *comparison)
{
	struct table *table = table_new();

	table_add_column(table, COLUMN_NUMBER, "Rise");
	table_add_column(table, COLUMN_NUMBER, "Baseline");
	table_add_column(table, COLUMN_NUMBER, "Now");
	table_add_column(table, COLUMN_CODE, "Function, and its lines");
	for (guint i = 0; i < comparison->suspects->len; i++) {
		const struct suspect *suspect =
			&g_array_index(comparison->suspects, struct suspect, i);
		g_autofree char *rise = amount_of(benchmark, suspect->now - suspect->before);
		g_autofree char *text =
			suspect->place ? cut_end(suspect->text, SOURCE_WIDTH) : NULL;

		table_add(table, "+%s", rise);
		table_take(table, suspect->before ? amount_of(benchmark, suspect->before) :
						    g_strdup("new"));
		table_take(table, amount_of(benchmark, suspect->now));
		if (suspect->place)
			table_take(table, g_strchomp(g_strdelimit(
						  g_strdup_printf("  %s  %s", suspect->place, text),
						  "\t", ' ')));
		else
			table_add(table, "%s", suspect->function);
	}
	return table;
}

static char *summary_of(const GPtrArray *benchmarks)
{
	GString *text = g_string_new(NULL);
	guint counts[BENCHMARK_STATES] = { 0 };

	for (guint i = 0; i < benchmarks->len; i++)
		counts[((struct benchmark *)benchmarks->pdata[i])->state]++;
	for (int state = BENCHMARK_STATES; state--;)
		if (counts[state])
			g_string_append_printf(text, "%s%u %s", text->len ? ", " : "",
					       counts[state], benchmark_state_name(state));
	return g_string_free(text->len ? text : g_string_append(text, "none selected"), FALSE);
}

/* How a format shows each part. */
struct style {
	void (*table)(GString *out, const struct table *table, unsigned int width);
	void (*name)(GString *out, const char *text);
	void (*remark)(GString *out, const char *text);
	unsigned int width;
};

static void add_table(GString *out, struct table *table, const struct style *style)
{
	style->table(out, table, style->width);
	table_free(table);
}

static void add_details(GString *out, const struct benchmark *benchmark, const struct style *style)
{
	for (guint i = 0; i < benchmark->remarks->len; i++) {
		style->name(g_string_append(out, i ? "" : "\n"), benchmark->name);
		style->remark(out, benchmark->remarks->pdata[i]);
	}
	for_each_comparison(comparison, benchmark) {
		g_autofree char *measure = measure_of(benchmark, comparison->key);

		if (!comparison->suspects)
			continue;
		style->name(g_string_append_c(out, '\n'), benchmark->name);
		g_string_append(out, ": ");
		style->name(out, measure);
		g_string_append_printf(
			out, " rose by %.2f%%, %s\n",
			percent_change(comparison->before.value, comparison->now.value),
			comparison->suspects->len ? "most of all here:" :
						    "and no function stands out.");
		if (comparison->suspects->len)
			add_table(out, suspects_of(benchmark, comparison), style);
	}
}

static void add_all(GString *out, const GPtrArray *benchmarks, const struct style *style)
{
	if (benchmarks->len)
		add_table(out, overview_of(benchmarks), style);
	for (guint i = 0; i < benchmarks->len; i++)
		add_details(out, benchmarks->pdata[i], style);
}

static void plain_table(GString *out, const struct table *table, unsigned int width)
{
	g_autoptr(GPtrArray) lines = table_lines(table, width);

	for (guint i = 0; i < lines->len; i++)
		g_string_append_printf(out, "%s\n", (char *)lines->pdata[i]);
}

static void plain_name(GString *out, const char *text)
{
	g_string_append(out, text);
}

/* A CI service takes a line that begins in a certain way for a command. */
static void plain_remark(GString *out, const char *text)
{
	g_autoptr(GString) quoted = g_string_new(text);

	g_string_replace(quoted, "\n", "\n  | ", 0);
	g_string_append_printf(out, ": %s\n", quoted->str);
}

char *report_table(const GPtrArray *benchmarks, unsigned int width)
{
	g_autofree char *summary = summary_of(benchmarks);
	GString *out = g_string_new(NULL);

	add_all(out, benchmarks, &(struct style){ plain_table, plain_name, plain_remark, width });
	g_string_append_printf(out, "%s%s\n", out->len ? "\n" : "", summary);
	return g_string_free(out, FALSE);
}

/* In a span of code nothing is markup, a link or a mention. */
static void code_span(GString *out, const char *text)
{
	g_autoptr(GString) fence = g_string_new("`");
	const char *pad = strchr(text, '`') ? " " : "";

	while (strstr(text, fence->str))
		g_string_append_c(fence, '`');
	g_string_append_printf(out, "%s%s%s%s%s", fence->str, pad, text, pad, fence->str);
}

static void markdown_cell(GString *out, const struct table *table, guint row, unsigned int column)
{
	g_autoptr(GString) text = g_string_new(table_cell(table, row, column));
	bool is_ours = !row || table->kinds[column] == COLUMN_NUMBER ||
		       g_str_equal(table_cell(table, 0, column), "Result");

	g_string_replace(text, "|", "\\|", 0);
	g_string_append(out, "| ");
	if (is_ours || !text->len)
		g_string_append(out, text->str);
	else
		code_span(out, text->str);
	g_string_append_c(out, ' ');
}

static void markdown_table(GString *out, const struct table *table,
			   unsigned int width G_GNUC_UNUSED)
{
	g_string_append_c(out, '\n');
	for (guint row = 0; row < table_rows(table); row++) {
		for (unsigned int column = 0; column < table->column_count; column++)
			markdown_cell(out, table, row, column);
		g_string_append(out, "|\n");
		for (unsigned int column = 0; !row && column < table->column_count; column++)
			g_string_append(out,
					table->kinds[column] == COLUMN_NUMBER ? "|--:" : "|---");
		g_string_append(out, row ? "" : "|\n");
	}
}

/* A remark may hold the command's own words, so it is a block of code. */
static void markdown_remark(GString *out, const char *text)
{
	g_autoptr(GString) block = g_string_new(text);

	g_string_replace(block, "\n", "\n    ", 0);
	g_string_append_printf(out, ":\n\n    %s\n\n", block->str);
}

char *report_markdown(const GPtrArray *benchmarks)
{
	g_autofree char *summary = summary_of(benchmarks);
	GString *out = g_string_new(NULL);

	g_string_printf(out, "### Benchmarks: %s\n", summary);
	add_all(out, benchmarks, &(struct style){ markdown_table, code_span, markdown_remark, 0 });
	return g_string_free(out, FALSE);
}
