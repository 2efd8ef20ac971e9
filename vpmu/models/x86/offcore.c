// SPDX-License-Identifier: MIT
/*
 * The off-core response registers, which choose among the requests that miss L2. A request counts
 * if its kind is selected, and either any response is or both its supplier and its snoop result.
 */
#include "models/x86/offcore.h"

#include "models/x86/intel-registers.h"

#define REQUESTS LOW_BITS(16)
#define DEMAND_READ BIT(0)
#define DEMAND_OWNERSHIP BIT(1)
#define DEMAND_FETCH BIT(2)
#define DEMANDS (DEMAND_READ | DEMAND_OWNERSHIP | DEMAND_FETCH)
/* No prefetch is counted, so these add nothing. Write-backs and the other kinds would. */
#define PREFETCHES UINT64_C(0x7f0)

#define ANY_RESPONSE BIT(16)
#define L3_IN_ANY_STATE (BIT(18) | BIT(19) | BIT(20))

/* clang-format off */
const struct vpmu_field offcore_fields[] = {
	{ "request", 0, 16 }, { "any", 16, 1 }, { "supplier", 17, 14 }, { "snoop", 31, 7 }, { 0 },
};
/* clang-format on */

static const struct offcore_layout *layout_of(const struct vpmu_model *model)
{
	return model->details;
}

int offcore_register_of(const struct vpmu_model *model, uint64_t code)
{
	for (int i = 0; model_has(model, INTEL_OFFCORE) && i < OFFCORE_REGISTERS; i++) {
		if (code == layout_of(model)->codes[i])
			return i;
	}
	return -1;
}

uint64_t offcore_valid_bits(const struct vpmu_model *model)
{
	return layout_of(model)->valid_bits;
}

static struct origin l3_origin(void)
{
	return (struct origin){ L3_IN_ANY_STATE, SNOOP_NOT_NEEDED | SNOOP_MISSED | SNOOP_HIT_CLEAN |
							 SNOOP_FORWARDED | SNOOP_HIT_MODIFIED };
}

static bool takes_all(uint64_t response, struct origin origin)
{
	return (response & ANY_RESPONSE) || !(~response & (origin.suppliers | origin.snoops));
}

static bool takes_part(uint64_t response, struct origin origin)
{
	return !takes_all(response, origin) && (response & origin.suppliers) &&
	       (response & origin.snoops);
}

uint64_t offcore_events(const struct vpmu_model *model, uint64_t response)
{
	struct origin l3 = l3_origin(), memory = layout_of(model)->memory;
	uint64_t requests = bits_if(response & DEMAND_READ, LOAD_LINES) |
			    bits_if(response & DEMAND_OWNERSHIP, STORE_LINES) |
			    bits_if(response & DEMAND_FETCH, FETCH_LINES);

	if (response & REQUESTS & ~(DEMANDS | PREFETCHES))
		return ABSENT;
	if (takes_part(response, l3) || takes_part(response, memory))
		return ABSENT;
	return requests & (bits_if(takes_all(response, l3), FROM_L3) |
			   bits_if(takes_all(response, memory), FROM_MEMORY));
}

/* Each setting of the bits that matter is judged by itself, and the others are left open. */
static void add_responses(const struct pattern_sink *sink, uint64_t response, uint64_t judged)
{
	uint64_t mask = (REQUESTS & ~PREFETCHES) | ANY_RESPONSE | judged;

	for (uint64_t demands = DEMANDS; demands; demands = (demands - 1) & DEMANDS) {
		struct vpmu_event_pattern pattern = {
			.code = { 0, EVTSEL_CODE },
			.qualifier = { response | demands, mask },
			.sum.set = offcore_events(sink->model, response | demands),
		};

		for (int i = 0; pattern.sum.set && i < OFFCORE_REGISTERS; i++) {
			pattern.code.value = layout_of(sink->model)->codes[i];
			sink->visit(sink->opaque, &pattern);
		}
	}
}

void offcore_list_patterns(const struct pattern_sink *sink)
{
	struct origin l3 = l3_origin(), memory = layout_of(sink->model)->memory;
	uint64_t judged = l3.suppliers | l3.snoops | memory.suppliers | memory.snoops;

	add_responses(sink, ANY_RESPONSE, 0);
	for (uint64_t response = judged; response; response = (response - 1) & judged)
		add_responses(sink, response, judged);
}
