// SPDX-License-Identifier: MIT
#include <vpmu/event.h>
#include "code-names.h"
#include "library.h"

enum likeness {
	SAME_CODE,
	SAME_UNIT_MASK,
	SAME_EVENT,
	UNLIKE
};

/* The bits that must agree for each likeness. */
static const uint64_t event_select[UNLIKE] = { 0xfff84ffff, 0xf0000ffff, 0xf000000ff };
static const uint64_t escr_and_cccr[UNLIKE] = { 0x7ffffe0001fc0000, 0x7ffffe0000000000,
						0x7e00000000000000 };

static enum likeness compare(const char *name, uint64_t code)
{
	const uint64_t *bits = library_is_netburst() ? escr_and_cccr : event_select;
	enum likeness likeness = SAME_CODE;
	uint64_t select;

	if (library_encode(name, VPMU_IN_USER, &select, NULL))
		return UNLIKE;
	while (likeness < UNLIKE && ((select ^ code) & bits[likeness]))
		likeness++;
	/* Its unit mask is in a second register, which this code need not agree with. */
	return library_second_code(name) ? MAX(likeness, SAME_EVENT) : likeness;
}

static char *name_of(uint64_t code)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	enum likeness best = UNLIKE;
	const char *found = NULL;

	library_add_names(names);
	for (guint i = 0; i < names->len; i++) {
		const char *name = names->pdata[i];
		enum likeness likeness = compare(name, code);
		/* An event's bare name stands for its default unit mask, which says more. */
		bool is_fuller = found && !strchr(found, ':') && g_str_has_prefix(name, found);

		if (likeness < best || (likeness == best && is_fuller)) {
			best = likeness;
			found = name;
		}
	}
	if (!found)
		return NULL;
	if (best == SAME_EVENT)
		return g_strndup(found, strcspn(found, ":"));
	return g_strconcat(found, best == SAME_CODE ? "" : ", with a threshold", NULL);
}

char *with_event_name(const char *event)
{
	g_autofree char *name = NULL;
	uint64_t code = 0;
	char *rest = NULL;

	if (event[0] == 'r' && g_ascii_isxdigit(event[1]))
		code = g_ascii_strtoull(event + 1, &rest, 16);
	if (rest && (!*rest || (*rest == ' ' && rest[1] != '(')))
		name = name_of(code);
	return name ? g_strdup_printf("%.*s (%s)%s", (int)(rest - event), event, name, rest) :
		      g_strdup(event);
}
