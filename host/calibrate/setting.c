// SPDX-License-Identifier: MIT
#include <math.h>
#include "calibrate/setting.h"

/* Costs near 0 are differences, whose error does not shrink with them. */
#define SLACK_CYCLES 0.05
#define NEARLY_WHOLE 0.015

/* The factor by which the two halves of the timings may differ. */
static const double tolerance[] = {
	[FOUND_NUMBER] = 1.25,	  [FOUND_COST] = 1.25,	[FOUND_COUNT] = 1.35,
	[FOUND_POWER_OF_TWO] = 2, [FOUND_CACHE] = 1.35, [FOUND_TLB] = 1.35,
	[FOUND_ROUGH_COUNT] = 2,
};

const char *finding_doubt(const struct finding *finding)
{
	for (int i = 0; i < 2; i++) {
		double all = finding->values[ALL_TIMINGS][i];
		double even = finding->values[EVEN_TIMINGS][i];
		double odd = finding->values[ODD_TIMINGS][i];

		if (!isfinite(all) || all < 0)
			return "the timings do not show it";
		if (!isfinite(even) || !isfinite(odd) ||
		    fmax(all, fmax(even, odd)) >
			    fmin(all, fmin(even, odd)) * tolerance[finding->kind] + SLACK_CYCLES)
			return "the timings disagree";
	}
	return NULL;
}

/* Most costs are whole cycles, and the last digits of the others are noise. */
static void append_number(GString *text, double number)
{
	char digits[G_ASCII_DTOSTR_BUF_SIZE];
	double scale = number < 2 ? 100 : 10;

	if (fabs(number - round(number)) <= NEARLY_WHOLE * number)
		scale = 1;
	g_string_append(text, g_ascii_formatd(digits, sizeof(digits), "%.10g",
					      round(number * scale) / scale));
}

static void append_size(GString *text, size_t size)
{
	if (size >= MIB && size % MIB == 0)
		g_string_append_printf(text, "%zuM", size / MIB);
	else if (size >= KIB && size % KIB == 0)
		g_string_append_printf(text, "%zuK", size / KIB);
	else
		g_string_append_printf(text, "%zu", size);
}

static void append_shape(GString *text, double size, uint32_t unit, uint32_t ways)
{
	struct sets_and_ways shape = fit_ways(size / unit, MAX(ways, 1));

	append_size(text, (size_t)shape.sets * shape.ways * unit);
	g_string_append_printf(text, "/%u", shape.ways);
}

char *finding_text(const struct finding *finding, const char *base_value, uint32_t line)
{
	const double *values = finding->values[ALL_TIMINGS];
	const char *second_part = strchr(base_value, '/');
	const char *third_part = second_part ? strchr(second_part + 1, '/') : NULL;
	GString *text = g_string_new(NULL);

	switch (finding->kind) {
	case FOUND_NUMBER:
		append_number(text, values[0]);
		break;
	case FOUND_COST:
		append_number(text, values[0]);
		g_string_append_c(text, '/');
		append_number(text, values[1]);
		g_string_append(text, third_part ?: "");
		break;
	case FOUND_COUNT:
	case FOUND_ROUGH_COUNT:
		append_number(text, round(values[0]));
		break;
	case FOUND_POWER_OF_TWO:
		append_size(text, (size_t)exp2(round(log2(values[0]))));
		break;
	case FOUND_CACHE:
		append_shape(text, values[0], line, (uint32_t)values[1]);
		break;
	case FOUND_TLB:
		append_shape(text, values[0], 1,
			     second_part ? strtoul(second_part + 1, NULL, 10) : 1);
		break;
	}
	return g_string_free(text, FALSE);
}
