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
#include "qemu/x86/page-cache.h"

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
	if (vm_model)
		error_setg(errp, "the other CPUs have a PMU: add vpmu=NAME to -cpu");
	else if (settings.given && !monitor_object_exists())
		error_setg(errp, "vpmu-source, vpmu-filter and vpmu-smt need a PMU or a monitor: "
				 "add vpmu=NAME to -cpu");
	else
		return true;
	return false;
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

static void set_vm_up(const struct vpmu_model *model)
{
	struct vpmu_error error;

	vm = vpmu_kvm_new(kvm_state->fd, kvm_state->vmfd, model, &error);
	if (!vm)
		give_up(&error);
	vm_model = model;
	page_cache_init();
}

bool kvm_vpmu_prepare(X86CPU *cpu, const struct vpmu_model *model, Error **errp)
{
	if (!check_options(cpu, model, errp) || !drop_nesting(&cpu->env, errp))
		return false;
	cpu->enable_pmu = false;
	if (vm)
		return true;

	set_vm_up(model);
	if (kvm_install_msr_filters(kvm_state)) {
		error_setg(errp, "cannot filter the PMU's MSRs");
		return false;
	}
	return true;
}

int kvm_vpmu_set_msr_filter(KVMState *state, struct kvm_msr_filter *filter)
{
	struct vpmu_error error;

	if (!vm_model)
		return kvm_vm_ioctl(state, KVM_X86_SET_MSR_FILTER, filter);
	if (vpmu_kvm_set_msr_filter(vm, filter, &error))
		return 0;
	warn_once(NULL, error.message);
	return -EINVAL;
}

bool kvm_vpmu_allows_debugger(void)
{
	if (vm_model)
		warn_once(NULL, "under KVM the PMU needs the breakpoints; use gdb with -accel tcg");
	return !vm_model;
}

static bool read_memory(void *cpu, uint64_t address, void *data, size_t size)
{
	return page_cache_read(cpu, address, data, size);
}

static void name_absent_event(void *cpu, const char *event)
{
	warn_of_absent_event(X86_CPU(cpu)->vpmu, event);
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
		.opaque = cpu,
		.read_memory = read_memory,
		.log = warn_once,
		.absent_event = name_absent_event,
		.spoilt = spoil_the_run,
	};
	struct vpmu_error error;

	/* The host can measure a guest that has KVM's own PMU, or none. */
	if (!guest && !monitor_object_exists())
		return;
	if (!vm)
		set_vm_up(NULL);
	cpu->vpmu_kvm = vpmu_kvm_vcpu_new(vm, &config, &error);
	if (!cpu->vpmu_kvm)
		give_up(&error);
	if (guest) {
		guest->kvm = cpu->vpmu_kvm;
		guest->pmu = vpmu_kvm_pmu(guest->kvm);
		guest_pmu_attach(guest, vm_model, threads, &error_fatal);
		x86_raise_cpuid_level(cpu);
	}
	monitor_object_add_cpu(CPU(cpu));
}

bool kvm_vpmu_amend_cpuid(X86CPU *cpu, struct kvm_cpuid2 *table, uint32_t capacity)
{
	return vpmu_kvm_amend_cpuid(cpu->vpmu->kvm, table, capacity);
}

void kvm_vpmu_destroy_vcpu(X86CPU *cpu)
{
	monitor_object_remove_cpu(CPU(cpu));
	if (cpu->vpmu)
		guest_pmu_detach(cpu->vpmu);
	g_clear_pointer(&cpu->vpmu_kvm, vpmu_kvm_vcpu_free);
	g_clear_pointer(&cpu->vpmu, g_free);
}

/* The source kicks with QEMU's own signal, but only QEMU leaves one of these marks first. */
static bool take_sources_kick(CPUState *cpu)
{
	bool ours;

	qatomic_set(&cpu->kvm_run->immediate_exit, 0);
	smp_mb();
	ours = !qatomic_read(&cpu->thread_kicked) && !qatomic_read(&cpu->exit_request);
	if (!ours)
		qatomic_set(&cpu->kvm_run->immediate_exit, 1);
	return ours;
}

int kvm_vpmu_run(CPUState *cpu)
{
	CPUX86State *env = cpu_env(cpu);
	struct vpmu_kvm_vcpu *vcpu = env_archcpu(env)->vpmu_kvm;
	enum vpmu_kvm_exit outcome = VPMU_KVM_HANDLED;
	int result = 0;

	if (!vcpu)
		return kvm_vcpu_ioctl(cpu, KVM_RUN, 0);
	while (outcome == VPMU_KVM_HANDLED) {
		bool kicked;

		vpmu_kvm_before_run(vcpu);
		/* As in QEMU's own loop: a request from this thread comes with no signal. */
		if (qatomic_read(&cpu->exit_request))
			qatomic_set(&cpu->kvm_run->immediate_exit, 1);
		result = kvm_vcpu_ioctl(cpu, KVM_RUN, 0);
		kicked = result == -EINTR && take_sources_kick(cpu);
		/* It decides which memory the front end and the monitor read. */
		env->hflags = deposit32(env->hflags, HF_SMM_SHIFT, 1,
					!!(cpu->kvm_run->flags & KVM_RUN_X86_SMM));
		vpmu_kvm_after_run(vcpu);
		if (!kicked)
			outcome = result ? VPMU_KVM_UNCLAIMED : vpmu_kvm_handle_exit(vcpu);
	}
	return outcome == VPMU_KVM_FAILED ? -ECANCELED : result;
}
