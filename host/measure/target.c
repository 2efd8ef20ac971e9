// SPDX-License-Identifier: MIT
#include <errno.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>
#include "agent/protocol.h"
#include "cli/claims.h"
#include "measure/guest-linux.h"
#include "measure/libvirt.h"
#include "measure/target.h"

/* Physical counters are few, and the guest may want some. */
#define PHYSICAL_COUNTERS 4

static struct target *as_target(void *target)
{
	return target;
}

static void add_events(void *target, const char *value)
{
	strings_add(as_target(target)->event_lists, "%s", value);
}

static void set_privilege(void *target, const char *value)
{
	as_target(target)->privilege = parse_privilege(value);
}

static void set_image(void *target, const char *value)
{
	as_target(target)->image = value;
}

static void set_socket(void *target, const char *value)
{
	as_target(target)->socket = value;
}

static void set_domain(void *target, const char *value)
{
	as_target(target)->domain = value;
}

static void set_whole_vm(void *target, const char *value G_GNUC_UNUSED)
{
	as_target(target)->whole_vm = true;
}

static void check_choice(const struct target *target, const char *vm_option)
{
	const struct vm_config *config = &target->config;

	if (!!target->command + !!target->image + !!target->socket + !!target->domain != 1)
		die("measure one thing: give '-- COMMAND', '--boot IMAGE', '--attach SOCKET' or '--domain NAME'");
	if ((target->socket || target->domain) && vm_option)
		die("--%s is for a guest that vpmu starts; leave it out with --%s", vm_option,
		    target->domain ? "domain" : "attach");
	if (target->image)
		refuse_linux_options(config);
	vm_options_check(config);
	if (config->kvm && !config->pmu)
		die("under KVM the host counts through the guest's PMU; leave out --pmu off");
	if (config->deterministic && target->command && target->whole_vm)
		die("the whole VM stops at no repeatable moment; leave out -a or --deterministic");
}

static void parse_events(struct target *target, const struct vpmu_model *model)
{
	g_autoptr(GError) error = NULL;

	events_init(model ? model : find_pmu(DEFAULT_PMU));
	for (guint i = 0; i < target->event_lists->len; i++)
		if (!events_parse(target->events, target->event_lists->pdata[i], target->privilege,
				  &error))
			die("%s", error->message);
	if (target->events->len > CONTROL_MAX_EVENTS)
		die("that is %u events; give at most %d", target->events->len, CONTROL_MAX_EVENTS);
}

static int connect_to(const char *path)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int fd = must(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), "make a socket");

	if (g_strlcpy(address.sun_path, path, sizeof(address.sun_path)) >= sizeof(address.sun_path))
		die("the socket's path is longer than %zu bytes; give a relative one",
		    sizeof(address.sun_path) - 1);
	if (connect(fd, (struct sockaddr *)&address, sizeof(address)))
		die("cannot attach to '%s': %s; %s", path, g_strerror(errno),
		    errno == EACCES ? "be the user who runs that VM" :
				      "start the VM with --monitor SOCKET, or QEMU with "
				      "'-object vpmu-monitor,id=vpmu,path=SOCKET'");
	return fd;
}

/* The events' names depend on the VM's PMU. */
static void attach(struct target *target)
{
	control_init(&target->control, connect_to(target->socket));
	if (!control_hello(&target->control, &target->welcome))
		die("'%s' did not answer as a vpmu-monitor does; check the socket's name",
		    target->socket);
	target->config.pmu = vpmu_model_find(target->welcome.model);
}

void target_parse(struct target *target, const struct subcommand *command,
		  const struct option_group *own, const char *default_events, char **argv)
{
	static const struct cli_option target_options[] = {
		{ "event", "EVENTS", add_events, "what to count; see 'vpmu list events'", 'e' },
		{ "privilege", "u|k|uk", set_privilege, "for events that name none (uk)", 0 },
		{ "all-cpus", NULL, set_whole_vm, "measure the whole VM, not just the command",
		  'a' },
		{ "boot", "IMAGE", set_image, "boot this kernel instead of running a command", 0 },
		{ "attach", "SOCKET", set_socket, "measure a running VM, until Ctrl-C", 0 },
		{ "domain", "NAME", set_domain, "the same, for one that libvirt runs", 0 },
		{ 0 },
	};
	const char *vm_option = NULL;
	const struct option_group shared[] = {
		{ "What to measure", target_options, target, NULL },
		{ "VM options", vm_options, &target->config, &vm_option },
		{ "Guest options", linux_options, &target->config, &vm_option },
	};
	g_autoptr(GArray) groups = g_array_new(TRUE, TRUE, sizeof(*own));
	char **words;

	*target = (struct target){ .privilege = BOTH_PRIVILEGES,
				   .event_lists = strings_new(),
				   .events = g_array_new(FALSE, FALSE, sizeof(struct event)) };
	vm_config_init(&target->config);
	symbols_init(&target->symbols);
	for (; own->title; own++)
		g_array_append_vals(groups, own, 1);
	g_array_append_vals(groups, shared, G_N_ELEMENTS(shared));
	words = parse_options(command, (void *)groups->data, argv);
	target->command = *words ? words : NULL;
	check_choice(target, vm_option);
	claim_guest(&target->config, target->image, target->command);
	target->whole_vm |= !target->command;
	target->follows_tasks = !target->whole_vm && !target->config.kvm;
	if (!target->event_lists->len)
		add_events(target, default_events);
	if (target->domain)
		target->socket = libvirt_socket(target->domain);
	if (target->socket)
		attach(target);
	parse_events(target, target->config.pmu);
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

/* Returns false if the guest ended first. */
static bool meet_command(struct target *target)
{
	struct control *control = &target->control;
	g_autoptr(GError) error = NULL;
	g_autoptr(GBytes) bytes = NULL;
	const struct hold_note *note;

	while (!control->held)
		if (!control_wait(control, -1))
			return false;
	bytes = control_read(control, control->note, sizeof(*note));
	if (!bytes && control->ended)
		return false;
	if (!bytes)
		die("the guest rang the doorbell with no note; leave that to init");
	note = g_bytes_get_data(bytes, NULL);
	target->pid = note->pid;
	if (!target->observer.needs_symbols)
		return true;
	target->described = read_kallsyms(target, note, &error) &&
			    linux_describe(control, target->welcome.architecture, &target->symbols,
					   target->follows_tasks, &error);
	if (error && !control->ended && !target->whole_vm)
		die("cannot follow this kernel's processes, as %s; add -a, or use another --kernel",
		    error->message);
	if (error && !control->ended)
		complain("this kernel's processes will have no names or symbols, as %s",
			 error->message);
	return !control->ended;
}

static void *observe(void *observer)
{
	struct target *target = observer;

	control_init(&target->control, target->observer.control);
	if (control_hello(&target->control, &target->welcome) &&
	    (target->image || meet_command(target)))
		target->measure(target->opaque);
	close(target->control.fd);
	return NULL;
}

/* A signal is the ordinary way to end this, so it is no failure. */
static int measure_attached(struct target *target)
{
	sigset_t ending = ending_signals();

	/* A script's background job has it ignored, and is still stopped with it, as perf is. */
	sigaddset(&ending, SIGINT);
	sigprocmask(SIG_BLOCK, &ending, NULL);
	target->control.interrupt = must(signalfd(-1, &ending, SFD_CLOEXEC), "watch for signals");
	target->measure(target->opaque);
	return 0;
}

int target_measure(struct target *target, bool needs_symbols, void (*measure)(void *opaque),
		   void *opaque)
{
	target->measure = measure;
	target->opaque = opaque;
	if (target->socket)
		return measure_attached(target);
	target->observer.measure = observe;
	target->observer.needs_symbols = needs_symbols || !target->whole_vm;
	target->config.observer = &target->observer;
	target->config.not_executed = &target->not_executed;
	return target->image ? vm_boot(&target->config, target->image) :
			       vm_run(&target->config, target->command);
}

enum vpmu_fidelity target_fidelity(const struct target *target, const struct event *event)
{
	unsigned int weakest = event->selector.events ? VPMU_FIDELITY_EXACT : VPMU_FIDELITY_ABSENT;

	for (int number = 0; number < VPMU_MAX_EVENTS; number++)
		if (event->selector.events & VPMU_EVENT_BIT(number))
			weakest = MAX(weakest, target->welcome.fidelity[number]);
	return MIN(weakest, VPMU_FIDELITY_ABSENT);
}

bool target_start(struct target *target, struct control_start *start)
{
	static const char *names[CONTROL_MAX_EVENTS + 1];
	bool by_the_clock = target->welcome.fidelity[VPMU_EVENT_CYCLES] == VPMU_FIDELITY_TIMED;
	struct control *control = &target->control;

	start->pid = target->follows_tasks ? target->pid : 0;
	start->events_at_once = CONTROL_MAX_EVENTS;
	for (guint i = 0; i < target->events->len; i++) {
		const struct event *event = &g_array_index(target->events, struct event, i);
		enum vpmu_fidelity fidelity = target_fidelity(target, event);

		if (fidelity == VPMU_FIDELITY_HARDWARE)
			start->events_at_once =
				PHYSICAL_COUNTERS / (start->flags & START_SPLIT ? 3 : 1);
		if (fidelity == VPMU_FIDELITY_TIMED && by_the_clock &&
		    (event->selector.filter & BOTH_PRIVILEGES) != BOTH_PRIVILEGES)
			die("the clock source cannot split %s by privilege; count both modes, or use --accel tcg",
			    event->name);
		if (fidelity != VPMU_FIDELITY_ABSENT) {
			names[start->event_count] = event->name;
			start->events[start->event_count++] = event->selector;
		} else if (target->config.strict_events) {
			die("event %s is absent here; 'vpmu list events' shows what counts",
			    event->name);
		}
	}
	if (!start->event_count)
		die("each of those events is absent here; 'vpmu list events' shows what counts");
	control->event_names = names;
	if (!control_tell(control, CONTROL_START, start, sizeof(*start)))
		return false;
	if (target->image)
		target->observer.release(target->observer.boot);
	return !target->command || control_tell(control, CONTROL_RESUME, NULL, 0) ||
	       control->final_counts;
}

GBytes *target_stop(struct target *target)
{
	struct control *control = &target->control;
	GBytes *counts = control->ended ? NULL : control_ask(control, CONTROL_STOP, NULL, 0);

	if (!counts)
		counts = g_steal_pointer(&control->final_counts);
	if (counts && g_bytes_get_size(counts) < sizeof(struct control_counts))
		die("the VM sent no counts; use the vpmu that came with it");
	return counts;
}

size_t counts_rows(GBytes *counts)
{
	return (g_bytes_get_size(counts) - sizeof(struct control_counts)) /
	       sizeof(struct control_count);
}
