// SPDX-License-Identifier: GPL-2.0-or-later
/* QEMU as an embedder of libvpmu-host's monitor. */
#include "qemu/osdep.h"
#include "cpu.h"
#include "exec/memory.h"
#include "qapi/error.h"
#include "qemu/main-loop.h"
#include "qom/object_interfaces.h"
#include "system/cpus.h"
#include "system/runstate.h"

#include "qemu/monitor-object.h"
#include "qemu/target.h"
#include "qemu/tcg/core-model.h"
#include "qemu/tcg/counting.h"
#include "qemu/tcg/probes.h"
#include "qemu/tcg/stops.h"
#include "qemu/tcg/visits.h"
#include "qemu/vm-pause.h"

#include <vpmu/kvm.h>

#define TYPE_VPMU_MONITOR "vpmu-monitor"
#define NO_FD UINT32_MAX

OBJECT_DECLARE_SIMPLE_TYPE(VPMUMonitor, VPMU_MONITOR)

struct VPMUMonitor {
	Object parent;
	char *path;
	uint32_t fd;
	uint16_t doorbell_port;

	struct vpmu_monitor *monitor;
	GHashTable *cpus; /* from a CPUState to its struct vpmu_monitor_cpu */

	MemoryRegion doorbell;
	VMChangeStateEntry *stop_handler;
	bool has_rung;
	bool is_stopping; /* for a hold */
	unsigned int ringer;
	uint64_t note;
};

OBJECT_DEFINE_SIMPLE_TYPE_WITH_INTERFACES(VPMUMonitor, monitor_object, VPMU_MONITOR, OBJECT,
					  { TYPE_USER_CREATABLE }, { NULL })

static VPMUMonitor *the_monitor;

bool monitor_object_exists(void)
{
	return the_monitor;
}

static uint64_t read_clock(void *cpu)
{
	return qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL);
}

static void catch_up(CPUState *cpu)
{
	visits_hand_over(cpu);
	tcg_vpmu_sync(cpu, NULL);
}

/* The object may have been deleted since this was queued. */
static void update(CPUState *cpu, run_on_cpu_data unused)
{
	struct vpmu_monitor_cpu *ours =
		the_monitor ? g_hash_table_lookup(the_monitor->cpus, cpu) : NULL;

	if (!ours)
		return;
	if (cpu->vpmu)
		catch_up(cpu);
	vpmu_monitor_update(ours);
	if (cpu->vpmu)
		tcg_vpmu_replan(cpu);
}

static void request_update(void *cpu)
{
	async_run_on_cpu(cpu, update, RUN_ON_CPU_NULL);
}

static void resume(void *opaque)
{
	vm_start();
}

static void set_probes(void *opaque, const uint64_t *addresses, unsigned int count)
{
	probes_set(addresses, count);
}

static struct vpmu_culprit find_culprit(void *cpu, bool of_cycles, uint32_t random)
{
	const VPMUCounting *c = CPU(cpu)->vpmu;

	if (of_cycles && c->core && c->models)
		return core_model_culprit(c, random);
	return (struct vpmu_culprit){ c->culprit_ip, VPMU_REASONS };
}

static void log_visits(void *cpu, const struct vpmu_visit_request *request)
{
	visits_request(cpu, request);
	tcg_vpmu_replan(cpu);
}

static void set_stops(void *cpu, const struct vpmu_stop *stops, unsigned int count)
{
	stops_set(stops, count);
}

static struct vpmu_watch *watch_of(void *cpu)
{
	return &CPU(cpu)->vpmu->watch;
}

static void hold(void *cpu)
{
	BQL_LOCK_GUARD();
	the_monitor->is_stopping = true;
	the_monitor->ringer = CPU(cpu)->cpu_index;
	vm_pause_from(cpu);
}

static void attach_emulator(VPMUCounting *c, struct vpmu_monitor_cpu *ours)
{
	static const struct vpmu_emulator_ops ops = { find_culprit, log_visits, set_stops, watch_of,
						      hold };

	c->monitor = ours;
	vpmu_emulator_attach(ours, &ops, c->core ? vpmu_timing_cycle_ticks(c->core) : 0);
}

void monitor_object_add_cpu(CPUState *cpu)
{
	const GuestPMU *guest = vpmu_target()->pmu_of(cpu);
	struct vpmu_kvm_vcpu *kvm = vpmu_target()->kvm_of ? vpmu_target()->kvm_of(cpu) : NULL;
	struct vpmu_monitor_cpu_config config = {
		.size = sizeof(config),
		.index = cpu->cpu_index,
		.probes = !kvm,
		.opaque = cpu,
	};
	struct vpmu_monitor_cpu *ours;
	struct vpmu_error error;

	if (!the_monitor || (!kvm && !cpu->vpmu))
		return;
	config.model = guest ? guest->model : NULL;
	config.source_ops = kvm ? vpmu_host_source_observer_ops() : vpmu_tally_ops();
	config.source = kvm ? (void *)vpmu_kvm_source(kvm) : cpu->vpmu->tally;
	ours = vpmu_monitor_add_cpu(the_monitor->monitor, &config, &error);
	if (!ours)
		g_error("%s", error.message);
	g_hash_table_insert(the_monitor->cpus, cpu, ours);
	if (cpu->vpmu)
		attach_emulator(cpu->vpmu, ours);
}

void monitor_object_remove_cpu(CPUState *cpu)
{
	struct vpmu_monitor_cpu *ours =
		the_monitor ? g_hash_table_lookup(the_monitor->cpus, cpu) : NULL;

	if (!ours)
		return;
	if (cpu->vpmu) {
		catch_up(cpu);
		log_visits(cpu, NULL);
		cpu->vpmu->monitor = NULL;
	}
	vpmu_monitor_free_cpu(ours);
	g_hash_table_remove(the_monitor->cpus, cpu);
}

static void ring(void *opaque, hwaddr offset, uint64_t value, unsigned int size)
{
	VPMUMonitor *object = opaque;

	if (object->has_rung || !current_cpu)
		return;
	object->has_rung = true;
	object->note = value;
	hold(current_cpu);
}

static uint64_t mark_time(void *opaque, hwaddr offset, unsigned int size)
{
	VPMUMonitor *object = opaque;

	if (!object->has_rung && current_cpu)
		vpmu_emulator_mark_time(object->monitor, read_clock(current_cpu));
	return UINT32_MAX;
}

/* Only now: a client's quick answer must not overtake the stop. */
static void on_state_change(void *opaque, bool running, RunState state)
{
	VPMUMonitor *object = opaque;

	if (running || !object->is_stopping)
		return;
	object->is_stopping = false;
	vpmu_monitor_hold(object->monitor, object->ringer, object->note);
}

static void add_doorbell(VPMUMonitor *object)
{
	static const MemoryRegionOps ops = { .read = mark_time,
					     .write = ring,
					     .valid.max_access_size = 8,
					     .impl.max_access_size = 8,
					     .endianness = DEVICE_LITTLE_ENDIAN };

	/* With an owner, the region would keep this object from being finalized. */
	memory_region_init_io(&object->doorbell, NULL, &ops, object, "vpmu-doorbell", 8);
	vpmu_target()->map_doorbell(&object->doorbell, object->doorbell_port);
	object->stop_handler = qemu_add_vm_change_state_handler(on_state_change, object);
}

static void dispatch(void *monitor)
{
	vpmu_monitor_dispatch(monitor);
}

static void complete(UserCreatable *creatable, Error **errp)
{
	VPMUMonitor *object = VPMU_MONITOR(creatable);
	struct vpmu_monitor_config config = {
		.size = sizeof(config),
		.now_ns = read_clock,
		.request_update = request_update,
		.resume = resume,
		.set_probes = set_probes,
	};
	struct vpmu_error error;
	CPUState *cpu;

	if (the_monitor || (!object->path && object->fd == NO_FD)) {
		error_setg(errp, "a VM takes one vpmu-monitor, with path=SOCKET");
		return;
	}
	vpmu_target()->configure_monitor(&config);
	object->monitor = vpmu_monitor_new(&config, &error);
	if (!object->monitor ||
	    (object->path && !vpmu_monitor_listen(object->monitor, object->path, &error)) ||
	    (object->fd != NO_FD &&
	     !vpmu_monitor_adopt(object->monitor, (int)object->fd, &error))) {
		error_setg(errp, "%s", error.message);
		return;
	}
	the_monitor = object;
	object->cpus = g_hash_table_new(NULL, NULL);
	qemu_set_fd_handler(vpmu_monitor_fd(object->monitor), dispatch, NULL, object->monitor);
	if (object->doorbell_port)
		add_doorbell(object);
	CPU_FOREACH(cpu) {
		monitor_object_add_cpu(cpu);
	}
}

/* The doorbell's region lasts as long as the machine. */
static bool can_be_deleted(UserCreatable *creatable)
{
	return !VPMU_MONITOR(creatable)->doorbell_port;
}

static void take_out_of_machine(VPMUMonitor *object)
{
	bool running = runstate_is_running();
	CPUState *cpu;

	if (running)
		pause_all_vcpus();
	CPU_FOREACH(cpu) {
		monitor_object_remove_cpu(cpu);
	}
	the_monitor = NULL;
	if (running)
		resume_all_vcpus();
	qemu_set_fd_handler(vpmu_monitor_fd(object->monitor), NULL, NULL, NULL);
	g_clear_pointer(&object->stop_handler, qemu_del_vm_change_state_handler);
	g_hash_table_unref(object->cpus);
}

static void monitor_object_finalize(Object *base)
{
	VPMUMonitor *object = VPMU_MONITOR(base);

	if (object == the_monitor)
		take_out_of_machine(object);
	vpmu_monitor_free(object->monitor);
	g_free(object->path);
}

static char *get_path(Object *object, Error **errp)
{
	return g_strdup(VPMU_MONITOR(object)->path ?: "");
}

static void set_path(Object *object, const char *path, Error **errp)
{
	g_free(VPMU_MONITOR(object)->path);
	VPMU_MONITOR(object)->path = g_strdup(path);
}

static void monitor_object_init(Object *base)
{
	VPMUMonitor *object = VPMU_MONITOR(base);

	object->fd = NO_FD;
	object_property_add_uint32_ptr(base, "fd", &object->fd, OBJ_PROP_FLAG_READWRITE);
	object_property_add_uint16_ptr(base, "doorbell", &object->doorbell_port,
				       OBJ_PROP_FLAG_READWRITE);
}

static void monitor_object_class_init(ObjectClass *class, void *data)
{
	USER_CREATABLE_CLASS(class)->complete = complete;
	USER_CREATABLE_CLASS(class)->can_be_deleted = can_be_deleted;
	object_class_property_add_str(class, "path", get_path, set_path);
}
