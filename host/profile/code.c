// SPDX-License-Identifier: MIT
#include "profile/code.h"

#define map_at(maps, index) (&g_array_index(maps, struct map, index))

static void object_free(gpointer data)
{
	struct object *object = data;

	symbols_clear(&object->symbols);
	g_free(object->name);
	g_free(object);
}

struct code *code_new(void)
{
	struct code *code = g_new0(struct code, 1);

	code->objects = g_ptr_array_new_with_free_func(object_free);
	code->by_name = g_hash_table_new(g_str_hash, g_str_equal);
	code->processes = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
	code->kernel = code_object(code, KERNEL_NAME);
	code->kernel->is_kernel = true;
	return code;
}

void code_free(struct code *code)
{
	g_hash_table_unref(code->processes);
	g_hash_table_unref(code->by_name);
	g_ptr_array_unref(code->objects);
	g_free(code);
}

struct object *code_object(struct code *code, const char *name)
{
	g_autofree char *plain = plain_text(name, "");
	struct object *object = g_hash_table_lookup(code->by_name, plain);

	if (object)
		return object;
	object = g_new0(struct object, 1);
	object->name = g_steal_pointer(&plain);
	symbols_init(&object->symbols);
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

struct code_location code_locate(const struct code *code, uint32_t pid, uint64_t address)
{
	const GArray *maps = g_hash_table_lookup(code->processes, GUINT_TO_POINTER(pid));
	guint at = maps ? position_of(maps, address) : 0;
	const struct map *map = maps && at < maps->len ? map_at(maps, at) : NULL;

	if (!map || address < map->start)
		return (struct code_location){ 0 };
	return (struct code_location){ map->object, NULL, address - map->start + map->offset };
}

struct code_location code_resolve(const struct code *code, const struct sample *sample,
				  unsigned int frame)
{
	uint64_t address = sample->addresses[frame];
	struct code_location location =
		frame < sample->kernel_depth ?
			(struct code_location){ code->kernel, NULL, address } :
			code_locate(code, sample->pid, address);
	struct object *object = location.object;

	if (!object)
		return location;
	if (object->file && !object->symbols_read) {
		elf_file_add_symbols(object->file, &object->symbols, false);
		symbols_seal(&object->symbols);
		object->symbols_read = true;
	}
	location.symbol = symbols_find(&object->symbols, location.offset);
	return location;
}

struct sample *sample_new(void)
{
	return g_malloc0(sizeof(struct sample) + MAX_DEPTH * sizeof(uint64_t));
}
