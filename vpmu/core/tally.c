// SPDX-License-Identifier: MIT
/* The emulator source. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <vpmu/tally.h>

#include "core/sum.h"

#define ALWAYS_HEARD VPMU_EVENT_RANGE(VPMU_EVENT_INSTRUCTIONS, VPMU_EVENT_EXTRA_STORES)

/* Nearly every sum is just a set, so terms are kept out of the way of the hot loops. */
struct channel {
	uint64_t set;
	uint32_t filter; /* 0 while the channel is free, so that it counts nowhere */
	uint32_t weight; /* of all the events that can bring its deadline nearer */
	uint64_t total;
	/*
	 * With VPMU_CYCLES_WITHOUT: cycles less events, signed, on top of @total. The two are told
	 * separately, so it joins the total only when that is used, which then never goes back.
	 */
	uint64_t balance;
	uint64_t deadline;
	bool open, armed;
	vpmu_deadline_fn *due;
	void *cookie;
	struct vpmu_sum *weighted; /* a copy of its sum, if that has terms */
};

struct vpmu_tally {
	struct channel *channels;
	int count;
	int weighted_count; /* of channels that have terms */
	uint64_t countable; /* the bits of a set that are not absent */
	bool hears_siblings, hears_core, hears_clock;
	uint64_t heard[VPMU_EVENT_LIMIT / 64]; /* on top of ALWAYS_HEARD */
};

static bool hears(const struct vpmu_tally *tally, enum vpmu_event event)
{
	return (bit_in_set(event) & ALWAYS_HEARD) || !tally ||
	       (tally->heard[event / 64] & BIT(event % 64));
}

static enum vpmu_fidelity tally_fidelity(void *source, enum vpmu_event event)
{
	const struct vpmu_base_event_info *row = vpmu_base_event(event);
	const struct vpmu_tally *tally = source;

	if (row && row->instrumentation == VPMU_INSTRUMENT_CLOCK && tally && tally->hears_clock)
		return VPMU_FIDELITY_MODELLED;
	if (row)
		return hears(source, event) ? row->fidelity : VPMU_FIDELITY_ABSENT;
	if (bit_in_set(event) & VPMU_MARKS)
		return VPMU_FIDELITY_MODELLED;
	return bit_in_set(event) == VPMU_NEVER_EMULATED ? VPMU_FIDELITY_EXACT :
							  VPMU_FIDELITY_ABSENT;
}

static void find_countable(struct vpmu_tally *tally)
{
	for_each_bit(bit, ~tally->countable)
		tally->countable |=
			bits_if(tally_fidelity(tally, bit) != VPMU_FIDELITY_ABSENT, BIT(bit));
}

struct vpmu_tally *vpmu_tally_new(void)
{
	struct vpmu_tally *tally = calloc(1, sizeof(*tally));

	if (tally)
		find_countable(tally);
	return tally;
}

void vpmu_tally_free(struct vpmu_tally *tally)
{
	if (!tally)
		return;
	for (int i = 0; i < tally->count; i++)
		free(tally->channels[i].weighted);
	free(tally->channels);
	free(tally);
}

void vpmu_tally_hear_siblings(struct vpmu_tally *tally)
{
	tally->hears_siblings = true;
}

void vpmu_tally_hear_event(struct vpmu_tally *tally, enum vpmu_event event)
{
	if (!vpmu_base_event(event))
		return;
	tally->heard[event / 64] |= BIT(event % 64);
	find_countable(tally);
}

void vpmu_tally_hear_core(struct vpmu_tally *tally, bool with_clock)
{
	tally->hears_core = true;
	tally->hears_clock = with_clock;
	for (int event = 0; event < VPMU_EVENT_LIMIT; event++) {
		const struct vpmu_base_event_info *row = vpmu_base_event(event);

		if (row && row->instrumentation == VPMU_INSTRUMENT_CORE)
			vpmu_tally_hear_event(tally, event);
	}
}

static bool counts_at(const struct channel *channel, uint32_t place)
{
	return (channel->filter & place) == place;
}

static bool is_inverted(const struct channel *channel)
{
	return channel->set & VPMU_CYCLES_WITHOUT;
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

/* 0 once the deadline is reached. */
static uint64_t events_to_deadline(const struct channel *channel)
{
	uint64_t distance = channel->deadline - channel->total - surplus(channel);

	return distance > INT64_MAX ? 0 : distance;
}

/* @own is what the channel's sum makes of @count such events. */
static void add_to_channel(struct channel *channel, enum vpmu_event event, uint64_t count,
			   uint64_t own)
{
	if (is_inverted(channel))
		channel->balance += bits_if(event == VPMU_EVENT_CYCLES, count) - own;
	else
		channel->total += own;
}

static __attribute__((noinline)) void add_to_sums(struct vpmu_tally *tally, uint32_t place,
						  enum vpmu_event event, uint64_t count)
{
	for (int i = 0; i < tally->count; i++) {
		struct channel *channel = &tally->channels[i];
		uint64_t weight = channel->weighted ? vpmu_sum_weight(channel->weighted, event) :
						      (channel->set & bit_in_set(event)) != 0;

		if (counts_at(channel, place))
			add_to_channel(channel, event, count, count * weight);
	}
}

void vpmu_tally_add(struct vpmu_tally *tally, uint32_t place, enum vpmu_event event, uint64_t count)
{
	if (tally->weighted_count || event >= VPMU_MAX_EVENTS) {
		add_to_sums(tally, place, event, count);
		return;
	}
	for (int i = 0; i < tally->count; i++) {
		struct channel *channel = &tally->channels[i];

		if (counts_at(channel, place))
			add_to_channel(channel, event, count,
				       bits_if(channel->set & BIT(event), count));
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
		const struct channel *channel = &tally->channels[i];

		if (channel->open && (channel->filter & VPMU_ANY_ACTIVITY) != VPMU_ANY_ACTIVITY)
			return true;
	}
	return false;
}

/* Either kind of budget. */
struct budget {
	uint32_t place;
	uint64_t *wanted, *allowed;
};

typedef struct budget budget_fn(void *budgets, size_t index);

/* @events are bits of that word of the wanted ones. */
static inline void limit_budget(struct budget budget, size_t word, uint64_t events, uint64_t share)
{
	uint64_t *allowed = budget.allowed + 64 * word, wanted = budget.wanted[word];

	for_each_bit(event, events) {
		if (!(wanted & BIT(event)) || share < allowed[event])
			allowed[event] = share;
	}
	budget.wanted[word] = wanted | events;
}

static __attribute__((noinline)) void limit_terms(const struct vpmu_sum *sum, struct budget budget,
						  unsigned int event_limit, uint64_t share)
{
	vpmu_for_each_term(term, sum) {
		if (term->event < event_limit)
			limit_budget(budget, term->event / 64, BIT(term->event % 64), share);
	}
}

/* What each of the channel's events may reach at each of its places, with their sum still short. */
static uint64_t fair_share(const struct channel *channel, uint64_t places)
{
	uint64_t distance = events_to_deadline(channel), weight = places * channel->weight;

	return distance && weight ? (distance - 1) / weight : 0;
}

/* Inlined, so that each kind of budget has a loop of its own without calls. */
static inline __attribute__((always_inline)) void share_out(const struct channel *channel,
							    budget_fn *budget_at, void *budgets,
							    size_t count, unsigned int event_limit)
{
	uint64_t places = 0, share = VPMU_UNLIMITED, events = channel->set & ~VPMU_MARKS;
	bool inverted = is_inverted(channel);

	if (channel->armed) {
		for (size_t i = 0; i < count; i++)
			places += counts_at(channel, budget_at(budgets, i).place);
		share = fair_share(channel, places);
	}
	for (size_t i = 0; i < count; i++) {
		struct budget budget = budget_at(budgets, i);

		if (!counts_at(channel, budget.place))
			continue;
		if (inverted)
			limit_budget(budget, 0, BIT(VPMU_EVENT_CYCLES), share);
		limit_budget(budget, 0, events, inverted ? VPMU_UNLIMITED : share);
		if (channel->weighted)
			limit_terms(channel->weighted, budget, event_limit,
				    inverted ? VPMU_UNLIMITED : share);
	}
}

static struct budget narrow_budget(void *budgets, size_t index)
{
	struct vpmu_budget *budget = (struct vpmu_budget *)budgets + index;

	return (struct budget){ budget->place, &budget->wanted, budget->allowed };
}

void vpmu_tally_budget(const struct vpmu_tally *tally, struct vpmu_budget *budgets, size_t count)
{
	for (size_t i = 0; i < count; i++)
		budgets[i].wanted = 0;
	for (int i = 0; i < tally->count; i++) {
		if (tally->channels[i].open)
			share_out(&tally->channels[i], narrow_budget, budgets, count,
				  VPMU_MAX_EVENTS);
	}
}

static struct budget wide_budget(void *budgets, size_t index)
{
	struct vpmu_wide_budget *budget = (struct vpmu_wide_budget *)budgets + index;

	return (struct budget){ budget->place, budget->wanted, budget->allowed };
}

void vpmu_tally_wide_budget(const struct vpmu_tally *tally, struct vpmu_wide_budget *budgets,
			    size_t count)
{
	for (size_t i = 0; i < count; i++)
		memset(budgets[i].wanted, 0, sizeof(budgets[i].wanted));
	for (int i = 0; i < tally->count; i++) {
		if (tally->channels[i].open)
			share_out(&tally->channels[i], wide_budget, budgets, count,
				  VPMU_EVENT_LIMIT);
	}
}

static int free_channel(struct vpmu_tally *tally)
{
	struct channel *grown;

	for (int i = 0; i < tally->count; i++) {
		if (!tally->channels[i].open)
			return i;
	}
	grown = realloc(tally->channels, ((size_t)tally->count + 1) * sizeof(*grown));
	if (!grown)
		return -ENOMEM;
	tally->channels = grown;
	return tally->count++;
}

static bool is_of_one_thread(const struct vpmu_base_event_info *row)
{
	return !row->siblings_add_up;
}

static bool siblings_can_report(const struct vpmu_tally *tally, const struct vpmu_sum *sum)
{
	return tally->hears_siblings && !(sum->set & VPMU_MARKS) &&
	       !sum_has_event(sum, is_of_one_thread);
}

/* Whether the marks are right only if no two instructions retire in one cycle. */
static bool needs_flat_costs(const struct vpmu_sum *sum)
{
	struct vpmu_sum events = *sum;

	events.set &= ~VPMU_MARKS;
	if (sum->set & VPMU_CYCLES_WITHOUT)
		return true;
	return (sum->set & VPMU_BY_CYCLE) && !vpmu_sum_weight(sum, VPMU_EVENT_CYCLES) &&
	       (vpmu_sum_is_empty(&events) || sum_is_one_a_cycle(&events));
}

static struct channel *channel_of(void *source, int channel)
{
	return &((struct vpmu_tally *)source)->channels[channel];
}

static inline int open_channel(struct vpmu_tally *tally, uint64_t set, uint32_t filter,
			       vpmu_deadline_fn *due, void *cookie)
{
	int number = free_channel(tally);
	/* Only cycles raise an inverted count. */
	int weight = set & VPMU_CYCLES_WITHOUT ? 1 : __builtin_popcountll(set & ~VPMU_MARKS);

	if (number >= 0)
		tally->channels[number] = (struct channel){ .set = set,
							    .filter = filter,
							    .weight = (uint32_t)weight,
							    .open = true,
							    .due = due,
							    .cookie = cookie };
	return number;
}

static int tally_open(void *source, const struct vpmu_selector *selector, vpmu_deadline_fn *due,
		      void *cookie)
{
	struct vpmu_tally *tally = source;

	if (!selector->events || (selector->events & ~tally->countable) ||
	    (tally->hears_core && needs_flat_costs(&SUM_OF_SET(selector->events))) ||
	    ((selector->filter & VPMU_WITH_SIBLINGS) &&
	     !siblings_can_report(tally, &SUM_OF_SET(selector->events))))
		return -ENOTSUP;
	return open_channel(tally, selector->events, selector->filter, due, cookie);
}

static int tally_open_sum(void *source, const struct vpmu_sum *sum, uint32_t filter,
			  vpmu_deadline_fn *due, void *cookie)
{
	struct vpmu_tally *tally = source;
	struct channel *channel;
	struct vpmu_sum *copy;
	int number;

	if (vpmu_sum_fidelity(vpmu_tally_ops(), tally, sum) == VPMU_FIDELITY_ABSENT ||
	    (tally->hears_core && needs_flat_costs(sum)) ||
	    ((filter & VPMU_WITH_SIBLINGS) && !siblings_can_report(tally, sum)))
		return -ENOTSUP;
	copy = malloc(sizeof(*copy));
	number = copy ? open_channel(tally, sum->set, filter, due, cookie) : -ENOMEM;
	if (number < 0) {
		free(copy);
		return number;
	}
	*copy = *sum;
	channel = channel_of(tally, number);
	channel->weighted = copy;
	tally->weighted_count++;
	vpmu_for_each_term(term, sum)
		channel->weight += is_inverted(channel) ? 0 : term->weight;
	return number;
}

static void tally_close(void *source, int number)
{
	struct vpmu_tally *tally = source;
	struct channel *channel = channel_of(tally, number);

	if (channel->weighted) {
		free(channel->weighted);
		tally->weighted_count--;
	}
	*channel = (struct channel){ 0 };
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
		.open_sum = tally_open_sum,
	};

	return &ops;
}
