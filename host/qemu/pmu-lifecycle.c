// SPDX-License-Identifier: GPL-2.0-or-later
#include "qemu/osdep.h"
#include "cpu.h"
#include "qapi/error.h"
#include "qemu/main-loop.h"
#include "system/reset.h"

#include "events/library.h"
#include "qemu/pmu-exclusive.h"
#include "qemu/pmu-lifecycle.h"
#include "qemu/pmu-migration.h"
#include "qemu/target.h"
#include "qemu/tcg/counting.h"
#include "qemu/warnings.h"

#include <vpmu/kvm.h>
#include <vpmu/quirk.h>

/* Under the BQL. */
static QLIST_HEAD(, GuestPMU) guests;

static void raise_interrupt(void *opaque)
{
	BQL_LOCK_GUARD();
	vpmu_target()->interrupt(opaque);
}

static void reset(void *opaque)
{
	GuestPMU *guest = opaque;

	if (vpmu_target()->reset)
		vpmu_target()->reset(guest);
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
	vpmu_target()->restored(guest);
	tcg_vpmu_replan(guest->cpu);
}

static bool times_a_core(const GuestPMU *guest)
{
	const VPMUCounting *counting = guest->cpu->vpmu;

	return counting &&
	       vpmu_tally_ops()->fidelity(counting->tally, VPMU_EVENT_UOPS) != VPMU_FIDELITY_ABSENT;
}

/* Switches on the quirks, and a trace that says which they are. */
static bool apply_options(GuestPMU *guest, const struct vpmu_model *model, unsigned int threads,
			  Error **errp)
{
	g_auto(GStrv) quirks = g_strsplit(guest->properties->quirks ?: "", "+", -1);
	g_autoptr(GString) header = g_string_new(NULL);
	struct vpmu_error error;

	g_string_printf(header, "version 3\npmu %s\nthreads %u\n", vpmu_model_info(model)->name,
			threads);
	g_string_append_printf(header, "costs %s\n", times_a_core(guest) ? "core" : "flat");
	for (char **quirk = quirks; *quirk; quirk++) {
		if (!vpmu_enable_quirk(guest->pmu, *quirk, &error)) {
			error_setg(errp, "%s; see 'vpmu list quirks'", error.message);
			return false;
		}
		g_string_append_printf(header, "quirk %s\n", *quirk);
	}
	if (guest->properties->trace)
		guest->trace =
			pmu_trace_open(guest->cpu, guest->properties->trace, header->str, errp);
	return guest->trace || !guest->properties->trace;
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
		guest->sibling = sibling;
		if (sibling)
			sibling->sibling = guest;
		return;
	}
	if (threads > 1 && counting && counting->modes == SIBLING_MODES &&
	    vpmu_target()->counts_whole_core && vpmu_target()->counts_whole_core(model))
		tcg_vpmu_join_core(guest->cpu,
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
	if (guest->sibling)
		guest->sibling->sibling = NULL;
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
		.absent_event = warn_of_absent_event,
		.request_meeting = guest_pmu_request_core_sync,
		.thread = guest->cpu->cpu_index % threads,
		.warn = warn_of_wrong_count,
		.recorder = vpmu_target()->recorder,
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
