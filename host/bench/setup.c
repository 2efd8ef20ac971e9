// SPDX-License-Identifier: MIT
#include <vpmu/cost.h>
#include <vpmu/uarch.h>
#include "bench/setup.h"
#include "vm/kernel.h"
#include "vm/neutral.h"

#define MEANINGS_KEY "event-meanings"
#define VARIABLE_KEY "variable "
#define DIGEST_DIGITS 16

/* Each benchmark of a suite asks. */
static const char *digest_of_kernel(const char *path, GError **error)
{
	static char *known_path, *digest;
	g_autoptr(GMappedFile) image = NULL;
	g_autoptr(GError) cause = NULL;

	if (!g_strcmp0(path, known_path))
		return digest;
	image = g_mapped_file_new(path, FALSE, &cause);
	if (!image) {
		fail_with(error, "%s; give another --kernel", cause->message);
		return NULL;
	}
	known_path = g_strdup(path);
	digest = g_compute_checksum_for_data(G_CHECKSUM_SHA256,
					     (const guchar *)g_mapped_file_get_contents(image),
					     g_mapped_file_get_length(image));
	return digest;
}

/* The release alone would not tell two builds apart. */
static char *describe_kernel(const struct target *target, GError **error)
{
	g_auto(Kernel) kernel = { 0 };
	const char *digest;

	/* An image is itself what is measured, and so may change. */
	if (target->image)
		return g_strdup("--boot");
	if (!kernel_find(&kernel, target->architecture, target->config.kernel, error))
		return NULL;
	digest = digest_of_kernel(kernel.image, error);
	return digest ? g_strdup_printf("%s sha256:%s", kernel.release ?: "unknown", digest) : NULL;
}

/* In full, so that neither its spelling nor a change of the defaults misleads. */
static char *describe_geometry(const struct vpmu_geometry *geometry)
{
	GString *text = g_string_new(NULL);
	char shape[32];

	for (int part = 0; part < VPMU_PARTS; part++) {
		vpmu_shape_text(geometry->parts[part], shape, sizeof(shape));
		g_string_append_printf(text, "%s%s=%s", part ? "," : "", vpmu_part_name(part),
				       shape);
	}
	return g_string_free(text, FALSE);
}

/* By its settings, since a file's name and comments make no difference. */
static char *describe_core(const struct vpmu_core *core)
{
	g_autoptr(GString) settings = g_string_new(NULL);
	g_autofree char *digest = NULL;
	char value[VPMU_CORE_VALUE_SIZE];

	if (!core)
		return g_strdup(VPMU_FLAT_CORE);
	for (size_t i = 0; vpmu_core_key(i); i++) {
		vpmu_core_value(core, i, value);
		g_string_append_printf(settings, "%s=%s\n", vpmu_core_key(i), value);
	}
	digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, settings->str, -1);
	return g_strconcat("sha256:", digest, NULL);
}

/* Frees @text. */
static void note(json_object *setup, const char *key, char *text)
{
	g_autofree char *plain = plain_text(text, "");

	json_set_text(setup, key, plain);
	g_free(text);
}

/* Whether vpmu 0.1.0 counted it otherwise. Documentation/users/baselines.md has the list. */
static bool has_second_meaning(const struct target *target, const struct event *event)
{
	uint64_t events = event->sum.set;
	bool stores = (events & VPMU_EVENT_BIT(VPMU_EVENT_STORES)) &&
		      !(events & VPMU_EVENT_BIT(VPMU_EVENT_EXTRA_STORES));

	return stores || (events & target->architecture->redefined_events);
}

/* The name of such an event, or NULL. */
static const char *redefined_event(const struct target *target)
{
	for (guint i = 0; i < target->asked_events; i++) {
		const struct event *event = &g_array_index(target->events, struct event, i);

		if (has_second_meaning(target, event))
			return event->name;
	}
	return NULL;
}

static char *neutral_words(const struct vm_config *config, char *const *words)
{
	g_autoptr(GPtrArray) all = strings_new();

	for (; *words; words++)
		g_ptr_array_add(all, neutral_text(config, *words));
	return all->len ? g_strjoinv(" ", (char **)all->pdata) : g_strdup("");
}

static void note_list(json_object *setup, const char *key, const struct vm_config *config,
		      const GPtrArray *list)
{
	if (list->len)
		note(setup, key, neutral_words(config, (char **)list->pdata));
}

/* A value may be a secret, and a baseline is made to be shared. */
static void note_variable(json_object *setup, const struct vm_config *config, const char *setting)
{
	g_autofree char *name = g_strndup(setting, strcspn(setting, "="));
	g_autofree char *plain = plain_text(name, ""),
			*key = g_strconcat(VARIABLE_KEY, plain, NULL);
	g_autofree char *text = neutral_text(config, setting);
	g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);

	note(setup, key, g_strndup(digest, DIGEST_DIGITS));
}

/* Older baselines have none of this. */
static void describe_neutral_run(json_object *setup, const struct vm_config *config,
				 const char *directory)
{
	g_autofree char *cwd = realpath(directory, NULL);

	note(setup, "directory", neutral_text(config, cwd ?: directory));
	note(setup, "writes", g_strdup(config->discards_writes ? "thrown away" : "kept"));
	if (config->root)
		note(setup, "user", g_strdup("root"));
	if (config->memory_mib && config->memory_mib != FIXED_MEMORY_MIB)
		note(setup, "memory",
		     g_strdup_printf("%" G_GUINT64_FORMAT "M", config->memory_mib));
	note_list(setup, "append", config, config->kernel_args);
	note_list(setup, "sysctl", config, config->sysctls);
	note_list(setup, "quirk", config, config->quirks);
	for (guint i = 0; i < config->env->len; i++)
		note_variable(setup, config, config->env->pdata[i]);
}

json_object *setup_describe(const struct target *target, const char *directory, GError **error)
{
	const struct vm_config *config = &target->config;
	char *kernel = describe_kernel(target, error);
	json_object *setup = kernel ? json_object_new_object() : NULL;

	if (!setup)
		return NULL;
	note(setup, "cost-model",
	     g_strdup_printf("%u", config->core.core ? vpmu_core_model_version() :
						       vpmu_cost_model_version()));
	/* Only where it matters, so that older baselines of other events still compare. */
	if (redefined_event(target))
		note(setup, MEANINGS_KEY, g_strdup("2"));
	note(setup, "pmu", g_strdup(config->pmu ? vpmu_model_info(config->pmu)->name : "off"));
	note(setup, "kernel", kernel);
	note(setup, "geometry", describe_geometry(&config->core.geometry));
	note(setup, "core", describe_core(config->core.core));
	note(setup, "clock", g_strdup(config->model_clock ? "model" : "instructions"));
	note(setup, "privilege",
	     g_strconcat(target->privilege & VPMU_IN_USER ? "u" : "",
			 target->privilege & VPMU_IN_KERNEL ? "k" : "", NULL));
	note(setup, "warmup", g_strdup_printf("%u", config->warmups));
	note(setup, "command",
	     target->image ? g_strdup(target->image) : neutral_words(config, target->command));
	if (target->scope.function)
		note(setup, "function", g_strdup(target->scope.function));
	if (target->scope.of_regions)
		note(setup, "regions", g_strdup("yes"));
	if (config->neutral)
		describe_neutral_run(setup, config, directory);
	return setup;
}

bool setup_is_flat(const json_object *setup)
{
	return !g_strcmp0(json_text(setup, "core"), VPMU_FLAT_CORE);
}

bool setup_is_neutral(const json_object *setup)
{
	return json_member(setup, "directory");
}

bool setup_is_of_suite(const json_object *setup)
{
	return !g_strcmp0(json_text(setup, "writes"), "thrown away");
}

bool setup_has_same_kernel(const json_object *stored, const json_object *run)
{
	return !g_strcmp0(json_text(stored, "kernel"), json_text(run, "kernel"));
}

/* As "6.12." of "6.12.95+deb12-amd64". */
static bool is_same_series(const char *first, const char *second)
{
	const char *dot = strchr(first, '.');

	dot = dot && g_ascii_isdigit(*first) ? strchr(dot + 1, '.') : NULL;
	return dot && !strncmp(first, second, dot + 1 - first);
}

static char *difference_in(const char *key, const char *theirs, const char *ours)
{
	const char *variable =
		g_str_has_prefix(key, VARIABLE_KEY) ? key + strlen(VARIABLE_KEY) : NULL;

	if (!g_strcmp0(theirs, ours) ||
	    (g_str_equal(key, "kernel") && theirs && ours && is_same_series(theirs, ours)))
		return NULL;
	if (variable && theirs && ours)
		return g_strdup_printf("it has another value of %.256s", variable);
	if (variable)
		return g_strdup_printf("it %s %.256s, and this run %s",
				       theirs ? "sets" : "does not set", variable,
				       ours ? "does" : "does not");
	if (!theirs)
		return g_strdup_printf("it has no %s, and this run's is '%.512s'", key, ours);
	if (!ours)
		return g_strdup_printf("its %.256s is '%.512s', and this run has none", key,
				       theirs);
	return g_strdup_printf("its %s is '%.512s', and this run's is '%.512s'", key, theirs, ours);
}

bool setup_fits(const json_object *stored, const json_object *run, GError **error)
{
	g_autofree char *difference = NULL;

	for_each_member_of(ours, run)
		difference = difference ?:
					  difference_in(ours.key, json_text(stored, ours.key),
							json_text(run, ours.key));
	for_each_member_of(theirs, stored)
		difference = difference ?:
					  difference_in(theirs.key, json_text(stored, theirs.key),
							json_text(run, theirs.key));
	return !difference || fail_with(error, "%s", difference);
}

const char *setup_redefined_event(const json_object *stored, const struct target *target)
{
	return json_member(stored, MEANINGS_KEY) ? NULL : redefined_event(target);
}

const char *event_key(const struct event *event)
{
	g_autofree char *key = g_ascii_strdown(event->name, -1);

	return g_intern_string(key);
}

bool check_events_count(const struct target *target, GError **error)
{
	for (guint i = 0; i < target->asked_events; i++) {
		const struct event *event = &g_array_index(target->events, struct event, i);

		if (vpmu_sum_is_empty(&event->sum))
			return fail_with(
				error, "event %s is absent, and so could never rise; leave it out",
				event->name);
	}
	return true;
}
