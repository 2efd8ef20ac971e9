// SPDX-License-Identifier: MIT
/*
 * Any list of symbols is refused with a reason, or gives ranges that are in order and disjoint. As
 * a perf map or a jitdump, it gives a name for each piece of code that it has.
 */
#include <assert.h>

#include "profile/names/jit-files.h"
#include "profile/views/short-name.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_label(const struct symbol *symbol)
{
	g_autofree char *label = symbol_label(symbol), *shorter = shorten_name(label, 20);
	g_autofree char *bare = bare_name(label);

	assert(g_utf8_validate(label, -1, NULL) && !strchr(label, '\033'));
	assert(g_utf8_validate(shorter, -1, NULL) && g_utf8_strlen(shorter, -1) <= 20);
	assert(g_utf8_validate(bare, -1, NULL));
}

static void check_jit_code(const uint8_t *data, size_t size)
{
	FILE *file = fmemopen((void *)data, size, "r");
	struct jit_code jit;

	jit_code_init(&jit);
	perf_map_parse(&jit, 1, 0, (const char *)data, size);
	jitdump_parse(&jit, 1, &(uint64_t){ 0 }, file);
	jit_code_seal(&jit);
	for (guint i = 0; i < jit.pieces->len; i++) {
		const struct jit_piece *piece = jit_piece_at(&jit, i);

		assert(jit_code_find(&jit, 1, piece->symbol.start, piece->time_ns));
		check_label(&piece->symbol);
	}
	jit_code_clear(&jit);
	fclose(file);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(GError) error = NULL;
	struct symbols symbols;
	bool parsed;

	symbols_init(&symbols);
	parsed = symbols_parse(&symbols, (const char *)data, size, &error);
	assert(parsed || *error->message);
	symbols_seal(&symbols);
	for (guint i = 0; i < symbols.list->len; i++) {
		const struct symbol *symbol = symbols_at(&symbols, i);

		assert(!i || symbol[-1].end <= symbol->start);
		assert(symbol->end <= symbol->start ||
		       symbols_find(&symbols, symbol->start) == symbol);
		check_label(symbol);
	}
	symbols_clear(&symbols);
	check_jit_code(data, size);
	return 0;
}
