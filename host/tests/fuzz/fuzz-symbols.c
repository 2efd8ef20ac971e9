// SPDX-License-Identifier: MIT
/* Any list of symbols is refused with a reason, or gives ranges that are in order and disjoint. */
#include <assert.h>

#include "profile/symbols.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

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
		g_autofree char *label = symbol_label(symbol);

		assert(!i || symbol[-1].end <= symbol->start);
		assert(symbol->end <= symbol->start ||
		       symbols_find(&symbols, symbol->start) == symbol);
		assert(g_utf8_validate(label, -1, NULL) && !strchr(label, '\033'));
	}
	symbols_clear(&symbols);
	return 0;
}
