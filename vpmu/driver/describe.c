// SPDX-License-Identifier: MIT
#include "core/error.h"
#include "driver/describe.h"

const struct backend *find_backend(const struct vpmu_model *model, unsigned int threads,
				   struct vpmu_error *error)
{
	const struct backend *backend = model->backend;

	if (!backend)
		refuse(error, "there is no driver for %s: count on it with the perf source",
		       model->info.name);
	else if (!threads || threads > backend->most_threads)
		refuse(error, "a core of %s has 1 to %u threads", model->info.name,
		       backend->most_threads);
	else
		return backend;
	return NULL;
}

const struct vpmu_event_info *find_code(const struct backend *backend,
					const struct vpmu_model *model, unsigned int thread,
					unsigned int counter, uint64_t events)
{
	const struct vpmu_event_info *event;

	for (size_t i = 0; (event = vpmu_model_event(model, i)); i++) {
		if (event->events == events && backend->can_count(thread, counter, event->code))
			break;
	}
	return event;
}

static uint64_t events_of(const struct backend *backend, const struct vpmu_model *model,
			  unsigned int counter)
{
	const struct vpmu_event_info *event;
	uint64_t events = 0;

	for (size_t i = 0; (event = vpmu_model_event(model, i)); i++)
		events |= bits_if(backend->can_count(0, counter, event->code), event->events);
	return events;
}

struct vpmu_sched *describe_and_schedule(const struct backend *backend,
					 const struct vpmu_model *model, unsigned int threads,
					 struct description *description, struct vpmu_error *error)
{
	unsigned int counters = model_counters(model);

	*description = (struct description){
		.pmu = { .size = sizeof(description->pmu),
			 .threads = threads,
			 .counter_count = counters,
			 .counters = description->counters,
			 .shared_counters =
				 bits_if(model->info.sharing_threads, LOW_BITS(counters)),
			 .routes = description->routes },
	};
	for (unsigned int i = 0; i < counters; i++) {
		description->counters[i].events = events_of(backend, model, i);
		description->counters[i].width = vpmu_model_counter_width(model, i) -
						 model->family->overflows_while_negative;
	}
	if (backend->describe)
		backend->describe(model, description);
	return vpmu_sched_new(&description->pmu, backend->policy, error);
}

struct vpmu_sched *vpmu_sched_for_model(const struct vpmu_model *model, unsigned int threads,
					struct vpmu_error *error)
{
	const struct backend *backend = find_backend(model, threads, error);
	struct description description;

	return backend ? describe_and_schedule(backend, model, threads, &description, error) : NULL;
}
