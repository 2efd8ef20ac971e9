// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A PC that crashes just resets. With this device, which the guest cannot see, QEMU takes that for
 * a panic, as it does a POWER guest's crash, and does what -action panic= says.
 */
#include "qemu/osdep.h"
#include "exec/address-spaces.h"
#include "exec/memory.h"
#include "hw/core/cpu.h"
#include "hw/qdev-properties.h"
#include "qemu/error-report.h"
#include "qemu/main-loop.h"
#include "system/hw_accel.h"
#include "system/runstate-action.h"
#include "system/runstate.h"

#include "qemu/messages.h"
#include "qemu/x86/crash-detector.h"

#define RESET_VECTOR 0xfffffff0
/* In the BIOS data area. */
#define RESET_FLAG 0x472
#define WARM_RESET 0x1234

#define TYPE_CRASH_DETECTOR "vpmu-crash-detector"
OBJECT_DECLARE_SIMPLE_TYPE(CrashDetector, CRASH_DETECTOR)

struct CrashDetector {
	DeviceState parent;
	char *panic_reset; /* "warm" or "cold", as in a Linux guest's reboot=panic_warm; or NULL */
};

static const CrashDetector *active_detector(void)
{
	if (panic_action == PANIC_ACTION_NONE)
		return NULL;
	return CRASH_DETECTOR(object_resolve_path_type("", TYPE_CRASH_DETECTOR, NULL));
}

static const char *kind_of_reset(void)
{
	return address_space_lduw_le(&address_space_memory, RESET_FLAG, MEMTXATTRS_UNSPECIFIED,
				     NULL) == WARM_RESET ?
		       "warm" :
		       "cold";
}

bool x86_intercept_reset(void)
{
	BQL_LOCK_GUARD();
	const CrashDetector *detector = active_detector();

	if (!detector || g_strcmp0(detector->panic_reset, kind_of_reset()) != 0)
		return false;
	error_report(CRASHED "Linux panicked");
	qemu_system_guest_panicked(NULL);
	return true;
}

bool x86_intercept_triple_fault(CPUState *cpu)
{
	BQL_LOCK_GUARD();
	vaddr address;

	if (!active_detector())
		return false;
	/* The flag starts out as cold, so only a warm one shows that Linux has set it. */
	if (g_str_equal(kind_of_reset(), "warm") && x86_intercept_reset())
		return true;
	cpu_synchronize_state(cpu);
	address = cpu->cc->get_pc(cpu);
	/* On AMD, KVM has reset the vCPU already. */
	if (address == RESET_VECTOR)
		error_report(CRASHED "triple fault on CPU %d", cpu->cpu_index);
	else
		error_report(CRASHED "triple fault on CPU %d at 0x%" VADDR_PRIx, cpu->cpu_index,
			     address);
	qemu_system_guest_panicked(NULL);
	return true;
}

static const Property properties[] = {
	DEFINE_PROP_STRING("panic-reset", CrashDetector, panic_reset),
};

static void class_init(ObjectClass *class, void *data)
{
	DeviceClass *device = DEVICE_CLASS(class);

	device->desc = "Takes an x86 guest's crash for a panic";
	device->hotpluggable = false;
	device_class_set_props(device, properties);
	set_bit(DEVICE_CATEGORY_MISC, device->categories);
}

static const TypeInfo types[] = {
	{ .name = TYPE_CRASH_DETECTOR,
	  .parent = TYPE_DEVICE,
	  .instance_size = sizeof(CrashDetector),
	  .class_init = class_init },
};

DEFINE_TYPES(types)
