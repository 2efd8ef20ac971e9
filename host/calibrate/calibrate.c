// SPDX-License-Identifier: MIT
#include <errno.h>
#include <sched.h>
#include <vpmu/core.h>
#include "base/error.h"
#include "base/read.h"
#include "base/text.h"
#include "calibrate/calibrate.h"
#include "calibrate/core-text.h"
#include "calibrate/host.h"
#include "calibrate/setting.h"

#define MOST_SETUP_SECONDS 20
#define SECONDS_FOR_EACH_TRIAL 2.0
#define CROWDED 0.65

struct calibration {
	const char *const *keys;
	struct bench bench;
	struct stopwatch watch;
	GPtrArray *trials;
	GString *text; /* of the core file */
	struct vpmu_core *core; /* that the text describes */
};

static bool finds(const struct experiment *experiment, const char *key)
{
	g_auto(GStrv) keys = g_strsplit(experiment->keys, " ", 0);

	return g_strv_contains((const char *const *)keys, key);
}

static const struct experiment *experiment_for(const char *key)
{
	for (const struct experiment *const *table = host_experiments; *table; table++) {
		for (const struct experiment *each = *table; each->keys; each++) {
			if (finds(each, key))
				return each;
		}
	}
	return NULL;
}

static bool check_key(const char *key, GError **error)
{
	if (experiment_for(key))
		return true;
	for (size_t i = 0; vpmu_core_key(i); i++) {
		if (g_str_equal(vpmu_core_key(i), key))
			return fail_with(error,
					 "'%s' cannot be measured; leave it to the base core", key);
	}
	return fail_with(error, "unknown setting '%s'; give a key of a core file, such as multiply",
			 key);
}

static bool is_wanted(const struct calibration *calibration, const char *key)
{
	return !*calibration->keys || g_strv_contains(calibration->keys, key);
}

static struct trial *trial_for(const struct calibration *calibration, const char *key)
{
	for (guint i = 0; i < calibration->trials->len; i++) {
		struct trial *trial = calibration->trials->pdata[i];

		if (finds(trial->experiment, key))
			return trial;
	}
	return NULL;
}

static bool start_afresh(struct calibration *calibration, GError **error)
{
	const struct host_cpu *cpu = &calibration->bench.cpu;
	g_autofree char *description = plain_text(cpu->description, "");
	GString *text = calibration->text;
	struct vpmu_error refusal;

	g_string_printf(text, "format = 1\nbase = %s\ndescription = %s\nchecked = no\n\n",
			cpu->base, description);
	calibration->core = vpmu_core_new(text->str, text->len, &refusal);
	return calibration->core ||
	       fail_with(error, "cannot describe this CPU: %s", refusal.message);
}

/* The description alone is not enough, as a hypervisor may give one name to many generations. */
static bool is_of_same_cpu(const GString *older, const GString *fresh, const char *path,
			   GError **error)
{
	static const char *const keys[] = { "description", "base" };

	for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
		g_autofree char *theirs = core_text_value(older, keys[i]);
		g_autofree char *ours = core_text_value(fresh, keys[i]);

		if (!theirs || g_ascii_strcasecmp(theirs, ours))
			return fail_with(error,
					 "cannot update '%s', as its %s is not this CPU's '%s'; "
					 "name another file, or give no keys to replace it",
					 path, keys[i], ours);
	}
	return true;
}

static bool start_from_file(struct calibration *calibration, const char *path, GError **error)
{
	g_autoptr(GString) older = read_at_most(path, VPMU_MAX_CORE_FILE_SIZE + 1);
	struct vpmu_error refusal;

	if (!older)
		return fail_with(error, "cannot read '%s' to update it: %s; name another file",
				 path, g_strerror(errno));
	/* As mktemp leaves it. */
	if (!older->len)
		return true;
	vpmu_core_free(calibration->core);
	calibration->core = vpmu_core_new(older->str, older->len, &refusal);
	if (!calibration->core)
		return fail_with(error,
				 "cannot update '%s', as it is no core file: %s; name another file",
				 path, refusal.message);
	if (!is_of_same_cpu(older, calibration->text, path, error))
		return false;
	g_string_assign(calibration->text, older->str);
	return true;
}

static bool prepare(struct calibration *calibration, GError **error)
{
	struct bench *bench = &calibration->bench;
	struct yardsticks yardsticks;
	const char *key;

	bench->setup_deadline = g_get_monotonic_time() + MOST_SETUP_SECONDS * G_TIME_SPAN_SECOND;
	if (!host_make_yardsticks(bench, &yardsticks))
		return fail_with(error, "cannot run generated code: %s; allow executable memory",
				 g_strerror(errno));
	if (!stopwatch_init(&calibration->watch, &yardsticks))
		return fail_with(error, "the clock is too coarse; use a finer clock source");
	for (size_t i = 0; (key = vpmu_core_key(i)); i++) {
		const struct experiment *experiment = experiment_for(key);

		if (experiment && is_wanted(calibration, key) && !trial_for(calibration, key))
			g_ptr_array_add(calibration->trials,
					trial_new(experiment, bench, &calibration->watch));
	}
	return true;
}

/* Equal rounds would starve the quick trials of time, and equal time the slow ones of rounds. */
static struct trial *most_neglected(const GPtrArray *trials)
{
	struct trial *chosen = NULL;

	for (guint i = 0; i < trials->len; i++) {
		struct trial *trial = trials->pdata[i];

		if (trial->problem || !trial->probes->len)
			continue;
		if (!chosen ||
		    trial->rounds * trial->time_spent < chosen->rounds * chosen->time_spent)
			chosen = trial;
	}
	return chosen;
}

/* The trials take turns, so that each has its share of the moments when the machine is quiet. */
static void take_timings(struct calibration *calibration, double seconds)
{
	gint64 now = g_get_monotonic_time();
	gint64 deadline = now + (gint64)(seconds * G_TIME_SPAN_SECOND);
	struct trial *trial;

	while (now < deadline && (trial = most_neglected(calibration->trials))) {
		gint64 start = now;

		for (guint i = 0; i < trial->probes->len && now < deadline; i++) {
			probe_time(&g_array_index(trial->probes, struct probe, i),
				   &calibration->watch);
			now = g_get_monotonic_time();
		}
		trial->rounds++;
		trial->time_spent += (double)(now - start);
	}
	stopwatch_stop(&calibration->watch);
}

/* Writes the setting and applies it to @core. Otherwise returns why not. */
static char *add_setting(GString *text, struct vpmu_core *core, size_t index,
			 const struct trial *trial)
{
	const char *key = vpmu_core_key(index), *doubt;
	g_autofree char *value = NULL, *change = NULL;
	char base_value[VPMU_CORE_VALUE_SIZE];
	struct vpmu_error refusal;

	doubt = trial->problem ?: finding_doubt(trial_finding(trial, key));
	if (doubt)
		return g_strdup(doubt);
	vpmu_core_value(core, index, base_value);
	value = finding_text(trial_finding(trial, key), base_value, trial->bench->cpu.line);
	change = g_strdup_printf("%s=%s", key, value);
	if (!vpmu_core_change(core, change, &refusal))
		return g_strdup_printf("it came out as %s, but %s", value, refusal.message);
	core_text_set(text, key, value);
	return NULL;
}

static void leave_setting(const struct calibration *calibration, const char *key, const char *doubt)
{
	g_autofree char *older = core_text_value(calibration->text, key);

	if (older) {
		g_message("%s is left at %s, as %s", key, older, doubt);
		return;
	}
	core_text_leave_to_base(calibration->text, key, doubt);
	g_message("%s is left as in %s, as %s", key, calibration->bench.cpu.base, doubt);
}

/* The others only repeat what the CPU states. */
static bool needs_timings(const struct trial *trial)
{
	return trial->probes->len || trial->problem;
}

/* Returns whether anything was measured. What the CPU states counts only if no more was wanted. */
static bool add_settings(const struct calibration *calibration)
{
	const char *base = calibration->bench.cpu.base, *key;
	g_autoptr(GString) never_measured = g_string_new(NULL);
	bool found_any = false, wants_timed = false, found_timed = false;

	for (size_t i = 0; (key = vpmu_core_key(i)); i++) {
		const struct trial *trial = trial_for(calibration, key);
		g_autofree char *doubt = NULL;

		if (!is_wanted(calibration, key))
			continue;
		if (!trial) {
			g_string_append_printf(never_measured, " %s", key);
			continue;
		}
		doubt = add_setting(calibration->text, calibration->core, i, trial);
		if (doubt)
			leave_setting(calibration, key, doubt);
		found_any |= !doubt;
		wants_timed |= needs_timings(trial);
		found_timed |= needs_timings(trial) && !doubt;
	}
	if (never_measured->len) {
		g_string_append_printf(calibration->text, "\n# Never measured:%s\n",
				       never_measured->str);
		g_message("never measured, and left as in %s:%s", base, never_measured->str);
	}
	return wants_timed ? found_timed : found_any;
}

static void say_how_complete(GString *text)
{
	unsigned int measurable = 0, present = 0;
	g_autofree char *partly = NULL;
	const char *key;

	for (size_t i = 0; (key = vpmu_core_key(i)); i++) {
		g_autofree char *value = core_text_value(text, key);

		measurable += experiment_for(key) != NULL;
		present += experiment_for(key) && value;
	}
	partly = g_strdup_printf("partly calibrated on this CPU, in %u of %u settings", present,
				 measurable);
	core_text_set(text, "checked", present < measurable ? partly : "calibrated on this CPU");
}

static double width_of(const char *built_in)
{
	const char *text = vpmu_core_file(built_in);
	struct vpmu_core *core = vpmu_core_new(text, strlen(text), NULL);
	char value[VPMU_CORE_VALUE_SIZE];
	size_t index = 0;

	g_assert(core);
	while (!g_str_equal(vpmu_core_key(index), "width"))
		index++;
	vpmu_core_value(core, index, value);
	vpmu_core_free(core);
	return g_ascii_strtod(value, NULL);
}

/* Timings that were all disturbed alike agree with each other, so only the base can tell. */
static void warn_if_crowded(const struct calibration *calibration)
{
	static const char warning[] =
		"the core never ran near its full width, so another thread may have had half of it";
	double base_width = width_of(calibration->bench.cpu.base);

	if (stopwatch_full_width(&calibration->watch) < CROWDED * base_width) {
		g_autofree char *comment = g_strdup_printf("# Take care: %s.\n", warning);

		if (!strstr(calibration->text->str, warning))
			core_text_append(calibration->text, comment);
		g_message("%s; calibrate again when the machine is quieter", warning);
	}
}

static bool finish_text(const struct calibration *calibration, GError **error)
{
	GString *text = calibration->text;
	struct vpmu_error refusal;
	struct vpmu_core *core;

	warn_if_crowded(calibration);
	if (!add_settings(calibration))
		return fail_with(error,
				 "nothing could be measured; try other keys, or more --seconds");
	say_how_complete(text);
	/* An older file may have grown too long. */
	core = vpmu_core_new(text->str, text->len, &refusal);
	if (!core)
		return fail_with(error, "the result is no core file: %s; name another file",
				 refusal.message);
	vpmu_core_free(core);
	return true;
}

static char *measure(const char *const *keys, double seconds, const char *older, GError **error)
{
	struct calibration calibration = {
		.keys = keys,
		.trials = g_ptr_array_new_with_free_func((GDestroyNotify)trial_free),
		.text = g_string_new(NULL),
	};
	bool done = false;

	bench_init(&calibration.bench);
	host_describe_cpu(&calibration.bench.cpu);
	if (start_afresh(&calibration, error) &&
	    (!older || !*keys || start_from_file(&calibration, older, error)) &&
	    prepare(&calibration, error)) {
		take_timings(&calibration,
			     seconds > 0 ? seconds :
					   MIN(SECONDS_FOR_EACH_TRIAL * calibration.trials->len,
					       USUAL_CALIBRATION_SECONDS));
		for (guint i = 0; i < calibration.trials->len; i++)
			trial_conclude(calibration.trials->pdata[i]);
		done = finish_text(&calibration, error);
	}
	g_ptr_array_unref(calibration.trials);
	stopwatch_clear(&calibration.watch);
	bench_clear(&calibration.bench);
	vpmu_core_free(calibration.core);
	return g_string_free(calibration.text, !done);
}

char *calibrate(const char *const *keys, double seconds, const char *older, GError **error)
{
	cpu_set_t allowed, current;
	char *text;

	for (const char *const *key = keys; *key; key++) {
		if (!check_key(*key, error))
			return NULL;
	}
	CPU_ZERO(&current);
	CPU_SET(sched_getcpu(), &current);
	if (sched_getaffinity(0, sizeof(allowed), &allowed) ||
	    sched_setaffinity(0, sizeof(current), &current)) {
		fail_with(error, "cannot stay on one CPU: %s; allow sched_setaffinity()",
			  g_strerror(errno));
		return NULL;
	}
	text = measure(keys, seconds, older, error);
	sched_setaffinity(0, sizeof(allowed), &allowed);
	return text;
}
