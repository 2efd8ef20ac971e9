// SPDX-License-Identifier: MIT
/* The emulator source. */
#include <errno.h>
#include <stdlib.h>
#include <vpmu/tally.h>

#include "core/util.h"

#define UARCH_EVENTS (VPMU_PREDICTOR_EVENTS | VPMU_CACHE_EVENTS)
/* The time for which either of two threads ran is not a sum, and threads share no modelled cache.
 */
#define THREAD_ONLY_EVENTS (BIT(VPMU_EVENT_REF_CYCLES) | UARCH_EVENTS | VPMU_MARKS)

struct channel {
	struct vpmu_selector selector; /* with no events if the channel is free */
	uint64_t total;
	/*
	 * With VPMU_CYCLES_WITHOUT: cycles less events, signed, on top of @total. The two are told
	 * separately, so it joins the total only when that is used, which then never goes back.
	 */
	uint64_t balance;
	uint64_t deadline;
	bool armed;
	vpmu_deadline_fn *due;
	void *cookie;
};

struct vpmu_tally {
	struct channel *channels;
	int count;
	bool hears_siblings;
};

struct vpmu_tally *vpmu_tally_new(void)
{
	return calloc(1, sizeof(struct vpmu_tally));
}

void vpmu_tally_free(struct vpmu_tally *tally)
{
	if (tally)
		free(tally->channels);
	free(tally);
}

void vpmu_tally_hear_siblings(struct vpmu_tally *tally)
{
	tally->hears_siblings = true;
}

static bool counts_at(const struct channel *channel, uint32_t place)
{
	return (channel->selector.filter & place) == place;
}

static bool is_inverted(const struct channel *channel)
{
	return channel->selector.events & VPMU_CYCLES_WITHOUT;
}

static uint64_t surplus(const struct channel *channel)
{
	return bits_if(channel->balance <= INT64_MAX, channel->balance);
}

static uint64_t settled_total(struct channel *channel)
{
	uint64_t gained = surplus(channel);

	channel->balance -= gained;
	return channel->total += gained;
}

/* The events that can bring its deadline nearer. */
static uint64_t raising_events(const struct channel *channel)
{
	return is_inverted(channel) ? BIT(VPMU_EVENT_CYCLES) :
				      channel->selector.events & ~VPMU_MARKS;
}

/* 0 once the deadline is reached. */
static uint64_t events_to_deadline(const struct channel *channel)
{
	uint64_t distance = channel->deadline - channel->total - surplus(channel);

	return distance > INT64_MAX ? 0 : distance;
}

void vpmu_tally_add(struct vpmu_tally *tally, uint32_t place, enum vpmu_event event, uint64_t count)
{
	for (int i = 0; i < tally->count; i++) {
		struct channel *channel = &tally->channels[i];
		uint64_t own = bits_if(channel->selector.events & VPMU_EVENT_BIT(event), count);

		if (!counts_at(channel, place))
			continue;
		if (is_inverted(channel))
			channel->balance += bits_if(event == VPMU_EVENT_CYCLES, count) - own;
		else
			channel->total += own;
	}
}

bool vpmu_tally_expire(struct vpmu_tally *tally)
{
	bool expired = false;

	/* A callback may open channels and so move the array. */
	for (int i = 0; i < tally->count; i++) {
		struct channel *channel = &tally->channels[i];

		if (channel->armed && !events_to_deadline(channel)) {
			channel->armed = false;
			channel->due(channel->cookie);
			expired = true;
		}
	}
	return expired;
}

bool vpmu_tally_splits_activity(const struct vpmu_tally *tally)
{
	for (int i = 0; i < tally->count; i++) {
		const struct vpmu_selector *selector = &tally->channels[i].selector;

		if (selector->events && (selector->filter & VPMU_ANY_ACTIVITY) != VPMU_ANY_ACTIVITY)
			return true;
	}
	return false;
}

/* What each of the channel's events may reach at each place, with their sum still short. */
static uint64_t fair_share(const struct channel *channel, const struct vpmu_budget *budgets,
			   size_t count)
{
	uint64_t distance = events_to_deadline(channel), sharers = 0;

	if (!channel->armed)
		return VPMU_UNLIMITED;
	for (size_t i = 0; i < count; i++) {
		if (counts_at(channel, budgets[i].place))
			sharers += (uint64_t)__builtin_popcountll(raising_events(channel));
	}
	return distance && sharers ? (distance - 1) / sharers : 0;
}

static void limit_budget(struct vpmu_budget *budget, uint64_t events, uint64_t share)
{
	for_each_bit(event, events) {
		if (!(budget->wanted & BIT(event)) || share < budget->allowed[event])
			budget->allowed[event] = share;
	}
	budget->wanted |= events;
}

void vpmu_tally_budget(const struct vpmu_tally *tally, struct vpmu_budget *budgets, size_t count)
{
	for (size_t i = 0; i < count; i++)
		budgets[i].wanted = 0;

	for (int c = 0; c < tally->count; c++) {
		const struct channel *channel = &tally->channels[c];
		uint64_t share = fair_share(channel, budgets, count);

		for (size_t i = 0; i < count; i++) {
			if (!counts_at(channel, budgets[i].place))
				continue;
			limit_budget(&budgets[i], raising_events(channel), share);
			if (is_inverted(channel))
				limit_budget(&budgets[i], channel->selector.events & ~VPMU_MARKS,
					     VPMU_UNLIMITED);
		}
	}
}

static enum vpmu_fidelity tally_fidelity(void *source, enum vpmu_event event)
{
	(void)source;
	if ((unsigned int)event < VPMU_MAX_EVENTS && (BIT(event) & VPMU_MARKS))
		return VPMU_FIDELITY_MODELLED;
	if ((unsigned int)event < VPMU_MAX_EVENTS && BIT(event) == VPMU_NEVER_EMULATED)
		return VPMU_FIDELITY_EXACT;
	if (!vpmu_event_name(event))
		return VPMU_FIDELITY_ABSENT;
	if (BIT(event) & (BIT(VPMU_EVENT_CYCLES) | UARCH_EVENTS | VPMU_EXTRA_EVENTS))
		return VPMU_FIDELITY_MODELLED;
	return event == VPMU_EVENT_REF_CYCLES ? VPMU_FIDELITY_TIMED : VPMU_FIDELITY_EXACT;
}

static int free_channel(struct vpmu_tally *tally)
{
	struct channel *grown;

	for (int i = 0; i < tally->count; i++) {
		if (!tally->channels[i].selector.events)
			return i;
	}
	grown = realloc(tally->channels, ((size_t)tally->count + 1) * sizeof(*grown));
	if (!grown)
		return -ENOMEM;
	tally->channels = grown;
	return tally->count++;
}

static int tally_open(void *source, const struct vpmu_selector *selector, vpmu_deadline_fn *due,
		      void *cookie)
{
	struct vpmu_tally *tally = source;
	int channel;

	if (((selector->filter & VPMU_WITH_SIBLINGS) &&
	     (!tally->hears_siblings || (selector->events & THREAD_ONLY_EVENTS))) ||
	    vpmu_source_fidelity(vpmu_tally_ops(), tally, selector->events) == VPMU_FIDELITY_ABSENT)
		return -ENOTSUP;

	channel = free_channel(tally);
	if (channel >= 0)
		tally->channels[channel] =
			(struct channel){ .selector = *selector, .due = due, .cookie = cookie };
	return channel;
}

static struct channel *channel_of(void *source, int channel)
{
	return &((struct vpmu_tally *)source)->channels[channel];
}

static void tally_close(void *source, int channel)
{
	*channel_of(source, channel) = (struct channel){ 0 };
}

static uint64_t tally_total(void *source, int channel)
{
	return settled_total(channel_of(source, channel));
}

static void tally_arm(void *source, int channel, uint64_t deadline)
{
	channel_of(source, channel)->deadline = deadline;
	channel_of(source, channel)->armed = true;
}

static void tally_disarm(void *source, int channel)
{
	channel_of(source, channel)->armed = false;
}

const struct vpmu_source_ops *vpmu_tally_ops(void)
{
	static const struct vpmu_source_ops ops = {
		.size = sizeof(ops),
		.fidelity = tally_fidelity,
		.open = tally_open,
		.close = tally_close,
		.total = tally_total,
		.arm = tally_arm,
		.disarm = tally_disarm,
	};

	return &ops;
}
