// SPDX-License-Identifier: MIT
#include "base/compare.h"
#include "profile/names/jit-code.h"

/* No file can make a search longer than this. */
#define MAX_CANDIDATES 4096

void jit_code_init(struct jit_code *jit)
{
	jit->pieces = g_array_new(FALSE, FALSE, sizeof(struct jit_piece));
	jit->names = g_string_chunk_new(4096);
}

void jit_code_clear(struct jit_code *jit)
{
	g_array_unref(jit->pieces);
	g_string_chunk_free(jit->names);
}

void jit_code_add(struct jit_code *jit, uint32_t pid, uint64_t time_ns, uint64_t start,
		  uint64_t size, const char *name)
{
	struct jit_piece piece = {
		.symbol = { start, start + size, .is_code = true, .is_jits = true },
		.time_ns = time_ns,
		.pid = pid,
		.order = jit->pieces->len,
	};

	if (piece.symbol.end <= start || !*name)
		return;
	piece.symbol.name = g_string_chunk_insert_const(jit->names, name);
	g_array_append_val(jit->pieces, piece);
}

static int by_place(gconstpointer first, gconstpointer second)
{
	const struct jit_piece *a = first, *b = second;

	return COMPARE(a->pid, b->pid) ?: COMPARE(a->symbol.start, b->symbol.start);
}

void jit_code_seal(struct jit_code *jit)
{
	g_array_sort(jit->pieces, by_place);
	for (guint i = 0; i < jit->pieces->len; i++) {
		struct jit_piece *piece = jit_piece_at(jit, i);

		piece->reach = i && piece[-1].pid == piece->pid ? piece[-1].reach : 0;
		piece->reach = MAX(piece->reach, piece->symbol.end);
	}
}

static bool suits_better(const struct jit_piece *piece, const struct jit_piece *best,
			 uint64_t time_ns)
{
	if (!best || piece->time_ns == best->time_ns)
		return !best || piece->order > best->order;
	return piece->time_ns < best->time_ns ? best->time_ns > time_ns : piece->time_ns <= time_ns;
}

struct symbol *jit_code_find(const struct jit_code *jit, uint32_t pid, uint64_t address,
			     uint64_t time_ns)
{
	struct jit_piece key = { .symbol.start = address, .pid = pid }, *best = NULL;
	guint low = 0, high = jit->pieces->len;

	while (low < high) {
		guint middle = low + (high - low) / 2;

		if (by_place(jit_piece_at(jit, middle), &key) <= 0)
			low = middle + 1;
		else
			high = middle;
	}
	for (guint last = low > MAX_CANDIDATES ? low - MAX_CANDIDATES : 0; low-- > last;) {
		struct jit_piece *piece = jit_piece_at(jit, low);

		if (piece->pid != pid || piece->reach <= address)
			break;
		if (address < piece->symbol.end && suits_better(piece, best, time_ns))
			best = piece;
	}
	return best ? &best->symbol : NULL;
}
