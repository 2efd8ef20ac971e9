// SPDX-License-Identifier: MIT
#include "base/error.h"
#include "base/paths.h"
#include "base/text.h"
#include "lab/repro-guest.h"
#include "lab/repro.h"
#include "vm/qemu-args.h"
#include "vm/guest-parts.h"

#define KERNELS "share/vpmu/repro/"
#define MEMORY_MIB 32

static const struct half {
	const char *verdict, *failure;
	const char *word; /* for a driver case's kernel */
	bool with_quirk;
} halves[] = {
	{ SAW_BUG, "the bug did not appear", "wrong", true },
	{ SAW_RIGHT, "the right behaviour did not appear", "right", false },
};

static char *kernel_path(const struct repro_case *bug)
{
	g_autofree char *relative = g_strconcat(KERNELS, bug->name, NULL);

	return installed_path(relative);
}

static void configure(struct vm_config *config, const struct repro_options *options,
		      const struct repro_case *bug, const struct half *half)
{
	vm_config_init(config);
	config->pmu = options->pmu ? options->pmu : vpmu_model_find(bug->pmu);
	config->verbose = options->verbose;
	if (bug->is_quirk && half->with_quirk && !options->no_quirk)
		strings_add(config->quirks, "%s", bug->name);
	for (guint i = 0; i < options->quirks->len; i++)
		if (!g_ptr_array_find_with_equal_func(config->quirks, options->quirks->pdata[i],
						      g_str_equal, NULL))
			strings_add(config->quirks, "%s", (char *)options->quirks->pdata[i]);
	if (!bug->is_quirk)
		strings_add(config->kernel_args, "%s", half->word);
	if (bug->has_sibling)
		config->threads = 2;
	if (bug->reboots)
		qemu_option(config->qemu_args, "-action", "reboot=reset");
}

static char *heading(const struct vm_config *config, const struct repro_case *bug,
		     const struct half *half)
{
	g_autofree char *quirks = g_strjoinv(", ", (char **)config->quirks->pdata);
	g_autofree char *code =
		bug->is_quirk ? g_strdup("The kernel") : g_strdup_printf("The %s code", half->word);

	return g_strdup_printf("%s on %s, with %s%s:", code, vpmu_model_info(config->pmu)->name,
			       *quirks ? "quirk " : "no quirk", quirks);
}

static bool run_kernel(struct vm_config *config, const struct repro_case *bug, GPtrArray *lines,
		       struct repro_result *result)
{
	const struct architecture *needed = architecture_of(vpmu_model_find(bug->pmu));
	g_autofree char *image = kernel_path(bug);
	GError **error = &result->error;

	if (architecture_of(config->pmu) != needed)
		return fail_with(error,
				 "'%s' is a case for %s; give --pmu one of its PMUs, such as %s",
				 bug->name, needed->name, bug->pmu);
	if (file_problem(image))
		return fail_with(error, "cannot read %s: %s; %s", image, file_problem(image),
				 cure_for_missing_part(needed));
	config->memory_mib = MAX(MEMORY_MIB, needed->memory_step_mib);
	return check_quirks(config->pmu, config->quirks, error) &&
	       repro_guest_run(config, image, lines, &result->signal, error);
}

static enum repro_verdict run_half(const struct repro_options *options,
				   const struct repro_case *bug, const struct half *half,
				   struct repro_result *result)
{
	g_autoptr(GPtrArray) lines = strings_new();
	struct vm_config config;
	const char *verdict;
	bool finished;

	configure(&config, options, bug, half);
	if (bug->without_guest)
		finished = check_quirks(config.pmu, config.quirks, &result->error) &&
			   bug->without_guest(&config, half == halves, lines, &result->error);
	else
		finished = run_kernel(&config, bug, lines, result);
	if (lines->len) {
		strings_add(result->transcript, "%s", "");
		g_ptr_array_add(result->transcript, heading(&config, bug, half));
	}
	for (guint i = 0; i < lines->len; i++)
		strings_add(result->transcript, "  %s", (char *)lines->pdata[i]);
	vm_config_free(&config);
	if (!finished)
		return REPRO_NOT_RUN;

	verdict = lines->pdata[lines->len - 1];
	strings_add(result->summary, "%s", verdict);
	if (g_str_has_prefix(verdict, half->verdict))
		return REPRO_PASSED;
	strings_add(result->transcript, "FAIL: %s", half->failure);
	return REPRO_FAILED;
}

struct repro_result repro_run(const struct repro_case *bug, const struct repro_options *options)
{
	struct repro_result result = { .transcript = strings_new(), .summary = strings_new() };

	for (size_t i = 0; i < G_N_ELEMENTS(halves) && result.verdict != REPRO_NOT_RUN; i++) {
		enum repro_verdict verdict = run_half(options, bug, &halves[i], &result);

		result.verdict = MAX(result.verdict, verdict);
	}
	return result;
}

void repro_result_clear(struct repro_result *result)
{
	g_ptr_array_unref(result->transcript);
	g_ptr_array_unref(result->summary);
	g_clear_error(&result->error);
}
