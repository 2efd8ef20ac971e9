// SPDX-License-Identifier: MIT
#include <unistd.h>
#include "base/paths.h"
#include "bench/comparison.h"
#include "bench/setup.h"
#include "cli/baseline-options.h"
#include "cli/claims.h"
#include "cli/print.h"
#include "vm/terminal.h"

#define DEFAULT_THRESHOLD "1"

static struct baseline_options *options_of(void *target)
{
	return target;
}

static void set_path(void *target, const char *value)
{
	options_of(target)->path = value;
}

static void set_new_path(void *target, const char *value)
{
	options_of(target)->saved.path = value;
}

static void set_threshold(void *target, const char *value)
{
	options_of(target)->threshold = value;
}

const struct cli_option baseline_options[] = {
	{ "save-baseline", "FILE", set_new_path, "store the counts", 0 },
	{ "baseline", "FILE", set_path, "fail if a count has risen from the stored one", 0 },
	{ "threshold", "PERCENT", set_threshold, "the rise that passes (" DEFAULT_THRESHOLD ")",
	  0 },
	{ 0 },
};

/* One with the flat costs chooses them, so that it needs no option which its maker lacked. */
static void adopt_costs(const struct baseline *stored, struct vm_config *config)
{
	const json_object *any = baseline_entry(stored, NULL) ?:
					 json_first_member(baseline_named_entries(stored)).val;
	GError *error = NULL;

	if (config->core.name || config->model_clock || !setup_is_flat(json_member(any, "setup")))
		return;
	config->core.name = VPMU_FLAT_CORE;
	if (!vm_config_check(config, &error))
		die_of(error);
}

void baseline_options_open(struct baseline_options *options, struct vm_config *config)
{
	GError *error = NULL;

	if (options->threshold && !options->path && !options->saved.path)
		die("--threshold is for a comparison; add --baseline FILE");
	if (options->path && options->saved.path)
		die("choose one of --baseline and --save-baseline");
	if (!parse_threshold(options->threshold ?: DEFAULT_THRESHOLD, &options->allowed_ppm,
			     &error))
		die("bad --threshold %s", error->message);
	claim_input("baseline", options->path);
	if (options->path && !baseline_read(&options->stored, options->path, &error))
		die_of(error);
	if (options->path)
		adopt_costs(&options->stored, config);
	if (options->saved.path)
		output_prepare(&options->saved, "--save-baseline", "baseline");
}

void baseline_options_save(struct baseline_options *options, const struct baseline *baseline)
{
	GError *error = NULL;
	g_autofree char *text = baseline_text(baseline, &error);

	if (!text)
		die_of(error);
	fputs(text, output_file(&options->saved));
	output_commit(&options->saved);
}

char *keep_input(const struct vm_config *config)
{
	GError *error = NULL;
	g_autoptr(GString) input =
		terminal_bypass(&(struct terminal){ 0 },
				(config->memory_mib ?: FIXED_MEMORY_MIB) << 20 >> 2, &error);
	int copy = input ? memory_file("input", &error) : -1;

	if (copy < 0)
		die_of(error);
	if (pwrite(copy, input->str, input->len, 0) != (ssize_t)input->len)
		die("cannot keep a copy of stdin; check the host's free memory and 'ulimit -f'");
	must(dup2(copy, STDIN_FILENO), "keep a copy of stdin");
	return g_strdup_printf("/proc/self/fd/%d", copy);
}

static void show_progress(unsigned int done, unsigned int all)
{
	fprintf(stderr, "\r\033[K");
	if (done < all)
		fprintf(stderr, "vpmu: %u of %u runs", done, all);
}

struct pool pool_for(const struct vm_config *config, unsigned int jobs)
{
	return (struct pool){ jobs ?: pool_default_jobs(config), _exit,
			      isatty(STDERR_FILENO) ? show_progress : NULL };
}
