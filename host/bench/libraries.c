// SPDX-License-Identifier: MIT
#include "base/paths.h"
#include "bench/libraries.h"
#include "profile/names/elf-file.h"

#define MOST_NAMED 5

static bool is_within_any(const char *path, char *const *directories, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (directories[i] && path_is_within(path, directories[i]))
			return true;
	return false;
}

static bool is_systems(const char *path)
{
	static char *const directories[] = { "/usr", "/bin", "/sbin", "/lib", "/lib64" };

	return is_within_any(path, directories, G_N_ELEMENTS(directories));
}

/* A project may be built outside its checkout. What is beside its program is then its own. */
static char *build_directory(const struct target *target)
{
	g_autofree char *program =
		strchr(*target->command, '/') ? realpath(*target->command, NULL) : NULL;

	return program && !is_systems(program) ? g_path_get_dirname(program) : NULL;
}

static char *identity_of(const char *path)
{
	struct elf_file *file = elf_file_open(path);
	g_autoptr(GMappedFile) whole =
		file && !file->id.size ? g_mapped_file_new(path, FALSE, NULL) : NULL;
	struct build_id id = file ? file->id : (struct build_id){ 0 };

	elf_file_free(file);
	if (whole)
		id = build_id_for(g_mapped_file_get_contents(whole),
				  g_mapped_file_get_length(whole));
	return id.size ? build_id_text(&id) : NULL;
}

static void add_library(json_object *libraries, const char *path)
{
	g_autofree char *base = g_path_get_basename(path), *name = plain_text(base, "");
	g_autofree char *identity = NULL;
	char *version = strstr(name, ".so.");

	/* An update changes all but the first number of libfoo.so.1.2.3. */
	if (version)
		version[strlen(".so.") + strcspn(version + strlen(".so."), ".")] = '\0';
	if (!json_member(libraries, name))
		identity = identity_of(path);
	if (identity)
		json_set_text(libraries, name, identity);
}

json_object *libraries_used(const struct target *target)
{
	const struct vm_config *config = &target->config;
	g_autofree char *build = build_directory(target);
	char *const own[] = { config->checkout, (char *)config->harness_directory, build };
	json_object *libraries = json_object_new_object();
	gsize size = 0;
	const char *path =
		target->outcome.programs ? g_bytes_get_data(target->outcome.programs, &size) : NULL;

	for (const char *end; size && (end = memchr(path, '\0', size));
	     size -= end + 1 - path, path = end + 1)
		if (!is_within_any(path, own, G_N_ELEMENTS(own)) &&
		    !is_within_any(path, (char **)config->writable->pdata, config->writable->len))
			add_library(libraries, path);
	return libraries;
}

bool libraries_fit(const json_object *stored, const json_object *run, GError **error)
{
	g_autoptr(GString) names = g_string_new(NULL);
	unsigned int count = 0;

	for_each_member_of(ours, run) {
		const char *theirs = json_text(stored, ours.key);

		if (theirs && !g_str_equal(theirs, json_object_get_string(ours.val)) &&
		    count++ < MOST_NAMED)
			g_string_append_printf(names, "%s%s", names->len ? ", " : "", ours.key);
	}
	return !count || fail_with(error, "it was saved with another build of %s%s", names->str,
				   count > MOST_NAMED ? " and more" : "");
}
