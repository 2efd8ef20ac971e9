// SPDX-License-Identifier: MIT
/* Which models there are, and which CPUs they go with. */
#include <string.h>

#include "models/cell.h"
#include "models/itanium.h"
#include "models/netburst.h"
#include "models/power.h"

const struct vpmu_model *const all_models[] = {
	&intel_core2, &intel_haswell, &intel_skylake,  &intel_icelake, &amd_k8,
	&amd_zen2,    &amd_zen4,      &ibm_power8,     &ibm_power9,    &ibm_power10,
	&intel_p4,    &ibm_cell,      &intel_itanium2, NULL,
};

/* Family 6, grouped by the encodings of the events that are not absent. */
static const struct {
	const struct vpmu_model *pmu;
	uint8_t cpu_models[20];
} intel_cpus[] = {
	{ &intel_core2, { 0x0f, 0x16, 0x17, 0x1d } },
	/* Nehalem to Broadwell */
	{ &intel_haswell,
	  { 0x1a, 0x1e, 0x1f, 0x2e, 0x25, 0x2c, 0x2f, 0x2a, 0x2d, 0x3a, 0x3e, 0x3c, 0x3f, 0x45,
	    0x46, 0x3d, 0x47, 0x4f, 0x56 } },
	{ &intel_skylake, { 0x4e, 0x5e, 0x55, 0x8e, 0x9e, 0xa5, 0xa6 } },
	/* Ice Lake to Granite Rapids. QEMU's early Icelake-Server versions say 0x86. */
	{ &intel_icelake, { 0x6a, 0x6c, 0x7d, 0x7e, 0x86, 0x8c, 0x8d, 0xa7, 0x8f, 0xcf, 0xad } },
};

static const struct vpmu_model *intel_model_for(unsigned int family, unsigned int model)
{
	if (family == 0xf)
		return &intel_p4;
	if (family != 6 || !model || model > UINT8_MAX)
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(intel_cpus); i++) {
		if (memchr(intel_cpus[i].cpu_models, (int)model, sizeof(intel_cpus[i].cpu_models)))
			return intel_cpus[i].pmu;
	}
	return NULL;
}

static const struct vpmu_model *amd_model_for(unsigned int family, unsigned int model)
{
	bool zen3 = family == 0x19 && (model < 0x10 || (model >= 0x20 && model < 0x60));

	if (family < 6)
		return NULL;
	if (family < 0x17)
		return &amd_k8;
	return family < 0x19 || zen3 ? &amd_zen2 : &amd_zen4;
}

const struct vpmu_model *vpmu_x86_model_for_cpu(enum vpmu_vendor vendor, unsigned int family,
						unsigned int model)
{
	return vendor == VPMU_VENDOR_INTEL ? intel_model_for(family, model) :
					     amd_model_for(family, model);
}
