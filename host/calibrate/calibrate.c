// SPDX-License-Identifier: MIT
#include <errno.h>
#include <sched.h>
#include <vpmu/core.h>
#include "base/error.h"
#include "base/text.h"
#include "calibrate/calibrate.h"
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

static bool prepare(struct calibration *calibration, GError **error)
{
	struct bench *bench = &calibration->bench;
	struct yardsticks yardsticks;
	const char *key;

	bench->setup_deadline = g_get_monotonic_time() + MOST_SETUP_SECONDS * G_TIME_SPAN_SECOND;
	host_describe_cpu(&bench->cpu);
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

/* Appends the setting and applies it to @core. Otherwise returns why not. */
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
	g_string_append_printf(text, "%s = %s\n", key, value);
	return NULL;
}

static bool add_settings(GString *text, const struct calibration *calibration,
			 struct vpmu_core *core)
{
	const char *base = calibration->bench.cpu.base, *key;
	g_autoptr(GString) never_measured = g_string_new(NULL);
	bool found_any = false;

	for (size_t i = 0; (key = vpmu_core_key(i)); i++) {
		const struct trial *trial = trial_for(calibration, key);
		g_autofree char *doubt = NULL;

		if (!is_wanted(calibration, key))
			continue;
		if (!trial) {
			g_string_append_printf(never_measured, " %s", key);
			continue;
		}
		doubt = add_setting(text, core, i, trial);
		if (doubt) {
			g_string_append_printf(text, "# %s is the base's, as %s.\n", key, doubt);
			g_message("%s is left as in %s, as %s", key, base, doubt);
		}
		found_any |= !doubt;
	}
	if (never_measured->len) {
		g_string_append_printf(text, "\n# Never measured:%s\n", never_measured->str);
		g_message("never measured, and left as in %s:%s", base, never_measured->str);
	}
	return found_any;
}

static double width_of(const struct vpmu_core *core)
{
	char value[VPMU_CORE_VALUE_SIZE];
	size_t index = 0;

	while (!g_str_equal(vpmu_core_key(index), "width"))
		index++;
	vpmu_core_value(core, index, value);
	return g_ascii_strtod(value, NULL);
}

/* Timings that were all disturbed alike agree with each other, so only the base can tell. */
static void warn_if_crowded(GString *text, const struct stopwatch *watch,
			    const struct vpmu_core *base)
{
	static const char warning[] =
		"the core never ran near its full width, so another thread may have had half of it";

	if (stopwatch_full_width(watch) < CROWDED * width_of(base)) {
		g_string_append_printf(text, "# Take care: %s.\n\n", warning);
		g_message("%s; calibrate again when the machine is quieter", warning);
	}
}

static char *core_file(const struct calibration *calibration, GError **error)
{
	const struct host_cpu *cpu = &calibration->bench.cpu;
	g_autofree char *description = plain_text(cpu->description, "");
	g_autoptr(GString) text = g_string_new(NULL);
	struct vpmu_error refusal;
	struct vpmu_core *core;
	bool found_any;

	g_string_printf(
		text,
		"format = 1\nbase = %s\ndescription = %s\nchecked = calibrated on this CPU\n\n",
		cpu->base, description);
	core = vpmu_core_new(text->str, text->len, &refusal);
	if (!core) {
		fail_with(error, "cannot describe this CPU: %s", refusal.message);
		return NULL;
	}
	warn_if_crowded(text, &calibration->watch, core);
	found_any = add_settings(text, calibration, core);
	vpmu_core_free(core);
	if (!found_any) {
		fail_with(error, "nothing could be measured; try other keys, or more --seconds");
		return NULL;
	}
	return g_string_free(g_steal_pointer(&text), FALSE);
}

static char *measure(const char *const *keys, double seconds, GError **error)
{
	struct calibration calibration = {
		.keys = keys,
		.trials = g_ptr_array_new_with_free_func((GDestroyNotify)trial_free),
	};
	char *text = NULL;

	bench_init(&calibration.bench);
	if (prepare(&calibration, error)) {
		take_timings(&calibration,
			     seconds > 0 ? seconds :
					   MIN(SECONDS_FOR_EACH_TRIAL * calibration.trials->len,
					       USUAL_CALIBRATION_SECONDS));
		for (guint i = 0; i < calibration.trials->len; i++)
			trial_conclude(calibration.trials->pdata[i]);
		text = core_file(&calibration, error);
	}
	g_ptr_array_unref(calibration.trials);
	stopwatch_clear(&calibration.watch);
	bench_clear(&calibration.bench);
	return text;
}

char *calibrate(const char *const *keys, double seconds, GError **error)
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
	text = measure(keys, seconds, error);
	sched_setaffinity(0, sizeof(allowed), &allowed);
	return text;
}
