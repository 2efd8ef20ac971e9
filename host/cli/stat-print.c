// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <json.h>
#include "cli/print.h"
#include "cli/stat-print.h"

/* An event and one of its parts, ready to be shown. */
struct figures {
	const struct stat_line *line;
	const char *part; /* NULL for the whole */
	char value[32];
	double running_percent;
};

static void put_line(const struct stat_format *format, const char *text)
{
	g_autofree char *plain = plain_text(text, "\t");

	if (format->file)
		fprintf(format->file, "%s\n", plain);
	else
		print_line(text);
}

void stat_print_text(const struct stat_format *format, const char *text, ...)
{
	g_autofree char *line = NULL;
	va_list args;

	va_start(args, text);
	line = g_strdup_vprintf(text, args);
	va_end(args);
	if (!format->json && !format->separator)
		put_line(format, line);
}

static const char *unit_of(const struct stat_line *line)
{
	return line->whole ? "%" : "";
}

static void as_text(GString *out, const struct figures *figures)
{
	const struct stat_line *line = figures->line;
	int indent = 2 * (int)line->depth;

	if (line->interval_end >= 0)
		g_string_append_printf(out, "%16.9f ", line->interval_end);
	if (line->row.cpu != VPMU_ALL_CPUS)
		g_string_append_printf(out, "CPU%-4d", line->row.cpu);
	g_string_append_printf(out, "%18s %-5s%*s", figures->value, unit_of(line), indent, "");
	if (figures->part) {
		g_string_append_printf(out, "  %s", figures->part);
		return;
	}
	g_string_append_printf(out, "%-*s # %s", 32 - indent, line->event,
			       vpmu_fidelity_name(line->fidelity));
	if (line->row.running_ns != line->row.enabled_ns)
		g_string_append_printf(out, ", scaled up from %.2f%% of the time",
				       figures->running_percent);
}

/* perf's fields, with its metric left empty; then the fidelity, and any part and region. */
static void as_fields(GString *out, const struct figures *figures, const struct stat_format *format)
{
	const struct stat_line *line = figures->line;
	g_autoptr(GPtrArray) fields = strings_new();

	if (line->interval_end >= 0)
		strings_add(fields, "%.9f", line->interval_end);
	if (line->row.cpu != VPMU_ALL_CPUS)
		strings_add(fields, "CPU%d", line->row.cpu);
	strings_add(fields, "%s", figures->value);
	strings_add(fields, "%s", unit_of(line));
	strings_add(fields, "%s", line->event);
	strings_add(fields, "%" PRIu64, line->row.running_ns);
	strings_add(fields, "%.2f", figures->running_percent);
	strings_add(fields, "%s", "");
	strings_add(fields, "%s", "");
	strings_add(fields, "%s", vpmu_fidelity_name(line->fidelity));
	if (format->split)
		strings_add(fields, "%s", figures->part ? figures->part : "all");
	if (line->region) {
		strings_add(fields, "%s", line->region);
		strings_add(fields, "%" PRIu64, line->entries);
	}
	for (guint i = 0; i < fields->len; i++) {
		g_string_append(out, i ? format->separator : "");
		csv_append(out, format->separator, fields->pdata[i]);
	}
}

static void as_json(GString *out, const struct figures *figures, const struct stat_format *format)
{
	const struct stat_line *line = figures->line;
	g_autofree char *cpu = g_strdup_printf("%d", line->row.cpu);
	json_object *object = json_object_new_object();

	if (line->interval_end >= 0)
		json_object_object_add(object, "interval",
				       json_object_new_double(line->interval_end));
	if (line->row.cpu != VPMU_ALL_CPUS)
		json_object_object_add(object, "cpu", json_object_new_string(cpu));
	json_object_object_add(object, "counter-value", json_object_new_string(figures->value));
	json_object_object_add(object, "unit", json_object_new_string(unit_of(line)));
	json_object_object_add(object, "event", json_object_new_string(line->event));
	json_object_object_add(object, "event-runtime",
			       json_object_new_uint64(line->row.running_ns));
	json_object_object_add(object, "pcnt-running",
			       json_object_new_double(figures->running_percent));
	json_object_object_add(object, "fidelity",
			       json_object_new_string(vpmu_fidelity_name(line->fidelity)));
	if (format->split)
		json_object_object_add(
			object, "part",
			json_object_new_string(figures->part ? figures->part : "all"));
	if (line->region) {
		json_object_object_add(object, "region", json_object_new_string(line->region));
		json_object_object_add(object, "entries", json_object_new_uint64(line->entries));
	}
	g_string_append(out,
			json_object_to_json_string_ext(
				object, JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE));
	json_object_put(object);
}

static void print_part(const struct stat_format *format, const struct stat_line *line,
		       const char *part, uint64_t count, uint64_t whole)
{
	const struct control_count *row = &line->row;
	struct figures figures = { line, part, "", 100 };
	g_autoptr(GString) out = g_string_new(NULL);

	if (row->running_ns != row->enabled_ns)
		figures.running_percent = 100.0 * (double)row->running_ns / (double)row->enabled_ns;
	if (line->fidelity == VPMU_FIDELITY_ABSENT)
		g_strlcpy(figures.value, "<not supported>", sizeof(figures.value));
	else if (line->whole ? !whole :
			       !row->running_ns && (row->enabled_ns || line->interval_end < 0))
		g_strlcpy(figures.value, "<not counted>", sizeof(figures.value));
	else if (line->whole)
		g_snprintf(figures.value, sizeof(figures.value), "%.1f",
			   100 * (double)count / (double)whole);
	else if (row->running_ns == row->enabled_ns)
		g_snprintf(figures.value, sizeof(figures.value), "%" PRIu64, count);
	else
		g_snprintf(figures.value, sizeof(figures.value), "%.0f",
			   (double)count * 100 / figures.running_percent);
	if (format->json)
		as_json(out, &figures, format);
	else if (format->separator)
		as_fields(out, &figures, format);
	else
		as_text(out, &figures);
	put_line(format, out->str);
}

void stat_print(const struct stat_format *format, const struct stat_line *line)
{
	const struct control_count *whole = line->whole ?: &line->row;

	print_part(format, line, NULL, line->row.count, whole->count);
	if (!format->split || line->fidelity == VPMU_FIDELITY_ABSENT)
		return;
	print_part(format, line, "user", line->row.user, whole->user);
	print_part(format, line, "kernel", line->row.kernel, whole->kernel);
	print_part(format, line, "interrupt", line->row.interrupt, whole->interrupt);
}
