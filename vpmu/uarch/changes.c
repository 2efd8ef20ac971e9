// SPDX-License-Identifier: MIT
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "core/util.h"
#include "uarch/changes.h"

#define SEPARATORS "+,"

char *trimmed(char *text)
{
	size_t length = strlen(text);

	while (length && strchr(BLANKS, text[length - 1]))
		text[--length] = '\0';
	return text + strspn(text, BLANKS);
}

bool take_number(const char **text, uint32_t *number)
{
	unsigned long long value;
	char *end;

	*text += strspn(*text, BLANKS);
	if (**text < '0' || **text > '9')
		return false;
	value = strtoull(*text, &end, 10);
	if (value <= UINT32_MAX && (same_letter(*end, 'k') || same_letter(*end, 'm')))
		value *= same_letter(*end++, 'k') ? KIB(1) : MIB(1);
	*number = value < UINT32_MAX ? (uint32_t)value : UINT32_MAX;
	*text = end + strspn(end, BLANKS);
	return true;
}

bool for_each_change(const char *changes, change_fn *apply, void *target, struct vpmu_error *error)
{
	while (*(changes += strspn(changes, BLANKS SEPARATORS))) {
		size_t length = strcspn(changes, SEPARATORS);
		char item[128], *value;

		if (length >= sizeof(item))
			return refuse(error, "the change that begins '%.24s' is too long", changes);
		snprintf(item, sizeof(item), "%.*s", (int)length, changes);
		value = item + strcspn(item, "=");
		if (*value)
			*value++ = '\0';
		if (!apply(target, trimmed(item), value, error))
			return false;
		changes += length;
	}
	return true;
}
