// SPDX-License-Identifier: MIT
#include <errno.h>
#include <inttypes.h>
#include <sys/wait.h>
#include <vpmu/cost.h>
#include <vpmu/uarch.h>
#include "arch/architecture.h"
#include "cli/baseline.h"
#include "cli/claims.h"
#include "vm/kernel.h"

#define DEFAULT_THRESHOLD "1"
#define MILLION 1000000
#define MEANINGS_KEY "event-meanings"

static struct baseline_job *job_of(void *target)
{
	return target;
}

static void set_path(void *target, const char *value)
{
	job_of(target)->path = value;
}

static void set_new_path(void *target, const char *value)
{
	job_of(target)->saved.path = value;
}

static void set_threshold(void *target, const char *value)
{
	job_of(target)->threshold = value;
}

const struct cli_option baseline_options[] = {
	{ "save-baseline", "FILE", set_new_path, "store the counts", 0 },
	{ "baseline", "FILE", set_path, "fail if a count has risen from the stored one", 0 },
	{ "threshold", "PERCENT", set_threshold, "the rise that passes (" DEFAULT_THRESHOLD ")",
	  0 },
	{ 0 },
};

static uint64_t parse_threshold(const char *text)
{
	if (!g_regex_match_simple("^(?=\\.?[0-9])[0-9]{0,4}(\\.[0-9]{1,4})?%?$", text, G_REGEX_RAW,
				  0))
		die("bad --threshold '%s'; give a percentage from 0 to 9999.9999, such as 0.5",
		    text);
	return (uint64_t)(g_ascii_strtod(text, NULL) * MILLION / 100 + 0.5);
}

/* The release alone would not tell two builds apart. */
static char *describe_kernel(const struct vm_config *config)
{
	g_autoptr(GMappedFile) image = NULL;
	g_autoptr(GError) error = NULL;
	g_autofree char *digest = NULL;
	struct kernel kernel;
	char *text = kernel_find(&kernel, architecture_of(config->pmu), config->kernel);

	if (text)
		die("%s", text);
	image = g_mapped_file_new(kernel.image, FALSE, &error);
	if (!image)
		die("%s; give another --kernel", error->message);
	digest = g_compute_checksum_for_data(G_CHECKSUM_SHA256,
					     (const guchar *)g_mapped_file_get_contents(image),
					     g_mapped_file_get_length(image));
	text = g_strdup_printf("%s sha256:%s", kernel.release ? kernel.release : "unknown", digest);
	kernel_free(&kernel);
	return text;
}

/* In full, so that neither its spelling nor a change of the defaults misleads. */
static char *describe_geometry(const struct vm_config *config)
{
	g_autofree char *changes = g_strjoinv("+", (char **)config->geometry->pdata);
	struct vpmu_geometry geometry = vpmu_model_geometry(config->pmu);
	GString *text = g_string_new(NULL);
	char shape[32];

	/* The options were checked already. */
	vpmu_geometry_change(&geometry, changes, NULL);
	for (int part = 0; part < VPMU_PARTS; part++) {
		vpmu_shape_text(geometry.parts[part], shape, sizeof(shape));
		g_string_append_printf(text, "%s%s=%s", part ? "," : "", vpmu_part_name(part),
				       shape);
	}
	return g_string_free(text, FALSE);
}

/* Frees @text. */
static void note(json_object *setup, const char *key, char *text)
{
	g_autofree char *plain = plain_text(text, "");

	json_object_object_add(setup, key, json_object_new_string(plain));
	g_free(text);
}

/* Whether vpmu 0.1.0 counted it otherwise. Documentation/users/ci.md has the list. */
static bool has_second_meaning(const struct target *target, const struct event *event)
{
	uint64_t events = event->selector.events;
	bool stores = (events & VPMU_EVENT_BIT(VPMU_EVENT_STORES)) &&
		      !(events & VPMU_EVENT_BIT(VPMU_EVENT_EXTRA_STORES));

	if (architecture_of(target->config.pmu)->id != VPMU_ARCHITECTURE_X86)
		return stores;
	return stores ||
	       (events & (VPMU_EVENT_BIT(VPMU_EVENT_LOADS) | VPMU_EVENT_BIT(VPMU_EVENT_FLOPS)));
}

/* The name of such an event, or NULL. */
static const char *redefined_event(const struct target *target)
{
	for (guint i = 0; i < target->events->len; i++) {
		const struct event *event = &g_array_index(target->events, struct event, i);

		if (has_second_meaning(target, event))
			return event->name;
	}
	return NULL;
}

static json_object *describe_setup(const struct target *target)
{
	const struct vm_config *config = &target->config;
	json_object *setup = json_object_new_object();

	note(setup, "cost-model", g_strdup_printf("%u", vpmu_cost_model_version()));
	/* Only where it matters, so that older baselines of other events still compare. */
	if (redefined_event(target))
		note(setup, MEANINGS_KEY, g_strdup("2"));
	note(setup, "pmu", g_strdup(config->pmu ? vpmu_model_info(config->pmu)->name : "off"));
	/* An image is itself what is measured, and so may change. */
	note(setup, "kernel", target->image ? g_strdup("--boot") : describe_kernel(config));
	note(setup, "geometry", describe_geometry(config));
	note(setup, "miss-penalties", g_strdup(config->miss_penalties ? "on" : "off"));
	note(setup, "privilege",
	     g_strconcat(target->privilege & VPMU_IN_USER ? "u" : "",
			 target->privilege & VPMU_IN_KERNEL ? "k" : "", NULL));
	note(setup, "warmup", g_strdup_printf("%u", config->warmups));
	note(setup, "command",
	     target->image ? g_strdup(target->image) : g_strjoinv(" ", target->command));
	return setup;
}

static void load(struct baseline_job *job, const char *redefined)
{
	g_autofree char *text = g_malloc(BASELINE_MAX_SIZE + 1);
	FILE *file = fopen(job->path, "re");
	size_t size = file ? fread(text, 1, BASELINE_MAX_SIZE + 1, file) : 0;
	g_autoptr(GError) error = NULL;

	if (!file || ferror(file))
		die("cannot read the baseline '%s': %s; make one with --save-baseline", job->path,
		    g_strerror(errno));
	fclose(file);
	if (!baseline_parse(&job->stored, text, size, &error))
		die("cannot use the baseline '%s': %s; make one with --save-baseline", job->path,
		    error->message);
	if (redefined && !json_object_object_get(job->stored.setup, MEANINGS_KEY))
		die("the baseline '%s' does not compare: it has no count of %s as this vpmu defines that event; make one with --save-baseline",
		    job->path, redefined);
	if (!baseline_fits(&job->stored, &job->run, &error))
		die("the baseline '%s' does not compare: %s; run as it did, or make one with --save-baseline",
		    job->path, error->message);
}

void baseline_set_count(struct baseline_job *job, const struct event *event, uint64_t count)
{
	g_autofree char *key = g_ascii_strdown(event->name, -1);

	json_object_object_add(job->run.counts, key, json_object_new_uint64(count));
}

bool baseline_prepare(struct baseline_job *job, const struct target *target)
{
	if (job->threshold && !job->path)
		die("--threshold is for a comparison; add --baseline FILE");
	if (!job->path && !job->saved.path)
		return false;
	if (job->path && job->saved.path)
		die("choose one of --baseline and --save-baseline");
	if (!target->config.deterministic)
		die("a baseline needs a run that repeats; add --deterministic");
	claim_input("baseline", job->path);
	job->threshold = job->threshold ? job->threshold : DEFAULT_THRESHOLD;
	job->allowed_ppm = parse_threshold(job->threshold);
	job->run.counts = json_object_new_object();
	for (guint i = 0; i < target->events->len; i++) {
		const struct event *event = &g_array_index(target->events, struct event, i);

		if (!event->selector.events)
			die("event %s is absent, and so could never rise; leave it out",
			    event->name);
		baseline_set_count(job, event, 0);
	}
	job->run.setup = describe_setup(target);
	if (job->path)
		load(job, redefined_event(target));
	else
		output_prepare(&job->saved, "--save-baseline", "baseline");
	return true;
}

static void save(struct baseline_job *job)
{
	g_autofree char *text = baseline_text(&job->run);

	fputs(text, output_open(&job->saved));
	output_commit(&job->saved);
}

static bool judge(const struct baseline_job *job, const char *event, uint64_t now)
{
	uint64_t before = json_object_get_uint64(json_object_object_get(job->stored.counts, event));
	bool passes =
		(__uint128_t)now * MILLION <= (__uint128_t)before * (MILLION + job->allowed_ppm);
	double change = now == before ? 0 : 100 * ((double)now - (double)before) / (double)before;

	complain("%s: %s went from %" PRIu64 " to %" PRIu64 " (%+.4f%%; the threshold is %.8g%%)",
		 passes ? "ok" : "FAILED", event, before, now, change,
		 (double)job->allowed_ppm * 100 / MILLION);
	return passes;
}

int baseline_finish(struct baseline_job *job, int status)
{
	json_object_iter count;

	/* Failing early is the easiest way to a low count. */
	if (status) {
		complain("the run failed, so its counts were not %s",
			 job->path ? "compared" : "saved");
	} else if (job->saved.path) {
		save(job);
	} else {
		json_object_object_foreachC(
			job->run.counts,
			count) if (!judge(job, count.key, json_object_get_uint64(count.val)))
			status = W_EXITCODE(EXIT_REGRESSED, 0);
	}
	return status;
}
