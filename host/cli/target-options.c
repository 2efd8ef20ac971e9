// SPDX-License-Identifier: MIT
#include "cli/claims.h"
#include "cli/guest-outcome.h"
#include "cli/print.h"
#include "cli/target-options.h"
#include "cli/vm-options.h"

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

const struct cli_option event_options[] = {
	{ "event", "EVENTS", add_events, "what to count; see 'vpmu list events'", 'e' },
	{ "privilege", "u|k|uk", set_privilege, "for events that name none (uk)", 0 },
	{ 0 },
};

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

static void set_function(void *target, const char *value)
{
	if (as_target(target)->scope.function || !*value)
		die("give --function one name; a * in it stands for any text");
	as_target(target)->scope.function = value;
}

static void set_regions(void *target, const char *value G_GNUC_UNUSED)
{
	as_target(target)->scope.of_regions = true;
}

const struct cli_option scope_options[] = {
	{ "function", "NAME", set_function, "only from its entry to its return, with its callees",
	  0 },
	{ "regions", NULL, set_regions, "only those that the program marks, each apart", 0 },
	{ 0 },
};

void check_scope(const struct target *target)
{
	const char *option = target->scope.function ? "--function" : "--regions";

	if (target->scope.function && target->scope.of_regions)
		die("choose one of --function and --regions");
	if (scope_is_set(&target->scope) && (!target->command || target->whole_vm))
		die("%s is for a part of a command; give '-- COMMAND', without -a", option);
	if (scope_is_set(&target->scope) && target->config.kvm)
		die("%s needs emulation; use --accel tcg", option);
}

static void check_choice(struct target *target, const char *vm_option)
{
	struct vm_config *config = &target->config;

	if (!!target->command + !!target->image + !!target->socket + !!target->domain != 1)
		die("measure one thing: give '-- COMMAND', '--boot IMAGE', '--attach SOCKET' or '--domain NAME'");
	if ((target->socket || target->domain) && vm_option)
		die("--%s is for a guest that vpmu starts; leave it out with --%s", vm_option,
		    target->domain ? "domain" : "attach");
	if (target->image)
		refuse_linux_options(config);
	check_scope(target);
	config->is_measured = true;
	vm_options_check(config, target->command);
	if (config->deterministic && target->command && target->whole_vm)
		die("the whole VM stops at no repeatable moment; leave out -a or --deterministic");
}

void target_parse(struct target *target, const struct subcommand *command,
		  const struct option_group *own, const char *default_events, char **argv)
{
	static const struct cli_option target_options[] = {
		{ "all-cpus", NULL, set_whole_vm, "measure the whole VM, not just the command",
		  'a' },
		{ "boot", "IMAGE", set_image, "boot this kernel instead of running a command", 0 },
		{ "attach", "SOCKET", set_socket, "measure a running VM, until Ctrl-C", 0 },
		{ "domain", "NAME", set_domain, "the same, for one that libvirt runs", 0 },
		{ 0 },
	};
	const char *vm_option = NULL;
	const struct option_group shared[] = {
		{ "Events", event_options, target, NULL },
		{ "What to measure", target_options, target, NULL },
		{ "A part of a command", scope_options, target, NULL },
		{ "VM options", vm_options, &target->config, &vm_option },
		{ "Guest options", linux_options, &target->config, &vm_option },
	};
	g_autoptr(GArray) groups = g_array_new(TRUE, TRUE, sizeof(*own));
	GError *error = NULL;
	char **words;

	target_init(target);
	target->default_events = default_events;
	for (; own->title; own++)
		g_array_append_vals(groups, own, 1);
	g_array_append_vals(groups, shared, G_N_ELEMENTS(shared));
	words = parse_options(command, (void *)groups->data, argv);
	target->command = *words ? words : NULL;
	check_choice(target, vm_option);
	claim_guest(&target->config, target->image, target->command);
	if (!target->event_lists->len)
		add_events(target, target->default_events);
	if (!target_open(target, &error))
		die_of(error);
}

static void set_period(void *target, const char *value)
{
	((struct sampling *)target)->asked_period =
		parse_number("-c", value, 1, CONTROL_MOST_PERIOD);
}

static void add_symbols(void *target, const char *value)
{
	claim_input("symbols", value);
	strings_add(((struct sampling *)target)->symbol_files, "%s", value);
}

void sampling_parse(struct sampling *sampling, const struct subcommand *command,
		    struct option_group own, char **argv)
{
	static const struct cli_option options[] = {
		{ "count", "PERIOD", set_period,
		  "events from one sample to the next (about 500000)", 'c' },
		{ "symbols", "FILE", add_symbols,
		  "an ELF file, kallsyms, System.map, perf map or jitdump", 0 },
		{ 0 },
	};
	const struct option_group groups[] = { own,
					       { "Sampling", options, sampling, NULL },
					       { 0 } };
	GError *error = NULL;

	sampling->symbol_files = strings_new();
	target_parse(&sampling->target, command, groups, "cycles", argv);
	if (sampling->target.events->len > 1 && !sampling->info.is_exact)
		die("'vpmu %s' samples one event; choose one, or count several with 'vpmu record --exact'",
		    command->name);
	if (sampling->asked_period && sampling->info.is_exact)
		die("--exact takes no samples; leave out -c");
	if (sampling->target.config.kvm && sampling->info.is_exact)
		die("only an emulated VM can count every instruction; leave out --accel kvm or --exact");
	if (!sampling_open(sampling, &error))
		die_of(error);
}

int measure_and_report(struct target *target, bool needs_symbols, measure_fn *measure, void *opaque)
{
	GError *error = NULL;
	bool measured = target_measure(target, needs_symbols, measure, opaque, &error);
	int status = report_outcome(&target->outcome);

	if (!measured)
		die_of(error);
	if (target->outcome.not_executed || target->outcome.guest_failed ||
	    scope_check(&target->scope, &error))
		return status;
	/* The command's own failure may be the cause. */
	complain("%s", error->message);
	exit_like(status ?: STATUS_FAILED);
}
