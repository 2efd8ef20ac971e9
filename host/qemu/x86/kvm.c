// SPDX-License-Identifier: GPL-2.0-or-later
#include "qemu/osdep.h"
#include "cpu.h"
#include "qapi/error.h"
#include "qemu/main-loop.h"
#include "system/kvm.h"
#include "system/kvm_int.h"
#include "target/i386/kvm/kvm_i386.h"

#include "qemu/monitor-object.h"
#include "qemu/pmu-lifecycle.h"
#include "qemu/warnings.h"
#include "qemu/x86/cpuid.h"
#include "qemu/x86/kvm.h"
#include "qemu/x86/memory.h"

#include <vpmu/kvm.h>

/* The accelerator's properties. */
static struct {
	bool given;
	enum vpmu_host_source_kind source;
	enum vpmu_smt_policy smt_policy;
	char *events;
} settings;

/* From the first vCPU on. */
static struct vpmu_kvm *vm;
static const struct vpmu_model *vm_model;

static void set_source(Object *accelerator, const char *value, Error **errp)
{
	const char *name;

	settings.given = true;
	for (settings.source = 0; (name = vpmu_host_source_name(settings.source));
	     settings.source++) {
		if (g_str_equal(name, value))
			return;
	}
	error_setg(errp, "unknown source '%s': vpmu-source takes auto, perf or clock", value);
}

static void set_smt_policy(Object *accelerator, const char *value, Error **errp)
{
	struct vpmu_error error;

	settings.given = true;
	if (!vpmu_smt_policy_find(value, &settings.smt_policy, &error))
		error_setg(errp, "%s", error.message);
}

static void set_events(Object *accelerator, const char *value, Error **errp)
{
	settings.given = true;
	g_free(settings.events);
	settings.events = g_strdup(value);
}

void kvm_vpmu_add_properties(ObjectClass *accelerator)
{
	static const struct {
		const char *name, *description;
		void (*set)(Object *accelerator, const char *value, Error **errp);
	} properties[] = {
		{ "vpmu-source", "Where vpmu's counts come from: auto, perf or clock", set_source },
		{ "vpmu-filter", "The events that a guest may count, such as all:-cycles",
		  set_events },
		{ "vpmu-smt", "How vCPUs share a core's counters: per-thread, split or exclusive",
		  set_smt_policy },
	};

	for (size_t i = 0; i < ARRAY_SIZE(properties); i++) {
		object_class_property_add_str(accelerator, properties[i].name, NULL,
					      properties[i].set);
		object_class_property_set_description(accelerator, properties[i].name,
						      properties[i].description);
	}
}

bool kvm_vpmu_check_absence(Error **errp)
{
	if (settings.given || vm)
		error_setg(errp, "%s: add vpmu=NAME to -cpu",
			   vm ? "the other CPUs have a PMU" :
				"vpmu-source, vpmu-filter and vpmu-smt need a PMU");
	return !settings.given && !vm;
}

/* The front end hides these from the guest, so QEMU must not count on them. */
static bool drop_nesting(CPUX86State *env, Error **errp)
{
	if ((env->user_features[FEAT_1_ECX] & env->features[FEAT_1_ECX] & CPUID_EXT_VMX) ||
	    (env->user_features[FEAT_8000_0001_ECX] & env->features[FEAT_8000_0001_ECX] &
	     CPUID_EXT3_SVM)) {
		error_setg(errp, "under KVM, a guest with vpmu cannot run guests of its own: "
				 "leave out vmx and svm, or use -accel tcg");
		return false;
	}
	env->features[FEAT_1_ECX] &= ~CPUID_EXT_VMX;
	env->features[FEAT_8000_0001_ECX] &= ~CPUID_EXT3_SVM;
	return true;
}

static bool check_options(const X86CPU *cpu, const struct vpmu_model *model, Error **errp)
{
	g_autofree char *quirks = g_ascii_strdown(cpu->vpmu_properties.quirks ?: "", -1);

	if (cpu->vpmu_properties.trace)
		error_setg(errp, "a trace of physical counters would not replay: "
				 "leave out vpmu-trace, or use -accel tcg");
	else if (strstr(quirks, "sibling-leak"))
		error_setg(errp, "under KVM a vCPU cannot count its sibling's events: "
				 "leave out sibling-leak, or use -accel tcg");
	else if (first_cpu && vm_model != model)
		error_setg(errp, "under KVM all CPUs need the same PMU: give vpmu=NAME with -cpu");
	else
		return true;
	return false;
}

/* The host falls short. On a vCPU's new thread there is nobody to return that to. */
static G_NORETURN void give_up(const struct vpmu_error *error)
{
	fprintf(stderr, "vpmu: %s\n", error->message);
	exit(EXIT_VPMU_FAILED);
}

bool kvm_vpmu_prepare(X86CPU *cpu, const struct vpmu_model *model, Error **errp)
{
	struct vpmu_error error;

	if (!check_options(cpu, model, errp) || !drop_nesting(&cpu->env, errp))
		return false;
	cpu->enable_pmu = false;
	if (vm)
		return true;

	vm = vpmu_kvm_new(kvm_state->fd, kvm_state->vmfd, model, &error);
	if (!vm)
		give_up(&error);
	vm_model = model;
	if (kvm_install_msr_filters(kvm_state)) {
		error_setg(errp, "cannot filter the PMU's MSRs");
		return false;
	}
	return true;
}

int kvm_vpmu_set_msr_filter(KVMState *state, struct kvm_msr_filter *filter)
{
	struct vpmu_error error;

	if (!vm)
		return kvm_vm_ioctl(state, KVM_X86_SET_MSR_FILTER, filter);
	if (vpmu_kvm_set_msr_filter(vm, filter, &error))
		return 0;
	warn_once(NULL, error.message);
	return -EINVAL;
}

bool kvm_vpmu_allows_debugger(void)
{
	if (vm)
		warn_once(NULL, "under KVM the PMU needs the breakpoints; use gdb with -accel tcg");
	return !vm;
}

static bool read_memory(void *opaque, uint64_t address, void *data, size_t size)
{
	return x86_read_physical(((GuestPMU *)opaque)->cpu, address, data, size);
}

void kvm_vpmu_init_vcpu(X86CPU *cpu)
{
	unsigned int threads = cpu->env.topo_info.threads_per_core;
	GuestPMU *guest = cpu->vpmu;
	struct vpmu_kvm_vcpu_config config = {
		.size = sizeof(config),
		.threads_per_core = threads,
		.fd = CPU(cpu)->kvm_fd,
		.kick_signal = SIG_IPI,
		.run = CPU(cpu)->kvm_run,
		.source = settings.source,
		.smt_policy = settings.smt_policy,
		.events = settings.events,
		.opaque = guest,
		.read_memory = read_memory,
		.log = warn_once,
		.absent_event = warn_of_absent_event,
	};
	struct vpmu_error error;

	guest->kvm = vpmu_kvm_vcpu_new(vm, &config, &error);
	if (!guest->kvm)
		give_up(&error);
	guest->pmu = vpmu_kvm_pmu(guest->kvm);
	guest_pmu_attach(guest, vm_model, threads, &error_fatal);
	x86_raise_cpuid_level(cpu);
	monitor_object_add_cpu(CPU(cpu));
}

bool kvm_vpmu_amend_cpuid(X86CPU *cpu, struct kvm_cpuid2 *table, uint32_t capacity)
{
	return vpmu_kvm_amend_cpuid(cpu->vpmu->kvm, table, capacity);
}

void kvm_vpmu_destroy_vcpu(X86CPU *cpu)
{
	monitor_object_remove_cpu(CPU(cpu));
	guest_pmu_detach(cpu->vpmu);
	vpmu_kvm_vcpu_free(cpu->vpmu->kvm);
	g_clear_pointer(&cpu->vpmu, g_free);
}

void kvm_vpmu_before_run(X86CPU *cpu)
{
	vpmu_kvm_before_run(cpu->vpmu->kvm);
}

void kvm_vpmu_after_run(X86CPU *cpu)
{
	vpmu_kvm_after_run(cpu->vpmu->kvm);
}

bool kvm_vpmu_handle_exit(X86CPU *cpu, int *result)
{
	enum vpmu_kvm_exit exit = vpmu_kvm_handle_exit(cpu->vpmu->kvm);

	*result = exit == VPMU_KVM_FAILED ? -1 : 0;
	return exit != VPMU_KVM_UNCLAIMED;
}
