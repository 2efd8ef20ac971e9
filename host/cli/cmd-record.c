// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <inttypes.h>
#include "cli/output.h"
#include "cli/print.h"
#include "cli/target-options.h"
#include "measure/census.h"
#include "profile/file/perf-file.h"

#define FLUSH_MS 200

struct record_job {
	struct sampling sampling;
	struct output output;
	bool leaves_runtimes;
	struct perf_writer *writer;
};

static void set_output(void *target, const char *value)
{
	((struct record_job *)target)->output.path = value;
}

static void set_chains(void *target, const char *value G_GNUC_UNUSED)
{
	((struct record_job *)target)->sampling.info.has_chains = true;
}

static void set_exact(void *target, const char *value G_GNUC_UNUSED)
{
	struct sampling *sampling = &((struct record_job *)target)->sampling;

	sampling->info.is_exact = sampling->info.has_chains = true;
	sampling->target.default_events = "instructions";
}

static void leave_runtimes(void *target, const char *value G_GNUC_UNUSED)
{
	((struct record_job *)target)->leaves_runtimes = true;
}

static bool flush(void *output, GError **error)
{
	return output_flush(output, error);
}

static bool measure(void *opaque, GError **error)
{
	struct record_job *job = opaque;
	struct sampling *sampling = &job->sampling;
	FILE *file = output_open(&job->output, error);
	struct perf_event_attr event;

	if (!file || !sampling_prepare(sampling, error))
		return false;
	if (ftello(file) < 0)
		return fail_with(error,
				 "a profile cannot go to a pipe or a terminal; give -o a file");
	if (ftello(file) || (fcntl(fileno(file), F_GETFL) & O_APPEND))
		return fail_with(error,
				 "a profile cannot be appended to a file; give -o one of its own");
	event = sampling_perf_event(sampling);
	job->writer = perf_writer_new(file, sampling->code, &sampling->info, &event);
	sampling->sink = perf_writer_sink(job->writer);
	return sampling_run(sampling, FLUSH_MS, flush, &job->output, error);
}

static char *contents_of(const struct sampling *sampling)
{
	const struct profile_info *info = &sampling->info;
	GString *text = g_string_new(NULL);

	for (unsigned int i = 0; i < info->event_count; i++)
		g_string_append_printf(text, "%s%" PRIu64 " %s%s (%s)", i ? ", " : "",
				       info->is_exact ? census_client_total(sampling->census, i) :
							sampling->samples,
				       info->is_exact ? "" : "samples of ", info->events[i].name,
				       vpmu_fidelity_name(info->events[i].fidelity));
	return g_string_free(text, FALSE);
}

static void finish(struct record_job *job)
{
	struct sampling *sampling = &job->sampling;
	g_autofree char *contents = contents_of(sampling);
	g_autoptr(GError) error = NULL;

	/* The monitor sends most counts only at the end, and a part would pass for the whole. */
	if (sampling->info.is_exact && !sampling->complete)
		die("the VM ended abruptly, and its counts with it; see why it did");
	sampling_read_jit_code(sampling);
	if (!perf_writer_finish(job->writer, &error))
		complain("perf may lack some symbols, though 'vpmu report' has them: %s",
			 error->message);
	output_commit(&job->output);
	sampling_warn(sampling);
	complain("wrote %s to %s", contents, job->output.path);
}

static int record_main(const struct subcommand *self, char **argv)
{
	static const struct cli_option options[] = {
		{ "call-graph", NULL, set_chains, "record call chains", 'g' },
		{ "exact", NULL, set_exact,
		  "take no samples, but count each instruction, by its callers", 0 },
		{ "no-jit-flags", NULL, leave_runtimes, "do not have Node and Java name their code",
		  0 },
		{ "output", "FILE", set_output, "where the profile goes (perf.data)", 'o' },
		{ 0 },
	};
	static struct record_job job = { .output = { .path = "perf.data", .keeps_old = true } };
	struct target *target = &job.sampling.target;
	int status;

	sampling_parse(&job.sampling, self, (struct option_group){ "Options", options, &job, NULL },
		       argv);
	/* The flags change what a runtime does, and so what it counts. */
	jit_sources_request(&target->config, !job.leaves_runtimes && !job.sampling.info.is_exact &&
						     !target->config.deterministic);
	target->config.extra_stop_seconds = job.sampling.info.is_exact ? CENSUS_END_SECONDS : 0;
	output_prepare(&job.output, "-o", "profile");
	status = measure_and_report(target, true, measure, &job);
	if (!job.sampling.started && target->socket)
		die("the VM ended before anything was sampled; see why it did");
	if (!job.sampling.started || target->outcome.not_executed)
		return status;
	/* It may show where the guest went wrong, but is not worth a whole one. */
	if (target->outcome.guest_failed && output_would_replace(&job.output))
		complain(
			"'%s' stays as it was; to keep a failed guest's profile, give -o a new file",
			job.output.path);
	else
		finish(&job);
	return status;
}

const struct subcommand record_subcommand = {
	.name = "record",
	.usage = "[-e EVENT] [-c PERIOD | --exact] [-g] [OPTION]... " TARGET_USAGE,
	.summary = "Profile a guest from the host, by samples or exactly",
	.main = record_main,
};
