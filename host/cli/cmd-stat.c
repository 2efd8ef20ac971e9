// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <vpmu/context.h>
#include <vpmu/cost.h>
#include "cli/output.h"
#include "cli/print.h"
#include "cli/stat-baseline.h"
#include "cli/stat-print.h"
#include "cli/stat-topdown.h"
#include "cli/target-options.h"
#include "measure/counting.h"

#define LEAST_INTERVAL_MS 10
#define MOST_INTERVAL_MS 86400000

struct stat_job {
	struct counting counting;
	struct stat_format format;
	struct baseline_job baseline;
	struct output output;
	bool per_cpu, topdown;
};

static struct stat_job *job_of(void *target)
{
	return target;
}

static void set_separator(void *target, const char *value)
{
	job_of(target)->format.separator = parse_separator(value);
}

static void set_json(void *target, const char *value G_GNUC_UNUSED)
{
	job_of(target)->format.json = true;
}

static void set_split(void *target, const char *value G_GNUC_UNUSED)
{
	job_of(target)->counting.split = job_of(target)->format.split = true;
}

static void set_per_cpu(void *target, const char *value G_GNUC_UNUSED)
{
	job_of(target)->per_cpu = true;
}

static void set_topdown(void *target, const char *value G_GNUC_UNUSED)
{
	job_of(target)->topdown = true;
}

static void set_output(void *target, const char *value)
{
	job_of(target)->output.path = value;
}

static void set_interval(void *target, const char *value)
{
	job_of(target)->counting.interval_ms =
		(int)parse_number("-I", value, LEAST_INTERVAL_MS, MOST_INTERVAL_MS);
}

static bool open_output(struct stat_job *job, GError **error)
{
	if (job->output.path)
		job->format.file = output_open(&job->output, error);
	return !job->output.path || job->format.file;
}

static void print_counts(const struct stat_job *job)
{
	const struct counting *counting = &job->counting;
	const struct target *target = &counting->target;
	int32_t first_cpu = job->per_cpu ? 0 : VPMU_ALL_CPUS;
	int32_t last_cpu = job->per_cpu ? (int32_t)counting_cpus(counting) - 1 : VPMU_ALL_CPUS;
	struct stat_line line = {
		.interval_end = counting->interval_ms ? counting_seconds(counting) : -1,
		.region = counting->region ? counting->region->name : NULL,
		.entries = counting->region ? counting->region->entries : 0,
	};

	for (guint i = 0; i < target->asked_events; i++) {
		const struct event *event = &g_array_index(target->events, struct event, i);

		line.event = event->name;
		line.fidelity = target_fidelity(target, event);
		for (int32_t cpu = first_cpu; cpu <= last_cpu; cpu++) {
			line.row = counting_row(counting, i, cpu);
			stat_print(&job->format, &line);
		}
	}
	for (int32_t cpu = first_cpu; job->topdown && cpu <= last_cpu; cpu++) {
		if (!counting->interval_ms)
			stat_print_text(&job->format, "%s", "");
		topdown_print(&job->format, counting, cpu, line);
	}
}

static bool print_interval(void *opaque, GError **error)
{
	struct stat_job *job = opaque;

	if (!open_output(job, error))
		return false;
	print_counts(job);
	return !job->format.file || output_flush(&job->output, error);
}

static bool has_modelled_event(const struct target *target)
{
	for (guint i = 0; i < target->events->len; i++)
		if (target_fidelity(target, &g_array_index(target->events, struct event, i)) ==
		    VPMU_FIDELITY_MODELLED)
			return true;
	return false;
}

static void print_origin(const struct stat_job *job)
{
	const struct target *target = &job->counting.target;
	const struct vpmu_core *core = target->config.core.core;

	if (!target_has_core(target))
		stat_print_text(
			&job->format,
			" Modelled counts come from cost model %u, and do not predict real hardware.",
			vpmu_cost_model_version());
	else if (target->socket)
		stat_print_text(&job->format, " Modelled counts come from the VM's vpmu-core.");
	else
		stat_print_text(
			&job->format,
			" Modelled counts are for this core: %s%s. Checked against silicon: %s.",
			*vpmu_core_description(core) ? vpmu_core_description(core) :
						       target->config.core.name,
			target->config.core.changes->len ? ", with changes" : "",
			target->config.core.changes->len ? "no" : vpmu_core_checked(core));
}

static void print_heading(const struct stat_job *job)
{
	const struct region *region = job->counting.region;
	bool is_function = job->counting.target.scope.function;

	stat_print_text(&job->format, "%s", "");
	if (!region)
		return;
	stat_print_text(&job->format,
			" %s '%s', %s %" PRIu64 " time%s:", is_function ? "Function" : "Region",
			region->name, is_function ? "called" : "entered", region->entries,
			region->entries == 1 ? "" : "s");
	stat_print_text(&job->format, "%s", "");
}

static void print_summary(struct stat_job *job)
{
	const struct target *target = &job->counting.target;
	g_autofree char *command = target->whole_vm ? NULL : g_strjoinv(" ", target->command);

	stat_print_text(&job->format, "%s", "");
	stat_print_text(&job->format,
			" Performance counter stats for '%s':", command ? command : "the whole VM");
	for (guint i = 0; counting_select(&job->counting, i); i++) {
		print_heading(job);
		print_counts(job);
	}
	stat_print_text(&job->format, "%s", "");
	stat_print_text(&job->format, "%18.9f seconds on the guest's clock",
			counting_seconds(&job->counting));
	stat_print_text(&job->format, "%s", "");
	if (has_modelled_event(target))
		print_origin(job);
}

static void print_result(struct stat_job *job)
{
	GError *error = NULL;

	if (!open_output(job, &error))
		die_of(error);
	if (job->counting.interval_ms)
		print_counts(job);
	else
		print_summary(job);
	if (job->format.file)
		output_commit(&job->output);
}

static int stat_main(const struct subcommand *self, char **argv)
{
	static const struct cli_option options[] = {
		{ "field-separator", "SEP", set_separator, "print fields, in perf's order", 'x' },
		{ "json", NULL, set_json, "print a JSON object for each count", 'j' },
		{ "output", "FILE", set_output, "where the counts go (stderr)", 'o' },
		{ "interval-print", "MS", set_interval, "print the counts of each interval", 'I' },
		{ "per-cpu", NULL, set_per_cpu, "print a row for each vCPU", 'A' },
		{ "split", NULL, set_split, "show user, kernel and interrupt counts apart", 0 },
		{ "topdown", NULL, set_topdown, "also show what limits the core's speed", 0 },
		{ 0 },
	};
	static struct stat_job job;
	const struct option_group groups[] = {
		{ "Options", options, &job, NULL },
		{ "With --deterministic", baseline_options, &job.baseline.options, NULL },
		{ 0 },
	};
	struct counting *counting = &job.counting;
	struct target *target = &counting->target;
	bool has_baseline;
	int status;

	target_parse(target, self, groups, "instructions,branches,cycles", argv);
	if (job.format.json && job.format.separator)
		die("choose one of -x and --json");
	if (!target->whole_vm && !target->follows_tasks)
		die("under KVM one command's counts cannot be told from the rest; add -a, or use --accel tcg");
	if (scope_is_set(&target->scope) && (job.per_cpu || counting->interval_ms))
		die("a part of a command has only totals; leave out -A and -I");
	job.output.is_stream = counting->interval_ms;
	if (job.output.path)
		output_prepare(&job.output, "-o", "counts");
	has_baseline = baseline_prepare(&job.baseline, target);
	if (job.topdown)
		topdown_prepare(target);
	counting->on_interval = print_interval;
	counting->opaque = &job;
	status = measure_and_report(target, false, counting_measure, counting);
	if (target->outcome.not_executed) {
		output_discard(&job.output);
		return status;
	}
	if (has_baseline && !counting->started && !status)
		die("the guest ended before anything was counted; see why it did");
	/* A guest that failed has said why, and its counts would pass for those of a whole run. */
	if (!target->socket && (!counting->started || target->outcome.guest_failed))
		return status;
	if (!counting->complete)
		die("the VM ended without handing over its counts; see why it did");
	print_result(&job);
	return has_baseline ? baseline_finish(&job.baseline, counting, status) : status;
}

const struct subcommand stat_subcommand = {
	.name = "stat",
	.usage = "[-e EVENTS] [OPTION]... " TARGET_USAGE,
	.summary = "Count a guest's events from the host",
	.main = stat_main,
};
