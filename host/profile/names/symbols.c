// SPDX-License-Identifier: MIT
#include "base/text.h"
#include "profile/names/symbols.h"

#define LAST_SYMBOL_SIZE 4096
#define MAX_LINE 4096

void symbol_details_free(struct symbol_details *details)
{
	if (details && details->code)
		g_bytes_unref(details->code);
	g_free(details);
}

void symbols_init(struct symbols *symbols)
{
	symbols->list = g_array_new(FALSE, FALSE, sizeof(struct symbol));
	symbols->names = g_string_chunk_new(4096);
}

void symbols_clear(struct symbols *symbols)
{
	for (guint i = 0; i < symbols->list->len; i++)
		symbol_details_free(symbols_at(symbols, i)->details);
	g_array_unref(symbols->list);
	g_string_chunk_free(symbols->names);
}

void symbols_add(struct symbols *symbols, struct symbol symbol)
{
	symbol.name = g_string_chunk_insert(symbols->names, symbol.name);
	g_array_append_val(symbols->list, symbol);
}

/* Among aliases the best comes first: code, by rank, then the one with fewer underscores. */
static int compare(gconstpointer first, gconstpointer second)
{
	const struct symbol *a = first, *b = second;

	if (a->start != b->start)
		return a->start < b->start ? -1 : 1;
	if (a->is_code != b->is_code)
		return b->is_code - a->is_code;
	if (a->rank != b->rank)
		return b->rank - a->rank;
	return (int)strspn(a->name, "_") - (int)strspn(b->name, "_");
}

void symbols_seal(struct symbols *symbols)
{
	guint count = symbols->list->len, kept = 0;

	g_array_sort(symbols->list, compare);
	for (guint i = 0, next = 0; i < count; i = next) {
		struct symbol symbol = *symbols_at(symbols, i);

		/* A label inside a function of known size is no function. */
		while (next < count && (symbols_at(symbols, next)->start == symbol.start ||
					(symbols_at(symbols, next)->start < symbol.end &&
					 !symbols_at(symbols, next)->end)))
			next++;
		if (next < count && (!symbol.end || symbol.end > symbols_at(symbols, next)->start))
			symbol.end = symbols_at(symbols, next)->start;
		else if (!symbol.end)
			symbol.end = symbol.start + LAST_SYMBOL_SIZE;
		if (symbol.is_code)
			*symbols_at(symbols, kept++) = symbol;
	}
	g_array_set_size(symbols->list, kept);
}

struct symbol *symbols_find(const struct symbols *symbols, uint64_t address)
{
	guint low = 0, high = symbols->list->len;

	while (low < high) {
		guint middle = low + (high - low) / 2;

		if (symbols_at(symbols, middle)->start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low && address < symbols_at(symbols, low - 1)->end ? symbols_at(symbols, low - 1) :
								    NULL;
}

char *symbol_label(const struct symbol *symbol)
{
	return symbol->is_jits ? plain_text(symbol->name, "") : demangle(symbol->name);
}

static bool parse_line(struct symbols *symbols, char *line)
{
	static const char blanks[] = " \t";
	char *rest, *end, *address = strtok_r(line, blanks, &rest);
	char *type = strtok_r(NULL, blanks, &rest), *name = strtok_r(NULL, blanks, &rest);
	struct symbol symbol = { .name = name };

	/* nm gives an undefined symbol no address. */
	if (!address || (type && !name && !address[1] && strchr("Uwv", *address)))
		return true;
	symbol.start = g_ascii_strtoull(address, &end, 16);
	if (!type || !name || *end || type[1])
		return false;
	symbol.is_code = strchr("tTwW", *type);
	symbol.rank = *type == 'T';
	symbols_add(symbols, symbol);
	return true;
}

bool symbols_parse(struct symbols *symbols, const char *text, size_t size, GError **error)
{
	guint first = symbols->list->len;
	char line[MAX_LINE];

	for (struct line_walk walk = line_walk_begin(text, size); line_walk_next(&walk);) {
		size_t length = MIN(walk.length, sizeof(line) - 1);

		memcpy(line, walk.line, length);
		line[length] = '\0';
		if (strlen(line) != walk.length || !parse_line(symbols, line))
			return fail_with(error, "line %zu is not 'ADDRESS TYPE NAME'", walk.number);
	}
	for (guint i = first; i < symbols->list->len; i++)
		if (symbols_at(symbols, i)->is_code && symbols_at(symbols, i)->start)
			return true;
	return fail_with(error, "it has no function's address: kallsyms shows them only to root, "
				"and Debian's System.map is a stub");
}
