// SPDX-License-Identifier: MIT
#include "base/text.h"
#include "vm/guest-parts.h"
#include "vm/qemu-args.h"

void qemu_option(GPtrArray *args, const char *option, const char *format, ...)
{
	va_list values;

	strings_add(args, "%s", option);
	va_start(values, format);
	g_ptr_array_add(args, g_strdup_vprintf(format, values));
	va_end(values);
}

char *qemu_escape(const char *text)
{
	GString *escaped = g_string_new(text);

	g_string_replace(escaped, ",", ",,", 0);
	return g_string_free(escaped, FALSE);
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
	const struct vpmu_model_info *model = vpmu_model_info(vm_cpu_model(config));
	GString *option = g_string_new(config->kvms_pmu ? "host" : model->qemu_cpu);

	g_string_append(option, architecture_of(config->pmu)->cpu_properties);
	if (config->pmu)
		g_string_append_printf(option, ",vpmu=%s", model->name);
	else
		g_string_append(option, config->kvms_pmu ? ",pmu=on" : ",pmu=off");
	/* Under KVM it would be the host's, and a guest would look for that vendor's PMU. */
	if (config->pmu && config->kvm)
		g_string_append_printf(option, ",vendor=%s", model->cpuid_vendor);
	if (config->strict_events)
		g_string_append(option, ",vpmu-strict-events=on");
	/* The model would make Linux boot several times slower, and nobody times that. */
	if (config->model_clock)
		g_string_append_printf(option, ",vpmu-clock=model%s",
				       config->runs_command ? "-after-boot" : "");
	append_list(option, "vpmu-quirks", config->quirks);
	core_append_properties(&config->core, vm_cpu_model(config), option);
	return with_properties(option, config->cpu_properties);
}

GPtrArray *qemu_machine_args(const struct vm_config *config)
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
		qemu_option(args, "-icount", "shift=%d%s",
			    architecture->has_ticks_of_its_own ?
				    0 :
				    g_bit_nth_msf(config->variation.clock_rate ?: 1, -1),
			    config->deterministic ? ",sleep=off" : "");
	if (config->deterministic) {
		qemu_option(args, "-seed", "1");
		qemu_option(args, "-rtc", "base=" DETERMINISTIC_DATE ",clock=vm");
		/* With ioeventfd, another thread would serve requests, whenever it ran. */
		qemu_option(args, "-global", "virtio-serial-pci.ioeventfd=off");
	}
	return args;
}
