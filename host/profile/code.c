// SPDX-License-Identifier: MIT
#include "base/compare.h"
#include "linux/view.h"
#include "profile/code.h"

#define MAX_KERNEL_PAGES 16384
#define MAX_KERNEL_FUNCTION 65536

#define map_at(maps, index) (&g_array_index(maps, struct map, index))

struct code *code_new(void)
{
	struct code *code = g_new0(struct code, 1);

	code->objects = g_ptr_array_new_with_free_func((GDestroyNotify)object_free);
	code->by_name = g_hash_table_new(g_str_hash, g_str_equal);
	code->processes = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
	code->kernel = code_object(code, KERNEL_NAME);
	code->kernel->is_kernel = true;
	code->jit_object = code_object(code, JIT_NAME);
	frames_init(&code->frames);
	jit_code_init(&code->jit);
	code->kernel_pages = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	return code;
}

void code_free(struct code *code)
{
	g_hash_table_unref(code->processes);
	g_hash_table_unref(code->by_name);
	g_ptr_array_unref(code->objects);
	g_hash_table_unref(code->kernel_pages);
	jit_code_clear(&code->jit);
	frames_clear(&code->frames);
	g_free(code);
}

struct object *code_object(struct code *code, const char *name)
{
	g_autofree char *plain = plain_text(name, "");
	struct object *object = g_hash_table_lookup(code->by_name, plain);

	if (object)
		return object;
	object = object_new(plain);
	g_ptr_array_add(code->objects, object);
	g_hash_table_insert(code->by_name, object->name, object);
	return object;
}

struct object *code_new_object(struct code *code, const char *name)
{
	g_autofree char *unique = plain_text(name, "");

	for (guint number = code->objects->len; g_hash_table_contains(code->by_name, unique);
	     number++) {
		g_autofree char *numbered = g_strdup_printf("%s (%u)", name, number);

		g_free(unique);
		unique = plain_text(numbered, "");
	}
	return code_object(code, unique);
}

/* The first that ends after the address. */
static guint position_of(const GArray *maps, uint64_t address)
{
	guint low = 0, high = maps->len;

	while (low < high) {
		guint middle = low + (high - low) / 2;

		if (map_at(maps, middle)->end <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

bool code_map(struct code *code, uint32_t pid, const struct map *map)
{
	GArray *maps = g_hash_table_lookup(code->processes, GUINT_TO_POINTER(pid));
	guint first, end;

	if (!maps) {
		maps = g_array_new(FALSE, FALSE, sizeof(*map));
		g_hash_table_insert(code->processes, GUINT_TO_POINTER(pid), maps);
	}
	first = end = position_of(maps, map->start);
	if (map->start >= map->end ||
	    (first < maps->len && !memcmp(map_at(maps, first), map, sizeof(*map))))
		return false;
	while (end < maps->len && map_at(maps, end)->start < map->end)
		end++;
	code->changes++;
	g_array_remove_range(maps, first, end - first);
	g_array_insert_vals(maps, first, map, 1);
	return true;
}

static int by_start(gconstpointer first, gconstpointer second)
{
	const struct map *a = first, *b = second;

	return COMPARE(a->start, b->start);
}

void maps_sort(GArray *maps)
{
	g_array_sort(maps, by_start);
}

struct code_location maps_locate(const GArray *maps, uint64_t address)
{
	guint at = maps ? position_of(maps, address) : 0;
	const struct map *map = maps && at < maps->len ? map_at(maps, at) : NULL;

	if (!map || address < map->start)
		return (struct code_location){ 0 };
	return (struct code_location){ .object = map->object,
				       .offset = address - map->start + map->offset };
}

struct code_location code_locate(const struct code *code, uint32_t pid, uint64_t address)
{
	return maps_locate(g_hash_table_lookup(code->processes, GUINT_TO_POINTER(pid)), address);
}

/* Where the debugging information is. */
static struct code_location in_file(struct code *code, struct object *object, uint64_t offset)
{
	struct code_location location = { .object = object, .offset = offset };

	if (object->is_kernel)
		location = maps_locate(code->linked, offset);
	if (location.object)
		object_open(location.object, &code->frames);
	return location;
}

void code_name(struct code *code, struct code_location *location)
{
	struct object *object = location->object;
	struct code_location source;

	if (!object)
		return;
	source = in_file(code, object, location->offset);
	if (source.object && source.object != object)
		g_hash_table_insert(object->frames, GSIZE_TO_POINTER(location->offset),
				    (gpointer)object_frame(source.object, source.offset));
	location->symbol = symbols_find(&object->symbols, location->offset);
	location->frame = object_frame(object, location->offset);
}

bool code_name_by_jit(const struct code *code, struct code_location *location, uint32_t pid,
		      uint64_t address, uint64_t time_ns)
{
	struct symbol *symbol = jit_code_find(&code->jit, pid, address, time_ns);

	if (symbol)
		*location = (struct code_location){ code->jit_object, address, symbol, NULL };
	return symbol;
}

void code_add_details(struct code *code, struct object *object, struct symbol *symbol)
{
	struct symbol_details details = { 0 };
	struct code_location source;

	if (symbol->details)
		return;
	source = in_file(code, object, symbol->start);
	if (source.object && source.object->info)
		details = debug_info_details(source.object->info, source.offset,
					     symbol->end - symbol->start);
	if (object->is_kernel)
		details.address = symbol->start;
	symbol->details = g_memdup2(&details, sizeof(details));
}

void code_add_kernel_page(struct code *code, uint64_t address, const void *bytes)
{
	if (g_hash_table_size(code->kernel_pages) < MAX_KERNEL_PAGES)
		g_hash_table_insert(code->kernel_pages, GSIZE_TO_POINTER(address),
				    g_memdup2(bytes, GUEST_PAGE));
}

/* The first run of its pages that were seen. */
static void give_code(const struct code *code, const struct symbol *symbol)
{
	uint64_t end = symbol->start + MIN(symbol->end - symbol->start, MAX_KERNEL_FUNCTION);
	GByteArray *bytes = g_byte_array_new();

	for (uint64_t at = symbol->start, size; at < end; at += size) {
		const uint8_t *page = g_hash_table_lookup(code->kernel_pages,
							  GSIZE_TO_POINTER(at - at % GUEST_PAGE));

		size = MIN(end - at, GUEST_PAGE - at % GUEST_PAGE);
		if (!bytes->len)
			symbol->details->code_start = at;
		if (page)
			g_byte_array_append(bytes, page + at % GUEST_PAGE, size);
		else if (bytes->len)
			break;
	}
	symbol->details->code = g_byte_array_free_to_bytes(bytes);
}

void code_share_out_kernel_pages(struct code *code)
{
	const struct symbols *symbols = &code->kernel->symbols;

	for (guint i = 0; i < symbols->list->len; i++)
		if (symbols_at(symbols, i)->details)
			give_code(code, symbols_at(symbols, i));
}
