// SPDX-License-Identifier: MIT
#include <vpmu/cost.h>
#include "cli/baseline.h"
#include "cli/output.h"
#include "cli/stat-print.h"
#include "measure/target.h"

#define LEAST_INTERVAL_MS 10
#define MOST_INTERVAL_MS 86400000

struct stat_job {
	struct target target;
	struct stat_format format;
	struct baseline_job baseline;
	struct output output;
	bool per_cpu;
	int interval_ms; /* 0 for none */

	bool started;
	size_t counted_events; /* those that are not absent */
	GBytes *previous, *final;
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
	job_of(target)->format.split = true;
}

static void set_per_cpu(void *target, const char *value G_GNUC_UNUSED)
{
	job_of(target)->per_cpu = true;
}

static void set_output(void *target, const char *value)
{
	job_of(target)->output.path = value;
}

static void set_interval(void *target, const char *value)
{
	job_of(target)->interval_ms =
		(int)parse_number("-I", value, LEAST_INTERVAL_MS, MOST_INTERVAL_MS);
}

/* @column is 0 for the total, and then each vCPU. One that came later has counted nothing. */
static struct control_count row_of(const struct stat_job *job, GBytes *bytes, size_t event,
				   size_t column)
{
	const struct control_counts *counts = bytes ? g_bytes_get_data(bytes, NULL) : NULL;
	size_t columns = bytes ? counts_rows(bytes) / job->counted_events : 0;

	return column < columns ? counts->rows[event * columns + column] :
				  (struct control_count){ 0 };
}

static struct control_count gain(struct control_count now, struct control_count before)
{
	now.count -= before.count;
	now.user -= before.user;
	now.kernel -= before.kernel;
	now.interrupt -= before.interrupt;
	now.running_ns -= before.running_ns;
	now.enabled_ns -= before.enabled_ns;
	return now;
}

static double seconds_in(GBytes *counts)
{
	return (double)((const struct control_counts *)g_bytes_get_data(counts, NULL))->elapsed_ns /
	       1e9;
}

static void open_output(struct stat_job *job)
{
	if (job->output.path)
		job->format.file = output_open(&job->output);
}

static void print_counts(struct stat_job *job, GBytes *counts)
{
	const GArray *events = job->target.events;
	size_t end = job->per_cpu ? counts_rows(counts) / job->counted_events : 1, counted = 0;

	for (guint i = 0; i < events->len; i++) {
		const struct event *event = &g_array_index(events, struct event, i);
		struct stat_line line = { .event = event->name,
					  .fidelity = target_fidelity(&job->target, event),
					  .interval_end =
						  job->interval_ms ? seconds_in(counts) : -1 };
		bool absent = line.fidelity == VPMU_FIDELITY_ABSENT;

		for (size_t column = job->per_cpu; column < end; column++) {
			if (!absent)
				line.row = gain(row_of(job, counts, counted, column),
						row_of(job, job->previous, counted, column));
			line.row.cpu = (int32_t)column - 1;
			stat_print(&job->format, &line);
		}
		counted += !absent;
	}
	if (job->format.file)
		output_flush(&job->output);
}

static void print_interval(struct stat_job *job)
{
	GBytes *counts = control_ask(&job->target.control, CONTROL_COUNT, NULL, 0);

	if (!counts || g_bytes_get_size(counts) < sizeof(struct control_counts))
		return;
	open_output(job);
	print_counts(job, counts);
	g_bytes_unref(job->previous);
	job->previous = counts;
}

static void measure(void *opaque)
{
	struct stat_job *job = opaque;
	struct control_start start = { .flags = job->format.split ? START_SPLIT : 0 };
	gint64 interval = job->interval_ms * G_TIME_SPAN_MILLISECOND, due;

	job->started = target_start(&job->target, &start);
	if (!job->started)
		return;
	job->counted_events = start.event_count;
	for (due = g_get_monotonic_time() + interval;;) {
		gint64 left = (due - g_get_monotonic_time() + 999) / G_TIME_SPAN_MILLISECOND;

		if (!control_wait(&job->target.control, interval ? (int)MAX(left, 0) : -1))
			break;
		if (interval && g_get_monotonic_time() >= due) {
			print_interval(job);
			due = MAX(due + interval, g_get_monotonic_time());
		}
	}
	job->final = target_stop(&job->target);
}

static bool has_modelled_event(const struct target *target)
{
	for (guint i = 0; i < target->events->len; i++)
		if (target_fidelity(target, &g_array_index(target->events, struct event, i)) ==
		    VPMU_FIDELITY_MODELLED)
			return true;
	return false;
}

static void print_summary(struct stat_job *job)
{
	const struct target *target = &job->target;
	g_autofree char *command = target->whole_vm ? NULL : g_strjoinv(" ", target->command);

	stat_print_text(&job->format, "%s", "");
	stat_print_text(&job->format,
			" Performance counter stats for '%s':", command ? command : "the whole VM");
	stat_print_text(&job->format, "%s", "");
	print_counts(job, job->final);
	stat_print_text(&job->format, "%s", "");
	stat_print_text(&job->format, "%18.9f seconds on the guest's clock",
			seconds_in(job->final));
	stat_print_text(&job->format, "%s", "");
	if (has_modelled_event(target))
		stat_print_text(
			&job->format,
			" Modelled counts come from cost model %u, and do not predict real hardware.",
			vpmu_cost_model_version());
}

static int apply_baseline(struct stat_job *job, int status)
{
	const GArray *events = job->target.events;

	for (guint i = 0; !status && i < events->len; i++) {
		const struct event *event = &g_array_index(events, struct event, i);
		struct control_count row = row_of(job, job->final, i, 0);

		if (job->counted_events != events->len || !row.running_ns ||
		    row.running_ns != row.enabled_ns)
			die("not every event was counted throughout, as a baseline needs; give others");
		baseline_set_count(&job->baseline, event, row.count);
	}
	return baseline_finish(&job->baseline, status);
}

static int stat_main(char **argv)
{
	static const struct cli_option options[] = {
		{ "field-separator", "SEP", set_separator, "print fields, in perf's order", 'x' },
		{ "json", NULL, set_json, "print a JSON object for each count", 'j' },
		{ "output", "FILE", set_output, "where the counts go (stderr)", 'o' },
		{ "interval-print", "MS", set_interval, "print the counts of each interval", 'I' },
		{ "per-cpu", NULL, set_per_cpu, "print a row for each vCPU", 'A' },
		{ "split", NULL, set_split, "show user, kernel and interrupt counts apart", 0 },
		{ 0 },
	};
	static struct stat_job job;
	const struct option_group groups[] = {
		{ "Options", options, &job, NULL },
		{ "With --deterministic", baseline_options, &job.baseline, NULL },
		{ 0 },
	};
	bool has_baseline;
	int status;

	target_parse(&job.target, &stat_subcommand, groups, "instructions,branches,cycles", argv);
	if (job.format.json && job.format.separator)
		die("choose one of -x and --json");
	if (!job.target.whole_vm && !job.target.follows_tasks)
		die("under KVM one command's counts cannot be told from the rest; add -a, or use --accel tcg");
	job.output.is_stream = job.interval_ms;
	if (job.output.path)
		output_prepare(&job.output, "-o", "counts");
	has_baseline = baseline_prepare(&job.baseline, &job.target);
	status = target_measure(&job.target, false, measure, &job);
	if (job.target.not_executed) {
		output_discard(&job.output);
		return status;
	}
	if (has_baseline && !job.started && !status)
		die("the guest ended before anything was counted; see why it did");
	/* A guest that failed has said why, and its counts would pass for those of a whole run. */
	if (!job.target.socket && (!job.started || job.target.observer.guest_failed))
		return status;
	if (!job.final)
		die("the VM ended without handing over its counts; see why it did");
	open_output(&job);
	if (job.interval_ms)
		print_counts(&job, job.final);
	else
		print_summary(&job);
	if (job.format.file)
		output_commit(&job.output);
	return has_baseline ? apply_baseline(&job, status) : status;
}

const struct subcommand stat_subcommand = {
	.name = "stat",
	.usage = "[-e EVENTS] [OPTION]... " TARGET_USAGE,
	.summary = "Count a guest's events from the host",
	.main = stat_main,
};
