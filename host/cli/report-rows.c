// SPDX-License-Identifier: MIT
#include "cli/report-rows.h"
#include "profile/views/ranking-table.h"
#include "profile/views/reasons.h"

void fields_line(struct fields *fields, struct source_line line)
{
	fields_text(fields, "file", line.file ? line.file->label : NULL);
	fields_number(fields, "line", line.number);
}

void fields_reasons(struct fields *fields, const uint64_t *reasons)
{
	for (int reason = 0; reason < VPMU_REASONS; reason++)
		fields_part(fields, "reasons", reason_name(reason), reasons[reason]);
}

static void add_key(struct fields *fields, const struct row *row, enum key key)
{
	if (key == KEY_PROCESS) {
		fields_number(fields, "pid", row->thread->task.pid);
		fields_text(fields, "process", row->thread->process);
	} else if (key == KEY_THREAD) {
		fields_number(fields, "tid", row->thread->task.tid);
		fields_text(fields, "thread", row->thread->task.name);
	} else if (key == KEY_OBJECT) {
		fields_text(fields, "object", object_label(row->spot->function->object));
	} else if (key == KEY_FUNCTION) {
		fields_text(fields, "symbol", row->spot->function->name);
	} else {
		fields_line(fields, row->spot->line);
	}
}

static void print_row(const struct field_format *format, const struct ranking *ranking,
		      const struct row *row)
{
	const struct profile_info *info = ranking->calls->info;
	struct fields fields = fields_begin(format);
	uint64_t split[TOP_DOWNS];

	fields_number(&fields, "self", row->self);
	fields_number(&fields, "total", row->total);
	fields_number(&fields, info->is_exact ? "calls" : "samples", row->sums[SUM_COUNT]);
	for (unsigned int i = 0; i < ranking->grouping.key_count; i++)
		add_key(&fields, row, ranking->grouping.keys[i]);
	for (unsigned int i = 0; info->is_exact && i < info->event_count; i++)
		fields_part(&fields, "events", info->events[i].name, row->sums[SUM_EVENTS + i]);
	if (ranking->has_reasons) {
		top_down_of(row_reasons(ranking, row), split);
		for (int i = 0; i < TOP_DOWNS; i++)
			fields_part(&fields, "topdown", top_down_names[i].name, split[i]);
		fields_reasons(&fields, row_reasons(ranking, row));
	}
	fields_end(&fields);
}

void print_ranking(const struct profile_options *options, const struct ranking *ranking)
{
	if (!is_for_programs(&options->format)) {
		profile_print_table(options, ranking_table(ranking, G_MAXUINT));
		return;
	}
	for (guint i = 0; i < ranking->rows->len; i++)
		print_row(&options->format, ranking, ranking_row(ranking, i));
}
