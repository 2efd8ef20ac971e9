// SPDX-License-Identifier: MIT
#include <errno.h>
#include <vpmu/cost.h>
#include <vpmu/uarch.h>
#include "base/read.h"
#include "measure/baseline.h"
#include "vm/kernel.h"

#define MEANINGS_KEY "event-meanings"

/* The release alone would not tell two builds apart. */
static char *describe_kernel(const struct target *target, GError **error)
{
	g_autoptr(GMappedFile) image = NULL;
	g_autoptr(GError) cause = NULL;
	g_autofree char *digest = NULL;
	g_auto(Kernel) kernel = { 0 };

	/* An image is itself what is measured, and so may change. */
	if (target->image)
		return g_strdup("--boot");
	if (!kernel_find(&kernel, target->architecture, target->config.kernel, error))
		return NULL;
	image = g_mapped_file_new(kernel.image, FALSE, &cause);
	if (!image) {
		fail_with(error, "%s; give another --kernel", cause->message);
		return NULL;
	}
	digest = g_compute_checksum_for_data(G_CHECKSUM_SHA256,
					     (const guchar *)g_mapped_file_get_contents(image),
					     g_mapped_file_get_length(image));
	return g_strdup_printf("%s sha256:%s", kernel.release ?: "unknown", digest);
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

	json_object_object_add(setup, key, json_object_new_string(plain));
	g_free(text);
}

/* Whether vpmu 0.1.0 counted it otherwise. Documentation/users/ci.md has the list. */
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

/* Frees @kernel. */
static json_object *describe_setup(const struct target *target, char *kernel)
{
	const struct vm_config *config = &target->config;
	json_object *setup = json_object_new_object();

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
	     target->image ? g_strdup(target->image) : g_strjoinv(" ", target->command));
	return setup;
}

static void set_count(struct baseline *run, const struct event *event, uint64_t count)
{
	g_autofree char *key = g_ascii_strdown(event->name, -1);

	json_object_object_add(run->counts, key, json_object_new_uint64(count));
}

bool baseline_describe(struct baseline *run, const struct target *target, GError **error)
{
	char *kernel;

	run->counts = json_object_new_object();
	for (guint i = 0; i < target->asked_events; i++) {
		const struct event *event = &g_array_index(target->events, struct event, i);

		if (vpmu_sum_is_empty(&event->sum))
			return fail_with(
				error, "event %s is absent, and so could never rise; leave it out",
				event->name);
		set_count(run, event, 0);
	}
	kernel = describe_kernel(target, error);
	if (kernel)
		run->setup = describe_setup(target, kernel);
	return kernel;
}

bool baseline_read(struct baseline *stored, const char *path, GError **error)
{
	g_autoptr(GString) text = read_at_most(path, BASELINE_MAX_SIZE + 1);
	g_autoptr(GError) cause = NULL;

	if (!text)
		return fail_with(error,
				 "cannot read the baseline '%s': %s; make one with --save-baseline",
				 path, g_strerror(errno));
	return baseline_parse(stored, text->str, text->len, &cause) ||
	       fail_with(error, "cannot use the baseline '%s': %s; make one with --save-baseline",
			 path, cause->message);
}

bool baseline_is_flat(const struct baseline *stored)
{
	return !g_strcmp0(json_object_get_string(json_object_object_get(stored->setup, "core")),
			  VPMU_FLAT_CORE);
}

bool baseline_compares(const struct baseline *stored, const struct event *event)
{
	bool has_cycles = vpmu_sum_weight(&event->sum, VPMU_EVENT_CYCLES) ||
			  (event->sum.set & VPMU_CYCLES_WITHOUT);

	return !stored->had_penalties || !has_cycles;
}

static bool any_event_compares(const struct baseline *stored, const struct target *target)
{
	for (guint i = 0; i < target->asked_events; i++) {
		if (baseline_compares(stored, &g_array_index(target->events, struct event, i)))
			return true;
	}
	return false;
}

bool baseline_check(const struct baseline *stored, const char *path, const struct baseline *run,
		    const struct target *target, GError **error)
{
	const char *redefined = redefined_event(target);
	g_autoptr(GError) cause = NULL;

	if (!any_event_compares(stored, target))
		return fail_with(
			error,
			"the baseline '%s' does not compare: its cycles include miss penalties, which this vpmu lacks; make one with --save-baseline",
			path);
	if (redefined && !json_object_object_get(stored->setup, MEANINGS_KEY))
		return fail_with(
			error,
			"the baseline '%s' does not compare: it has no count of %s as this vpmu defines that event; make one with --save-baseline",
			path, redefined);
	return baseline_fits(stored, run, &cause) ||
	       fail_with(
		       error,
		       "the baseline '%s' does not compare: %s; run as it did, or make one with --save-baseline",
		       path, cause->message);
}

bool baseline_take_counts(struct baseline *run, const struct counting *counting, GError **error)
{
	const GArray *events = counting->target.events;

	for (guint i = 0; i < counting->target.asked_events; i++) {
		struct control_count row = counting_total(counting, i);

		if (!row.running_ns || row.running_ns != row.enabled_ns)
			return fail_with(
				error,
				"not every event was counted throughout, as a baseline needs; give others");
		set_count(run, &g_array_index(events, struct event, i), row.count);
	}
	return true;
}

bool baseline_allows(uint64_t before, uint64_t now, uint64_t allowed_ppm)
{
	return (__uint128_t)now * MILLION <= (__uint128_t)before * (MILLION + allowed_ppm);
}
