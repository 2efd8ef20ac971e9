// SPDX-License-Identifier: MIT
/*
 * A KVM without hardware virtualization, such as PVM, gives ring 0 to KVM's instruction emulator.
 * That lacks instructions which Linux needs, and is so slow that Linux takes minutes to reach one.
 */
#include <vpmu/kvm.h>

#include "sources/error.h"
#include "sources/trial-vm.h"

static const struct {
	const char *name;
	struct trial_code code;
} steps[] = {
	/* The slab allocator's. Its operand is -16(%rsp). */
	{ "CMPXCHG16B", { .bytes = { 0xf0, 0x48, 0x0f, 0xc7, 0x4c, 0x24, 0xf0 }, .size = 7 } },
	/* Linux patches its own code with this. */
	{ "INT3", { .bytes = { 0xcc }, .size = 1 } },
	{ "FWAIT", { .bytes = { 0x9b }, .size = 1 } },
};

bool vpmu_kvm_probe_for_linux(int kvm_fd, struct vpmu_error *error)
{
	struct trial_vm vm;
	bool works = trial_vm_open(&vm, kvm_fd, error);

	for (size_t i = 0; works && i < sizeof(steps) / sizeof(*steps); i++)
		works = (trial_vm_load(&vm, &steps[i].code, 0) && trial_vm_run(&vm) &&
			 trial_vm_wrote_to(&vm, TRIAL_PORT_DONE)) ||
			host_refuse(
				error,
				"this host's KVM cannot run Linux: it fails at %s in kernel mode, as a KVM in software such as PVM does; use a host with hardware virtualization, or --accel tcg",
				steps[i].name);
	trial_vm_close(&vm);
	return works;
}
