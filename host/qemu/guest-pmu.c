// SPDX-License-Identifier: GPL-2.0-or-later
/* The PMU that a guest sees: its life in the machine, its accesses and its messages. */
#include "qemu/osdep.h"
#include "cpu.h"
#include "qapi/error.h"
#include "qemu/help_option.h"
#include "qemu/lockable.h"
#include "qemu/main-loop.h"
#include "qemu/qemu-print.h"
#include "system/cpus.h"
#include "system/reset.h"
#include "system/runstate.h"

#include "events/code-names.h"
#include "events/library.h"
#include "guest-pmu.h"
#include "messages.h"
#include "tcg-siblings.h"

#include <vpmu/inspect.h>
#include <vpmu/kvm.h>
#include <vpmu/quirk.h>

/* A guest can make up events without end. */
#define MAX_NAMED_EVENTS 64

/* Under the BQL. */
static QLIST_HEAD(, GuestPMU) guests;

static bool is_for_this_target(const struct vpmu_model *model)
{
#ifdef TARGET_PPC64
	return vpmu_model_info(model)->architecture == VPMU_ARCHITECTURE_POWER;
#else
	return vpmu_model_info(model)->architecture == VPMU_ARCHITECTURE_X86;
#endif
}

const struct vpmu_model *guest_pmu_find_model(const char *name, Error **errp)
{
	const struct vpmu_model *model = vpmu_model_find(name);
	g_autoptr(GString) names = NULL;

	if (model && is_for_this_target(model))
		return model;
	names = g_string_new(NULL);
	for (size_t i = 0; (model = vpmu_model_at(i)); i++) {
		if (is_for_this_target(model))
			g_string_append_printf(names, "%s%s", names->len ? ", " : "",
					       vpmu_model_info(model)->name);
	}
	if (is_help_option(name)) {
		qemu_printf("vpmu models: %s\n", names->str);
		exit(EXIT_SUCCESS);
	}
	error_setg(errp, "unknown PMU '%s': vpmu takes one of %s", name, names->str);
	return NULL;
}

static void raise_interrupt(void *opaque)
{
	GuestPMU *guest = opaque;

	BQL_LOCK_GUARD();
	guest->interrupt(guest);
}

/* The lines start with "vpmu: ", so that a parent can tell them from QEMU's own. */
void guest_pmu_name_absent_event(void *opaque, const char *event)
{
	static GMutex lock;
	static GHashTable *named;
	const GuestPMU *guest = opaque;

	g_mutex_lock(&lock);
	if (!named)
		named = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	if (g_hash_table_size(named) < MAX_NAMED_EVENTS && !g_hash_table_contains(named, event)) {
		g_autofree char *words = with_event_name(event);

		g_hash_table_add(named, g_strdup(event));
		fprintf(stderr, "vpmu: event %s%s; 'vpmu list events' shows what counts\n", words,
			guest->strict_events ? " is absent, and events are strict" : COUNTS_ZERO);
		if (g_hash_table_size(named) == MAX_NAMED_EVENTS)
			fprintf(stderr, "vpmu: further absent events will not be named\n");
	}
	g_mutex_unlock(&lock);

	if (guest->strict_events) {
		qemu_system_shutdown_request_with_code(SHUTDOWN_CAUSE_HOST_ERROR, EXIT_VPMU_FAILED);
		cpu_stop_current();
	}
}

static void warn_once(void *opaque, const char *line)
{
	static const char *last;

	if (qatomic_xchg(&last, line) != line)
		fprintf(stderr, "vpmu: " SPOILT_COUNT "%s\n", line);
}

static void reset(void *opaque)
{
	GuestPMU *guest = opaque;

	guest->cpuid_faults = false;
	if (guest->kvm) {
		vpmu_reset(guest->pmu);
		vpmu_kvm_restart(guest->kvm);
		return;
	}
	tcg_vpmu_sync(guest->cpu, NULL);
	if (guest->trace) {
		pmu_trace_events(guest->trace);
		pmu_trace_line(guest->trace, 0, "reset");
	}
	vpmu_reset(guest->pmu);
	if (guest->restored)
		guest->restored(guest);
	tcg_vpmu_replan(guest->cpu);
}

/* Switches on the quirks, and a trace that says which they are. */
static bool apply_options(GuestPMU *guest, const struct vpmu_model *model, unsigned int threads,
			  Error **errp)
{
	g_auto(GStrv) quirks = g_strsplit(guest->quirks ?: "", "+", -1);
	g_autoptr(GString) header = g_string_new(NULL);
	struct vpmu_error error;

	g_string_printf(header, "version 2\npmu %s\nthreads %u\n", vpmu_model_info(model)->name,
			threads);
	for (char **quirk = quirks; *quirk; quirk++) {
		if (!vpmu_enable_quirk(guest->pmu, *quirk, &error)) {
			error_setg(errp, "%s; see 'vpmu list quirks'", error.message);
			return false;
		}
		g_string_append_printf(header, "quirk %s\n", *quirk);
	}
	if (guest->trace_path)
		guest->trace = pmu_trace_open(guest->cpu, guest->trace_path, header->str, errp);
	return guest->trace || !guest->trace_path;
}

static void join_core(GuestPMU *guest, const struct vpmu_model *model, unsigned int threads)
{
	const VPMUCounting *counting = guest->cpu->vpmu;
	GuestPMU *sibling;

	QLIST_FOREACH(sibling, &guests, link) {
		if (sibling->cpu->cpu_index / threads == guest->cpu->cpu_index / threads)
			break;
	}
	QLIST_INSERT_HEAD(&guests, guest, link);
	if (sibling)
		vpmu_join_core(guest->pmu, sibling->pmu);
	if (vpmu_model_info(model)->sharing_threads) {
		guest->partner = sibling;
		if (sibling)
			sibling->partner = guest;
		return;
	}
	/* Only Intel's counters can count for a whole core; the others are spared its lock. */
	if (threads > 1 && counting && counting->places == SIBLING_PLACES &&
	    vpmu_model_info(model)->vendor == VPMU_VENDOR_INTEL)
		siblings_join(guest->cpu,
			      sibling && sibling->cpu->vpmu->thread ? sibling->cpu : NULL);
}

bool guest_pmu_attach(GuestPMU *guest, const struct vpmu_model *model, unsigned int threads,
		      Error **errp)
{
	if (!apply_options(guest, model, threads, errp))
		return false;
	/* Not when the first name is wanted: it changes the environment, under running threads. */
	if (QLIST_EMPTY(&guests))
		library_init(vpmu_model_info(model)->name);
	guest->model = model;
	join_core(guest, model, threads);
	guest_pmu_register_state(guest);
	/* Not with the CPU's own reset, which also serves INIT. */
	qemu_register_reset(reset, guest);
	return true;
}

void guest_pmu_detach(GuestPMU *guest)
{
	qemu_unregister_reset(reset, guest);
	QLIST_REMOVE(guest, link);
	if (guest->partner)
		guest->partner->partner = NULL;
	guest_pmu_unregister_state(guest);
	g_clear_pointer(&guest->trace, pmu_trace_close);
}

bool guest_pmu_realize(GuestPMU *guest, const struct vpmu_model *model, unsigned int threads,
		       Error **errp)
{
	struct vpmu_config config = {
		.size = sizeof(config),
		.threads_per_core = threads,
		.model = model,
		.source_ops = vpmu_tally_ops(),
		.source = guest->cpu->vpmu->tally,
		.opaque = guest,
		.interrupt = raise_interrupt,
		.absent_event = guest_pmu_name_absent_event,
		.request_meeting = guest_pmu_request_meeting,
		.thread = guest->cpu->cpu_index % threads,
		.warn = warn_once,
		.recorder = guest->recorder,
	};
	int error = vpmu_new(&config, &guest->pmu);

	if (error) {
		error_setg_errno(errp, -error, "cannot create the PMU");
		return false;
	}
	if (!guest_pmu_attach(guest, model, threads, errp)) {
		vpmu_free(guest->pmu);
		return false;
	}
	return true;
}

void guest_pmu_unrealize(GuestPMU *guest)
{
	guest_pmu_detach(guest);
	vpmu_free(guest->pmu);
}

/* A trace has no branches, so a replay must be told what they left in a register. */
static void trace_recorded(const GuestPMU *guest, enum vpmu_space space, uint32_t address,
			   uint64_t value)
{
	struct vpmu_register_facts facts = { .size = sizeof(facts) };

	if (vpmu_inspect_register(guest->model, space, address, &facts) && facts.recorded)
		pmu_trace_line(guest->trace, 0, "set 0x%" PRIx32 " 0x%" PRIx64, address, value);
}

static void trace_access(const GuestPMU *guest, enum vpmu_space space, uint32_t address,
			 const uint64_t *written, const uint64_t *read, enum vpmu_access result)
{
	const uint64_t *value = written ?: read;
	char number[24] = "";

	if (result == VPMU_ACCESS_NEEDS_MEETING) {
		pmu_trace_end_access();
		return;
	}
	if (!written && result == VPMU_ACCESS_OK)
		trace_recorded(guest, space, address, *value);
	if (written || result == VPMU_ACCESS_OK)
		snprintf(number, sizeof(number), " 0x%" PRIx64, *value);
	pmu_trace_line(guest->trace, guest->cpu->cc->get_pc(guest->cpu), "%s %s0x%" PRIx32 "%s%s",
		       written ? "write" : "read", space == VPMU_SPACE_RDPMC ? "rdpmc:" : "",
		       address, number, result == VPMU_ACCESS_FAULT ? " fault" : "");
	pmu_trace_end_access();
}

enum vpmu_access guest_pmu_read(GuestPMU *guest, const struct vpmu_cost *cost,
				enum vpmu_space space, uint32_t address, uint64_t *value)
{
	enum vpmu_access result;

	if (!vpmu_claims(guest->pmu, space, address))
		return VPMU_ACCESS_UNCLAIMED;
	tcg_vpmu_sync(guest->cpu, cost);
	if (guest->trace)
		pmu_trace_begin_access(guest->trace);
	result = vpmu_guest_read(guest->pmu, space, address, value);
	if (guest->trace)
		trace_access(guest, space, address, NULL, value, result);
	return result;
}

enum vpmu_access guest_pmu_write(GuestPMU *guest, const struct vpmu_cost *cost,
				 enum vpmu_space space, uint32_t address, uint64_t value)
{
	CPUState *cpu = guest->cpu;
	enum vpmu_access result;

	if (!vpmu_claims(guest->pmu, space, address))
		return VPMU_ACCESS_UNCLAIMED;
	tcg_vpmu_sync(cpu, cost);
	if (guest->trace)
		pmu_trace_begin_access(guest->trace);
	result = vpmu_guest_write(guest->pmu, space, address, value);
	if (guest->trace)
		trace_access(guest, space, address, &value, NULL, result);

	/* The write that starts a counter is the first instruction on it. */
	if (result == VPMU_ACCESS_OK && !tcg_vpmu_counting_here(cpu))
		tcg_vpmu_retire(cpu, cpu->vpmu->target->place(cpu), cost);
	tcg_vpmu_replan(cpu);
	return result;
}
