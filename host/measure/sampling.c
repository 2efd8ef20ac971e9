// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include "measure/guest-linux.h"
#include "measure/sampling.h"
#include "profile/unwind.h"
#include "vm/guest-parts.h"

/* The random part keeps samples from falling into step with a loop. */
#define DEFAULT_PERIOD 500000
#define DEFAULT_RANDOM_MASK 0x7fff
/* Under KVM each sample is an exit, and Linux throttles an event that overflows much faster. */
#define LEAST_KVM_PERIOD 50000

bool sampling_open(struct sampling *sampling, GError **error)
{
	struct target *target = &sampling->target;

	sampling->code = code_new();
	sampling->sample = sample_new();
	sampling->given.maps = g_array_new(FALSE, FALSE, sizeof(struct map));
	symbols_init(&sampling->given.symbols);
	sampling->given.architecture = target->architecture;
	sampling->info.machine = target->architecture->machine;
	guest_files_init(&sampling->files, sampling->code, target->command);
	if (target->command && target->architecture->foreign) {
		sampling->files.root = guest_root(target->architecture, error);
		if (!sampling->files.root)
			return false;
	}
	for (guint i = 0; i < sampling->symbol_files->len; i++)
		if (!given_symbols_add(&sampling->given, &sampling->files,
				       sampling->symbol_files->pdata[i], error))
			return false;
	/* Its first samples come before there is any telling where it has moved to. */
	if (target->image && given_symbols_are_linux(&sampling->given))
		strings_add(target->config.kernel_args, "nokaslr");
	return true;
}

static void add_map(struct sampling *sampling, uint32_t pid, const struct map *map)
{
	if (code_map(sampling->code, pid, map) && sampling->sink.map)
		sampling->sink.map(sampling->sink.opaque, pid, map);
}

static bool take_maps(struct sampling *sampling, const struct control_maps *list, size_t size)
{
	if (size < sizeof(*list) || (size - sizeof(*list)) % sizeof(*list->maps))
		return false;
	for (size_t i = 0; i < (size - sizeof(*list)) / sizeof(*list->maps); i++) {
		const struct code_map *map = &list->maps[i];

		add_map(sampling, list->pid,
			&(struct map){ map->start, map->end, map->offset,
				       guest_files_object(&sampling->files, map->file) });
	}
	return true;
}

static void note_losses(struct sampling *sampling, uint64_t lost)
{
	if (lost > sampling->info.lost && sampling->sink.lost)
		sampling->sink.lost(sampling->sink.opaque, lost - sampling->info.lost);
	sampling->info.lost = MAX(sampling->info.lost, lost);
}

static const struct calling_convention *convention_of(const struct sampling *sampling,
						      const struct control_sample *raw)
{
	const struct architecture *architecture = sampling->target.architecture;

	return (raw->flags & SAMPLE_32_BIT) && architecture->convention_32 ?
		       architecture->convention_32 :
		       architecture->convention;
}

static void add_chain(struct sampling *sampling, const struct control_sample *raw)
{
	struct sample *sample = sampling->sample;
	bool goes_on_in_user = raw->flags & SAMPLE_USER_REGISTERS;
	struct stack_copy stack = { raw->resume_ip,
				    raw->general,
				    convention_of(sampling, raw),
				    raw->stack_address,
				    (const uint8_t *)(raw->frames + raw->frame_count),
				    raw->stack_size };

	memcpy(sample->addresses, raw->frames, raw->frame_count * sizeof(*raw->frames));
	sample->depth = sample->kernel_depth = raw->frame_count;
	if (raw->flags & SAMPLE_HAS_REGISTERS)
		unwind(sampling->code, goes_on_in_user ? raw->pid : PID_OF_ALL, &stack, sample);
	if (!goes_on_in_user)
		sample->kernel_depth = sample->depth;
}

/* But for init and the kernel's threads, all that runs in a command's guest comes from it. */
static bool is_left_out(const struct target *target, const struct control_sample *raw)
{
	return !target->whole_vm && !target->follows_tasks &&
	       (raw->pid <= 1 || (raw->flags & SAMPLE_OF_KERNEL_THREAD));
}

static bool take_sample(struct sampling *sampling, const struct control_sample *raw, size_t size)
{
	struct sample *sample = sampling->sample;
	g_autofree char *name = NULL, *plain = NULL;

	if (size < sizeof(*raw) || raw->frame_count > MAX_KERNEL_FRAMES ||
	    size != sizeof(*raw) + raw->frame_count * sizeof(*raw->frames) + raw->stack_size)
		return false;
	if (is_left_out(&sampling->target, raw))
		return true;
	name = g_strndup(raw->name, sizeof(raw->name));
	plain = plain_text(*name ? name : "guest", "");
	*sample = (struct sample){ raw->time_ns, raw->period, raw->cpu, raw->pid,
				   raw->tid,	 plain,	      0,	0 };
	if (sampling->info.has_chains)
		add_chain(sampling, raw);
	if (!sample->depth) {
		sample->addresses[sample->depth++] = raw->ip;
		sample->kernel_depth = !(raw->flags & SAMPLE_IN_USER);
	}
	note_losses(sampling, raw->lost);
	sampling->samples++;
	sampling->sink.sample(sampling->sink.opaque, sample);
	sample->task = NULL;
	return true;
}

static bool on_data(void *opaque, enum control_type type, const void *payload, size_t size)
{
	struct sampling *sampling = opaque;

	switch (type) {
	case CONTROL_SAMPLE:
		return take_sample(sampling, payload, size);
	case CONTROL_MAPS:
		return take_maps(sampling, payload, size);
	case CONTROL_FILE:
		return guest_files_begin(&sampling->files, payload, size);
	case CONTROL_FILE_PAGE:
		return guest_files_add_page(&sampling->files, payload, size);
	default:
		return false;
	}
}

static void fetch_vdso(struct sampling *sampling, const struct symbols *symbols)
{
	g_autoptr(GBytes) image =
		linux_vdso(&sampling->target.control, sampling->target.architecture, symbols);

	guest_files_set_vdso(&sampling->files, image);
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
	target->described = linux_describe(&target->control, target->architecture,
					   &sampling->given.symbols, false, &cause);
	if (cause && !target->control.ended)
		g_message("this kernel's processes will have no names or symbols, as %s",
			  cause->message);
	return true;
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
	sampling->final_period = start->period;
}

bool sampling_prepare(struct sampling *sampling, GError **error)
{
	struct target *target = &sampling->target;
	const struct event *event = &g_array_index(target->events, struct event, 0);
	const struct symbols *known = target->command ? &target->symbols : &sampling->given.symbols;
	struct symbols *kernel = &sampling->code->kernel->symbols;

	sampling->info.event = event->name;
	sampling->info.fidelity = target_fidelity(target, event);
	if (sampling->info.fidelity == VPMU_FIDELITY_ABSENT)
		return fail_with(error,
				 "event %s is absent here; 'vpmu list events' shows what counts",
				 event->name);
	sampling->start.flags = sampling->info.has_chains ? START_CHAINS : 0;
	choose_period(sampling);
	sampling->awaits_linux = !target->command && given_symbols_are_linux(&sampling->given);
	if (target->command)
		fetch_vdso(sampling, known);
	if (sampling->awaits_linux && target->welcome.anchor && !describe_linux(sampling, error))
		return false;
	if (sampling->awaits_linux && target->socket)
		return fail_with(
			error,
			"the guest is not running the Linux of those symbols; attach once it has booted");
	for (guint i = 0; i < known->list->len; i++)
		symbols_add(kernel, *symbols_at(known, i));
	symbols_seal(kernel);
	return target_choose_events(target, &sampling->start, error);
}

static void start(struct sampling *sampling)
{
	struct target *target = &sampling->target;

	for (guint i = 0; i < sampling->given.maps->len; i++)
		add_map(sampling, PID_OF_ALL, &g_array_index(sampling->given.maps, struct map, i));
	target->control.on_data = on_data;
	target->control.opaque = sampling;
	sampling->started = target_start(target, &sampling->start);
}

static bool watch_for_linux(struct sampling *sampling, GError **error)
{
	struct target *target = &sampling->target;

	return !sampling->awaits_linux || !control_hello(&target->control, &target->welcome) ||
	       !target->welcome.anchor || describe_linux(sampling, error);
}

static void stop(struct sampling *sampling)
{
	g_autoptr(GBytes) bytes = target_stop(&sampling->target);
	const struct control_counts *counts = bytes ? g_bytes_get_data(bytes, NULL) : NULL;

	sampling->complete = counts;
	if (counts) {
		note_losses(sampling, counts->lost);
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
	} while (control_wait(&sampling->target.control, tick_ms));
	stop(sampling);
	return true;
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
		.sample_type = sampling->info.has_chains ? PERF_SAMPLE_CALLCHAIN : 0,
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
