// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Measuring tools read these beside the PMU's registers, some without asking CPUID. QEMU has none
 * of them and reads 0, which would pass for a measurement.
 */
#include "qemu/osdep.h"
#include "cpu.h"

#include "x86-pmu.h"

enum meter {
	ENERGY,
	TEMPERATURE,
	FREQUENCY,
	RETIRED,
	UNCORE,
	METERS
};

static const char *const names[METERS] = {
	[ENERGY] = "energy counters (RAPL)",
	[TEMPERATURE] = "temperature sensors",
	[FREQUENCY] = "clock counters APERF and MPERF",
	[RETIRED] = "fixed instruction counters (IRPerfCount)",
	[UNCORE] = "uncore counters",
};

static const struct {
	uint32_t first, last;
	enum meter meter;
} ranges[] = {
	{ 0xe7, 0xe8, FREQUENCY },
	{ 0x19c, 0x19c, TEMPERATURE },
	{ 0x1b1, 0x1b1, TEMPERATURE },
	{ 0x394, 0x395, UNCORE },
	{ 0x3b0, 0x3b3, UNCORE },
	{ 0x611, 0x611, ENERGY },
	{ 0x619, 0x619, ENERGY },
	{ 0x639, 0x639, ENERGY },
	{ 0x641, 0x641, ENERGY },
	{ 0x64d, 0x64d, ENERGY },
	{ 0x700, 0x76f, UNCORE },
	{ 0xe00, 0xfff, UNCORE },
	{ 0xc00000e7, 0xc00000e8, FREQUENCY },
	{ 0xc00000e9, 0xc00000e9, RETIRED },
	{ 0xc001029a, 0xc001029b, ENERGY },
};

void x86_vpmu_name_absent_msr(uint32_t msr)
{
	static bool named[METERS];

	for (size_t i = 0; i < ARRAY_SIZE(ranges); i++)
		if (msr >= ranges[i].first && msr <= ranges[i].last &&
		    !qatomic_xchg(&named[ranges[i].meter], true))
			fprintf(stderr, "vpmu: the %s are absent and read 0\n",
				names[ranges[i].meter]);
}
