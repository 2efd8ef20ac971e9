// SPDX-License-Identifier: MIT
#include "profile/views/source-texts.h"

struct source {
	GPtrArray *lines;
	GError *error;
};

struct source_texts {
	bool trusts_newer;
	GHashTable *by_file;
};

static void source_free(gpointer data)
{
	struct source *source = data;

	if (source->lines)
		g_ptr_array_unref(source->lines);
	g_clear_error(&source->error);
	g_free(source);
}

struct source_texts *source_texts_new(bool trusts_newer)
{
	struct source_texts texts = { trusts_newer,
				      g_hash_table_new_full(NULL, NULL, NULL, source_free) };

	return g_memdup2(&texts, sizeof(texts));
}

void source_texts_free(struct source_texts *texts)
{
	g_hash_table_unref(texts->by_file);
	g_free(texts);
}

static const struct source *source_of(struct source_texts *texts, struct source_file *file)
{
	struct source *source = g_hash_table_lookup(texts->by_file, file);

	if (!source) {
		source = g_new0(struct source, 1);
		source->lines = source_file_lines(file, texts->trusts_newer, &source->error);
		g_hash_table_insert(texts->by_file, file, source);
	}
	return source;
}

const char *source_texts_line(struct source_texts *texts, struct source_line line)
{
	const GPtrArray *lines = line.file ? source_of(texts, line.file)->lines : NULL;

	return lines && line.number - 1 < lines->len ? lines->pdata[line.number - 1] : NULL;
}

const char *source_texts_problem(struct source_texts *texts, struct source_file *file)
{
	const GError *error = source_of(texts, file)->error;

	return error ? error->message : NULL;
}
