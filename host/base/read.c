// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdio.h>
#include "base/read.h"

GString *read_at_most(const char *path, size_t size)
{
	g_autoptr(GString) text = g_string_sized_new(size);
	FILE *file = fopen(path, "re");
	int problem;

	if (!file)
		return NULL;
	g_string_set_size(text, fread(text->str, 1, size, file));
	problem = ferror(file) ? errno : 0;
	fclose(file);
	errno = problem;
	return problem ? NULL : g_steal_pointer(&text);
}
