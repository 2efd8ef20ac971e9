// SPDX-License-Identifier: MIT
/* The driver source: channels on physical counters, as 64-bit totals, turn by turn. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/sized.h"
#include "driver/describe.h"

#define EVERYWHERE (VPMU_ANY_NESTING | VPMU_ANY_ACTIVITY)

static uint64_t value_of(const struct thread *thread, const struct channel *channel)
{
	return thread->driver->backend->read(thread, channel) & LOW_BITS(channel->width);
}

/* Returns the counters that had wrapped. */
static uint32_t add_wraps(struct thread *thread)
{
	uint32_t wrapped = thread->driver->backend->take_overflows(thread);

	for_each_channel(i, thread) {
		struct channel *channel = &thread->channels[i];

		channel->base +=
			bits_if(wrapped & BIT(channel->counter), LOW_BITS(channel->width) + 1);
	}
	return wrapped;
}

static uint64_t total_of(struct thread *thread, const struct channel *channel)
{
	uint64_t value;

	if (!thread->running)
		return channel->base;
	/* A value read before its wrap was seen may be from either side of it. */
	value = value_of(thread, channel);
	if (add_wraps(thread) & BIT(channel->counter))
		value = value_of(thread, channel);
	return channel->base + value;
}

static void stop(struct thread *thread)
{
	if (!thread->running)
		return;
	thread->driver->backend->stop(thread);
	thread->running = false;
	add_wraps(thread);
	for_each_channel(i, thread)
		thread->channels[i].base += value_of(thread, &thread->channels[i]);
}

/* Each counter starts so that one of its wraps is its deadline. */
static void start(struct thread *thread)
{
	for_each_channel(i, thread) {
		struct channel *channel = &thread->channels[i];
		uint64_t distance = channel->deadline - channel->base;

		if (!distance || distance > INT64_MAX)
			distance = 1;
		channel->first_value =
			bits_if(channel->armed, -distance & LOW_BITS(channel->width));
		channel->base -= channel->first_value;
	}
	thread->running = true;
	thread->driver->backend->start(thread);
}

static void notice_narrow(struct vpmu_driver *driver, const struct channel *channel)
{
	unsigned int widest = driver->description.counters[0].width;
	char line[200];

	if (channel->width >= widest || driver->noticed || !driver->config.notice)
		return;
	driver->noticed = true;
	snprintf(line, sizeof(line),
		 "a counter of %u bits interrupts every %" PRIu64 " events, %" PRIu64
		 " times as often as one of %u; count fewer events at once",
		 channel->width, BIT(channel->width), BIT(widest - channel->width), widest);
	driver->config.notice(driver->config.opaque, line);
}

static unsigned int granted_width(const struct thread *thread, size_t request)
{
	const struct description *description = &thread->driver->description;
	int route = vpmu_sched_route(thread->client, request);

	if (route >= 0 && description->routes[route].width)
		return description->routes[route].width;
	return description->counters[vpmu_sched_counter(thread->client, request)].width;
}

static bool keeps_its_counters(const struct thread *thread)
{
	size_t request = 0;

	for_each_channel(i, thread) {
		if (thread->channels[i].counter != vpmu_sched_counter(thread->client, request) ||
		    thread->channels[i].width != granted_width(thread, request))
			return false;
		request++;
	}
	return true;
}

static void take_counters(struct thread *thread)
{
	struct vpmu_driver *driver = thread->driver;
	size_t request = 0;

	for_each_channel(i, thread) {
		struct channel *channel = &thread->channels[i];

		channel->counter = vpmu_sched_counter(thread->client, request);
		channel->width = granted_width(thread, request++);
		channel->code = find_code(driver->backend, driver->config.model, thread->number,
					  (unsigned int)channel->counter, channel->selector.events)
					->code;
		notice_narrow(driver, channel);
	}
	start(thread);
}

static uint64_t driver_waited_ns(void *source)
{
	const struct thread *thread = source;
	const struct vpmu_driver_config *config = &thread->driver->config;
	uint64_t now = thread->waiting ? config->now_ns(config->opaque) : 0;

	return thread->waited_ns +
	       (now > thread->waiting_since_ns ? now - thread->waiting_since_ns : 0);
}

/* All who must let go of their counters do so before anybody takes any. */
static void follow_scheduler(struct vpmu_driver *driver)
{
	struct thread *const end = driver->threads + driver->config.threads;

	for (struct thread *thread = driver->threads; thread < end; thread++) {
		if (thread->running && !keeps_its_counters(thread))
			stop(thread);
	}
	for (struct thread *thread = driver->threads; thread < end; thread++) {
		bool served = vpmu_sched_counter(thread->client, 0) != NO_COUNTER;

		if (served && !thread->running)
			take_counters(thread);
		thread->waited_ns = driver_waited_ns(thread);
		thread->waiting_since_ns = driver->config.now_ns(driver->config.opaque);
		thread->waiting = thread->open && !served;
	}
}

static uint64_t counters_for(const struct thread *thread, uint64_t events)
{
	const struct vpmu_driver *driver = thread->driver;
	uint64_t counters = 0;

	for (unsigned int i = 0; events && i < driver->description.pmu.counter_count; i++)
		counters |= bits_if(
			find_code(driver->backend, driver->config.model, thread->number, i, events),
			BIT(i));
	return counters;
}

/* Makes these the thread's open channels, if they fit. */
static bool change_channels(struct thread *thread, uint32_t open)
{
	struct vpmu_request requests[MAX_COUNTERS];
	size_t count = 0;

	for_each_bit(i, open) {
		uint64_t events = thread->channels[i].selector.events;

		requests[count++] =
			(struct vpmu_request){ events, counters_for(thread, events), 0 };
	}
	if (!vpmu_sched_request(thread->client, requests, count))
		return false;
	stop(thread);
	thread->open = open;
	vpmu_sched_resume_round(thread->driver->sched);
	follow_scheduler(thread->driver);
	return true;
}

static enum vpmu_fidelity driver_fidelity(void *source, enum vpmu_event event)
{
	const struct description *description = &((struct thread *)source)->driver->description;

	for (unsigned int i = 0; i < description->pmu.counter_count; i++) {
		if (vpmu_event_name(event) && (description->counters[i].events & BIT(event)))
			return VPMU_FIDELITY_HARDWARE;
	}
	return VPMU_FIDELITY_ABSENT;
}

static int admit(const struct thread *thread, const struct vpmu_selector *selector)
{
	uint32_t filter = selector->filter;

	if ((filter & EVERYWHERE) != EVERYWHERE || !counters_for(thread, selector->events))
		return -ENOTSUP;
	if (thread->driver->backend->admit)
		return thread->driver->backend->admit(thread, selector);
	if (!(filter & (VPMU_IN_USER | VPMU_IN_KERNEL)) || (filter & VPMU_WITH_SIBLINGS))
		return -ENOTSUP;
	return 0;
}

static int driver_open(void *source, const struct vpmu_selector *selector, vpmu_deadline_fn *due,
		       void *cookie)
{
	struct thread *thread = source;
	int index = __builtin_ctzll(~(uint64_t)thread->open), refusal = admit(thread, selector);

	if (refusal)
		return refusal;
	/* No model has as many counters as there are channels, so one is always free. */
	thread->channels[index] =
		(struct channel){ .selector = *selector, .due = due, .cookie = cookie };
	return change_channels(thread, thread->open | (uint32_t)BIT(index)) ? index : -EBUSY;
}

static void driver_close(void *source, int channel)
{
	struct thread *thread = source;

	change_channels(thread, thread->open & (uint32_t)~BIT(channel));
}

static uint64_t driver_total(void *source, int channel)
{
	struct thread *thread = source;

	return total_of(thread, &thread->channels[channel]);
}

static void driver_arm(void *source, int index, uint64_t deadline)
{
	struct thread *thread = source;
	struct channel *channel = &thread->channels[index];
	bool was_running = thread->running;

	if (channel->armed && channel->deadline == deadline)
		return;
	stop(thread);
	channel->armed = true;
	channel->deadline = deadline;
	if (was_running)
		start(thread);
}

static void driver_disarm(void *source, int channel)
{
	((struct thread *)source)->channels[channel].armed = false;
}

const struct vpmu_source_ops *vpmu_driver_ops(void)
{
	static const struct vpmu_source_ops ops = {
		.size = sizeof(ops),
		.fidelity = driver_fidelity,
		.open = driver_open,
		.close = driver_close,
		.total = driver_total,
		.arm = driver_arm,
		.disarm = driver_disarm,
		.waited_ns = driver_waited_ns,
	};

	return &ops;
}

void *vpmu_driver_source(struct vpmu_driver *driver, unsigned int thread)
{
	return thread < driver->config.threads ? &driver->threads[thread] : NULL;
}

void vpmu_driver_interrupt(struct vpmu_driver *driver, unsigned int number)
{
	struct thread *thread = vpmu_driver_source(driver, number);

	if (!thread)
		return;
	if (thread->running)
		add_wraps(thread);
	for_each_channel(i, thread) {
		struct channel *channel = &thread->channels[i];

		/* An earlier callback may have closed it. */
		if (!(thread->open & BIT(i)) || !channel->armed ||
		    total_of(thread, channel) - channel->deadline > INT64_MAX)
			continue;
		channel->armed = false;
		channel->due(channel->cookie);
	}
}

bool vpmu_driver_waits(const struct vpmu_driver *driver, unsigned int thread)
{
	return thread < driver->config.threads && driver->threads[thread].waiting;
}

void vpmu_driver_next_turn(struct vpmu_driver *driver)
{
	vpmu_sched_next_round(driver->sched);
	follow_scheduler(driver);
}

static bool set_up(struct vpmu_driver *driver, const struct vpmu_driver_config *theirs,
		   struct vpmu_error *error)
{
	struct vpmu_driver_config *config = &driver->config;

	if (!ADOPT(config, theirs, notice, error))
		return false;
	if (!config->model || !config->read || !config->write || !config->now_ns)
		return refuse(error, "a driver needs a model, read, write and now_ns");
	config->threads += !config->threads;
	driver->backend = find_backend(config->model, config->threads, error);
	if (driver->backend)
		driver->sched = describe_and_schedule(driver->backend, config->model,
						      config->threads, &driver->description, error);
	for (unsigned int i = 0; driver->sched && i < config->threads; i++) {
		driver->threads[i].driver = driver;
		driver->threads[i].number = i;
		driver->threads[i].client = vpmu_sched_join(driver->sched, i);
		if (!driver->threads[i].client)
			return refuse(error, "out of memory");
	}
	return driver->sched;
}

struct vpmu_driver *vpmu_driver_new(const struct vpmu_driver_config *config,
				    struct vpmu_error *error)
{
	struct vpmu_driver *driver = calloc(1, sizeof(*driver));

	if (driver ? set_up(driver, config, error) : refuse(error, "out of memory"))
		return driver;
	vpmu_driver_free(driver);
	return NULL;
}

void vpmu_driver_free(struct vpmu_driver *driver)
{
	if (!driver)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(driver->threads); i++)
		stop(&driver->threads[i]);
	vpmu_sched_free(driver->sched);
	free(driver);
}
