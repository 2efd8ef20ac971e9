// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <math.h>
#include "profile/views/change.h"
#include "profile/views/embedded.h"
#include "profile/views/flamegraph.h"
#include "profile/views/short-name.h"

/* flamegraph.js has these too. */
#define WIDTH 1200
#define MARGIN 10
#define ROW 17
#define CHARACTER_WIDTH 7.3

#define TOP 56
#define BOTTOM 30
/* Narrower boxes are left out, as are those above this row, which bounds the file's size. */
#define LEAST_SHARE 0.0001
#define MOST_ROWS 2048
#define LABEL_LENGTH 80

struct box {
	uint64_t start, width;
	uint64_t filled; /* by the children placed so far */
	unsigned int depth;
};

struct graph {
	const struct flame *flame;
	const char *unit;
	struct box *boxes; /* one for each node */
	uint64_t *totals[2]; /* likewise, by enum flame_side */
	unsigned int rows;
	FILE *out;
};

void put_markup(FILE *out, const char *format, ...)
{
	g_autofree char *markup = NULL;
	va_list args;

	va_start(args, format);
	markup = g_markup_vprintf_escaped(format, args);
	va_end(args);
	fputs(markup, out);
}

static int by_parent_and_name(gconstpointer first, gconstpointer second, gpointer flame)
{
	const struct pairs *tree = &((const struct flame *)flame)->tree;
	uint32_t a = *(const uint32_t *)first, b = *(const uint32_t *)second;

	if (tree_parent(tree, a) != tree_parent(tree, b))
		return tree_parent(tree, a) < tree_parent(tree, b) ? -1 : 1;
	return strcmp(flame_label(flame, a)->name, flame_label(flame, b)->name);
}

/* In a comparison each path is as wide as it was at most, so that one which has gone shows too. */
static void set_widths(struct graph *graph)
{
	const struct pairs *tree = &graph->flame->tree;

	for (uint32_t node = tree->count - 1; node; node--) {
		const uint64_t *own = pairs_sums(tree, node);

		graph->boxes[node].width += MAX(own[0], own[tree->width - 1]);
		graph->boxes[tree_parent(tree, node)].width += graph->boxes[node].width;
	}
}

/* Returns the nodes that are to be drawn, less the root. */
static GArray *lay_out(struct graph *graph)
{
	const struct pairs *tree = &graph->flame->tree;
	GArray *drawn = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	struct box *boxes = graph->boxes;

	set_widths(graph);
	graph->rows = 1;
	for (uint32_t node = 1; node < tree->count; node++) {
		boxes[node].depth = boxes[tree_parent(tree, node)].depth + 1;
		if (!boxes[node].width || boxes[node].depth >= MOST_ROWS ||
		    (double)boxes[node].width < LEAST_SHARE * (double)boxes->width)
			continue;
		g_array_append_val(drawn, node);
		graph->rows = MAX(graph->rows, boxes[node].depth + 1);
	}
	g_array_sort_with_data(drawn, by_parent_and_name, (gpointer)graph->flame);
	for (guint i = 0; i < drawn->len; i++) {
		uint32_t node = g_array_index(drawn, uint32_t, i);
		struct box *parent = &boxes[tree_parent(tree, node)];

		boxes[node].start = parent->start + parent->filled;
		parent->filled += boxes[node].width;
	}
	return drawn;
}

/* Threads are grey, the kernel is blue and the rest is orange. The shade follows the name. */
static char *colour_by_name(const struct flame_label *label)
{
	const struct function *function = label->function;
	unsigned int shade = (g_str_hash(label->name) * 2654435761u) >> 26;

	if (!function)
		return g_strdup("#d0d0d0");
	if (function->object && function->object->is_kernel)
		return g_strdup_printf("#%02x%02x%02x", 120 + shade, 170 + shade / 2, 240);
	if (is_always_inlined(function))
		return g_strdup_printf("#%02x%02x%02x", 248, 215 + shade / 3, 110 + shade / 2);
	return g_strdup_printf("#%02x%02x%02x", 248, 145 + shade / 2, 80 + shade / 2);
}

/* Red has grown and blue has shrunk, the more so the deeper. */
static char *colour_by_change(uint64_t old, uint64_t new)
{
	double change = fabs((double)new - (double)old) / (double)MAX(MAX(old, new), 1);
	unsigned int depth = (unsigned int)(140 * sqrt(change)), pale = 232 - depth;

	return new > old ? g_strdup_printf("#%02x%02x%02x", 232 + depth / 8, pale, pale) :
			   g_strdup_printf("#%02x%02x%02x", pale, 232 - depth / 2, 232 + depth / 8);
}

static char *amounts_of(const struct graph *graph, uint32_t node, double share)
{
	uint64_t new = graph->totals[FLAME_NEW][node];
	uint64_t old = graph->totals[FLAME_OLD] ? graph->totals[FLAME_OLD][node] : 0;
	g_autofree char *growth = NULL;

	if (!graph->flame->compares)
		return g_strdup_printf("%.2f%%, %" PRIu64, 100 * share, new);
	growth = growth_of(old, new);
	return old ? g_strdup_printf("%s, from %" PRIu64 " to %" PRIu64, growth, old, new) :
		     g_strdup_printf("%s, %" PRIu64, growth, new);
}

static char *cut_to_width(const char *label, double width)
{
	long room = (long)((width - 6) / CHARACTER_WIDTH);

	return room < 3 && g_utf8_strlen(label, -1) > room ? g_strdup("") : cut_end(label, room);
}

static void draw(const struct graph *graph, uint32_t node, const struct flame_label *label)
{
	const struct function *function = label->function;
	const struct box *box = &graph->boxes[node];
	double whole = (double)MAX(graph->boxes->width, 1);
	double start = (double)box->start / whole, share = (double)box->width / whole;
	double x = MARGIN + start * (WIDTH - 2 * MARGIN), width = share * (WIDTH - 2 * MARGIN);
	unsigned int y = TOP + (graph->rows - 1 - box->depth) * ROW;
	g_autofree char *colour = graph->totals[FLAME_OLD] ?
					  colour_by_change(graph->totals[FLAME_OLD][node],
							   graph->totals[FLAME_NEW][node]) :
					  colour_by_name(label);
	g_autofree char *amounts = amounts_of(graph, node, share);
	g_autofree char *shorter = shorten_name(label->name, LABEL_LENGTH);
	g_autofree char *shown = cut_to_width(shorter, width);

	put_markup(graph->out, "<g data-name=\"%s\" data-start=\"%.8f\" data-share=\"%.8f\"",
		   label->name, start, share);
	if (!g_str_equal(shorter, label->name))
		put_markup(graph->out, " data-label=\"%s\"", shorter);
	if (function)
		put_markup(graph->out, " data-function=\"%u\"", function->number);
	put_markup(graph->out,
		   "><title>%s%s%s: %s %s</title>"
		   "<rect x=\"%.2f\" y=\"%u\" width=\"%.2f\" height=\"%d\" fill=\"%s\"/>"
		   "<text x=\"%.2f\" y=\"%u\">%s</text></g>\n",
		   label->name, function ? " in " : "",
		   function ? object_label(function->object) : "", amounts, graph->unit, x, y,
		   width, ROW - 1, colour, x + 3, y + ROW - 5, shown);
}

void write_flamegraph(const struct flame *flame, const char *title, const char *unit, FILE *out)
{
	g_autofree struct box *boxes = g_new0(struct box, flame->tree.count);
	g_autofree uint64_t *new = tree_totals(&flame->tree, FLAME_NEW);
	g_autofree uint64_t *old = flame->compares ? tree_totals(&flame->tree, FLAME_OLD) : NULL;
	struct graph graph = { flame, unit, boxes, { new, old }, .out = out };
	g_autoptr(GArray) drawn = lay_out(&graph);
	unsigned int height = TOP + graph.rows * ROW + BOTTOM;

	put_markup(
		out,
		"<svg id=\"flame\" xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 %d %u\" "
		"style=\"width:100%%;height:auto\" font-family=\"monospace\" font-size=\"12\">\n"
		"<style>g{cursor:pointer}g rect{stroke:#fff;stroke-width:.3}g:hover rect{stroke:#000}.match rect{fill:#e070e0}"
		".caller{opacity:.5}.hidden{display:none}input{width:280px}</style>\n"
		"<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n"
		"<text x=\"%d\" y=\"22\" font-size=\"15\">%s</text>\n"
		"<text id=\"hint\" x=\"%d\" y=\"42\" fill=\"#555\">Width is weight, with callers below. %s</text>\n"
		"<text id=\"matched\" x=\"%d\" y=\"46\" text-anchor=\"end\"/>\n"
		"<text id=\"details\" x=\"%d\" y=\"%u\"/>\n",
		WIDTH, height, MARGIN, title ?: "", MARGIN,
		flame->compares ? "Red has grown, and blue has shrunk." :
				  "The kernel is blue, and inlined code is yellow.",
		WIDTH - MARGIN, MARGIN, height - 10);
	draw(&graph, 0, &(struct flame_label){ .name = "all" });
	for (guint i = 0; i < drawn->len; i++)
		draw(&graph, g_array_index(drawn, uint32_t, i),
		     flame_label(flame, g_array_index(drawn, uint32_t, i)));
	if (title)
		fprintf(out, "<script><![CDATA[\n%s]]></script>\n", flamegraph_script);
	fputs("</svg>\n", out);
}
