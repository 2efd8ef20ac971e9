// SPDX-License-Identifier: MIT
#include "models/x86/pebs-record.h"

#include <string.h>

/* One less than the number of branches that a record holds. */
#define LAST_BRANCH_SHIFT 24
#define LAST_BRANCH (UINT64_C(0xff) << LAST_BRANCH_SHIFT)
#define RECORD_SIZE_SHIFT 48

/* Of formats 2 and 3. */
enum record_word {
	RECORD_FLAGS,
	RECORD_IP,
	RECORD_GENERAL0,
	RECORD_STATUS = RECORD_GENERAL0 + 16,
	RECORD_ADDRESS,
	RECORD_SOURCE,
	RECORD_LATENCY,
	RECORD_CAUSE,
	RECORD_TSX,
	RECORD_TSC, /* from format 3 */
	RECORD_WORDS,
};

uint64_t pebs_data_cfg_bits(const struct vpmu_model *model)
{
	return GROUP_MEMORY | GROUP_GENERAL | GROUP_VECTORS |
	       bits_if(model_has(model, INTEL_LBR), GROUP_BRANCHES | LAST_BRANCH);
}

bool pebs_is_adaptive(const struct vpmu *pmu, unsigned int counter)
{
	unsigned int general = pmu->config.model->info.general_counters;

	if (counter < general)
		return pmu->controls[INTEL_EVTSEL0 + counter] & EVTSEL_ADAPTIVE;
	return pmu->controls[INTEL_FIXED_CTRL] >> ((counter - general) * FIXED_CTRL_BITS) &
	       FIXED_ADAPTIVE;
}

uint64_t pebs_groups(const struct vpmu *pmu, unsigned int counter)
{
	if (!pmu_has(pmu, INTEL_ADAPTIVE_PEBS))
		return GROUP_MEMORY | GROUP_GENERAL;
	return bits_if(pebs_is_adaptive(pmu, counter),
		       pmu->controls[INTEL_PEBS_DATA_CFG] & ~LAST_BRANCH);
}

static size_t make_fixed_record(const struct vpmu *pmu, unsigned int counter,
				const struct vpmu_moment *moment, const struct pebs_access *access,
				uint64_t *record)
{
	/* A record has ax, bx, cx, dx, si, di, bp and sp, which is not their encodings' order. */
	static const uint8_t order[] = { 0, 3, 1, 2, 6, 7, 5, 4, 8, 9, 10, 11, 12, 13, 14, 15 };
	bool is_format_2 = pebs_format(pmu->config.model) == 2;

	record[RECORD_FLAGS] = moment->flags;
	record[RECORD_IP] = moment->ip;
	for (size_t i = 0; i < ARRAY_SIZE(order); i++)
		record[RECORD_GENERAL0 + i] = moment->general[order[i]];
	record[RECORD_STATUS] = BIT(counter) | bits_if(is_format_2, pmu->controls[INTEL_STATUS]);
	record[RECORD_ADDRESS] = access->address;
	record[RECORD_SOURCE] = access->source;
	record[RECORD_LATENCY] = access->latency;
	record[RECORD_CAUSE] = moment->cause;
	record[RECORD_TSC] = moment->tsc;
	return is_format_2 ? RECORD_TSC : RECORD_WORDS;
}

static uint64_t *put_words(uint64_t *next, const uint64_t *words, size_t count)
{
	memcpy(next, words, count * sizeof(*words));
	return next + count;
}

/* The newest comes first. */
static uint64_t *put_branches(uint64_t *next, const uint64_t *controls, uint64_t last)
{
	for (uint64_t age = 0; age <= last; age++) {
		uint64_t entry = (controls[INTEL_LBR_TOS] - age) % MAX_LBR_DEPTH;

		*next++ = controls[INTEL_LBR_FROM0 + entry];
		*next++ = controls[INTEL_LBR_TO0 + entry];
		*next++ = controls[INTEL_LBR_INFO0 + entry];
	}
	return next;
}

static size_t make_adaptive_record(const struct vpmu *pmu, unsigned int counter,
				   const struct vpmu_moment *moment,
				   const struct pebs_access *access, uint64_t *record)
{
	uint64_t groups = pebs_groups(pmu, counter), *next = record + 1;

	*next++ = moment->cause;
	*next++ = global_bit(pmu->config.model, counter);
	*next++ = moment->tsc;
	if (groups & GROUP_MEMORY) {
		*next++ = access->address;
		*next++ = access->source;
		*next++ = access->latency;
		*next++ = 0; /* for TSX */
	}
	if (groups & GROUP_GENERAL) {
		*next++ = moment->flags;
		*next++ = moment->ip;
		next = put_words(next, moment->general, ARRAY_SIZE(moment->general));
	}
	if (groups & GROUP_VECTORS)
		next = put_words(next, moment->vectors, ARRAY_SIZE(moment->vectors));
	if (groups & GROUP_BRANCHES) {
		uint64_t last = pmu->controls[INTEL_PEBS_DATA_CFG] >> LAST_BRANCH_SHIFT;

		last = last < MAX_LBR_DEPTH ? last : MAX_LBR_DEPTH - 1;
		next = put_branches(next, pmu->controls, last);
		groups |= last << LAST_BRANCH_SHIFT;
	}
	record[0] = groups | (uint64_t)(next - record) * sizeof(*record) << RECORD_SIZE_SHIFT;
	return (size_t)(next - record);
}

size_t pebs_make_record(const struct vpmu *pmu, unsigned int counter,
			const struct vpmu_moment *moment, const struct pebs_access *access,
			uint64_t *record)
{
	if (pmu_has(pmu, INTEL_ADAPTIVE_PEBS))
		return make_adaptive_record(pmu, counter, moment, access, record);
	return make_fixed_record(pmu, counter, moment, access, record);
}
