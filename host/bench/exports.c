// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include "bench/blame.h"
#include "bench/exports.h"

static void set_amount(json_object *object, const char *key, const struct benchmark *benchmark,
		       uint64_t count)
{
	g_autofree char *digits =
		g_strdup_printf("%" PRIu64 ".%06" PRIu64, count / MILLION, count % MILLION);

	if (benchmark_is_per_iteration(benchmark))
		json_object_object_add(object, key,
				       json_object_new_double_s((double)count / MILLION, digits));
	else
		json_set_count(object, key, count);
}

static void set_percent(json_object *object, const char *key, double percent)
{
	g_autofree char *digits = g_strdup_printf("%.4f", percent);

	json_object_object_add(object, key, json_object_new_double_s(percent, digits));
}

static json_object *new_item(json_object *list)
{
	json_object *item = json_object_new_object();

	json_object_array_add(list, item);
	return item;
}

static json_object *new_list(json_object *object, const char *key)
{
	json_object_object_add(object, key, json_object_new_array());
	return json_member(object, key);
}

static void add_suspects(json_object *measure, const struct benchmark *benchmark,
			 const GArray *suspects)
{
	json_object *functions = new_list(measure, "blame"), *lines = NULL;

	for (guint i = 0; i < suspects->len; i++) {
		const struct suspect *suspect = &g_array_index(suspects, struct suspect, i);
		json_object *item = new_item(suspect->place ? lines : functions);

		json_set_text(item, suspect->place ? "line" : "function",
			      suspect->place ?: suspect->function);
		set_amount(item, "baseline", benchmark, suspect->before);
		set_amount(item, "value", benchmark, suspect->now);
		if (suspect->place)
			json_set_text(item, "text", suspect->text);
		else
			lines = new_list(item, "lines");
	}
}

static void describe_measure(json_object *measure, const struct benchmark *benchmark,
			     const struct comparison *comparison)
{
	static const enum benchmark_state states[] = { [VERDICT_OK] = BENCHMARK_OK,
						       [VERDICT_IMPROVED] = BENCHMARK_IMPROVED,
						       [VERDICT_REGRESSED] = BENCHMARK_REGRESSED };

	set_amount(measure, "value", benchmark, comparison->now.value);
	json_set_text(measure, "result", benchmark_state_name(states[comparison->verdict]));
	if (json_member(benchmark->stored ?: benchmark->entry, "spreads"))
		set_percent(measure, "spread",
			    (double)spread_ppm(benchmark->stored ? comparison->before :
								   comparison->now) *
				    100 / MILLION);
	if (comparison->verdict == VERDICT_NONE)
		return;
	set_amount(measure, "baseline", benchmark, comparison->before.value);
	if (comparison->before.value)
		set_percent(measure, "change",
			    percent_change(comparison->before.value, comparison->now.value));
	if (comparison->suspects)
		add_suspects(measure, benchmark, comparison->suspects);
}

char *export_json(const GPtrArray *benchmarks)
{
	g_autoptr(json_object) root = json_object_new_object();
	json_object *list = new_list(root, "benchmarks");

	for (guint i = 0; i < benchmarks->len; i++) {
		const struct benchmark *benchmark = benchmarks->pdata[i];
		json_object *item = new_item(list), *remarks;

		json_set_text(item, "name", benchmark->name);
		json_set_text(item, "result", benchmark_state_name(benchmark->state));
		json_object_object_add(
			item, "per-iteration",
			json_object_new_boolean(benchmark_is_per_iteration(benchmark)));
		json_section(item, "measures");
		for_each_comparison(comparison, benchmark)
			describe_measure(
				json_section(json_member(item, "measures"), comparison->key),
				benchmark, comparison);
		remarks = new_list(item, "remarks");
		for (guint j = 0; j < benchmark->remarks->len; j++)
			json_object_array_add(remarks,
					      json_object_new_string(benchmark->remarks->pdata[j]));
	}
	return json_pretty(root);
}

char *export_bencher(const GPtrArray *benchmarks)
{
	g_autoptr(json_object) root = json_object_new_object();

	for (guint i = 0; i < benchmarks->len; i++) {
		const struct benchmark *benchmark = benchmarks->pdata[i];

		for_each_comparison(comparison, benchmark) {
			/* Bencher has that measure built in, in nanoseconds. */
			const char *measure = g_str_equal(comparison->key, TIME_KEY) ?
						      "latency" :
						      comparison->key;

			set_amount(json_section(json_section(root, benchmark->name), measure),
				   "value", benchmark, comparison->now.value);
		}
	}
	return json_pretty(root);
}

char *export_github(const GPtrArray *benchmarks)
{
	g_autoptr(json_object) list = json_object_new_array();

	for (guint i = 0; i < benchmarks->len; i++) {
		const struct benchmark *benchmark = benchmarks->pdata[i];

		for_each_comparison(comparison, benchmark) {
			g_autofree char *name =
				g_strdup_printf("%s (%s)", benchmark->name, comparison->key);
			json_object *item = new_item(list);

			json_set_text(item, "name", name);
			json_set_text(item, "unit", comparison->key);
			set_amount(item, "value", benchmark, comparison->now.value);
		}
	}
	return json_pretty(list);
}
