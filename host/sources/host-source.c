// SPDX-License-Identifier: MIT
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "sources/channel.h"
#include "sources/clock-source.h"
#include "sources/config.h"
#include "sources/error.h"
#include "sources/host-pmu.h"
#include "sources/log.h"
#include "sources/perf-source.h"

#define GUEST_PRIVILEGES (VPMU_IN_USER | VPMU_IN_KERNEL)

const char *vpmu_host_source_name(enum vpmu_host_source_kind kind)
{
	static const char *const names[] = { [VPMU_HOST_SOURCE_AUTO] = "auto",
					     [VPMU_HOST_SOURCE_PERF] = "perf",
					     [VPMU_HOST_SOURCE_CLOCK] = "clock" };

	return (size_t)kind < sizeof(names) / sizeof(names[0]) ? names[kind] : NULL;
}

static void expire(struct vpmu_host_source *source)
{
	struct channel *channel;

	for_each_channel(channel, source, source->armed) {
		/* An earlier callback may have disarmed it. */
		if ((source->armed & channel_bit(source, channel)) &&
		    !channel_distance(source, channel)) {
			source->armed &= ~channel_bit(source, channel);
			note_moved_deadline(source, channel->meter);
			channel->due(channel->cookie);
		}
	}
}

/* To the host, a guest and its own guests are one; and it never shows a sibling's events. */
static bool can_filter(const struct vpmu_host_source *source, uint32_t filter)
{
	return !(filter & VPMU_WITH_SIBLINGS) &&
	       (filter & VPMU_ANY_ACTIVITY) == VPMU_ANY_ACTIVITY &&
	       ((filter & VPMU_ANY_NESTING) == VPMU_ANY_NESTING || !source->config.guest_may_nest);
}

static int open_channel(struct vpmu_host_source *source, struct request request, uint32_t filter,
			vpmu_deadline_fn *due, void *cookie)
{
	struct channel *channel;
	int meter = NO_METER;

	if (!can_filter(source, filter))
		return -ENOTSUP;
	if (!~source->open)
		return -EMFILE;
	channel = &source->channels[__builtin_ctz(~source->open)];

	request.privilege = filter & VPMU_IN_HOST ? filter & GUEST_PRIVILEGES : 0;
	if (request.privilege & ~source->privileges)
		return -ENOTSUP;
	if (request.privilege) {
		meter = source->backend->get_meter(source, &request);
		if (meter < 0)
			return meter;
	}
	*channel = (struct channel){ due, cookie, request, .meter = meter };
	channel->offset = -channel_total(source, channel);
	source->open |= channel_bit(source, channel);
	return (int)(channel - source->channels);
}

static bool offers(struct vpmu_host_source *source, uint64_t events)
{
	return filter_allows(&source->filter, events) && source->backend->can_count(source, events);
}

static enum vpmu_fidelity host_fidelity(void *opaque, enum vpmu_event event)
{
	/* A host can count these sums though it has no code for each part. */
	static const uint64_t sums[] = {
		VPMU_PREDICTOR_EVENTS,
		VPMU_EVENT_BIT(VPMU_EVENT_LOADS) | VPMU_EVENT_BIT(VPMU_EVENT_EXTRA_LOADS),
		VPMU_EVENT_BIT(VPMU_EVENT_STORES) | VPMU_EVENT_BIT(VPMU_EVENT_EXTRA_STORES),
	};
	struct vpmu_host_source *source = opaque;

	if (!vpmu_event_name(event))
		return VPMU_FIDELITY_ABSENT;
	for (size_t i = 0; i < sizeof(sums) / sizeof(sums[0]); i++) {
		if ((VPMU_EVENT_BIT(event) & sums[i]) && offers(source, sums[i]))
			return source->backend->fidelity;
	}
	return offers(source, VPMU_EVENT_BIT(event)) ? source->backend->fidelity :
						       VPMU_FIDELITY_ABSENT;
}

static int open_events(struct vpmu_host_source *source, const struct vpmu_selector *selector,
		       bool yields, vpmu_deadline_fn *due, void *cookie)
{
	if (!selector->events || !offers(source, selector->events))
		return -ENOTSUP;
	return open_channel(source,
			    (struct request){ .events = selector->events, .yields = yields },
			    selector->filter, due, cookie);
}

static int host_open(void *source, const struct vpmu_selector *selector, vpmu_deadline_fn *due,
		     void *cookie)
{
	return open_events(source, selector, false, due, cookie);
}

static int observer_open(void *source, const struct vpmu_selector *selector, vpmu_deadline_fn *due,
			 void *cookie)
{
	return open_events(source, selector, true, due, cookie);
}

static int host_open_raw(void *opaque, uint64_t code, uint32_t filter, vpmu_deadline_fn *due,
			 void *cookie)
{
	struct vpmu_host_source *source = opaque;

	if (!filter_allows_raw(&source->filter, code))
		return -ENOTSUP;
	return open_channel(source, (struct request){ .raw_code = code }, filter, due, cookie);
}

static void host_close(void *opaque, int number)
{
	struct vpmu_host_source *source = opaque;
	struct channel *channel = &source->channels[number];

	if (channel->meter != NO_METER && source->backend->put_meter)
		source->backend->put_meter(source, channel->meter, &channel->request);
	source->open &= ~channel_bit(source, channel);
	source->armed &= source->open;
}

/* A discount can come after the events that it is for, and a total must never go back. */
static uint64_t host_total(void *opaque, int number)
{
	struct vpmu_host_source *source = opaque;
	struct channel *channel = &source->channels[number];
	uint64_t total = channel_total(source, channel);

	if (total - channel->shown <= INT64_MAX)
		channel->shown = total;
	return channel->shown;
}

static void host_arm(void *opaque, int number, uint64_t deadline)
{
	struct vpmu_host_source *source = opaque;

	source->channels[number].deadline = deadline;
	source->armed |= UINT32_C(1) << number;
	note_moved_deadline(source, source->channels[number].meter);
}

static void host_disarm(void *source, int number)
{
	((struct vpmu_host_source *)source)->armed &= ~(UINT32_C(1) << number);
}

static bool host_fell_short(void *source, int number)
{
	return ((struct vpmu_host_source *)source)->channels[number].fell_short;
}

#define COMMON_OPS                                                                              \
	.size = sizeof(struct vpmu_source_ops), .fidelity = host_fidelity, .close = host_close, \
	.total = host_total, .arm = host_arm, .disarm = host_disarm, .fell_short = host_fell_short

const struct vpmu_source_ops *vpmu_host_source_ops(void)
{
	static const struct vpmu_source_ops ops = { COMMON_OPS, .open = host_open,
						    .open_raw = host_open_raw };

	return &ops;
}

const struct vpmu_source_ops *vpmu_host_source_observer_ops(void)
{
	static const struct vpmu_source_ops ops = { COMMON_OPS, .open = observer_open };

	return &ops;
}

bool vpmu_host_source_in_use(const struct vpmu_host_source *source)
{
	return source->open || source->physical_counters;
}

void vpmu_host_source_before_run(struct vpmu_host_source *source)
{
	if (!source->tid) {
		source->tid = gettid();
		source->thread = pthread_self();
	}
	source->backend->before_run(source);
}

void vpmu_host_source_after_run(struct vpmu_host_source *source)
{
	int run_errno = errno;

	if (source->backend->after_run(source))
		expire(source);
	errno = run_errno;
}

void vpmu_host_source_credit(struct vpmu_host_source *source, uint32_t privilege)
{
	struct channel *channel;
	bool credited = false;

	for_each_channel(channel, source, source->open) {
		if ((channel->request.events & VPMU_EVENT_BIT(VPMU_EVENT_INSTRUCTIONS)) &&
		    (channel->request.privilege & privilege)) {
			channel->offset++;
			credited = true;
		}
	}
	if (credited)
		expire(source);
	if (source->backend->expect_entry)
		source->backend->expect_entry(source, privilege == VPMU_IN_USER);
}

void vpmu_host_source_discount_fault(struct vpmu_host_source *source, uint32_t privilege)
{
	if (source->backend->discount_fault)
		source->backend->discount_fault(source, privilege == VPMU_IN_USER);
}

/* If the clock will not do either, the perf source's refusal has the better cure. */
static bool counters_are_closed_and_clock_fits(const struct vpmu_host_source_config *config)
{
	return config->kind == VPMU_HOST_SOURCE_AUTO && !host_pmu_is_missing() &&
	       host_pmu_is_closed() && clock_source_fits(config->model);
}

static const struct backend *choose_backend(enum vpmu_host_source_kind kind)
{
	if (kind == VPMU_HOST_SOURCE_AUTO)
		return host_pmu_is_missing() ? &clock_backend : &perf_backend;
	return kind == VPMU_HOST_SOURCE_CLOCK ? &clock_backend : &perf_backend;
}

struct vpmu_host_source *vpmu_host_source_new(const struct vpmu_host_source_config *config,
					      struct vpmu_error *error)
{
	struct vpmu_host_source_config adopted;
	const struct backend *backend;
	struct vpmu_host_source *source;
	bool falls_back;

	if (!host_adopt(&adopted, sizeof(adopted), config, "host source", error))
		return NULL;
	if (!vpmu_host_source_name(adopted.kind) || !adopted.log || adopted.kick_signal <= 0 ||
	    adopted.kick_signal > SIGRTMAX) {
		host_refuse(error, "vpmu_host_source_config needs a kind, a log and a signal");
		return NULL;
	}

	falls_back = counters_are_closed_and_clock_fits(&adopted);
	backend = falls_back ? &clock_backend : choose_backend(adopted.kind);
	source = calloc(1, backend->size);
	if (!source) {
		host_refuse(error, "out of memory");
		return NULL;
	}
	source->config = adopted;
	source->backend = backend;
	source->privileges = GUEST_PRIVILEGES;
	if (!filter_parse(&source->filter, adopted.events, error) ||
	    !backend->init(source, error)) {
		free(source);
		return NULL;
	}
	if (falls_back)
		source_say(
			source,
			"the host's counters are closed to this process, so there are only cycles, by the clock; '" OPEN_THE_COUNTERS
			"' opens them");
	return source;
}

void vpmu_host_source_free(struct vpmu_host_source *source)
{
	if (!source)
		return;
	source->backend->destroy(source);
	for (int i = 0; i < MAX_MESSAGES; i++)
		free(source->said[i]);
	free(source);
}

uint32_t vpmu_host_source_privileges(const struct vpmu_host_source *source)
{
	return source->privileges;
}

enum vpmu_host_source_kind vpmu_host_source_kind(const struct vpmu_host_source *source)
{
	return source->backend->kind;
}
