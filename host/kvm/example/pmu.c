// SPDX-License-Identifier: MIT
/* All that a VMM does to give its guest a PMU. */
#include <err.h>
#include <stdlib.h>

#include "pmu.h"

static void name_absent_event(void *machine, const char *event)
{
	static bool named;

	(void)machine;
	/* A guest can cause any number of these calls. */
	if (!named)
		warnx("event %s is absent and counts 0; others may be too", event);
	named = true;
}

struct vpmu_kvm_vcpu *add_vcpu_with_pmu(struct machine *machine, const char *name)
{
	const struct vpmu_model *model = vpmu_model_find(name);
	struct vpmu_kvm_vcpu_config config = {
		.size = sizeof(config),
		.kick_signal = KICK_SIGNAL,
		.opaque = machine,
		.read_memory = machine_read_memory,
		.log = machine_log,
		.absent_event = name_absent_event,
	};
	struct vpmu_kvm_vcpu *vcpu;
	struct vpmu_error error;
	struct vpmu_kvm *vm;

	if (!model)
		errx(EXIT_VMM_FAILED, "unknown PMU; 'vpmu list pmus' names them");

	/* Once for the VM, before it has any vCPU. */
	vm = vpmu_kvm_new(machine->kvm_fd, machine->vm_fd, model, &error);
	if (!vm || !vpmu_kvm_set_msr_filter(vm, &machine->msr_filter, &error))
		errx(EXIT_VMM_FAILED, "%s", error.message);

	/* For each vCPU, on the thread that will run it. */
	machine_add_vcpu(machine);
	config.fd = machine->vcpu_fd;
	config.run = machine->run;
	vcpu = vpmu_kvm_vcpu_new(vm, &config, &error);
	if (!vcpu)
		errx(EXIT_VMM_FAILED, "%s", error.message);
	if (!vpmu_kvm_amend_cpuid(vcpu, machine->cpuid, MAX_CPUID_ENTRIES))
		errx(EXIT_VMM_FAILED, "the CPUID table has no room for the PMU's leaf");
	return vcpu;
}

void run_with_pmu(struct machine *machine, struct vpmu_kvm_vcpu *vcpu)
{
	enum vpmu_kvm_exit result = VPMU_KVM_HANDLED;

	while (result == VPMU_KVM_HANDLED) {
		bool exited;

		vpmu_kvm_before_run(vcpu);
		exited = machine_run(machine);
		vpmu_kvm_after_run(vcpu);
		if (exited)
			result = vpmu_kvm_handle_exit(vcpu);
	}
	if (result == VPMU_KVM_FAILED)
		exit(EXIT_VMM_FAILED);
}
