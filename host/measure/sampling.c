// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <vpmu/context.h>
#include "measure/census.h"
#include "measure/guest-linux.h"
#include "measure/sampling-data.h"
#include "measure/sampling.h"

/* The random part keeps samples from falling into step with a loop. */
#define DEFAULT_PERIOD 500000
#define DEFAULT_RANDOM_MASK 0x7fff
/* Under KVM each sample is an exit, and Linux throttles an event that overflows much faster. */
#define LEAST_KVM_PERIOD 50000
#define CLOCK_MARGIN_NS 1000000

bool sampling_open(struct sampling *sampling, GError **error)
{
	struct target *target = &sampling->target;

	sampling->code = code_new();
	sampling->sample = sample_new();
	sampling->given.maps = g_array_new(FALSE, FALSE, sizeof(struct map));
	symbols_init(&sampling->given.symbols);
	sampling->given.architecture = target->architecture;
	sampling->info.architecture = target->architecture;
	target->needs_probes = sampling->info.is_exact;
	jit_sources_init(&sampling->jit);
	if (!guest_files_init(&sampling->files, sampling->code, &target->config, target->command,
			      error))
		return false;
	for (guint i = 0; i < sampling->symbol_files->len; i++) {
		const char *path = sampling->symbol_files->pdata[i];

		if (!(jit_sources_recognise(path) ?
			      jit_sources_add_given(&sampling->jit, path, error) :
			      given_symbols_add(&sampling->given, &sampling->files, path, error)))
			return false;
	}
	/* Its first samples come before there is any telling where it has moved to. */
	if (target->image && given_symbols_are_linux(&sampling->given))
		strings_add(target->config.kernel_args, "nokaslr");
	return true;
}

static void fetch_vdso(struct sampling *sampling, const struct symbols *symbols)
{
	g_autoptr(GBytes) image =
		linux_vdso(&sampling->target.control, sampling->target.architecture, symbols);

	guest_files_set_vdso(&sampling->files, image);
}

/* An exact profile follows the calls themselves, and unwinds nothing. */
static bool check_chains(const struct sampling *sampling, GError **error)
{
	const char *obstacle = sampling->target.obstacle_to_chains;

	return !obstacle || !(sampling->start.flags & START_CHAINS) ||
	       fail_with(error,
			 "cannot find callers in this kernel, as %s; leave out -g, or give --exact",
			 obstacle);
}

/* For a Linux that the user has given the symbols of. */
static bool describe_linux(struct sampling *sampling, GError **error)
{
	struct target *target = &sampling->target;
	g_autoptr(GError) cause = NULL;

	sampling->awaits_linux = false;
	if (!given_symbols_relocate(&sampling->given, target->welcome.anchor, error))
		return false;
	fetch_vdso(sampling, &sampling->given.symbols);
	target->described = linux_describe(
		&target->control, target->architecture, &sampling->given.symbols,
		target->needs_probes ? PROBE_MAP : 0, &target->obstacle_to_chains, &cause);
	if (cause && !target->control.ended)
		g_message("this kernel's processes will have no names or symbols, as %s",
			  cause->message);
	return check_chains(sampling, error);
}

static void choose_period(struct sampling *sampling)
{
	struct control_start *start = &sampling->start;
	bool emulated =
		sampling->target.welcome.fidelity[VPMU_EVENT_CYCLES] == VPMU_FIDELITY_MODELLED;
	uint64_t least = emulated ? CONTROL_LEAST_PERIOD : LEAST_KVM_PERIOD;

	start->period =
		sampling->asked_period ? MAX(sampling->asked_period, least) : DEFAULT_PERIOD;
	start->random_mask = sampling->asked_period ? 0 : DEFAULT_RANDOM_MASK;
	if (sampling->varies_period)
		start->random_mask = (UINT64_C(1) << g_bit_nth_msf(start->period / 4, -1)) - 1;
	sampling->final_period = start->period;
}

static bool describe_events(struct sampling *sampling, GError **error)
{
	const struct target *target = &sampling->target;
	struct profile_info *info = &sampling->info;

	if (info->is_exact && !target->welcome.is_emulated)
		return fail_with(
			error,
			"only an emulated VM can count every instruction; use --accel tcg, or leave out --exact");
	for (info->event_count = 0; info->event_count < target->events->len; info->event_count++) {
		const struct event *event =
			&g_array_index(target->events, struct event, info->event_count);
		enum vpmu_fidelity fidelity = target_fidelity(target, event);

		if (fidelity == VPMU_FIDELITY_ABSENT)
			return fail_with(
				error,
				"event %s is absent here; 'vpmu list events' shows what counts",
				event->name);
		if (info->is_exact &&
		    (fidelity == VPMU_FIDELITY_TIMED || (event->sum.set & VPMU_MARKS)))
			return fail_with(
				error,
				"event %s goes by a clock or a cycle, and has no count for each instruction; leave it out, or leave out --exact",
				event->name);
		info->events[info->event_count] =
			(struct profile_event){ event->name, fidelity, false };
	}
	return true;
}

static void choose_method(struct sampling *sampling)
{
	struct control_start *start = &sampling->start;
	uint32_t cycle_ticks = sampling->target.welcome.cycle_ticks;

	if (sampling->info.is_exact) {
		start->flags = census_flags(start, cycle_ticks, &sampling->info);
		sampling->census = census_client_new(sampling->code, start, cycle_ticks,
						     &sampling->target.scope, &sampling->info,
						     &sampling->sink);
		return;
	}
	start->flags = sampling->info.has_chains ? START_CHAINS : 0;
	choose_period(sampling);
	sampling->info.events[0].has_reasons =
		cycle_ticks && control_counts_cycles(&start->events[0]);
}

/*
 * New code runs at once, so its name must not come late. The guest read its clock after QEMU did,
 * so a pause between the two, as on a busy host, only makes names early. The margin is for drift.
 */
static void match_clocks(struct sampling *sampling)
{
	struct target *target = &sampling->target;

	sampling->jit.knows_clock = control_hello(&target->control, &target->welcome);
	sampling->jit.boot_ns = target->welcome.marked_ns - target->held_ns - CLOCK_MARGIN_NS;
}

bool sampling_prepare(struct sampling *sampling, GError **error)
{
	struct target *target = &sampling->target;
	const struct symbols *known = target->command ? &target->symbols : &sampling->given.symbols;
	struct symbols *kernel = &sampling->code->kernel->symbols;

	if (!describe_events(sampling, error) ||
	    !target_choose_events(target, &sampling->start, error))
		return false;
	sampling->info.cpus = target->welcome.cpus;
	choose_method(sampling);
	if (!check_chains(sampling, error))
		return false;
	sampling->start.flags |= scope_open(&target->scope, &sampling->files);
	sampling->awaits_linux = !target->command && given_symbols_are_linux(&sampling->given);
	if (target->command) {
		match_clocks(sampling);
		fetch_vdso(sampling, known);
	}
	if (sampling->awaits_linux && target->welcome.anchor && !describe_linux(sampling, error))
		return false;
	if (sampling->awaits_linux && target->socket)
		return fail_with(
			error,
			"the guest is not running the Linux of those symbols; attach once it has booted");
	for (guint i = 0; i < known->list->len; i++)
		symbols_add(kernel, *symbols_at(known, i));
	symbols_seal(kernel);
	return true;
}

static void start(struct sampling *sampling)
{
	struct target *target = &sampling->target;

	maps_sort(sampling->given.maps);
	sampling->code->linked = g_array_copy(sampling->given.maps);
	sampling_add_maps(sampling, PID_OF_ALL, sampling->code->linked);
	target->control.on_data = sampling_take_data;
	target->control.opaque = sampling;
	sampling->started = target_start(target, &sampling->start);
}

static bool watch_for_linux(struct sampling *sampling, GError **error)
{
	struct target *target = &sampling->target;

	return !sampling->awaits_linux || !control_hello(&target->control, &target->welcome) ||
	       !target->welcome.anchor || describe_linux(sampling, error);
}

/* The monitor has also counted each event as `vpmu stat` does. */
static void check_totals(struct sampling *sampling, const struct control_counts *counts,
			 size_t size)
{
	for (size_t i = 0; i < (size - sizeof(*counts)) / sizeof(*counts->rows); i++) {
		const struct control_count *row = &counts->rows[i];
		uint64_t total;

		if (row->cpu != VPMU_ALL_CPUS || row->event >= sampling->info.event_count ||
		    sampling->info.events[row->event].fidelity != VPMU_FIDELITY_EXACT)
			continue;
		total = census_client_total(sampling->census, row->event);
		/* The count is of the whole command. */
		if (total > row->count ||
		    (total < row->count && !scope_is_set(&sampling->target.scope)))
			g_message("the profile has %" PRIu64 " %s, but %" PRIu64
				  " were counted; that is a fault of vpmu's",
				  total, sampling->info.events[row->event].name, row->count);
	}
}

static void stop(struct sampling *sampling)
{
	g_autoptr(GBytes) bytes = target_stop(&sampling->target);
	const struct control_counts *counts = bytes ? g_bytes_get_data(bytes, NULL) : NULL;

	sampling->complete = counts;
	if (counts && sampling->census) {
		sampling->info.lacks_callers = counts->lost;
		check_totals(sampling, counts, g_bytes_get_size(bytes));
	} else if (counts) {
		sampling_note_losses(sampling, counts->lost);
		sampling->final_period = counts->period;
	}
}

bool sampling_run(struct sampling *sampling, int tick_ms, measure_fn *tick, void *opaque,
		  GError **error)
{
	start(sampling);
	if (!sampling->started)
		return true;
	do {
		if (!tick(opaque, error) || !watch_for_linux(sampling, error))
			return false;
	} while (target_wait(&sampling->target, tick_ms));
	stop(sampling);
	return true;
}

void sampling_read_jit_code(struct sampling *sampling)
{
	const struct target *target = &sampling->target;

	jit_sources_read(&sampling->jit, target->outcome.perf_maps, target->described,
			 &sampling->code->jit);
}

void sampling_warn(const struct sampling *sampling)
{
	uint64_t asked = sampling->asked_period ? sampling->asked_period : DEFAULT_PERIOD;

	if (sampling->final_period > asked)
		g_message("a period of %" PRIu64
			  " is too short to sustain, and was raised to %" PRIu64
			  "; each sample carries its own",
			  asked, sampling->final_period);
	if (sampling->info.lost)
		g_message("%" PRIu64 " samples were lost, as vpmu fell behind the guest; raise -c",
			  sampling->info.lost);
	if (sampling->info.lacks_callers)
		g_message(
			"there were over %u paths of calls, so the later ones lack their outer callers",
			CONTROL_MAX_CALLS);
	if (sampling->files.error)
		g_message("some samples may have no symbols, as vpmu %s",
			  sampling->files.error->message);
	if (!sampling->complete)
		g_message("the VM ended abruptly, so its last samples may be missing");
	if (!sampling->target.described && sampling->files.offered->len &&
	    !sampling->given.maps->len)
		g_message(
			"a library or a PIE has no fixed address; also give --symbols the guest's kallsyms");
}

struct perf_event_attr sampling_perf_event(const struct sampling *sampling)
{
	static const struct {
		enum vpmu_event ours;
		enum perf_hw_id theirs;
	} generic[] = {
		{ VPMU_EVENT_CYCLES, PERF_COUNT_HW_CPU_CYCLES },
		{ VPMU_EVENT_INSTRUCTIONS, PERF_COUNT_HW_INSTRUCTIONS },
		{ VPMU_EVENT_BRANCHES, PERF_COUNT_HW_BRANCH_INSTRUCTIONS },
		{ VPMU_EVENT_REF_CYCLES, PERF_COUNT_HW_REF_CPU_CYCLES },
	};
	const struct event *event = &g_array_index(sampling->target.events, struct event, 0);
	struct perf_event_attr attr = {
		.type = PERF_TYPE_RAW,
		.config = event->code == NO_CODE ? 0 : event->code,
		.config1 = event->config1,
		.sample_period = sampling->start.period,
		.sample_type = (sampling->info.has_chains ? PERF_SAMPLE_CALLCHAIN : 0) |
			       (sampling->target.welcome.is_emulated ? PERF_SAMPLE_RAW : 0),
		.exclude_user = !(event->filter & VPMU_IN_USER),
		.exclude_kernel = !(event->filter & VPMU_IN_KERNEL),
	};

	for (size_t i = 0; i < G_N_ELEMENTS(generic); i++) {
		if (vpmu_sum_as_set(&event->sum) == VPMU_EVENT_BIT(generic[i].ours)) {
			attr.type = PERF_TYPE_HARDWARE;
			attr.config = generic[i].theirs;
		}
	}
	return attr;
}
