// SPDX-License-Identifier: MIT
#include "arch/advice.h"

/* Linux chooses its PMU driver by the CPU's family and model. */
static const struct cpu {
	const char *pmu;
	const char *cpu;
	const char *compiler_option; /* TCG has no AVX-512, so some are for an older CPU */
} cpus[] = {
	{ "core2", "Penryn", "-march=core2" },
	{ "haswell", "Haswell-noTSX", "-march=haswell" },
	{ "skylake", "Skylake-Client-noTSX-IBRS", "-march=skylake" },
	/* Icelake-Server-noTSX has the model number of an Atom. */
	{ "icelake", "Icelake-Server-v4,hle=off,rtm=off", "-march=skylake" },
	/* Family 15, model 6: the last Pentium 4. */
	{ "p4", "kvm64", "-march=nocona" },
	{ "k8", "Opteron_G2", "-march=x86-64" },
	{ "zen2", "EPYC-Rome", "-march=znver2" },
	{ "zen4", "EPYC-Genoa", "-march=znver3" },
	{ "power8", "power8", "-mcpu=power8" },
	{ "power9", "power9", "-mcpu=power9" },
	{ "power10", "power10", "-mcpu=power10" },
};

static const struct cpu *find_cpu(const struct vpmu_model *pmu)
{
	const struct cpu *cpu = cpus;

	while (!g_str_equal(cpu->pmu, vpmu_model_info(pmu)->name))
		cpu++;
	return cpu;
}

const char *cpu_for(const struct vpmu_model *pmu)
{
	return find_cpu(pmu)->cpu;
}

const char *compiler_option_for(const struct vpmu_model *pmu)
{
	return find_cpu(pmu)->compiler_option;
}

void advise_older_cpu(GString *text, const struct vpmu_model *model)
{
	g_string_append_printf(text, "; if it was built for a newer CPU, build with %s",
			       compiler_option_for(model));
}
