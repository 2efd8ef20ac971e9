// SPDX-License-Identifier: MIT
#include <vpmu/code.h>
#include "code-names.h"
#include "library.h"

enum likeness {
	SAME_CODE,
	SAME_UNIT_MASK,
	SAME_EVENT,
	UNLIKE
};

static enum likeness compare(const char *name, uint64_t code)
{
	const struct vpmu_format_info *format = vpmu_model_format(library_model());
	const uint64_t bits[UNLIKE] = {
		[SAME_CODE] = format->event_bits | format->unit_mask_bits | format->threshold_bits,
		[SAME_UNIT_MASK] = format->event_bits | format->unit_mask_bits,
		[SAME_EVENT] = format->event_bits,
	};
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
