// SPDX-License-Identifier: MIT
/* Turns a configuration into QEMU's options. */
#include <errno.h>
#include <unistd.h>
#include "vm/memory-size.h"
#include "vm/qemu.h"
#include "vm/vm.h"

void vm_config_init(struct vm_config *config)
{
	*config = (struct vm_config){
		.pmu = vpmu_model_find(DEFAULT_PMU),
		.threads = 1,
		.quirks = strings_new(),
		.geometry = strings_new(),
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
				config->sysctls,     config->kvm_properties, config->geometry,
				config->throwaway };

	for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
		g_ptr_array_unref(arrays[i]);
	g_array_unref(config->published);
}

char *kvm_problem(void)
{
	if (!access("/dev/kvm", R_OK | W_OK))
		return NULL;
	return g_strdup_printf("/dev/kvm: %s; %s, or use --accel tcg", g_strerror(errno),
			       errno == ENOENT ? "load the kvm module" : "join the kvm group");
}

/* Ends an option with its properties, and returns its text. */
static char *with_properties(GString *option, const GPtrArray *properties)
{
	for (guint i = 0; i < properties->len; i++) {
		g_autofree char *property = qemu_escape(properties->pdata[i]);

		g_string_append_printf(option, ",%s", property);
	}
	return g_string_free(option, FALSE);
}

static void append_list(GString *option, const char *property, GPtrArray *items)
{
	g_autofree char *list = g_strjoinv("+", (char **)items->pdata);

	if (items->len)
		g_string_append_printf(option, ",%s=%s", property, g_strdelimit(list, ",", '+'));
}

static char *cpu_option(const struct vm_config *config)
{
	const char *pmu = config->pmu ? vpmu_model_info(config->pmu)->name : NULL;
	GString *option = g_string_new(cpu_for(pmu ? config->pmu : vpmu_model_find(DEFAULT_PMU)));

	g_string_append(option, architecture_of(config->pmu)->cpu_properties);
	if (pmu)
		g_string_append_printf(option, ",vpmu=%s", pmu);
	else
		g_string_append(option, ",pmu=off");
	/* Under KVM it would be the host's, and a guest would look for that vendor's PMU. */
	if (pmu && config->kvm)
		g_string_append(option, vpmu_model_info(config->pmu)->vendor == VPMU_VENDOR_INTEL ?
						",vendor=GenuineIntel" :
						",vendor=AuthenticAMD");
	if (config->strict_events)
		g_string_append(option, ",vpmu-strict-events=on");
	if (config->miss_penalties)
		g_string_append(option, ",vpmu-miss-penalties=on");
	append_list(option, "vpmu-quirks", config->quirks);
	append_list(option, "vpmu-geometry", config->geometry);
	return with_properties(option, config->cpu_properties);
}

GPtrArray *vm_qemu_args(const struct vm_config *config)
{
	const struct architecture *architecture = architecture_of(config->pmu);
	g_autofree char *cpu = cpu_option(config);
	g_autofree char *accelerator =
		with_properties(g_string_new(config->kvm ? "kvm" : "tcg"), config->kvm_properties);
	GPtrArray *args = strings_new();

	g_ptr_array_add(args, qemu_path(architecture));
	strings_add(args, "-nodefaults");
	strings_add(args, "-no-user-config");
	strings_add(args, "-no-reboot");
	qemu_option(args, "-display", "none");
	qemu_option(args, "-machine", "%s", architecture->qemu_machine);
	qemu_option(args, "-accel", "%s", accelerator);
	qemu_option(args, "-cpu", "%s", cpu);
	qemu_option(args, "-smp", "%u,sockets=1,threads=%u",
		    config->cpus ? config->cpus : config->threads, config->threads);
	qemu_option(args, "-m", "%" G_GUINT64_FORMAT "M", config->memory_mib ?: FIXED_MEMORY_MIB);
	if (config->icount)
		qemu_option(args, "-icount", "shift=0%s",
			    config->deterministic ? ",sleep=off" : "");
	if (config->deterministic) {
		qemu_option(args, "-seed", "1");
		qemu_option(args, "-rtc", "base=" DETERMINISTIC_DATE ",clock=vm");
		/* With ioeventfd, another thread would serve requests, whenever it ran. */
		qemu_option(args, "-global", "virtio-serial-pci.ioeventfd=off");
	}
	return args;
}
