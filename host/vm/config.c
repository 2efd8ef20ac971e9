// SPDX-License-Identifier: MIT
#include <vpmu/quirk.h>
#include "base/error.h"
#include "base/text.h"
#include "vm/config.h"
#include "vm/kvm-host.h"

void vm_config_init(struct vm_config *config)
{
	*config = (struct vm_config){
		.pmu = vpmu_model_find(DEFAULT_PMU),
		.threads = 1,
		.quirks = strings_new(),
		.core.changes = strings_new(),
		.cpu_properties = strings_new(),
		.kvm_properties = strings_new(),
		.qemu_args = strings_new(),
		.kernel_args = strings_new(),
		.kernel = DEFAULT_KERNEL,
		.writable = strings_new(),
		.throwaway = strings_new(),
		.env = strings_new(),
		.sysctls = strings_new(),
		.published = g_array_new(FALSE, FALSE, sizeof(struct published_port)),
	};
}

void vm_config_free(struct vm_config *config)
{
	GPtrArray *arrays[] = { config->quirks,	     config->cpu_properties, config->qemu_args,
				config->kernel_args, config->writable,	     config->env,
				config->sysctls,     config->kvm_properties, config->core.changes,
				config->throwaway };

	for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
		g_ptr_array_unref(arrays[i]);
	g_array_unref(config->published);
	g_free(config->checkout);
	vpmu_core_free(config->core.core);
}

const struct vpmu_model *vm_cpu_model(const struct vm_config *config)
{
	if (config->kvms_pmu && vpmu_host_model())
		return vpmu_host_model();
	return config->pmu ?: vpmu_model_find(DEFAULT_PMU);
}

bool check_quirks(const struct vpmu_model *model, const GPtrArray *quirks, GError **error)
{
	struct vpmu_error cause;

	for (guint i = 0; i < quirks->len; i++) {
		if (!model)
			return fail_with(error, "--quirk needs a PMU of vpmu's; give --pmu one");
		if (!vpmu_check_quirk(model, quirks->pdata[i], &cause))
			return fail_with(error, "%s; see 'vpmu list quirks'", cause.message);
	}
	return true;
}

static bool check_machine(const struct vm_config *config, GError **error)
{
	const struct architecture *architecture = architecture_require(config->pmu, error);

	if (!architecture)
		return false;
	if (config->kvm && architecture->foreign)
		return fail_with(error, "%s guests run under emulation only; use --accel tcg",
				 architecture->name);
	if (config->memory_mib % architecture->memory_step_mib)
		return fail_with(error, "a %s guest's memory comes in steps of %uM; round --mem up",
				 architecture->name, architecture->memory_step_mib);
	if (architecture->most_threads % config->threads)
		return fail_with(
			error,
			"a %s core cannot have %u threads; give --threads a power of two, up to %u",
			architecture->name, config->threads, architecture->most_threads);
	return true;
}

static bool check_shared_pmu(const struct vm_config *config, GError **error)
{
	const struct vpmu_model_info *pmu = config->pmu ? vpmu_model_info(config->pmu) : NULL;

	if (!pmu || !pmu->sharing_threads)
		return true;
	if (config->threads > pmu->sharing_threads)
		return fail_with(
			error,
			"a core with %s has at most %u threads; give --threads a smaller number",
			pmu->name, pmu->sharing_threads);
	return !config->kvm ||
	       fail_with(error, "%s does not run under KVM; use --accel tcg", pmu->name);
}

static bool check_core(struct vm_config *config, GError **error)
{
	struct core_choice *choice = &config->core;

	if (config->kvm)
		return (!choice->name && !choice->changes->len && !config->model_clock) ||
		       fail_with(error,
				 "--core, --geometry and --clock need emulation; use --accel tcg");
	if (!core_settle(choice, vm_cpu_model(config), error))
		return false;
	return choice->core || !config->model_clock ||
	       fail_with(error, "--clock model needs a core, which %s; see 'vpmu list cores'",
			 choice->name ? "flat is not" : "this PMU lacks");
}

static bool check_combinations(const struct vm_config *config, GError **error)
{
	const char *repeats = config->model_clock ? "--clock model" : "--deterministic";

	if (config->cpus % config->threads)
		return fail_with(
			error,
			"%u vCPUs make no whole cores of %u threads; give --smp a multiple of --threads",
			config->cpus, config->threads);
	if (config->kvms_pmu && !config->kvm)
		return fail_with(error, "--pmu host is KVM's own PMU; add --accel kvm");
	if (config->kvms_pmu && config->strict_events)
		return fail_with(
			error, "KVM's own PMU tells of no absent event; leave out --strict-events");
	if (config->kvm_properties->len &&
	    !(config->kvm && (config->pmu || config->is_measured || config->control_socket)))
		return fail_with(
			error, "--source, --event-filter and --smt are for a PMU under KVM; %s",
			config->kvm ? "leave out --pmu off or --pmu host" : "add --accel kvm");
	if (config->deterministic && (config->kvm || config->cpus > 1 || config->threads > 1))
		return fail_with(
			error, "%s needs one emulated vCPU; leave out --smp, --threads and --accel",
			repeats);
	if (config->deterministic && config->network)
		return fail_with(
			error,
			"a network keeps a run from repeating; leave out --net and --publish, or %s",
			repeats);
	if (config->kvm && config->icount)
		return fail_with(error, "--icount needs emulation; use --accel tcg");
	return true;
}

bool vm_config_check(struct vm_config *config, GError **error)
{
	if (!check_machine(config, error) || !check_shared_pmu(config, error) ||
	    !check_quirks(config->pmu, config->quirks, error) || !check_core(config, error) ||
	    !check_combinations(config, error))
		return false;
	if (config->kvm && !check_kvm_access(error)) {
		g_prefix_error(error, "cannot use ");
		return false;
	}
	return !config->kvms_pmu || check_kvms_own_pmu(error);
}
