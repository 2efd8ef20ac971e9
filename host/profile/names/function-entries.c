// SPDX-License-Identifier: MIT
#include "base/error.h"
#include "profile/names/debug-file.h"
#include "profile/names/elf-symbols.h"
#include "profile/names/function-entries.h"
#include "profile/names/go-table.h"
#include "profile/views/short-name.h"

enum likeness {
	UNLIKE,
	LACKS_SCOPE,
	SAME
};

bool elf_file_is_go(const struct elf_file *file)
{
	g_autofree struct go_table *table = go_table_new(file);

	return table;
}

/* Unsealed, so that each alias is there. */
static void read_symbols(const struct elf_file *file, struct symbols *symbols)
{
	struct elf_file *debug = debug_file_find(file);
	g_autofree struct go_table *table = go_table_new(file);

	if (!elf_symbols_add(file, debug, symbols) && table)
		go_table_add_symbols(table, symbols);
	elf_file_free(debug);
}

/* The last word of a name is also in its symbol, which spares demangling nearly all. */
static char *telling_word(const char *name)
{
	g_autofree char *bare = bare_name(name);
	g_auto(GStrv) words = g_regex_split_simple("operator.*|\\W+", bare, G_REGEX_RAW, 0);
	const char *last = "";

	for (char **word = words; *word; word++)
		last = **word ? *word : last;
	return g_strdup(last);
}

static bool ends_in(const char *whole, const char *name, const char *separators)
{
	return g_str_has_suffix(whole, name) && strlen(whole) > strlen(name) &&
	       strchr(separators, whole[strlen(whole) - strlen(name) - 1]);
}

static enum likeness likeness_of(const char *symbol, const char *label, const char *name)
{
	g_autofree char *bare = bare_name(label), *whole = name_across_builds(label);
	g_autofree char *unversioned = g_strndup(symbol, strcspn(symbol, "@"));

	/* A template's name begins with the type that it returns. */
	if (g_str_equal(unversioned, name) || g_pattern_match_simple(name, whole) ||
	    g_pattern_match_simple(name, bare) || ends_in(bare, name, " "))
		return SAME;
	return ends_in(bare, name, ":./") ? LACKS_SCOPE : UNLIKE;
}

/* Neither is called: one passes a call on, and the other is jumped to from its function. */
static bool is_function(const struct symbol *symbol)
{
	return symbol->is_code && !g_str_has_suffix(symbol->name, PLT_SUFFIX) &&
	       !strstr(symbol->name, ".cold");
}

static void entry_clear(gpointer entry)
{
	g_free(((struct function_entry *)entry)->name);
}

static bool check_one_name(const GArray *entries, const char *name, GError **error)
{
	const struct function_entry *list = (const struct function_entry *)entries->data;
	g_autofree char *first = entries->len ? bare_name(list->name) : NULL;

	for (guint i = 1; i < entries->len; i++) {
		g_autofree char *other = bare_name(list[i].name);

		if (!g_str_equal(first, other))
			return fail_with(error, "'%s' may be '%s' or '%s'; give the whole name",
					 name, first, other);
	}
	return true;
}

static bool add_matches(GArray *entries, const struct elf_file *file, const struct symbols *symbols,
			const char *name, enum likeness wanted, GError **error)
{
	g_autofree char *word = telling_word(name);

	for (guint i = 0; i < symbols->list->len; i++) {
		const struct symbol *symbol = symbols_at(symbols, i);
		struct function_entry entry = { .size = symbol->end ? symbol->end - symbol->start :
								      1 };
		g_autofree char *label = NULL;

		if (!is_function(symbol) || !strstr(symbol->name, word))
			continue;
		label = symbol_label(symbol);
		if (likeness_of(symbol->name, label, name) != wanted ||
		    !elf_file_offset(file, symbol->start, &entry.offset))
			continue;
		if (symbol->chooses)
			return fail_with(
				error,
				"'%s' only chooses among several functions as the program loads; name the one that 'vpmu record' shows",
				label);
		entry.name = g_steal_pointer(&label);
		g_array_append_val(entries, entry);
	}
	return wanted == SAME || check_one_name(entries, name, error);
}

GArray *function_entries(const struct elf_file *file, const char *name, bool may_lack_scope,
			 GError **error)
{
	g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(struct function_entry));
	struct symbols symbols;
	bool found;

	g_array_set_clear_func(entries, entry_clear);
	symbols_init(&symbols);
	read_symbols(file, &symbols);
	found = add_matches(entries, file, &symbols, name, SAME, error);
	if (found && !entries->len && may_lack_scope)
		found = add_matches(entries, file, &symbols, name, LACKS_SCOPE, error);
	symbols_clear(&symbols);
	return found ? g_steal_pointer(&entries) : NULL;
}
