/* SPDX-License-Identifier: MIT */
/* Shorter forms of a function's plain name. */
#ifndef PROFILE_VIEWS_SHORT_NAME_H
#define PROFILE_VIEWS_SHORT_NAME_H

#include <stddef.h>

/* At most so many characters. The innermost arguments go first, and its own name last. */
char *shorten_name(const char *name, size_t most);

/* At most so many characters, which must be at least one, from the start of any text. */
char *cut_end(const char *text, size_t most);

/* Without any arguments, or what follows them. */
char *bare_name(const char *name);

/* Without the endings by which a compiler tells its copies of a function apart. */
char *name_across_builds(const char *name);

#endif
