// SPDX-License-Identifier: MIT
/* The rows of <vpmu/event-list.h>. Nothing else is here, so that a test can add rows by linking. */
#include <vpmu/event.h>

#include "core/util.h"

/* clang-format off */
/* Each gives whether a cycle has at most one, and the group, or -1 for the event's own. */
#define RATE_MANY false, -1
#define RATE_ONE true, -1
#define RATE_ONE_OF(other) true, VPMU_EVENT_##other
#define EXPAND_RATE(number, rate) RATE_MEMBERS(number, rate)
#define RATE_MEMBERS(number, one, other) .one_a_cycle = (one), .group = (other) < 0 ? (number) : (other)

#define SCOPE_CORE true
#define SCOPE_THREAD false

static const struct vpmu_base_event_info rows[] = {
#define VPMU_EVENT_ROW(number, id, name, fidelity, instrumentation, rate, scope) \
	[number] = { name, VPMU_FIDELITY_##fidelity, VPMU_INSTRUMENT_##instrumentation, \
		     EXPAND_RATE(number, RATE_##rate), .siblings_add_up = SCOPE_##scope },
#include <vpmu/event-list.h>
#undef VPMU_EVENT_ROW
};

#define VPMU_EVENT_ROW(number, id, ...) \
	_Static_assert((number) < VPMU_EVENT_LIMIT && ((number) < 61 || (number) > 63), \
		       #id " has a number that no event may have");
#include <vpmu/event-list.h>
#undef VPMU_EVENT_ROW
/* clang-format on */

const struct vpmu_base_event_info *vpmu_base_event(enum vpmu_event event)
{
	return (size_t)event < ARRAY_SIZE(rows) && rows[event].name ? &rows[event] : NULL;
}
