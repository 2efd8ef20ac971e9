// SPDX-License-Identifier: MIT
#include "base/checksum.h"
#include "base/compare.h"
#include "profile/views/embedded.h"
#include "profile/views/flamegraph.h"
#include "profile/views/listing-table.h"
#include "profile/views/page.h"
#include "profile/views/ranking-table.h"
#include "profile/views/short-name.h"

/* These bound the page's size. Like the flame graph, it leaves out what is under 0.01%. */
#define LEAST_PERCENT 0.01
#define MOST_FUNCTIONS 2000
#define MOST_LISTED 300
#define MOST_RELATIVES 20
#define NAME_WIDTH 100

struct page {
	struct annotator *annotator;
	struct ranking *ranking; /* whose rows are those that it has */
	struct pairs calls; /* the weight from each function to each other */
	GArray **relatives[2]; /* by function: the numbers of those to it, and from it */
	bool *is_there; /* by function */
	FILE *out;
};

static void add_calls(struct page *page)
{
	const struct calls *calls = page->annotator->calls;
	const struct pairs *tree = &calls->tree;
	g_autofree uint64_t *totals = tree_totals(tree, SUM_EVENTS + page->annotator->event);
	g_autofree uint32_t *groups = g_new0(uint32_t, tree->count);
	g_autofree bool *outermost = NULL;

	for (uint32_t node = 1; node < tree->count; node++) {
		const struct spot *caller = calls_spot(calls, tree_parent(tree, node));

		if (caller)
			groups[node] = pairs_number(&page->calls, caller->function->number,
						    calls_spot(calls, node)->function->number);
	}
	outermost = tree_outermost(tree, groups, page->calls.count);
	for (uint32_t node = 1; node < tree->count; node++)
		*pairs_sums(&page->calls, groups[node]) += outermost[node] ? totals[node] : 0;
	for (uint32_t call = 1; call < page->calls.count; call++) {
		struct pair pair = page->calls.list[call];

		if (!page->is_there[pair.first] || !page->is_there[pair.second] ||
		    !*pairs_sums(&page->calls, call))
			continue;
		g_array_append_val(page->relatives[0][pair.second], call);
		g_array_append_val(page->relatives[1][pair.first], call);
	}
}

static void put_link(FILE *out, const struct function *function, const char *text)
{
	g_autofree char *shorter = shorten_name(text, NAME_WIDTH);

	put_markup(out, "<a href=\"#f%u\" title=\"%s\">%s</a>", function->number, function->name,
		   shorter);
}

/* With a ranking, each row is one of its functions. */
static void put_table(FILE *out, struct table *table, const struct ranking *ranking)
{
	static const char *const classes[] = { "number", "text", "name", "code" };

	fputs(ranking ? "<table id=\"functions\">\n" : "<table>\n", out);
	for (guint row = 0; row < table_rows(table); row++) {
		const struct function *function =
			ranking && row ? ranking_row(ranking, row - 1)->spot->function : NULL;
		/* The first cell is its own share. */
		double heat = MIN(g_ascii_strtod(table_cell(table, row, 0), NULL) / 40, 1);

		if (function)
			put_markup(out, "<tr id=\"row%u\">", function->number);
		else if (heat > 0)
			put_markup(out, "<tr style=\"--heat:%.2f\">", 0.08 + 0.5 * heat);
		else
			fputs("<tr>", out);
		for (unsigned int column = 0; column < table->column_count; column++) {
			put_markup(out, "<%s class=\"%s\">", row ? "td" : "th",
				   classes[table->kinds[column]]);
			if (function && table->kinds[column] == COLUMN_NAME)
				put_link(out, function, table_cell(table, row, column));
			else
				put_markup(out, "%s", table_cell(table, row, column));
			fputs(row ? "</td>" : "</th>", out);
		}
		fputs("</tr>\n", out);
	}
	fputs("</table>\n", out);
	table_free(table);
}

static int by_weight(gconstpointer first, gconstpointer second, gpointer calls)
{
	uint64_t a = *pairs_sums(calls, *(const uint32_t *)first),
		 b = *pairs_sums(calls, *(const uint32_t *)second);

	return COMPARE(b, a);
}

static void put_relatives(struct page *page, const struct function *function, bool are_callees)
{
	const GPtrArray *functions = page->annotator->calls->places.functions;
	GArray *calls = page->relatives[are_callees][function->number];

	g_array_sort_with_data(calls, by_weight, &page->calls);
	if (!calls->len)
		return;
	fprintf(page->out, "<h3>%s</h3>\n<table class=\"%s\">\n",
		are_callees ? "Callees" : "Callers", are_callees ? "callees" : "callers");
	for (guint i = 0; i < MIN(calls->len, MOST_RELATIVES); i++) {
		uint32_t call = g_array_index(calls, uint32_t, i);
		struct pair pair = page->calls.list[call];
		const struct function *other =
			functions->pdata[are_callees ? pair.second : pair.first];

		fprintf(page->out, "<tr><td class=\"number\">%.2f%%</td><td class=\"name\">",
			ranking_percent(page->ranking, *pairs_sums(&page->calls, call)));
		put_link(page->out, other, other->name);
		fputs("</td></tr>\n", page->out);
	}
	fputs("</table>\n", page->out);
}

static void put_listings(struct page *page, const struct row *row, bool is_source)
{
	const struct function *function = row->spot->function;
	g_autoptr(GPtrArray) listings = annotator_listings(page->annotator, function, is_source);

	for (guint i = 0; i < listings->len; i++) {
		g_autofree char *caption = listing_caption(listings->pdata[i], is_source, function);

		put_markup(page->out, "<h3>%s</h3>\n", caption);
		put_table(page->out,
			  listing_table(page->annotator, listings->pdata[i], is_source, row->total),
			  NULL);
	}
}

static void put_function(struct page *page, guint index)
{
	const struct row *row = ranking_row(page->ranking, index);
	const struct function *function = row->spot->function;

	put_markup(page->out,
		   "<section id=\"f%u\" hidden=\"\">\n<h2>%s</h2>\n"
		   "<p>In %s: %.2f%% itself, and %.2f%% in all, of which each line has its share. "
		   "<button class=\"zoom\">Zoom the flame graph to it</button></p>\n",
		   function->number, function->name, object_label(function->object),
		   ranking_percent(page->ranking, row->self),
		   ranking_percent(page->ranking, row->total));
	put_listings(page, row, true);
	if (index < MOST_LISTED && row->self)
		put_listings(page, row, false);
	put_relatives(page, function, false);
	put_relatives(page, function, true);
	fputs("</section>\n", page->out);
}

/* No script but this one may run, and nothing may be fetched. */
static void put_head(FILE *out, const char *title, const char *script)
{
	g_autofree char *hash = NULL;
	guint8 digest[32];

	checksum_of(G_CHECKSUM_SHA256, script, strlen(script), digest, sizeof(digest));
	hash = g_base64_encode(digest, sizeof(digest));
	put_markup(out,
		   "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\"/>\n"
		   "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
		   "style-src 'unsafe-inline'; script-src 'sha256-%s'\"/>\n"
		   "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\"/>\n"
		   "<title>%s</title>\n",
		   hash, title);
	fprintf(out, "<style>\n%s</style>\n</head>\n", page_style);
}

static void put_body(struct page *page, const char *title)
{
	const struct calls *calls = page->annotator->calls;
	unsigned int event = page->annotator->event;
	struct flame *flame = flame_new(false);

	put_markup(
		page->out,
		"<body>\n<header><h1>%s</h1><span id=\"share\"></span>"
		"<input id=\"search\" type=\"search\" placeholder=\"Search\" aria-label=\"Search\"/></header>\n"
		"<div id=\"graph\">\n",
		title);
	flame_add(flame, calls, event, FLAME_NEW);
	write_flamegraph(flame, NULL, calls->info->events[event].name, page->out);
	flame_free(flame);
	fputs("</div>\n<div id=\"table\">\n", page->out);
	put_table(page->out, ranking_table(page->ranking, G_MAXUINT), page->ranking);
	fputs("</div>\n<main>\n", page->out);
	for (guint i = 0; i < page->ranking->rows->len; i++)
		put_function(page, i);
	fputs("</main>\n", page->out);
}

/* Those with the most in all stay, in the order of their own weight. */
static void keep_heavy_rows(struct page *page)
{
	struct ranking *ranking = page->ranking;
	guint kept = 0;

	for (; kept < MIN(ranking->rows->len, MOST_FUNCTIONS); kept++) {
		const struct row *row = ranking_row(ranking, kept);

		if (ranking_percent(ranking, row->total) < LEAST_PERCENT)
			break;
		page->is_there[row->spot->function->number] = true;
	}
	g_array_set_size(ranking->rows, kept);
	ranking_sort(ranking, false);
}

void write_page(struct annotator *annotator, FILE *out)
{
	guint functions = annotator->calls->places.functions->len;
	g_autofree char *title = calls_title(annotator->calls, annotator->event);
	g_autofree char *script = g_strconcat(flamegraph_script, page_script, NULL);
	g_autofree bool *is_there = g_new0(bool, functions + 1);
	g_autoptr(GPtrArray) lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
	struct page page = { .annotator = annotator, .is_there = is_there, .out = out };

	for (guint i = 0; i <= 2 * functions; i++)
		g_ptr_array_add(lists, g_array_new(FALSE, FALSE, sizeof(uint32_t)));
	page.relatives[0] = (GArray **)lists->pdata;
	page.relatives[1] = page.relatives[0] + functions;
	page.ranking = ranking_new(annotator->calls,
				   (struct grouping){ annotator->event, 2,
						      .keys = { KEY_FUNCTION, KEY_OBJECT },
						      .by_total = true });
	pairs_init(&page.calls, 1);
	keep_heavy_rows(&page);
	add_calls(&page);
	put_head(out, title, script);
	put_body(&page, title);
	fprintf(out, "<script>%s</script>\n</body>\n</html>\n", script);
	pairs_clear(&page.calls);
	ranking_free(page.ranking);
}
