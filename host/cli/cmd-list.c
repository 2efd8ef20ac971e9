// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <stdio.h>
#include <vpmu/cost.h>
#include <vpmu/quirk.h>
#include <vpmu/tally.h>
#include "options.h"

static void list_pmus(const struct vpmu_model *only)
{
	g_autoptr(GPtrArray) rows = strings_new();
	const struct vpmu_model *model;

	strings_add(rows, "PMU\tGENERAL\tFIXED\tBITS\tDESCRIPTION");
	for (size_t i = 0; (model = vpmu_model_at(i)); i++) {
		const struct vpmu_model_info *info = vpmu_model_info(model);

		if (!only || model == only)
			strings_add(rows, "%s\t%u\t%u\t%u\t%s%s", info->name,
				    info->general_counters, info->fixed_counters,
				    vpmu_model_counter_width(model, 0), info->description,
				    g_str_equal(info->name, DEFAULT_PMU) ? " (default)" : "");
	}
	print_table(rows);
}

static void list_events(const struct vpmu_model *model)
{
	g_autoptr(GPtrArray) rows = strings_new();
	const struct vpmu_event_info *event;

	strings_add(rows, "EVENT\tPERF NAME\tRAW\tFIDELITY\tDESCRIPTION");
	for (size_t i = 0; (event = vpmu_model_event(model, i)); i++)
		strings_add(rows, "%s\t%s\tr%" PRIx64 "\t%s\t%s", event->name,
			    event->alias ? event->alias : "-", event->code,
			    vpmu_fidelity_name(
				    vpmu_source_fidelity(vpmu_tally_ops(), NULL, event->events)),
			    event->description);
	print_table(rows);
	printf("\nModelled counts come from cost model %u, and do not predict real hardware.\n"
	       "Absent events count 0, as does any event of %s that is not listed.\n",
	       vpmu_cost_model_version(), vpmu_model_info(model)->name);
}

static void list_registers(const struct vpmu_model *model)
{
	g_autoptr(GPtrArray) rows = strings_new();
	const struct vpmu_register_info *reg;
	unsigned int count;

	strings_add(rows, "REGISTER\tSPACE\tADDRESS\tACCESS\tDESCRIPTION");
	for (size_t i = 0; (reg = vpmu_model_register(model, i, &count)); i++) {
		for (unsigned int n = 0; n < count; n++) {
			g_autofree char *index = g_strdup_printf("%u", n);

			strings_add(rows, "%s%s\t%s\t0x%" PRIx32 "\t%s\t%s", reg->name,
				    reg->stride ? index : "",
				    reg->space == VPMU_SPACE_MSR ? "msr" : "rdpmc",
				    reg->address + n * reg->stride, reg->read_only ? "ro" : "rw",
				    reg->description);
		}
	}
	print_table(rows);
}

static void list_quirks(const struct vpmu_model *only)
{
	g_autoptr(GPtrArray) rows = strings_new();
	const struct vpmu_quirk_info *quirk;
	const struct vpmu_model *model;

	strings_add(rows, "QUIRK\tPMUS\tDESCRIPTION");
	for (size_t i = 0; (quirk = vpmu_quirk_at(i)); i++) {
		g_autoptr(GString) names = g_string_new(NULL);
		bool all = true;

		for (size_t m = 0; (model = vpmu_model_at(m)); m++) {
			if (vpmu_quirk_fits(i, model))
				g_string_append_printf(names, ",%s", vpmu_model_info(model)->name);
			else
				all = false;
		}
		if (!only || vpmu_quirk_fits(i, only))
			strings_add(rows, "%s%s\t%s\t%s", quirk->name, quirk->max_value ? "=N" : "",
				    all ? "all" : names->str + 1, quirk->description);
	}
	print_table(rows);
}

static void set_pmu(void *target, const char *value)
{
	*(const struct vpmu_model **)target = find_pmu(value);
}

static int list_main(char **argv)
{
	static const struct cli_option options[] = {
		{ "pmu", "NAME", set_pmu, "whose events, registers or quirks (" DEFAULT_PMU ")",
		  0 },
		{ 0 },
	};
	const struct vpmu_model *model = NULL;
	const struct option_group groups[] = { { "Options", options, &model }, { 0 } };
	char **words = parse_options(&list_subcommand, groups, argv);
	const char *topic = *words ? *words : "pmus";

	if (*words)
		words = parse_options(&list_subcommand, groups, words);
	if (*words)
		die("unexpected argument '%s'; name a PMU with --pmu", *words);

	if (g_str_equal(topic, "pmus"))
		list_pmus(model);
	else if (g_str_equal(topic, "events"))
		list_events(model ? model : find_pmu(DEFAULT_PMU));
	else if (g_str_equal(topic, "registers"))
		list_registers(model ? model : find_pmu(DEFAULT_PMU));
	else if (g_str_equal(topic, "quirks"))
		list_quirks(model);
	else
		die("cannot list '%s'; choose pmus, events, registers or quirks", topic);
	return 0;
}

const struct subcommand list_subcommand = {
	.name = "list",
	.usage = "[pmus | events | registers | quirks] [--pmu NAME]",
	.summary = "Show the PMUs, or what one of them offers",
	.main = list_main,
};
