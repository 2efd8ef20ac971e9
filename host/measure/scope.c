// SPDX-License-Identifier: MIT
#include <unistd.h>
#include "base/error.h"
#include "measure/scope.h"
#include "profile/names/function-entries.h"

struct held_item {
	scope_item_fn *take;
	void *opaque;
	uint64_t item[];
};

struct part {
	bool is_known;
	const struct part *outer; /* or NULL */
	struct region *region; /* NULL if it is not wanted */
	const char *label;
	GPtrArray *held; /* or NULL */
};

uint32_t scope_open(struct scope *scope, struct guest_files *files)
{
	scope->files = files;
	scope->regions = g_ptr_array_new();
	scope->parts = g_hash_table_new(NULL, NULL);
	scope->by_name = g_hash_table_new(g_str_hash, g_str_equal);
	scope->new_code = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	scope->matched = g_hash_table_new(g_str_hash, g_str_equal);
	if (scope->function)
		return START_FUNCTION | (scope->starts_cold ? START_AT_ENTRY : 0) |
		       (scope->goes_into_caller ? START_INTO_CALLER : 0);
	return scope->of_regions ? START_REGIONS : 0;
}

static struct part *part_numbered(struct scope *scope, uint32_t number)
{
	struct part *part = g_hash_table_lookup(scope->parts, GUINT_TO_POINTER(number));

	if (!part) {
		part = g_new0(struct part, 1);
		g_hash_table_insert(scope->parts, GUINT_TO_POINTER(number), part);
	}
	return part;
}

static char *name_in_file(struct scope *scope, const struct control_part *told)
{
	const struct elf_file *file = guest_files_object(scope->files, told->name_file)->file;
	char name[REGION_NAME_SIZE] = "";

	return file && pread(file->fd, name, sizeof(name) - 1, (off_t)told->name_offset) > 0 ?
		       g_strdup(name) :
		       NULL;
}

static char *name_of(struct scope *scope, const struct control_part *told)
{
	char *name = told->name_file ? name_in_file(scope, told) : NULL;

	if (name || scope->function)
		return name ?: g_strdup(scope->function);
	if (told->kind == PART_UNDUMPED)
		return g_strdup("valgrind");
	if (told->kind == PART_DUMPED && !*told->name)
		return g_strdup_printf("dump %u", ++scope->nameless_dumps);
	return g_strndup(*told->name ? told->name : "(no name)", sizeof(told->name));
}

/* Returns NULL if there is no room for another. */
static struct region *region_for(struct scope *scope, const struct control_part *told)
{
	g_autofree char *raw = name_of(scope, told), *name = plain_text(raw, "");
	struct region *region = g_hash_table_lookup(scope->by_name, name);

	scope->has_too_many |= !region && scope->regions->len == CONTROL_MAX_REGIONS;
	if (region || scope->has_too_many)
		return region;
	region = g_new0(struct region, 1);
	region->name = g_intern_string(name);
	region->labels = g_hash_table_new(g_str_hash, g_str_equal);
	g_hash_table_insert(scope->by_name, (char *)region->name, region);
	g_ptr_array_add(scope->regions, region);
	return region;
}

static void learn(struct scope *scope, struct part *part, const struct control_part *told)
{
	g_autoptr(GPtrArray) held = g_steal_pointer(&part->held);
	g_autofree char *path = NULL;

	part->outer = told->outer ? part_numbered(scope, told->outer) : NULL;
	part->region = told->kind == PART_UNWANTED ? NULL : region_for(scope, told);
	part->is_known = true;
	if (!part->region)
		return;
	if (part->outer && part->outer->label)
		path = g_strconcat(part->outer->label, "/", part->region->name, NULL);
	if (!scope->function)
		part->label = path ? g_intern_string(path) : part->region->name;
	for (const struct part *around = part; around && part->label; around = around->outer)
		if (around->region)
			g_hash_table_add(around->region->labels, (char *)part->label);
	for (guint i = 0; held && i < held->len; i++) {
		struct held_item *kept = held->pdata[i];

		kept->take(kept->opaque, kept->item, part->label);
	}
}

/* A region that begins again within itself counts once. */
static bool is_outermost(const struct part *part)
{
	const struct part *around = part->outer;

	while (around && around->region != part->region)
		around = around->outer;
	return !around;
}

static void add_counts(const struct part *part, const struct control_part *told)
{
	if (is_outermost(part))
		part->region->entries +=
			told->kind == PART_DUMPED ? MAX(told->entries, 1) : told->entries;
	for (; part; part = part->outer) {
		if (!part->region || !is_outermost(part))
			continue;
		part->region->running_ns += told->running_ns;
		for (unsigned int i = 0; i < told->event_count; i++) {
			part->region->counts[i].count += told->counts[i].count;
			part->region->counts[i].user += told->counts[i].user;
			part->region->counts[i].kernel += told->counts[i].kernel;
			part->region->counts[i].interrupt += told->counts[i].interrupt;
		}
	}
}

bool scope_take(struct scope *scope, enum control_type type, const void *payload, size_t size)
{
	const struct control_part *told = payload;
	struct part *part;

	if (type == CONTROL_NEW_CODE && size == sizeof(uint64_t))
		return g_array_append_vals(scope->new_code, payload, 1);
	if (type != CONTROL_PART || size < offsetof(struct control_part, counts) ||
	    told->event_count > CONTROL_MAX_EVENTS || told->outer >= told->number ||
	    size != offsetof(struct control_part, counts[told->event_count]))
		return false;
	part = part_numbered(scope, told->number);
	if (!part->is_known)
		learn(scope, part, told);
	if (part->region && told->event_count)
		add_counts(part, told);
	return true;
}

void scope_pass(struct scope *scope, uint32_t number, void *item, size_t size, scope_item_fn *take,
		void *opaque)
{
	struct part *part = scope_is_set(scope) && number ? part_numbered(scope, number) : NULL;
	struct held_item *kept;

	if (!scope_is_set(scope) || (part && part->region))
		take(opaque, item, part ? part->label : NULL);
	if (!part || part->is_known)
		return;
	kept = g_malloc(sizeof(*kept) + size);
	*kept = (struct held_item){ take, opaque };
	memcpy(kept->item, item, size);
	part->held = part->held ?: g_ptr_array_new_with_free_func(g_free);
	g_ptr_array_add(part->held, kept);
}

static bool add_entry(struct control_entries *answer, const struct elf_file *file, uint64_t offset,
		      uint64_t size, GError **error)
{
	struct control_entry *entry = &answer->entries[answer->count];

	for (unsigned int i = 0; i < answer->count; i++)
		if (answer->entries[i].offset == offset)
			return true;
	if (answer->count == CONTROL_MAX_ENTRIES)
		return fail_with(error, "over %d functions have that name; give more of one",
				 CONTROL_MAX_ENTRIES);
	*entry = (struct control_entry){ .offset = offset, .size = size };
	answer->count++;
	return call_succeeded(pread(file->fd, entry->code, sizeof(entry->code), (off_t)offset),
			      "read the function", error);
}

/* A short name that is missing from a program must not pick a function of the system's. */
static bool is_library(const struct object *object)
{
	return strstr(object_label(object), ".so") && (g_str_has_prefix(object->name, "/usr/lib") ||
						       g_str_has_prefix(object->name, "/lib"));
}

static bool find_entries(struct scope *scope, struct control_entries *answer, GError **error)
{
	const struct object *object = guest_files_object(scope->files, answer->file);
	const struct elf_file *file = object->file;
	const struct architecture *architecture = file ? file->architecture : NULL;
	g_autoptr(GArray) entries =
		file ? function_entries(file, scope->function, !is_library(object), error) : NULL;

	answer->is_go = entries && entries->len && elf_file_is_go(file);
	if (answer->is_go && !architecture->follows_goroutines)
		return fail_with(error,
				 "on %s, vpmu cannot follow a function of Go; measure it all",
				 architecture->name);
	for (guint i = 0; entries && i < entries->len; i++) {
		const struct function_entry *found =
			&g_array_index(entries, struct function_entry, i);
		unsigned int first = answer->count;
		size_t skipped = 0;

		g_hash_table_add(scope->matched, (char *)g_intern_string(found->name));
		if (!add_entry(answer, file, found->offset, found->size, error))
			return false;
		if (answer->count > first && architecture->skipped_by_local_call)
			skipped = architecture->skipped_by_local_call(answer->entries[first].code,
								      found->size);
		if (skipped && skipped < found->size &&
		    !add_entry(answer, file, found->offset + skipped, found->size - skipped, error))
			return false;
	}
	return entries || !file;
}

bool scope_answer(struct scope *scope, struct control *control, GError **error)
{
	while (scope->new_code->len) {
		struct control_entries answer = { 0 };

		answer.file = g_array_index(scope->new_code, uint64_t, --scope->new_code->len);
		if (!find_entries(scope, &answer, error))
			return false;
		control_tell(control, CONTROL_ENTRIES, &answer, sizeof(answer));
	}
	return true;
}

bool scope_check(const struct scope *scope, GError **error)
{
	const struct region *first =
		scope->regions && scope->regions->len ? scope->regions->pdata[0] : NULL;

	if (scope->has_too_many)
		return fail_with(error, "there are over %d regions; use fewer names",
				 CONTROL_MAX_REGIONS);
	if (scope->of_regions && !first)
		return fail_with(
			error,
			"the command marked no region; see <vpmu/region.h>, or leave out --regions");
	if (scope->function && !g_hash_table_size(scope->matched))
		return fail_with(
			error,
			"no program or library of the command has a function '%s'; it may be inlined, stripped or a JIT's",
			scope->function);
	return !scope->function || (first && first->entries) ||
	       fail_with(error, "'%s' was never called; it may be inlined in its callers",
			 scope->function);
}
