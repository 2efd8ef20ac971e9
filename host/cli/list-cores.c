// SPDX-License-Identifier: MIT
#include <stdio.h>
#include "cli/list-cores.h"
#include "cli/print.h"

void list_cores(void)
{
	g_autoptr(GPtrArray) rows = strings_new();
	const char *name;

	strings_add(rows, "CORE\tMHZ\tCHECKED AGAINST SILICON\tDESCRIPTION");
	for (size_t i = 0; (name = vpmu_core_name_at(i)); i++) {
		struct vpmu_core *core = core_built_in(name);

		strings_add(rows, "%s\t%u\t%s\t%s", name, vpmu_core_megahertz(core),
			    vpmu_core_checked(core), vpmu_core_description(core));
		vpmu_core_free(core);
	}
	strings_add(rows, VPMU_FLAT_CORE "\t-\tpredicts none\t"
					 "A fixed cost for each instruction; all that POWER has");
	print_table(rows);
}

void print_core(const struct core_choice *choice)
{
	g_autofree char *description = NULL;

	if (!choice->core)
		die("the flat costs have no file; see 'vpmu list cores'");
	description = plain_text(vpmu_core_description(choice->core), "");
	/* It is for editing, and so makes no claim to have been checked. */
	printf("format = 1\ndescription = %s\n", description);
	for (size_t i = 0; vpmu_core_key(i); i++) {
		char value[VPMU_CORE_VALUE_SIZE];
		g_autofree char *line = NULL;

		vpmu_core_value(choice->core, i, value);
		line = g_strdup_printf("%s = %s", vpmu_core_key(i), value);
		printf("%-27s # %s\n", line, vpmu_core_meaning(i));
	}
}

static const char *plain_meaning(enum vpmu_part part)
{
	size_t setting = 0;

	if (part == VPMU_PART_DIRECTIONS)
		return "Counters in each table that predicts conditional branches";
	if (part == VPMU_PART_HISTORY)
		return "Conditional branches that the predictor remembers";
	while (!g_str_equal(vpmu_core_key(setting), vpmu_part_name(part)))
		setting++;
	return vpmu_core_meaning(setting);
}

void list_geometry(const struct core_choice *choice)
{
	g_autoptr(GPtrArray) rows = strings_new();
	char value[VPMU_CORE_VALUE_SIZE];

	strings_add(rows, "PART\tSHAPE\tDESCRIPTION");
	for (size_t i = 0; choice->core && vpmu_core_key(i); i++) {
		vpmu_core_value(choice->core, i, value);
		strings_add(rows, "%s\t%s\t%s", vpmu_core_key(i), value, vpmu_core_meaning(i));
	}
	for (enum vpmu_part part = 0; !choice->core && part < VPMU_PARTS; part++) {
		vpmu_shape_text(choice->geometry.parts[part], value, sizeof(value));
		strings_add(rows, "%s\t%s\t%s", vpmu_part_name(part), value, plain_meaning(part));
	}
	print_table(rows);
}
