// SPDX-License-Identifier: MIT
#include <sys/stat.h>
#include "base/checksum.h"
#include "base/paths.h"
#include "base/read.h"
#include "base/text.h"
#include "profile/names/source-file.h"

#define MAX_SOURCE (32 << 20)
#define MAX_SHOWN_LINE 1000
#define TAB_STOP 8

struct source_file *source_file_new(const char *path, uint32_t number)
{
	struct source_file *file = g_new0(struct source_file, 1);

	file->path = g_strdup(path);
	file->label = plain_text(path, "");
	file->number = number;
	return file;
}

void source_file_free(struct source_file *file)
{
	if (file->line_hashes)
		g_array_unref(file->line_hashes);
	g_free(file->label);
	g_free(file->path);
	g_free(file);
}

const char *source_file_name(const struct source_file *file)
{
	const char *slash = strrchr(file->label, '/');

	return slash ? slash + 1 : file->label;
}

void digest_of(const void *bytes, size_t size, uint8_t digest[DIGEST_SIZE])
{
	checksum_of(G_CHECKSUM_SHA1, bytes, size, digest, DIGEST_SIZE);
}

/* What the kernel makes up in /proc has no size, and may never end. */
static GString *read_source(const char *path, struct stat *status)
{
	return !stat(path, status) && S_ISREG(status->st_mode) && status->st_size &&
			       status->st_size <= MAX_SOURCE ?
		       read_at_most(path, status->st_size) :
		       NULL;
}

static void hash_lines(struct source_file *file, const GString *text)
{
	struct line_walk walk = line_walk_begin(text->str, text->len);

	file->line_hashes = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	while (line_walk_next(&walk)) {
		uint32_t hash = 2166136261u;

		for (size_t i = 0; i < walk.length; i++)
			if (!g_ascii_isspace(walk.line[i]))
				hash = (hash ^ (uint8_t)walk.line[i]) * 16777619u;
		g_array_append_val(file->line_hashes, hash);
	}
}

void source_file_examine(struct source_file *file, struct timespec built)
{
	struct stat status;
	g_autoptr(GString) text = file->examined ? NULL : read_source(file->path, &status);

	file->examined = true;
	if (text) {
		file->state = SOURCE_SEEN;
		file->modified = status.st_mtim;
		digest_of(text->str, text->len, file->digest);
		hash_lines(file, text);
	}
	if (file->state == SOURCE_SEEN &&
	    (file->modified.tv_sec != built.tv_sec ? file->modified.tv_sec > built.tv_sec :
						     file->modified.tv_nsec > built.tv_nsec))
		file->state = SOURCE_NEWER;
}

uint32_t source_file_line_hash(const struct source_file *file, uint32_t line)
{
	return file && file->state == SOURCE_SEEN && line && line <= file->line_hashes->len ?
		       g_array_index(file->line_hashes, uint32_t, line - 1) :
		       0;
}

static char *shown_line(const char *line, size_t length)
{
	g_autofree char *raw = g_strndup(line, MIN(length, MAX_SHOWN_LINE));
	g_autofree char *plain = plain_text(raw, "\t");
	GString *shown = g_string_new(NULL);
	int column = 0;

	for (const char *c = plain; *c; c = g_utf8_next_char(c)) {
		int width = *c == '\t' ? TAB_STOP - column % TAB_STOP : 1;

		if (*c == '\t')
			g_string_append_printf(shown, "%*s", width, "");
		else
			g_string_append_unichar(shown, g_utf8_get_char(c));
		column += width;
	}
	return g_string_free(shown, FALSE);
}

static GPtrArray *split_lines(const GString *text)
{
	GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
	struct line_walk walk = line_walk_begin(text->str, text->len);

	while (line_walk_next(&walk))
		g_ptr_array_add(lines, shown_line(walk.line, walk.length));
	return lines;
}

static GPtrArray *lines_if_unchanged(const struct source_file *file, const char *path)
{
	struct stat status;
	g_autoptr(GString) text = read_source(path, &status);
	uint8_t digest[DIGEST_SIZE];

	if (!text)
		return NULL;
	digest_of(text->str, text->len, digest);
	return memcmp(digest, file->digest, sizeof(digest)) ? NULL : split_lines(text);
}

static GPtrArray *find_unchanged(const struct source_file *file)
{
	g_autoptr(GPtrArray) paths = files_at_ends_of(file->path);
	GPtrArray *lines = NULL;

	for (guint i = 0; !lines && i < paths->len; i++)
		lines = lines_if_unchanged(file, paths->pdata[i]);
	return lines;
}

GPtrArray *source_file_lines(const struct source_file *file, bool trusts_newer, GError **error)
{
	GPtrArray *lines = NULL;

	if (file->state == SOURCE_UNSEEN)
		fail_with(error, "it was not there when the profile was recorded");
	else if (file->state == SOURCE_NEWER && !trusts_newer)
		fail_with(error, "it is newer than the program; rebuild, or give --newer-source");
	else if (!(lines = find_unchanged(file)))
		fail_with(error, g_file_test(file->path, G_FILE_TEST_EXISTS) ?
					 "it has changed since the profile was recorded" :
					 "it is not there; run vpmu in a copy of its project");
	return lines;
}
