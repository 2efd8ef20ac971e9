/* SPDX-License-Identifier: MIT */
/* The source that may be shown beside a profile's counts. Each file is read once. */
#ifndef PROFILE_VIEWS_SOURCE_TEXTS_H
#define PROFILE_VIEWS_SOURCE_TEXTS_H

#include "profile/names/frames.h"

/* @trusts_newer is as for source_file_lines(). */
struct source_texts *source_texts_new(bool trusts_newer);
void source_texts_free(struct source_texts *texts);

/* NULL if that is not to be had. The second then says why, and is otherwise NULL. */
const char *source_texts_line(struct source_texts *texts, struct source_line line);
const char *source_texts_problem(struct source_texts *texts, struct source_file *file);

#endif
