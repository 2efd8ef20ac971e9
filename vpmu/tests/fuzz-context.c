// SPDX-License-Identifier: MIT
/* Any bytes are either refused with a reason, or give a context that saves again and runs. */
#include <assert.h>

#include "blob.h"
#include "context-rig.h"

#define FORMAT_OFFSET 8
#define MODE_OFFSET 16
/* To each register. */
#define ADDED_IN_FORMAT_3 (VPMU_MAX_TERMS * sizeof(struct vpmu_term))

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void exercise(struct vm *vm, size_t size, uint8_t format)
{
	uint32_t id = vm->config.mode >= VPMU_COUNT_TASK ? 10 : 0;
	size_t saved = vpmu_context_save(vm->context, NULL, 0);

	assert(format == 2 ? saved >= size && !((saved - size) % ADDED_IN_FORMAT_3) :
			     saved == size);
	if (!vpmu_context_attach(vm->context, vm->machine, id, VPMU_ATTACH_RESUME, NULL))
		return;
	vpmu_context_start(vm->context, VPMU_CURRENT_SET, 0, NULL);
	vpmu_context_restart(vm->context, NULL);
	vm_switch(vm, 0, 10, 10);
	vm_run_for(vm, 0, 40);
	vm_fork(vm, 0, 10, 11);
	vpmu_cpu_exit(vm->cpus[0].cpu);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct vpmu_error error = { "" };
	struct blob blob = { .size = size };
	struct vm vm;

	if (size < MODE_OFFSET + 5 || size > sizeof(blob.bytes))
		return 0;
	memcpy(blob.bytes, data, size);
	seal_with_size(&blob);

	vm_start(&vm, data[MODE_OFFSET] % 4);
	vpmu_context_unref(vm.context);
	vm.context = vpmu_context_load(&vm.config, blob.bytes, size, &error);
	assert(vm.context || *error.message);
	if (vm.context)
		exercise(&vm, size, data[FORMAT_OFFSET]);
	vm_stop(&vm);
	return 0;
}
