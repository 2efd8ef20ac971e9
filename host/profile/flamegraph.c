// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include "profile/flamegraph.h"

/* flamegraph.js has these too. */
#define WIDTH 1200
#define MARGIN 10
#define ROW 17
#define CHARACTER_WIDTH 7.3

#define TOP 56
#define BOTTOM 30
/* Narrower boxes are left out, which bounds the file's size. */
#define LEAST_SHARE 0.0001

__asm__(".pushsection .rodata\n"
	"flamegraph_script: .incbin \"host/profile/flamegraph.js\"\n"
	".byte 0\n"
	".popsection");
extern const char flamegraph_script[];

struct box {
	uint64_t start, weight;
	uint64_t filled; /* by the children placed so far */
	unsigned int depth;
};

struct graph {
	const struct calls *calls;
	const char *unit;
	struct box *boxes; /* one for each node */
	unsigned int rows;
	FILE *out;
};

static const struct function *function_at(const struct calls *calls, uint32_t node)
{
	return calls_function(calls, calls_node(calls, node)->function);
}

void write_folded(const struct calls *calls, FILE *out)
{
	uint32_t path[MAX_DEPTH + 1];

	for (uint32_t leaf = 1; leaf < calls->nodes->len; leaf++) {
		size_t depth = 0;

		if (!calls_node(calls, leaf)->self)
			continue;
		for (uint32_t node = leaf; node; node = calls_node(calls, node)->parent)
			path[depth++] = node;
		while (depth--) {
			for (const char *c = function_at(calls, path[depth])->name; *c; c++)
				putc_unlocked(*c == ';' ? ':' : *c, out);
			putc_unlocked(depth ? ';' : ' ', out);
		}
		fprintf(out, "%" PRIu64 "\n", calls_node(calls, leaf)->self);
	}
}

static int by_parent_and_name(gconstpointer first, gconstpointer second, gpointer calls)
{
	const struct calls *all = calls;
	uint32_t a = *(const uint32_t *)first, b = *(const uint32_t *)second;
	uint32_t a_parent = calls_node(all, a)->parent, b_parent = calls_node(all, b)->parent;

	if (a_parent != b_parent)
		return a_parent < b_parent ? -1 : 1;
	return strcmp(function_at(all, a)->name, function_at(all, b)->name);
}

/* Returns the nodes that are wide enough to draw, less the root. */
static GArray *lay_out(struct graph *graph)
{
	const struct calls *calls = graph->calls;
	GArray *drawn = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	struct box *boxes = graph->boxes;

	for (uint32_t i = calls->nodes->len - 1; i; i--) {
		boxes[i].weight += calls_node(calls, i)->self;
		boxes[calls_node(calls, i)->parent].weight += boxes[i].weight;
		if (boxes[i].weight &&
		    (double)boxes[i].weight >= LEAST_SHARE * (double)calls->weight)
			g_array_append_val(drawn, i);
	}
	g_array_sort_with_data(drawn, by_parent_and_name, (gpointer)calls);
	graph->rows = 1;
	for (guint i = 0; i < drawn->len; i++) {
		uint32_t node = g_array_index(drawn, uint32_t, i);
		struct box *box = &boxes[node], *parent = &boxes[calls_node(calls, node)->parent];

		box->start = parent->start + parent->filled;
		box->depth = parent->depth + 1;
		parent->filled += box->weight;
		graph->rows = MAX(graph->rows, box->depth + 1);
	}
	return drawn;
}

/* Tasks are grey, the kernel is blue and the rest is orange. The shade follows the name. */
static char *colour_of(const struct function *function)
{
	unsigned int shade = (g_str_hash(function->name) * 2654435761u) >> 26;

	if (function->is_task)
		return g_strdup("#d0d0d0");
	if (function->object && function->object->is_kernel)
		return g_strdup_printf("#%02x%02x%02x", 120 + shade, 170 + shade / 2, 240);
	return g_strdup_printf("#%02x%02x%02x", 248, 145 + shade, 80 + shade / 2);
}

static char *label_for(const char *name, double width)
{
	long room = (long)((width - 6) / CHARACTER_WIDTH);
	g_autofree char *start = NULL;

	if (g_utf8_strlen(name, -1) <= room)
		return g_strdup(name);
	if (room < 3)
		return g_strdup("");
	start = g_utf8_substring(name, 0, room - 1);
	return g_strconcat(start, "\u2026", NULL);
}

static void put_markup(FILE *out, char *markup)
{
	fputs(markup, out);
	g_free(markup);
}

static void draw(const struct graph *graph, const struct box *box, const struct function *function)
{
	double whole = (double)MAX(graph->calls->weight, 1);
	double start = (double)box->start / whole, share = (double)box->weight / whole;
	double x = MARGIN + start * (WIDTH - 2 * MARGIN), width = share * (WIDTH - 2 * MARGIN);
	unsigned int y = TOP + (graph->rows - 1 - box->depth) * ROW;
	g_autofree char *colour = colour_of(function), *label = label_for(function->name, width);

	put_markup(graph->out,
		   g_markup_printf_escaped(
			   "<g data-name=\"%s\" data-start=\"%.8f\" data-share=\"%.8f\">"
			   "<title>%s%s%s: %.2f%%, %" PRIu64 " %s</title>"
			   "<rect x=\"%.2f\" y=\"%u\" width=\"%.2f\" height=\"%d\" fill=\"%s\"/>"
			   "<text x=\"%.2f\" y=\"%u\">%s</text></g>\n",
			   function->name, start, share, function->name,
			   function->object ? " in " : "",
			   function->object ? function_object(function) : "", 100 * share,
			   box->weight, graph->unit, x, y, width, ROW - 1, colour, x + 3,
			   y + ROW - 5, label));
}

void write_flamegraph(const struct calls *calls, const char *title, const char *unit, FILE *out)
{
	struct box *boxes = g_new0(struct box, calls->nodes->len);
	struct graph graph = { .calls = calls, .unit = unit, .boxes = boxes, .out = out };
	g_autoptr(GArray) drawn = lay_out(&graph);
	unsigned int height = TOP + graph.rows * ROW + BOTTOM;

	put_markup(
		out,
		g_markup_printf_escaped(
			"<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 %d %u\" "
			"style=\"width:100%%;height:auto\" font-family=\"monospace\" font-size=\"12\">\n"
			"<style>g{cursor:pointer}g rect{stroke:#fff;stroke-width:.3}g:hover rect{stroke:#000}.match rect{fill:#e070e0}"
			".caller{opacity:.5}.hidden{display:none}input{width:280px}</style>\n"
			"<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n"
			"<text x=\"%d\" y=\"22\" font-size=\"15\">%s</text>\n"
			"<text id=\"hint\" x=\"%d\" y=\"42\" fill=\"#555\">"
			"Width is weight, with callers below. The kernel is blue.</text>\n"
			"<text id=\"matched\" x=\"%d\" y=\"46\" text-anchor=\"end\"/>\n"
			"<text id=\"details\" x=\"%d\" y=\"%u\"/>\n",
			WIDTH, height, MARGIN, title, MARGIN, WIDTH - MARGIN, MARGIN, height - 10));
	draw(&graph, boxes, &(struct function){ .name = "all", .is_task = true });
	for (guint i = 0; i < drawn->len; i++) {
		uint32_t node = g_array_index(drawn, uint32_t, i);

		draw(&graph, &boxes[node], function_at(calls, node));
	}
	fprintf(out, "<script><![CDATA[\n%s]]></script>\n</svg>\n", flamegraph_script);
	g_free(boxes);
}
