// SPDX-License-Identifier: MIT
#include <errno.h>
#include <inttypes.h>
#include <unistd.h>
#include "profile/file/perf-cache.h"
#include "profile/file/perf-format.h"

/* A guest's paths are not used here: they could lead anywhere. */
#define OUR_DIRECTORY "[vpmu]"
#define PERF_MAX_NAME 250

static char *in_cache(const char *directory, const char *name)
{
	return g_build_filename(g_get_home_dir(), ".debug", directory, name, NULL);
}

static bool make_parent(const char *path, GError **error)
{
	g_autofree char *parent = g_path_get_dirname(path);

	return !g_mkdir_with_parents(parent, 0755) ||
	       fail_with(error, "cannot make %s: %s", parent, g_strerror(errno));
}

static bool store(const char *directory, const char *id, const char *name, const char *content,
		  size_t size, GError **error)
{
	g_autofree char *home = in_cache(directory, id), *path = g_build_filename(home, name, NULL);
	g_autofree char *shard = g_strdup_printf(".build-id/%.2s", id),
			*link = in_cache(shard, id + 2);
	g_autofree char *target = g_build_filename("../..", directory, id, NULL);

	if (g_file_test(link, G_FILE_TEST_EXISTS))
		return true;
	return make_parent(path, error) && make_parent(link, error) &&
	       g_file_set_contents(path, content, (gssize)size, error) &&
	       (!symlink(target, link) || errno == EEXIST ||
		fail_with(error, "cannot make %s: %s", link, g_strerror(errno)));
}

/* Newer perf looks for a foreign kernel's symbols only where it would keep a copy of its kcore. */
static bool store_as_with_kcore(const char *id, const GString *text, GError **error)
{
	g_autofree char *kernel = in_cache("[kernel.kcore]", id);
	g_autofree char *symbols = g_build_filename(kernel, "0/kallsyms", NULL);
	g_autofree char *modules = g_build_filename(kernel, "0/modules", NULL);

	return g_file_test(symbols, G_FILE_TEST_EXISTS) ||
	       (make_parent(symbols, error) && g_file_set_contents(modules, "", 0, error) &&
		g_file_set_contents(symbols, text->str, (gssize)text->len, error));
}

static bool store_kernel(struct object *kernel, GError **error)
{
	g_autoptr(GString) text = g_string_new(NULL);
	g_autofree char *id = NULL;
	uint64_t end = ANCHOR_ADDRESS + 1;

	g_string_printf(text, "%016x T " ANCHOR_NAME "\n", ANCHOR_ADDRESS);
	/* To perf, a symbol reaches as far as the next, and one with a bracket is a module's. */
	for (guint i = 0; i <= kernel->symbols.list->len; i++) {
		const struct symbol *symbol =
			i < kernel->symbols.list->len ? symbols_at(&kernel->symbols, i) : NULL;
		g_autofree char *label = NULL;

		if (symbol && !symbol->details)
			continue;
		if (!symbol || symbol->start != end)
			g_string_append_printf(text, "%016" PRIx64 " t (unknown)\n", end);
		if (!symbol)
			break;
		label = symbol_label(symbol);
		g_string_append_printf(text, "%016" PRIx64 " T %.*s\n", symbol->start,
				       PERF_MAX_NAME, g_strdelimit(label, "[", '('));
		end = symbol->end;
	}
	kernel->id = build_id_for(text->str, text->len);
	id = build_id_text(&kernel->id);
	return store(KERNEL_NAME, id, "kallsyms", text->str, text->len, error) &&
	       store_as_with_kcore(id, text, error);
}

static bool store_file(const struct object *object, GError **error)
{
	g_autofree char *id = build_id_text(&object->id);
	g_autoptr(GMappedFile) content = g_mapped_file_new_from_fd(object->file->fd, FALSE, error);
	struct build_id now;

	if (!content)
		return false;
	/* It may have been written over since. */
	now = build_id_in(g_mapped_file_get_contents(content), g_mapped_file_get_length(content));
	return !build_id_equal(&now, &object->id) ||
	       store(OUR_DIRECTORY, id, g_str_equal(object->name, VDSO_NAME) ? "vdso" : "elf",
		     g_mapped_file_get_contents(content), g_mapped_file_get_length(content), error);
}

bool perf_cache_fill(struct code *code, GError **error)
{
	bool good = store_kernel(code->kernel, error);

	for (guint i = 0; good && i < code->objects->len; i++) {
		const struct object *object = code->objects->pdata[i];

		if (g_hash_table_size(object->used) && object->file && object->id.size > 1)
			good = store_file(object, error);
	}
	return good;
}

char *perf_cache_path(const struct build_id *id)
{
	g_autofree char *digits = build_id_text(id);

	return g_strdup_printf("%s/.debug/.build-id/%.2s/%s/elf", g_get_home_dir(), digits,
			       id->size ? digits + 2 : "");
}

static bool file_holds(const char *path, const char *text, size_t size)
{
	g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);

	return file && g_mapped_file_get_length(file) == size &&
	       !memcmp(g_mapped_file_get_contents(file), text, size);
}

bool perf_cache_adopt_kallsyms(const char *build_id, const char *text, size_t size, GError **error)
{
	g_autoptr(GString) kept = g_string_new(NULL);
	g_autofree char *home = NULL, *path = NULL;
	bool is_there;

	if (!g_regex_match_simple("^[0-9a-f]{40}$", build_id, G_REGEX_DOLLAR_ENDONLY, 0))
		return fail_with(error, "its build id is not 40 hexadecimal digits");
	home = in_cache(KERNEL_NAME, build_id);
	path = g_build_filename(home, "kallsyms", NULL);
	is_there = file_holds(path, text, size);
	/* perf allows for the kernel's moving from boot to boot, but not for its modules'. */
	for (const char *end; (end = memchr(text, '\n', size));
	     size -= end + 1 - text, text = end + 1) {
		const char *next = text;

		while (g_ascii_isprint(*next))
			next++;
		if (next == end)
			g_string_append_len(kept, text, end + 1 - text);
	}
	if (is_there)
		return g_file_set_contents(path, kept->str, (gssize)kept->len, error);
	return store(KERNEL_NAME, build_id, "kallsyms", kept->str, kept->len, error);
}
