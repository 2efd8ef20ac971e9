// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include "cli/output.h"
#include "measure/sampling.h"

#define FLUSH_MS 200

struct record_job {
	struct sampling sampling;
	struct output output;
	struct perf_writer *writer;
	bool started;
};

static void set_output(void *target, const char *value)
{
	((struct record_job *)target)->output.path = value;
}

static void set_chains(void *target, const char *value G_GNUC_UNUSED)
{
	((struct record_job *)target)->sampling.info.has_chains = true;
}

static struct perf_event_attr event_for_perf(const struct sampling *sampling)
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
		.exclude_user = !(event->selector.filter & VPMU_IN_USER),
		.exclude_kernel = !(event->selector.filter & VPMU_IN_KERNEL),
	};

	for (size_t i = 0; i < G_N_ELEMENTS(generic); i++) {
		if (event->selector.events == VPMU_EVENT_BIT(generic[i].ours)) {
			attr.type = PERF_TYPE_HARDWARE;
			attr.config = generic[i].theirs;
		}
	}
	return attr;
}

static void measure(void *opaque)
{
	struct record_job *job = opaque;
	struct sampling *sampling = &job->sampling;
	FILE *file = output_open(&job->output);
	struct perf_event_attr event;

	sampling_prepare(sampling);
	event = event_for_perf(sampling);
	if (ftello(file) < 0)
		die("a profile cannot go to a pipe or a terminal; give -o a file");
	if (ftello(file) || (fcntl(fileno(file), F_GETFL) & O_APPEND))
		die("a profile cannot be appended to a file; give -o one of its own");
	job->writer = perf_writer_new(file, sampling->code, &event);
	sampling->sink = perf_writer_sink(job->writer);
	job->started = sampling_start(sampling);
	while (job->started && sampling_wait(sampling, FLUSH_MS))
		output_flush(&job->output);
	sampling_stop(sampling);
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

static int record_main(char **argv)
{
	static const struct cli_option options[] = {
		{ "call-graph", NULL, set_chains, "record call chains", 'g' },
		{ "output", "FILE", set_output, "where the profile goes (perf.data)", 'o' },
		{ 0 },
	};
	static struct record_job job = { .output = { .path = "perf.data", .keeps_old = true } };
	struct target *target = &job.sampling.target;
	int status;

	sampling_parse(&job.sampling, &record_subcommand,
		       (struct option_group){ "Options", options, &job, NULL }, argv);
	output_prepare(&job.output, "-o", "profile");
	status = target_measure(target, true, measure, &job);
	if (!job.started && target->socket)
		die("the VM ended before anything was sampled; see why it did");
	if (!job.started || target->not_executed)
		return status;
	/* It may show where the guest went wrong, but is not worth a whole one. */
	if (target->observer.guest_failed && output_would_replace(&job.output))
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
