// SPDX-License-Identifier: MIT
/* The names of events and of fidelities. */
#include <vpmu/event.h>

#include "core/util.h"

const char *vpmu_event_name(enum vpmu_event event)
{
	const struct vpmu_base_event_info *row = vpmu_base_event(event);

	return row ? row->name : NULL;
}

const char *vpmu_fidelity_name(enum vpmu_fidelity fidelity)
{
	static const char *const names[] = {
		[VPMU_FIDELITY_EXACT] = "exact",   [VPMU_FIDELITY_MODELLED] = "modelled",
		[VPMU_FIDELITY_TIMED] = "timed",   [VPMU_FIDELITY_HARDWARE] = "hardware",
		[VPMU_FIDELITY_ABSENT] = "absent",
	};

	return (size_t)fidelity < ARRAY_SIZE(names) ? names[fidelity] : NULL;
}
