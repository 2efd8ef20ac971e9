// SPDX-License-Identifier: MIT
#include "profile/views/places.h"

static guint hash_function(gconstpointer function)
{
	return g_str_hash(((const struct function *)function)->name) +
	       ((const struct function *)function)->home.number;
}

static gboolean same_function(gconstpointer first, gconstpointer second)
{
	const struct function *a = first, *b = second;

	return a->object == b->object && same_line(a->home, b->home) &&
	       g_str_equal(a->name, b->name);
}

static guint hash_site(gconstpointer key)
{
	const struct code_location *location = key;

	return location->offset + g_direct_hash(location->object) * UINT64_C(31) +
	       g_direct_hash(location->symbol);
}

static gboolean same_site(gconstpointer first, gconstpointer second)
{
	const struct code_location *a = first, *b = second;

	return a->object == b->object && a->offset == b->offset && a->symbol == b->symbol;
}

static void function_free(gpointer function)
{
	g_free(((struct function *)function)->name);
	g_free(function);
}

void places_init(struct places *places, bool shows_inlined)
{
	*places = (struct places){
		.shows_inlined = shows_inlined,
		.functions = g_ptr_array_new_with_free_func(function_free),
		.sites = g_ptr_array_new_with_free_func(g_free),
		.spots = g_array_new(FALSE, FALSE, sizeof(struct spot)),
		.function_set = g_hash_table_new(hash_function, same_function),
		.site_set = g_hash_table_new(hash_site, same_site),
		.inlined = g_hash_table_new_full(NULL, NULL, NULL, g_free),
	};
	pairs_init(&places->lines, 0);
	pairs_init(&places->spot_numbers, 0);
}

void places_clear(struct places *places)
{
	pairs_clear(&places->spot_numbers);
	pairs_clear(&places->lines);
	g_hash_table_unref(places->inlined);
	g_hash_table_unref(places->site_set);
	g_hash_table_unref(places->function_set);
	g_array_unref(places->spots);
	g_ptr_array_unref(places->sites);
	g_ptr_array_unref(places->functions);
}

/* Copies the name. */
static struct function *add_function(struct places *places, struct function wanted)
{
	struct function *function = g_memdup2(&wanted, sizeof(wanted));

	function->name = g_strdup(wanted.name);
	function->number = places->functions->len;
	g_ptr_array_add(places->functions, function);
	g_hash_table_add(places->function_set, function);
	return function;
}

static char *nameless_code_in(const struct object *object)
{
	const char *name = object_label(object);

	return *name == '[' ? g_strdup(name) : g_strdup_printf("[%s]", name);
}

/* Two static functions may have one name, and then only debugging information tells them apart. */
static bool may_be_another(const struct function *known, const struct symbol *symbol)
{
	return known->symbol && !known->home.file && !symbol->is_jits &&
	       !g_str_has_suffix(symbol->name, PLT_SUFFIX);
}

static const struct function *outer_function(struct places *places, struct code_location location)
{
	struct symbol *symbol = location.symbol;
	uint32_t *number = symbol	   ? &symbol->function :
			   location.object ? &location.object->function :
					     &places->unknown_function;
	g_autofree char *name = NULL;
	struct function wanted = { .object = location.object }, *function;

	if (*number)
		return places->functions->pdata[*number - 1];
	name = symbol ? symbol_label(symbol) : nameless_code_in(location.object);
	wanted.name = name;
	if (symbol && symbol->details)
		wanted.home = symbol->details->home;
	function = g_hash_table_lookup(places->function_set, &wanted);
	if (!function || (symbol && may_be_another(function, symbol)))
		function = add_function(places, wanted);
	if (!function->symbol)
		function->symbol = symbol;
	*number = function->number + 1;
	return function;
}

static const struct function *inlined_function(struct places *places, const struct object *object,
					       const struct frame *frame)
{
	struct function wanted = { g_hash_table_lookup(places->inlined, frame->name), object,
				   .home = frame->home };
	struct function *function;

	if (!wanted.name) {
		wanted.name = demangle(frame->name);
		g_hash_table_insert(places->inlined, (char *)frame->name, wanted.name);
	}
	function =
		g_hash_table_lookup(places->function_set, &wanted) ?: add_function(places, wanted);
	function->is_inlined = true;
	return function;
}

static uint32_t spot_number(struct places *places, const struct function *function,
			    const struct frame *frame)
{
	struct spot spot = { .function = function };
	uint32_t line = 0, number;

	if (frame && frame->line.file) {
		spot.line = frame->line;
		spot.text = frame->text;
		line = pairs_number(&places->lines, spot.line.file->number, spot.line.number);
	}
	number = pairs_number(&places->spot_numbers, function->number, line) - 1;
	if (number == places->spots->len)
		g_array_append_val(places->spots, spot);
	return number;
}

struct site *places_site(struct places *places, struct code_location location)
{
	struct site *site = g_hash_table_lookup(places->site_set, &location);
	const struct frame *frame = location.frame;
	unsigned int depth;

	if (site)
		return site;
	while (!places->shows_inlined && frame && frame->caller)
		frame = frame->caller;
	depth = frame ? frame->depth + 1 : 1;
	site = g_malloc(sizeof(*site) + depth * sizeof(*site->spots));
	*site = (struct site){ location, places->sites->len, .depth = depth };
	for (; frame && frame->caller; frame = frame->caller)
		site->spots[frame->depth] = spot_number(
			places, inlined_function(places, location.object, frame), frame);
	site->spots[0] = spot_number(places, outer_function(places, location), frame);
	g_ptr_array_add(places->sites, site);
	g_hash_table_add(places->site_set, site);
	return site;
}

char *line_label(struct source_line line)
{
	return line.file ? g_strdup_printf("%s:%u", source_file_name(line.file), line.number) :
			   g_strdup("");
}
