// SPDX-License-Identifier: MIT
#include <errno.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>
#include "base/signals.h"
#include "measure/guest-linux.h"
#include "measure/libvirt.h"
#include "measure/target.h"
#include "vm/boot.h"
#include "vm/countable.h"
#include "vm/kvm-counting.h"
#include "vm/run.h"

/* Physical counters are few, and the guest may want some. */
#define MOST_PHYSICAL_COUNTERS 4

void target_init(struct target *target)
{
	*target = (struct target){ .privilege = BOTH_PRIVILEGES,
				   .event_lists = strings_new(),
				   .events = g_array_new(FALSE, FALSE, sizeof(struct event)) };
	vm_config_init(&target->config);
	symbols_init(&target->symbols);
}

static bool parse_events(struct target *target, GError **error)
{
	events_init(vm_cpu_model(&target->config));
	for (guint i = 0; i < target->event_lists->len; i++)
		if (!events_parse(target->events, target->event_lists->pdata[i], target->privilege,
				  error))
			return false;
	target->asked_events = target->events->len;
	return target->events->len <= CONTROL_MAX_EVENTS ||
	       fail_with(error, "that is %u events; give at most %d", target->events->len,
			 CONTROL_MAX_EVENTS);
}

bool target_add_unasked_event(struct target *target, const char *name, GError **error)
{
	if (target->events->len == CONTROL_MAX_EVENTS)
		return fail_with(error, "%u events leave no room for %s; give fewer",
				 target->asked_events, name);
	return events_parse(target->events, name, target->privilege, error);
}

bool target_has_core(const struct target *target)
{
	return target->socket ?
		       target->welcome.fidelity[VPMU_EVENT_UOPS] == VPMU_FIDELITY_MODELLED :
		       target->config.core.core != NULL;
}

static bool connect_to(int fd, const char *path, GError **error)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };

	if (g_strlcpy(address.sun_path, path, sizeof(address.sun_path)) >= sizeof(address.sun_path))
		return fail_with(error,
				 "the socket's path is longer than %zu bytes; give a relative one",
				 sizeof(address.sun_path) - 1);
	return !connect(fd, (struct sockaddr *)&address, sizeof(address)) ||
	       fail_with(error, "cannot attach to '%s': %s; %s", path, g_strerror(errno),
			 errno == EACCES ? "be the user who runs that VM" :
					   "start the VM with --monitor SOCKET, or QEMU with "
					   "'-object vpmu-monitor,id=vpmu,path=SOCKET'");
}

/* The VM's own refusal says more than whatever went wrong because of it. */
static bool take_error(struct target *target, GError **error)
{
	GError *first = target->control.error ?: target->error;

	if (first)
		g_propagate_error(error, g_error_copy(first));
	return !first;
}

/* The events' names depend on the VM's PMU. */
static bool attach(struct target *target, GError **error)
{
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

	control_init(&target->control, fd);
	if (!call_succeeded(fd, "make a socket", error) || !connect_to(fd, target->socket, error))
		return false;
	if (!control_hello(&target->control, &target->welcome)) {
		fail_with(&target->error,
			  "'%s' did not answer as a vpmu-monitor does; check the socket's name",
			  target->socket);
		return take_error(target, error);
	}
	target->config.pmu = vpmu_model_find(target->welcome.model);
	target->config.kvms_pmu = !target->config.pmu && !target->welcome.is_emulated;
	target->architecture = architecture_with_id(target->welcome.architecture);
	return true;
}

bool target_open(struct target *target, GError **error)
{
	target->whole_vm |= !target->command;
	target->follows_tasks = !target->whole_vm && !target->config.kvm;
	target->architecture = architecture_of(target->config.pmu);
	if (target->domain) {
		target->socket = libvirt_socket(target->domain, error);
		if (!target->socket)
			return false;
	}
	return (!target->socket || attach(target, error)) && parse_events(target, error);
}

static bool read_kallsyms(struct target *target, const struct hold_note *note, GError **error)
{
	g_autoptr(GBytes) text =
		note->symbols_size <= MAX_KALLSYMS ?
			control_read(&target->control, note->symbols, note->symbols_size) :
			NULL;

	if (!text || !note->symbols_size)
		return fail_with(error, "its /proc/kallsyms could not be read");
	return symbols_parse(&target->symbols, g_bytes_get_data(text, NULL), note->symbols_size,
			     error);
}

static unsigned int probes_needed(const struct target *target)
{
	if (scope_is_set(&target->scope))
		return PROBES;
	return target->follows_tasks || target->needs_probes ? PROBE_MAP : 0;
}

static bool describe_kernel(struct target *target, const struct hold_note *note, GError **error)
{
	g_autoptr(GError) cause = NULL;

	target->described =
		read_kallsyms(target, note, &cause) &&
		linux_describe(&target->control, target->architecture, &target->symbols,
			       probes_needed(target), &target->obstacle_to_chains, &cause);
	if (target->described || target->control.ended)
		return !target->control.ended;
	if (!target->whole_vm)
		return fail_with(
			error,
			"cannot follow this kernel's processes, as %s; add -a, or use another --kernel",
			cause->message);
	g_message("this kernel's processes will have no names or symbols, as %s", cause->message);
	return true;
}

/* Returns false, and no error, if the guest ends first. */
static bool await_command(struct target *target, GError **error)
{
	struct control *control = &target->control;
	g_autoptr(GBytes) bytes = NULL;
	const struct hold_note *note;

	while (!control->held)
		if (!control_wait(control, -1))
			return false;
	bytes = control_read(control, control->note, sizeof(*note));
	if (!bytes && control->ended)
		return false;
	if (!bytes)
		return fail_with(error,
				 "the guest rang the doorbell with no note; leave that to init");
	note = g_bytes_get_data(bytes, NULL);
	target->pid = note->pid;
	target->held_ns = note->monotonic_ns;
	return !target->observer.needs_symbols || describe_kernel(target, note, error);
}

static bool observe(void *opaque)
{
	struct target *target = opaque;

	control_init(&target->control, target->observer.control);
	if (control_hello(&target->control, &target->welcome) &&
	    (target->image || await_command(target, &target->error)))
		target->measure(target->opaque, &target->error);
	return !target->error && !target->control.error;
}

/* A signal is the ordinary way to end this, so it is no failure. */
static void measure_attached(struct target *target)
{
	sigset_t ending = ending_signals();

	/* A script's background job has it ignored, and is still stopped with it, as perf is. */
	sigaddset(&ending, SIGINT);
	sigprocmask(SIG_BLOCK, &ending, NULL);
	target->control.interrupt = signalfd(-1, &ending, SFD_CLOEXEC);
	if (call_succeeded(target->control.interrupt, "watch for signals", &target->error))
		target->measure(target->opaque, &target->error);
}

bool target_measure(struct target *target, bool needs_symbols, measure_fn *measure, void *opaque,
		    GError **error)
{
	target->measure = measure;
	target->opaque = opaque;
	target->observer =
		(struct vm_observer){ .observe = observe,
				      .opaque = target,
				      .needs_symbols = needs_symbols || !target->whole_vm };
	target->config.observer = &target->observer;
	if (target->socket)
		measure_attached(target);
	else if (target->image)
		target->outcome = vm_boot(&target->config, target->image);
	else
		target->outcome = vm_run(&target->config, target->command);
	return take_error(target, error);
}

enum vpmu_fidelity target_fidelity(const struct target *target, const struct event *event)
{
	unsigned int weakest = VPMU_FIDELITY_EXACT;

	if (vpmu_sum_is_empty(&event->sum) ||
	    (!vpmu_sum_as_set(&event->sum) && !target->welcome.takes_terms) ||
	    (target_has_core(target) && !countable_when_emulated(&event->sum, true)))
		return VPMU_FIDELITY_ABSENT;
	for (int number = 0; number < VPMU_EVENT_LIMIT; number++)
		if (vpmu_sum_weight(&event->sum, number))
			weakest = MAX(weakest, target->welcome.fidelity[number]);
	return MIN(weakest, VPMU_FIDELITY_ABSENT);
}

static bool each_turn_fits(const struct control_start *start, unsigned int at_once)
{
	struct vpmu_selector selectors[CONTROL_MAX_EVENTS];

	for (unsigned int i = 0; i < start->event_count; i++)
		selectors[i] =
			(struct vpmu_selector){ start->events[i].sum.set, start->events[i].filter };
	for (unsigned int i = 0; i < start->event_count; i += at_once)
		if (!vpmu_host_counts_together(selectors + i, MIN(at_once, start->event_count - i)))
			return false;
	return true;
}

/* The host may have taken counters, and not all are alike: Intel's reference cycles have just one.
 */
static unsigned int physical_events_at_once(const struct target *target,
					    const struct control_start *start)
{
	bool scarce = (start->flags & START_SPLIT) || target->config.smt_policy == VPMU_SMT_SPLIT;
	unsigned int at_once = scarce ? 1 : MOST_PHYSICAL_COUNTERS;

	while (at_once > 1 && !each_turn_fits(start, at_once))
		at_once--;
	return at_once;
}

/* The VM says it too, but on a stderr that is not ours. A count of both modes has no such error. */
static void repeat_caveat(const struct target *target, const struct control_start *start)
{
	g_autofree char *caveat = NULL;

	for (unsigned int i = 0; i < start->event_count && !caveat; i++) {
		const struct control_event *event = &start->events[i];

		if ((event->filter & BOTH_PRIVILEGES) != BOTH_PRIVILEGES)
			caveat = source_caveat(
				&target->config,
				&(struct vpmu_selector){ event->sum.set, event->filter });
	}
	if (caveat)
		g_message("%s", caveat);
}

bool target_choose_events(struct target *target, struct control_start *start, GError **error)
{
	bool by_the_clock = target->welcome.fidelity[VPMU_EVENT_CYCLES] == VPMU_FIDELITY_TIMED;
	bool physical = false;

	start->pid = target->follows_tasks ? target->pid : 0;
	for (guint i = 0; i < target->events->len; i++) {
		const struct event *event = &g_array_index(target->events, struct event, i);
		enum vpmu_fidelity fidelity = target_fidelity(target, event);

		physical |= fidelity == VPMU_FIDELITY_HARDWARE;
		if (fidelity == VPMU_FIDELITY_TIMED && by_the_clock &&
		    (event->filter & BOTH_PRIVILEGES) != BOTH_PRIVILEGES)
			return fail_with(
				error,
				"the clock source cannot split %s by privilege; count both modes, or use --accel tcg",
				event->name);
		if (fidelity != VPMU_FIDELITY_ABSENT) {
			target->control.event_names[start->event_count] = event->name;
			start->events[start->event_count++] =
				(struct control_event){ event->sum, event->filter };
		} else if (target->config.strict_events) {
			return fail_with(
				error,
				"event %s is absent here; 'vpmu list events' shows what counts",
				event->name);
		}
	}
	if (!start->event_count)
		return fail_with(
			error,
			"each of those events is absent here; 'vpmu list events' shows what counts");
	if (physical && target->socket)
		repeat_caveat(target, start);
	start->events_at_once =
		physical ? physical_events_at_once(target, start) : CONTROL_MAX_EVENTS;
	return true;
}

bool target_start(struct target *target, const struct control_start *start)
{
	struct control *control = &target->control;

	if (!control_tell(control, CONTROL_START, start, sizeof(*start)))
		return false;
	observer_start_guest(&target->observer);
	control->held = false;
	return !target->command || control_tell(control, CONTROL_RESUME, NULL, 0) ||
	       control->final_counts;
}

bool target_wait(struct target *target, int timeout_ms)
{
	struct control *control = &target->control;
	g_autoptr(GError) error = NULL;

	if (!control->held || !target->scope.function || control->ended)
		return control_wait(control, timeout_ms);
	if (!scope_answer(&target->scope, control, &error))
		control_fail(control, "%s", error->message);
	control->held = false;
	return control_tell(control, CONTROL_RESUME, NULL, 0);
}

static GBytes *whole_counts(struct control *control, GBytes *counts)
{
	if (!counts || g_bytes_get_size(counts) >= sizeof(struct control_counts))
		return counts;
	g_bytes_unref(counts);
	control_fail(control, "the VM sent no counts; use the vpmu that came with it");
	return NULL;
}

GBytes *target_count(struct target *target)
{
	return whole_counts(&target->control,
			    control_ask(&target->control, CONTROL_COUNT, NULL, 0));
}

GBytes *target_stop(struct target *target)
{
	struct control *control = &target->control;
	GBytes *counts = control->ended ? NULL : control_ask(control, CONTROL_STOP, NULL, 0);

	return whole_counts(control, counts ?: g_steal_pointer(&control->final_counts));
}
