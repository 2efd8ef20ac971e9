// SPDX-License-Identifier: MIT
/* libdw's own search needs .debug_aranges, which clang and Go leave out, and walks a whole unit. */
#include <dwarf.h>
#include "base/compare.h"
#include "profile/names/dwarf-scopes.h"

#define MAX_NESTING 256

struct scope {
	Dwarf_Die die;
	Dwarf_Die contents; /* the same, but for a unit whose entries are in a file of their own */
	GArray *inner; /* a struct range for the scopes right within it; NULL until needed */
	uint64_t discarded_end; /* of those */
};

struct range {
	uint64_t start, end;
	struct scope *scope;
};

struct scope_index {
	struct scope file; /* whose inner scopes are the units */
	GPtrArray *scopes;
};

static void scope_free(gpointer data)
{
	struct scope *scope = data;

	if (scope->inner)
		g_array_unref(scope->inner);
	g_free(scope);
}

static void add_scope(struct scope_index *index, struct scope *outer, Dwarf_Die *die,
		      const Dwarf_Die *contents)
{
	struct range range = { 0 };
	Dwarf_Addr base;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &range.start, &range.end)) > 0;) {
		/* A linker moves the code that it has discarded to 0. */
		if (!range.start)
			outer->discarded_end = MAX(outer->discarded_end, range.end);
		if (!range.start || range.start >= range.end)
			continue;
		if (!range.scope) {
			range.scope = g_memdup2(&(struct scope){ *die, .contents = *contents },
						sizeof(struct scope));
			g_ptr_array_add(index->scopes, range.scope);
		}
		g_array_append_val(outer->inner, range);
	}
}

static int by_start(gconstpointer first, gconstpointer second)
{
	const struct range *a = first, *b = second;

	return COMPARE(a->start, b->start);
}

static bool may_hold(int wanted, int tag)
{
	if (wanted == DW_TAG_inlined_subroutine)
		return tag == DW_TAG_lexical_block || tag == DW_TAG_try_block ||
		       tag == DW_TAG_catch_block;
	return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_structure_type ||
	       tag == DW_TAG_class_type || tag == DW_TAG_union_type ||
	       tag == DW_TAG_enumeration_type || tag == DW_TAG_subprogram ||
	       tag == DW_TAG_lexical_block;
}

static void find_inner(struct scope_index *index, struct scope *outer, int wanted)
{
	Dwarf_Die path[MAX_NESTING];
	int depth = dwarf_child(&outer->contents, path) ? -1 : 0;

	outer->inner = g_array_new(FALSE, FALSE, sizeof(struct range));
	while (depth >= 0) {
		int tag = dwarf_tag(&path[depth]);

		if (tag == wanted)
			add_scope(index, outer, &path[depth], &path[depth]);
		if (may_hold(wanted, tag) && depth + 1 < MAX_NESTING &&
		    !dwarf_child(&path[depth], &path[depth + 1])) {
			depth++;
			continue;
		}
		while (depth >= 0 && dwarf_siblingof(&path[depth], &path[depth]))
			depth--;
	}
	g_array_sort(outer->inner, by_start);
}

struct scope_index *scope_index_new(Dwarf *dwarf)
{
	struct scope_index *index = g_new0(struct scope_index, 1);
	Dwarf_Die die, split;
	uint8_t type;

	index->file.inner = g_array_new(FALSE, FALSE, sizeof(struct range));
	index->scopes = g_ptr_array_new_with_free_func(scope_free);
	for (Dwarf_CU *unit = NULL;
	     !dwarf_get_units(dwarf, unit, &unit, NULL, &type, &die, &split);)
		if (type == DW_UT_compile || type == DW_UT_skeleton)
			add_scope(index, &index->file, &die,
				  type == DW_UT_skeleton && split.addr ? &split : &die);
	g_array_sort(index->file.inner, by_start);
	return index;
}

void scope_index_free(struct scope_index *index)
{
	if (!index)
		return;
	g_array_unref(index->file.inner);
	g_ptr_array_unref(index->scopes);
	g_free(index);
}

static struct scope *scope_at(const GArray *ranges, uint64_t address)
{
	const struct range *list = (const struct range *)ranges->data;
	guint low = 0, high = ranges->len;

	while (low < high) {
		guint middle = low + (high - low) / 2;

		if (list[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low && address < list[low - 1].end ? list[low - 1].scope : NULL;
}

bool scope_index_find(struct scope_index *index, uint64_t address, struct scopes *scopes)
{
	struct scope *unit = scope_at(index->file.inner, address), *scope = unit;

	if (!scope)
		return false;
	scopes->unit = scope->die;
	for (scopes->count = 0; scopes->count <= MAX_INLINED; scopes->count++) {
		if (!scope->inner)
			find_inner(index, scope,
				   scopes->count ? DW_TAG_inlined_subroutine : DW_TAG_subprogram);
		scope = scope_at(scope->inner, address);
		if (!scope)
			break;
		scopes->list[scopes->count] = scope->die;
	}
	scopes->discarded_end = unit->discarded_end;
	return true;
}
