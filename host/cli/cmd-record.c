// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <inttypes.h>
#include "cli/output.h"
#include "cli/print.h"
#include "cli/target-options.h"

#define FLUSH_MS 200

struct record_job {
	struct sampling sampling;
	struct output output;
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
	job->writer = perf_writer_new(file, sampling->code, &event);
	sampling->sink = perf_writer_sink(job->writer);
	return sampling_run(sampling, FLUSH_MS, flush, &job->output, error);
}

static void finish(struct record_job *job)
{
	struct sampling *sampling = &job->sampling;
	g_autoptr(GError) error = NULL;

	if (!perf_writer_finish(job->writer, &sampling->info, &error))
		complain("perf may lack some symbols, though 'vpmu report' has them: %s",
			 error->message);
	output_commit(&job->output);
	sampling_warn(sampling);
	complain("wrote %" PRIu64 " samples of %s (%s) to %s", sampling->samples,
		 sampling->info.event, vpmu_fidelity_name(sampling->info.fidelity),
		 job->output.path);
}

static int record_main(const struct subcommand *self, char **argv)
{
	static const struct cli_option options[] = {
		{ "call-graph", NULL, set_chains, "record call chains", 'g' },
		{ "output", "FILE", set_output, "where the profile goes (perf.data)", 'o' },
		{ 0 },
	};
	static struct record_job job = { .output = { .path = "perf.data", .keeps_old = true } };
	struct target *target = &job.sampling.target;
	int status;

	sampling_parse(&job.sampling, self, (struct option_group){ "Options", options, &job, NULL },
		       argv);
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
	.usage = "[-e EVENT] [-c PERIOD] [-g] [OPTION]... " TARGET_USAGE,
	.summary = "Sample a guest from the host, into a perf.data",
	.main = record_main,
};
