// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <stdio.h>
#include <vpmu/quirk.h>
#include "cli/list-cores.h"
#include "cli/list-events.h"
#include "cli/options.h"
#include "cli/print.h"
#include "vm/config.h"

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

static void list_registers(const struct vpmu_model *model)
{
	static const char *const spaces[] = {
		[VPMU_SPACE_MSR] = "msr",   [VPMU_SPACE_RDPMC] = "rdpmc", [VPMU_SPACE_SPR] = "spr",
		[VPMU_SPACE_MMIO] = "mmio", [VPMU_SPACE_PMC] = "pmc",	  [VPMU_SPACE_PMD] = "pmd",
	};
	g_autoptr(GPtrArray) rows = strings_new();
	const struct vpmu_register_info *reg;
	unsigned int count;

	strings_add(rows, "REGISTER\tSPACE\tADDRESS\tACCESS\tDESCRIPTION");
	for (size_t i = 0; (reg = vpmu_model_register(model, i, &count)); i++) {
		for (unsigned int n = 0; n < count; n++) {
			g_autofree char *index = g_strdup_printf("%u", reg->first_index + n);
			const char *access = reg->read_only ? "ro" : reg->write_only ? "wo" : "rw";

			strings_add(rows, "%s%s\t%s\t0x%" PRIx32 "\t%s\t%s", reg->name,
				    reg->stride ? index : "", spaces[reg->space],
				    reg->address + n * reg->stride, access, reg->description);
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

struct listing {
	const struct vpmu_model *model; /* NULL unless one was named */
	struct core_choice core;
	bool verbose;
	uint32_t privilege;
};

static void set_pmu(void *target, const char *value)
{
	((struct listing *)target)->model = find_pmu(value);
}

static void set_core(void *target, const char *value)
{
	((struct listing *)target)->core.name = value;
}

static const struct core_choice *settled(struct core_choice *choice, const struct vpmu_model *model)
{
	GError *error = NULL;

	if (!architecture_of(model))
		die("no guest runs on %s, so it has no caches", vpmu_model_info(model)->name);
	choice->changes = strings_new();
	if (!core_settle(choice, model, &error))
		die_of(error);
	return choice;
}

static bool has_core(struct core_choice *choice, const struct vpmu_model *model)
{
	return architecture_of(model) && settled(choice, model)->core;
}

static void set_verbose(void *target, const char *value G_GNUC_UNUSED)
{
	((struct listing *)target)->verbose = true;
}

static void set_privilege(void *target, const char *value)
{
	((struct listing *)target)->privilege = parse_privilege(value);
}

static int list_main(const struct subcommand *self, char **argv)
{
	static const struct cli_option options[] = {
		{ "pmu", "NAME", set_pmu, "whose events, registers and so on (" DEFAULT_PMU ")",
		  0 },
		{ "core", "NAME|FILE", set_core, "whose settings or fidelities (the PMU's own)",
		  0 },
		{ "verbose", NULL, set_verbose, "all about each event", 'v' },
		{ "privilege", "u|k|uk", set_privilege, "for events that name none (uk)", 0 },
		{ 0 },
	};
	struct listing listing = { .privilege = BOTH_PRIVILEGES };
	const struct option_group groups[] = { { "Options", options, &listing, NULL }, { 0 } };
	char **words = parse_options(self, groups, argv);
	const char *topic = *words ? *words : "pmus";
	g_autoptr(GPtrArray) names = strings_new();
	const struct vpmu_model *model;

	while (*words && *(words = parse_options(self, groups, words)))
		strings_add(names, "%s", *words);
	if (names->len && (!g_str_equal(topic, "events") || vpmu_model_find(names->pdata[0])))
		die("unexpected argument '%s'; name a PMU with --pmu", (char *)names->pdata[0]);
	model = listing.model ? listing.model : find_pmu(DEFAULT_PMU);

	if (g_str_equal(topic, "pmus"))
		list_pmus(listing.model);
	else if (g_str_equal(topic, "events") && (listing.verbose || names->len))
		describe_events(model, has_core(&listing.core, model), names, listing.privilege);
	else if (g_str_equal(topic, "events"))
		list_events(model, has_core(&listing.core, model));
	else if (g_str_equal(topic, "registers"))
		list_registers(model);
	else if (g_str_equal(topic, "quirks"))
		list_quirks(listing.model);
	else if (g_str_equal(topic, "geometry"))
		list_geometry(settled(&listing.core, model));
	else if (g_str_equal(topic, "core"))
		print_core(settled(&listing.core, model));
	else if (g_str_equal(topic, "cores"))
		list_cores();
	else
		die("cannot list '%s'; choose pmus, events, registers, quirks, cores, core or geometry",
		    topic);
	return 0;
}

const struct subcommand list_subcommand = {
	.name = "list",
	.usage =
		"[pmus | events [-v] [EVENT]... | registers | quirks | cores | core | geometry] [OPTION]...",
	.summary = "Show the PMUs or the cores, or what one of them offers",
	.main = list_main,
};
