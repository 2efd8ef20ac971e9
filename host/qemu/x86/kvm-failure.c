// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * When KVM fails, QEMU dumps the vCPU and pauses, and sends no event that tells this from any other
 * pause. The vpmu command waits for this line instead.
 */
#include "qemu/osdep.h"
#include "qemu/error-report.h"
#include "qemu/module.h"
#include "system/runstate.h"

#include "qemu/messages.h"

static void announce_failure(void *opaque, bool running, RunState state)
{
	if (state == RUN_STATE_INTERNAL_ERROR)
		error_report(KVM_FAILED);
}

static void watch_for_failure(void)
{
	qemu_add_vm_change_state_handler(announce_failure, NULL);
}

type_init(watch_for_failure)
