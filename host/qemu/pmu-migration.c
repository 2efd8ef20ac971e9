// SPDX-License-Identifier: GPL-2.0-or-later
#include "qemu/osdep.h"
#include "cpu.h"
#include "migration/qemu-file-types.h"
#include "migration/vmstate.h"
#include "qemu/cutils.h"
#include "qemu/error-report.h"
#include "system/runstate.h"

#include "qemu/pmu-exclusive.h"
#include "qemu/pmu-migration.h"
#include "qemu/target.h"
#include "qemu/tcg/counting.h"

#include <vpmu/kvm.h>
#include <vpmu/state.h>

static int put_blob(QEMUFile *file, void *opaque, size_t size, const VMStateField *field,
		    JSONWriter *description)
{
	const GuestPMU *guest = opaque;
	size_t length = vpmu_save(guest->pmu, NULL, 0);
	g_autofree uint8_t *blob = g_malloc(length);

	vpmu_save(guest->pmu, blob, length);
	qemu_put_be32(file, length);
	qemu_put_buffer(file, blob, length);
	return 0;
}

static int refuse_state(const GuestPMU *guest, const char *reason)
{
	error_report("cannot load the PMU of vCPU %d: %s", guest->cpu->cpu_index, reason);
	return -EINVAL;
}

static int get_blob(QEMUFile *file, void *opaque, size_t size, const VMStateField *field)
{
	GuestPMU *guest = opaque;
	size_t length = qemu_get_be32(file);
	uint8_t blob[VPMU_MAX_STATE_SIZE];
	struct vpmu_error error;

	if (length > sizeof(blob))
		return refuse_state(guest, "the saved state is corrupt: it is too large");
	length = qemu_get_buffer(file, blob, length);
	if (!vpmu_load(guest->pmu, blob, length, &error))
		return refuse_state(guest, error.message);
	if (guest->kvm) {
		vpmu_kvm_restart(guest->kvm);
	} else {
		vpmu_target()->restored(guest);
		tcg_vpmu_restart(guest->cpu);
	}

	if (guest->trace) {
		g_autoptr(GString) hex = qemu_hexdump_line(NULL, blob, length, 0, 0);

		pmu_trace_line(guest->trace, 0, "load %s", hex->str);
	}
	return 0;
}

static const VMStateInfo blob_info = { .name = "vpmu-blob", .get = get_blob, .put = put_blob };

/* The blob has its own version, so this one need never change. */
static VMStateDescription vmstate_vpmu = {
	.name = "vpmu",
	.version_id = 1,
	.minimum_version_id = 1,
	.fields =
		(const VMStateField[]){
			{ .name = "state", .info = &blob_info, .flags = VMS_SINGLE },
			VMSTATE_END_OF_LIST(),
		},
};

/*
 * The last instruction may have overflowed a counter. Its interrupt must reach the CPU and its
 * interrupt controller before their state is saved, which is before ours.
 */
static void sync_on_stop(void *opaque, bool running, RunState state)
{
	GuestPMU *guest = opaque;

	if (running)
		return;
	if (guest->kvm)
		vpmu_kvm_settle(guest->kvm);
	else if (guest->sibling)
		guest_pmu_sync_core(guest);
	else
		tcg_vpmu_sync(guest->cpu, NULL);
	if (guest->trace)
		pmu_trace_events(guest->trace);
}

void guest_pmu_register_state(GuestPMU *guest)
{
	guest->stop_handler = qemu_add_vm_change_state_handler(sync_on_stop, guest);
	vmstate_vpmu.subsections = vpmu_target()->subsections;
	vmstate_register(NULL, guest->cpu->cpu_index, &vmstate_vpmu, guest);
}

void guest_pmu_unregister_state(GuestPMU *guest)
{
	vmstate_unregister(NULL, &vmstate_vpmu, guest);
	qemu_del_vm_change_state_handler(guest->stop_handler);
}
