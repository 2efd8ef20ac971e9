// SPDX-License-Identifier: MIT
#include "base/compare.h"
#include "profile/views/annotation.h"
#include "profile/views/machine-code.h"

/* So many rows are shown on either side of one that has a cost. */
#define CONTEXT 3

struct costly {
	struct cost cost;
	const struct spot *spot; /* of a line */
	const struct site *site; /* of an instruction */
};

static void free_list(gpointer list)
{
	if (list)
		g_array_unref(list);
}

static void add_to(GPtrArray *lists, const struct function *function, const struct costly *costly)
{
	GArray **list = (GArray **)&lists->pdata[function->number];

	if (!*list)
		*list = g_array_new(FALSE, FALSE, sizeof(*costly));
	/* A function may have been inlined into itself. */
	if (!costly->site || !(*list)->len ||
	    g_array_index(*list, struct costly, (*list)->len - 1).site != costly->site)
		g_array_append_vals(*list, costly, 1);
}

static void index_lines(struct annotator *annotator)
{
	struct ranking *ranking =
		ranking_new(annotator->calls, (struct grouping){ annotator->event, BY_LINE });

	for (guint i = 0; i < ranking->rows->len; i++) {
		const struct row *row = ranking_row(ranking, i);
		struct costly line = { { row->self, row->total, { 0 } }, row->spot, NULL };

		if (ranking->has_reasons)
			memcpy(line.cost.reasons, row_reasons(ranking, row),
			       sizeof(line.cost.reasons));
		if (row->spot->line.file)
			add_to(annotator->lines, row->spot->function, &line);
	}
	ranking_free(ranking);
}

static void index_instructions(struct annotator *annotator)
{
	const struct calls *calls = annotator->calls;
	const GPtrArray *sites = calls->places.sites;
	g_autofree struct cost *costs = g_new0(struct cost, sites->len + 1);

	for (uint32_t tally = 1; tally < calls->tallies.count; tally++) {
		struct cost *cost = &costs[calls->tallies.list[tally].second];

		cost->self += pairs_sums(&calls->tallies, tally)[SUM_EVENTS + annotator->event];
		if (calls_reasons(calls, tally))
			add_sums(cost->reasons, calls_reasons(calls, tally), VPMU_REASONS);
	}
	for (guint i = 0; i < sites->len; i++) {
		const struct site *site = sites->pdata[i];

		for (unsigned int depth = 0; costs[i].self && depth < site->depth; depth++)
			add_to(annotator->instructions,
			       places_spot(&calls->places, site->spots[depth])->function,
			       &(struct costly){ costs[i], NULL, site });
	}
}

static GPtrArray *lists_for(const GPtrArray *functions)
{
	GPtrArray *lists = g_ptr_array_new_with_free_func(free_list);

	g_ptr_array_set_size(lists, (gint)functions->len);
	return lists;
}

struct annotator *annotator_new(const struct calls *calls, unsigned int event,
				bool trusts_newer_source)
{
	struct annotator *annotator = g_new0(struct annotator, 1);

	annotator->calls = calls;
	annotator->event = event;
	annotator->lines = lists_for(calls->places.functions);
	annotator->instructions = lists_for(calls->places.functions);
	annotator->sources = source_texts_new(trusts_newer_source);
	index_lines(annotator);
	index_instructions(annotator);
	return annotator;
}

void annotator_free(struct annotator *annotator)
{
	source_texts_free(annotator->sources);
	g_ptr_array_unref(annotator->instructions);
	g_ptr_array_unref(annotator->lines);
	g_free(annotator);
}

static void clear_listed(gpointer row)
{
	g_free(((struct listed *)row)->text);
}

static void listing_free(gpointer data)
{
	struct listing *listing = data;

	g_array_unref(listing->rows);
	g_free(listing->problem);
	g_free(listing->title);
	g_free(listing);
}

static struct listing *add_listing(GPtrArray *listings, char *title)
{
	struct listing *listing = g_new0(struct listing, 1);

	listing->title = title;
	listing->rows = g_array_new(FALSE, FALSE, sizeof(struct listed));
	g_array_set_clear_func(listing->rows, clear_listed);
	g_ptr_array_add(listings, listing);
	return listing;
}

/* Drops the rows that are far from any with a cost. */
static void keep_costly(struct listing *listing)
{
	struct listed *rows = (struct listed *)listing->rows->data;
	guint count = listing->rows->len, kept = 0;
	g_autofree bool *near = g_new0(bool, count + 1);

	for (guint i = 0; i < count; i++)
		for (guint other = i > CONTEXT ? i - CONTEXT : 0;
		     (rows[i].cost.self || rows[i].cost.total) && other <= i + CONTEXT &&
		     other < count;
		     other++)
			near[other] = true;
	for (guint i = 0; i < count; i++) {
		struct listed row = rows[i];

		rows[i].text = NULL;
		row.follows_gap = kept && (row.follows_gap || !near[i - 1]);
		if (near[i])
			rows[kept++] = row;
		else
			g_free(row.text);
	}
	g_array_set_size(listing->rows, kept);
}

static int by_line(gconstpointer first, gconstpointer second)
{
	struct source_line a = ((const struct costly *)first)->spot->line;
	struct source_line b = ((const struct costly *)second)->spot->line;

	return strcmp(a.file->path, b.file->path) ?: COMPARE(a.number, b.number);
}

/* Lists the lines that have no cost, from *@next up to before @end. */
static void list_plain_lines(struct annotator *annotator, struct listing *listing,
			     struct source_line *next, uint64_t end)
{
	for (; next->number < end && source_texts_line(annotator->sources, *next); next->number++)
		g_array_append_vals(listing->rows,
				    &(struct listed){ .line = *next,
						      .text = g_strdup(source_texts_line(
							      annotator->sources, *next)) },
				    1);
}

static void list_file(struct annotator *annotator, GPtrArray *listings,
		      const struct function *function, const struct costly *first,
		      const struct costly *end)
{
	struct source_line next = first->spot->line;
	struct listing *listing = add_listing(listings, g_strdup(next.file->label));

	listing->problem = g_strdup(source_texts_problem(annotator->sources, next.file));
	if (function->home.file == next.file && function->home.number &&
	    function->home.number <= next.number)
		next = function->home;
	for (const struct costly *line = first; line < end; line++) {
		list_plain_lines(annotator, listing, &next, line->spot->line.number);
		g_array_append_vals(
			listing->rows,
			&(struct listed){ .cost = line->cost,
					  .line = line->spot->line,
					  .text = g_strdup(source_texts_line(annotator->sources,
									     line->spot->line)) },
			1);
		next.number = line->spot->line.number + 1;
	}
	list_plain_lines(annotator, listing, &next, next.number + UINT64_C(1));
	if (!annotator->shows_all)
		keep_costly(listing);
}

static int by_place(gconstpointer first, gconstpointer second)
{
	struct code_location a = ((const struct costly *)first)->site->location;
	struct code_location b = ((const struct costly *)second)->site->location;
	uint64_t a_start = a.symbol ? a.symbol->start : 0, b_start = b.symbol ? b.symbol->start : 0;

	if (a.symbol != b.symbol)
		return COMPARE(a_start, b_start) ?: a.symbol < b.symbol ? -1 : 1;
	return COMPARE(a.offset, b.offset);
}

/* Lists those that have no cost, from *@next on, as long as they end by @end. */
static void list_plain_code(const struct machine_code *code, struct listing *listing,
			    uint64_t *next, uint64_t end)
{
	for (unsigned int length = 0; *next < end; *next += length) {
		g_autofree char *text = machine_code_text(code, *next, &length);

		if (!text || length > end - *next)
			return;
		g_array_append_vals(listing->rows,
				    &(struct listed){ .address = machine_code_address(code, *next),
						      .text = g_steal_pointer(&text) },
				    1);
	}
}

static void list_symbol(struct annotator *annotator, GPtrArray *listings,
			const struct function *function, const struct costly *first,
			const struct costly *end)
{
	const struct places *places = &annotator->calls->places;
	const struct function *outer = places_spot(places, first->site->spots[0])->function;
	const struct symbol *symbol = first->site->location.symbol;
	struct listing *listing = add_listing(listings, g_strdup(outer->name));
	bool is_own = outer == function && symbol;
	uint64_t next = is_own ? symbol->start : first->site->location.offset;
	g_autoptr(GError) error = NULL;
	struct machine_code code;

	if (!machine_code_find(&code, annotator->calls->info->architecture, function->object,
			       symbol, &error))
		listing->problem = g_strdup(error->message);
	for (const struct costly *insn = first; insn < end; insn++) {
		const struct spot *spot = places_spot(places, site_innermost(insn->site));
		uint64_t offset = insn->site->location.offset;
		unsigned int length = 0;

		/* What lies between the parts of an inlined function is not its own. */
		if (is_own)
			list_plain_code(&code, listing, &next, offset);
		g_array_append_vals(
			listing->rows,
			&(struct listed){ insn->cost,
					  code.bytes && listing->rows->len && next != offset,
					  spot->line, machine_code_text(&code, offset, &length),
					  machine_code_address(&code, offset),
					  spot->function == function ? NULL : spot->function },
			1);
		next = offset + length;
	}
	if (is_own)
		list_plain_code(&code, listing, &next, symbol->end);
	if (!annotator->shows_all)
		keep_costly(listing);
	if (code.bytes)
		g_bytes_unref(code.bytes);
}

static bool share_a_listing(const struct costly *a, const struct costly *b)
{
	return a->site ? a->site->location.symbol == b->site->location.symbol :
			 a->spot->line.file == b->spot->line.file;
}

GPtrArray *annotator_listings(struct annotator *annotator, const struct function *function,
			      bool is_source)
{
	GPtrArray *listings = g_ptr_array_new_with_free_func(listing_free);
	GArray *list =
		(is_source ? annotator->lines : annotator->instructions)->pdata[function->number];
	const struct costly *all;

	if (!list)
		return listings;
	g_array_sort(list, is_source ? by_line : by_place);
	all = (const struct costly *)list->data;
	for (guint first = 0, end = 1; first < list->len; end++) {
		if (end < list->len && share_a_listing(all + first, all + end))
			continue;
		if (is_source)
			list_file(annotator, listings, function, all + first, all + end);
		else
			list_symbol(annotator, listings, function, all + first, all + end);
		first = end;
	}
	return listings;
}
