// SPDX-License-Identifier: MIT
/* NAME=VALUE words on the kernel's command line. */
#include "kernel.h"

/* What follows the prefix, or NULL if the text starts otherwise. */
static const char *after(const char *text, const char *prefix)
{
	while (*prefix)
		if (*text++ != *prefix++)
			return NULL;
	return text;
}

static bool ends_word(char c)
{
	return c == ' ' || c == '\0';
}

static const char *find_value(const char *name)
{
	const char *line = command_line();

	for (const char *word = line; *word; word++) {
		const char *rest = after(word, name);

		if ((word == line || word[-1] == ' ') && rest && *rest == '=')
			return rest + 1;
	}
	return NULL;
}

bool option_given(const char *name)
{
	return find_value(name);
}

bool option_is(const char *name, const char *value)
{
	const char *given = find_value(name);
	const char *rest = given ? after(given, value) : NULL;

	return rest && ends_word(*rest);
}

bool option_lists(const char *name, const char *value)
{
	const char *list = find_value(name);

	for (const char *item = list; item && !ends_word(*item); item++) {
		const char *rest = after(item, value);

		if ((item == list || item[-1] == ',') && rest && (ends_word(*rest) || *rest == ','))
			return true;
	}
	return false;
}

uint64_t option_number(const char *name, uint64_t fallback)
{
	const char *digit = find_value(name);
	uint64_t number = 0;

	if (!digit)
		return fallback;
	do {
		if (*digit < '0' || *digit > '9')
			bail_out("%s= needs a decimal number", name);
		number = number * 10 + (*digit - '0');
	} while (!ends_word(*++digit));
	return number;
}
