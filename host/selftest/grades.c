// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <math.h>
#include "base/text.h"
#include "counted/protocol.h"
#include "selftest/grades.h"

#define MAX_NUMBERS 3
#define MAX_LINE 200
/* Modelled cycles vary only with the interrupts. A busy host changes the pace of real ones. */
#define EMULATED_GROWTH_SLACK 1.05
#define KVM_GROWTH_SLACK 3.0

struct line {
	int64_t numbers[MAX_NUMBERS];
	const char *text;
	bool kvm;
};

static enum grade right_if(bool right)
{
	return right ? GRADE_RIGHT : GRADE_WRONG;
}

static enum grade judge_absent(const struct line *line, GString *result)
{
	g_string_printf(result, "cannot be opened: %s", line->text);
	return GRADE_ABSENT;
}

static enum grade judge_multiplexed(const struct line *line G_GNUC_UNUSED, GString *result)
{
	g_string_assign(result, "multiplexed: it had a counter for only a part of the time");
	return GRADE_WRONG;
}

static enum grade judge_count(const struct line *line, GString *result)
{
	int64_t expected = line->numbers[0], counted = line->numbers[1];
	double error = 100 * ((double)counted - (double)expected) / (double)expected;

	g_string_printf(result, "%" PRId64 " of %" PRId64 ", ", counted, expected);
	if (counted == expected)
		g_string_append(result, "exact");
	else
		g_string_append_printf(result, "error %+.5f%%", error);
	return right_if(expected > 0 && fabs(error) <= (line->kvm ? KVM_TOLERANCE : 0));
}

static enum grade judge_growth(const struct line *line, GString *result)
{
	int64_t shorter = line->numbers[0], longer = line->numbers[1];
	double slack = line->kvm ? KVM_GROWTH_SLACK : EMULATED_GROWTH_SLACK, growth;

	if (shorter <= 0) {
		g_string_assign(result, "does not advance with the work");
		return GRADE_WRONG;
	}
	growth = (double)longer / (double)shorter;
	g_string_printf(result, "%.2f times the count for %d times the work", growth, GROWTH);
	return right_if(growth >= GROWTH / slack && growth <= GROWTH * slack);
}

static enum grade judge_samples(const struct line *line, GString *result)
{
	int64_t expected = line->numbers[0], taken = line->numbers[1];

	g_string_printf(result, "%" PRId64 " of %" PRId64, taken, expected);
	return right_if(expected > 0 && taken == expected);
}

/* The count may end just after an overflow, and cycles pass while an interrupt is held up. */
static enum grade judge_cycle_samples(const struct line *line, GString *result)
{
	int64_t expected = line->numbers[0], taken = line->numbers[1];

	judge_samples(line, result);
	return right_if(taken > 0 && taken <= expected && expected - taken <= 1 + expected / 10);
}

static enum grade judge_skid(const struct line *line, GString *result)
{
	g_string_printf(result, "least %" PRId64 ", median %" PRId64 ", greatest %" PRId64,
			line->numbers[0], line->numbers[1], line->numbers[2]);
	if (line->numbers[0] >= 0)
		return GRADE_SHOWN;
	g_string_append(result, ": an interrupt came before its overflow");
	return GRADE_WRONG;
}

static const struct kind {
	const char *word;
	unsigned int numbers, texts;
	enum grade (*judge)(const struct line *line, GString *result);
} kinds[] = {
	{ LINE_ABSENT, 0, 1, judge_absent },   { LINE_MULTIPLEXED, 0, 0, judge_multiplexed },
	{ LINE_COUNT, 2, 0, judge_count },     { LINE_GROWTH, 2, 0, judge_growth },
	{ LINE_SAMPLES, 2, 0, judge_samples }, { LINE_CYCLE_SAMPLES, 2, 0, judge_cycle_samples },
	{ LINE_SKID, 3, 0, judge_skid },
};

static bool add_check(struct grades *grades, const struct kind *kind, char **fields, bool kvm)
{
	struct line line = { .kvm = kvm };
	struct check check;
	GString *result;

	if (g_strv_length(fields) != 2 + kind->numbers + kind->texts)
		return false;
	for (unsigned int i = 0; i < kind->numbers; i++)
		if (!g_ascii_string_to_signed(fields[2 + i], 10, INT64_MIN, INT64_MAX,
					      &line.numbers[i], NULL))
			return false;
	line.text = fields[2 + kind->numbers];
	result = g_string_new(NULL);
	check = (struct check){ .grade = kind->judge(&line, result),
				.event = g_strdup(fields[0]),
				.trial = g_strdup(fields[1]) };
	check.result = g_string_free(result, FALSE);
	g_array_append_val(grades->list, check);
	grades->graded[check.grade]++;
	grades->known_counts += kind->judge == judge_count;
	return true;
}

static bool take_name(char **name, char **fields)
{
	if (*name || g_strv_length(fields) != 1)
		return false;
	*name = g_strdup(*fields);
	return true;
}

static bool take_line(struct grades *grades, const char *text, bool kvm)
{
	g_auto(GStrv) words = g_strsplit(text, "\t", -1);

	if (!*words || grades->complete)
		return false;
	if (g_str_equal(text, LINE_END))
		return grades->complete = true;
	if (g_str_equal(*words, LINE_KERNEL))
		return take_name(&grades->kernel, words + 1);
	if (g_str_equal(*words, LINE_DRIVER))
		return take_name(&grades->driver, words + 1);
	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
		if (g_str_equal(*words, kinds[i].word))
			return add_check(grades, &kinds[i], words + 1, kvm);
	return false;
}

struct grades grade_report(const GString *report, bool kvm)
{
	struct grades grades = { .list = g_array_new(FALSE, FALSE, sizeof(struct check)) };
	struct line_walk walk = line_walk_begin(report->str, report->len);

	while (!grades.garbled && line_walk_next(&walk)) {
		g_autofree char *raw = g_strndup(walk.line, MIN(walk.length, MAX_LINE));
		g_autofree char *text = plain_text(raw, "\t");

		if (strlen(raw) != walk.length || !take_line(&grades, text, kvm))
			grades.garbled = plain_text(raw, "");
	}
	return grades;
}

void grades_clear(struct grades *grades)
{
	for (guint i = 0; i < grades->list->len; i++) {
		struct check *check = &g_array_index(grades->list, struct check, i);

		g_free(check->event);
		g_free(check->trial);
		g_free(check->result);
	}
	g_array_unref(grades->list);
	g_free(grades->kernel);
	g_free(grades->driver);
	g_free(grades->garbled);
}
