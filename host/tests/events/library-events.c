// SPDX-License-Identifier: MIT
/* Prints each event that libpfm4 encodes, alone or with one unit mask, and its two codes. */
#include <inttypes.h>
#include <perfmon/pfmlib.h>
#include <stdio.h>

static void print_codes(const char *event, const char *mask)
{
	uint64_t codes[4] = { 0 };
	pfm_pmu_encode_arg_t request = { .size = sizeof(request), .codes = codes, .count = 4 };
	char name[256];

	snprintf(name, sizeof(name), "%s%s%s", event, *mask ? ":" : "", mask);
	if (pfm_get_os_event_encoding(name, PFM_PLM3, PFM_OS_NONE, &request) == PFM_SUCCESS)
		printf("%s %#" PRIx64 " %#" PRIx64 "\n", name, codes[0], codes[1]);
}

static void print_event(int index)
{
	pfm_event_attr_info_t attribute = { .size = sizeof(attribute) };
	pfm_event_info_t event = { .size = sizeof(event) };

	pfm_get_event_info(index, PFM_OS_NONE, &event);
	print_codes(event.name, "");
	for (int i = 0; pfm_get_event_attr_info(index, i, PFM_OS_NONE, &attribute) == PFM_SUCCESS;
	     i++)
		if (attribute.type == PFM_ATTR_UMASK)
			print_codes(event.name, attribute.name);
}

int main(void)
{
	if (pfm_initialize() != PFM_SUCCESS)
		return 1;
	for (int number = 0; number < PFM_PMU_MAX; number++) {
		pfm_pmu_info_t pmu = { .size = sizeof(pmu) };

		if (pfm_get_pmu_info(number, &pmu) != PFM_SUCCESS || !pmu.is_present)
			continue;
		for (int i = pmu.first_event; i >= 0; i = pfm_get_event_next(i))
			print_event(i);
	}
	return 0;
}
