// SPDX-License-Identifier: MIT
#include <glib/gstdio.h>
#include "base/paths.h"
#include "bench/planning.h"
#include "bench/setup.h"

#define DEFAULT_EVENTS "instructions:u,cycles:u"
#define MAX_CASES 100000

/* A recipe on its way. */
struct plan {
	const struct recipe *recipe;
	const struct harness *harness; /* or NULL */
	size_t line; /* that an error is about, or 0 */
	struct target *target;
	json_object *setup;
	GPtrArray *programs, *listings;
};

char *name_within(const char *outer, const char *inner)
{
	g_autofree char *name = outer && inner ? g_strconcat(outer, "/", inner, NULL) : NULL;

	return outer || inner ? plain_text(name ?: outer ?: inner, "") : NULL;
}

char *recipe_name(const struct recipe *recipe, const struct vm_config *config)
{
	g_autofree char *line = g_strjoinv(" ", recipe->command),
			*text = neutral_text(config, line);

	return name_within(NULL, recipe->name ?: recipe->function ?: text);
}

static bool settle_checkout(struct vm_config *config, const struct recipe *recipe, const char *top,
			    GError **error)
{
	struct vm_config own = *config;

	if (!neutral_settle(config, NULL, top, error))
		return false;
	/* Its own directory, or its words, may lead further up. */
	if (!own.checkout && neutral_settle(&own, recipe->command, recipe->directory, NULL) &&
	    path_is_within(config->checkout, own.checkout))
		config->checkout = own.checkout;
	return neutral_settle(config, NULL, recipe->directory, error);
}

static const struct harness *choose_harness(const struct recipe *recipe,
					    const struct vm_config *config)
{
	if (recipe->harness)
		return harness_named(recipe->harness);
	return recipe->function || recipe->of_regions ?
		       NULL :
		       harness_of(config, recipe->command, recipe->directory);
}

static void choose_events(struct target *target, const struct plan *plan)
{
	target->events = g_array_new(FALSE, FALSE, sizeof(struct event));
	if (target->event_lists->len && !plan->recipe->events && !plan->harness)
		return;
	target->event_lists = strings_new();
	strings_add(target->event_lists, "%s",
		    plan->harness	 ? WORK_KEY :
		    plan->recipe->events ?:
					   DEFAULT_EVENTS);
	if (plan->harness)
		target->privilege = BOTH_PRIVILEGES;
}

static bool open_target(const struct gate *gate, struct plan *plan, GError **error)
{
	const struct recipe *recipe = plan->recipe;
	struct target *target = plan->target = g_memdup2(gate->options, sizeof(*target));
	struct vm_config *config = &target->config;

	target->command = recipe->command;
	target->scope =
		(struct scope){ .function = recipe->function, .of_regions = recipe->of_regions };
	config->discards_writes = true;
	config->warmups = recipe->warmups < 0 ? config->warmups : (unsigned int)recipe->warmups;
	config->env = strings_new();
	add_words(config->env, (const char *const *)gate->options->config.env->pdata);
	add_words(config->env, (const char *const *)recipe->env->pdata);
	if (!settle_checkout(config, recipe, gate->top, error))
		return false;
	plan->harness = choose_harness(recipe, config);
	if (plan->harness && !config->core.core)
		return fail_with(
			error,
			"%s is timed by a core, and this guest has none; see 'vpmu list cores'",
			plan->harness->title);
	choose_events(target, plan);
	if (!target_open(target, error) || !check_events_count(target, error)) {
		plan->line = recipe->events ? recipe->events_line : 0;
		return false;
	}
	plan->setup = setup_describe(target, recipe->directory, error);
	if (plan->setup && plan->harness)
		json_set_text(plan->setup, "harness", plan->harness->name);
	return plan->setup;
}

static void add_subject(struct gate *gate, const struct plan *plan, char *name,
			const struct harness_program *program, const char *case_name)
{
	struct subject subject = { name,
				   plan->recipe,
				   plan->target,
				   plan->setup,
				   plan->harness,
				   program,
				   .case_name = g_strdup(case_name) };

	if (selection_has_in_shard(&gate->selection, name ?: "") &&
	    (plan->recipe->of_regions || selection_matches(&gate->selection, name)))
		g_ptr_array_add(gate->subjects, g_memdup2(&subject, sizeof(subject)));
}

static void note_failure(struct gate *gate, const struct plan *plan, int status, const char *why)
{
	char *name = recipe_name(plan->recipe, &plan->target->config);

	benchmark_give_up(benchmark_add(gate->benchmarks, name, BENCHMARK_FAILED), BENCHMARK_FAILED,
			  status, why);
	strings_add(gate->failed_recipes, "%s", plan->recipe->name ?: "");
}

static bool make_scratch(struct gate *gate, struct vm_config *config, GError **error)
{
	g_autofree char *made = g_dir_make_tmp("vpmu-bench-XXXXXX", error);

	if (made) {
		config->harness_directory = realpath(made, NULL);
		strings_add(gate->scratch, "%s", made);
	}
	return made;
}

void remove_scratch(struct gate *gate)
{
	for (guint i = 0; i < gate->scratch->len; i++) {
		g_autoptr(GDir) files = g_dir_open(gate->scratch->pdata[i], 0, NULL);

		for (const char *name; files && (name = g_dir_read_name(files));) {
			g_autofree char *path =
				g_build_filename(gate->scratch->pdata[i], name, NULL);

			g_unlink(path);
		}
		g_rmdir(gate->scratch->pdata[i]);
	}
}

static bool find_programs(struct gate *gate, struct plan *plan, GError **error)
{
	const struct harness *harness = plan->harness;
	const struct recipe *recipe = plan->recipe;
	struct vm_config *config = &plan->target->config;
	bool is_built = harness->prepare && harness->owns(recipe->command);
	g_autoptr(GPtrArray) words = strings_new();

	if ((is_built || harness->install) && !make_scratch(gate, config, error))
		return false;
	if (harness->install && !harness->install(config->harness_directory, error))
		return false;
	if (is_built)
		return harness->prepare(recipe->command, config->env, recipe->directory,
					config->harness_directory, plan->programs, error);
	add_words(words, (const char *const *)recipe->command);
	add_program(plan->programs, NULL, recipe->directory, words);
	return true;
}

static void begin(struct gate *gate, struct plan *plan, GPtrArray *trials)
{
	const struct recipe *recipe = plan->recipe;
	g_autoptr(GError) error = NULL;

	if (!plan->harness) {
		add_subject(gate, plan,
			    recipe->of_regions ? g_strdup(recipe->name) :
						 recipe_name(recipe, &plan->target->config),
			    NULL, NULL);
		return;
	}
	plan->programs = g_ptr_array_new();
	if (!find_programs(gate, plan, &error)) {
		note_failure(gate, plan, STATUS_FAILED, error->message);
		return;
	}
	plan->listings = g_ptr_array_new();
	for (guint i = 0; i < plan->programs->len; i++)
		g_ptr_array_add(plan->listings, listing_trial(plan->target, recipe, plan->harness,
							      plan->programs->pdata[i]));
	g_ptr_array_extend(trials, plan->listings, NULL, NULL);
}

/* Returns how many cases the program has. */
static guint add_cases(struct gate *gate, const struct plan *plan, guint index)
{
	const struct harness_program *program = plan->programs->pdata[index];
	g_autofree char *prefix = name_within(plan->recipe->name, program->prefix);
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GPtrArray) names = strings_new();

	plan->harness->read_listing(plan->listings->pdata[index], names);
	for (guint i = 0; names->len <= MAX_CASES && i < names->len; i++)
		if (g_hash_table_add(seen, names->pdata[i]))
			add_subject(gate, plan, name_within(prefix, names->pdata[i]), program,
				    names->pdata[i]);
	return names->len;
}

static void add_all_cases(struct gate *gate, const struct plan *plan)
{
	g_autofree char *why = NULL;
	guint cases = 0;

	for (guint i = 0; i < plan->listings->len; i++) {
		const struct trial *listing = plan->listings->pdata[i];

		if (listing->status) {
			why = trial_failure(listing);
			note_failure(gate, plan, listing->status, why);
			return;
		}
		cases += add_cases(gate, plan, i);
	}
	if (cases && cases <= MAX_CASES)
		return;
	why = g_strdup_printf(
		"it has %s of %s; to measure it as a whole, set the harness to " NO_HARNESS,
		cases ? "too many cases" : "no case", plan->harness->title);
	note_failure(gate, plan, STATUS_FAILED, why);
}

bool plan_subjects(struct gate *gate, GError **error)
{
	g_autoptr(GArray) plans = g_array_new(FALSE, FALSE, sizeof(struct plan));
	g_autoptr(GPtrArray) trials = g_ptr_array_new();

	for (guint i = 0; i < gate->recipes->len; i++) {
		const struct recipe *recipe = gate->recipes->pdata[i];
		struct plan plan = { recipe, .line = recipe->line };

		if (!open_target(gate, &plan, error)) {
			if (plan.line)
				g_prefix_error(error, "%s, line %zu: ", gate->suite, plan.line);
			return false;
		}
		if (selection_may_have(&gate->selection, plan.recipe->name))
			g_array_append_val(plans, plan);
	}
	for (guint i = 0; i < plans->len; i++)
		begin(gate, &g_array_index(plans, struct plan, i), trials);
	pool_run(&gate->pool, trials);
	for (guint i = 0; i < plans->len; i++)
		if (g_array_index(plans, struct plan, i).listings)
			add_all_cases(gate, &g_array_index(plans, struct plan, i));
	return true;
}
