// SPDX-License-Identifier: MIT
/* Moves a source's events into a context, and handles its overflows. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "context/binding.h"
#include "context/lookup.h"
#include "context/subject.h"

static uint64_t key_of(const struct binding *binding)
{
	return follows_tasks(binding->context) ? binding->cpu->task.key :
						 binding->cpu->config.index;
}

struct subject *binding_subject(const struct binding *binding)
{
	return subject_find(binding->context, key_of(binding));
}

static bool make_room_for_cpu(struct pmd *pmd, unsigned int index)
{
	struct counts *grown;

	if (index < pmd->cpus)
		return true;
	grown = realloc(pmd->by_cpu, (index + 1) * sizeof(*grown));
	if (!grown)
		return false;
	memset(grown + pmd->cpus, 0, (index + 1 - pmd->cpus) * sizeof(*grown));
	pmd->by_cpu = grown;
	pmd->cpus = index + 1;
	return true;
}

static uint64_t source_waited_ns(const struct vpmu_cpu_config *cpu)
{
	const struct vpmu_source_ops *ops = cpu->source_ops;

	if (ops->size <= offsetof(struct vpmu_source_ops, waited_ns) || !ops->waited_ns)
		return 0;
	return ops->waited_ns(cpu->source);
}

struct binding *binding_new(struct vpmu_cpu *cpu, struct vpmu_context *context)
{
	struct binding *binding =
		calloc(1, sizeof(*binding) + context->pmd_count * sizeof(struct feed));
	bool made = binding;

	for (unsigned int i = 0; made && i < context->pmd_count; i++) {
		made = make_room_for_cpu(&context->pmds[i], cpu->config.index);
		for (int part = 0; part < PARTS; part++)
			binding->feeds[i].channels[part] = NO_CHANNEL;
	}
	if (!made) {
		refuse(&context->failure, "out of memory");
		free(binding);
		return NULL;
	}
	binding->cpu = cpu;
	binding->context = vpmu_context_ref(context);
	binding->open_set = NO_SET;
	binding->due_ns = VPMU_NEVER;
	binding->since_ns = cpu->config.now_ns(cpu->config.opaque);
	binding->waited_ns = source_waited_ns(&cpu->config);
	context->bindings++;
	return binding;
}

/* The open set's registers are those from *@first up to the one returned. */
static unsigned int open_pmds(const struct binding *binding, unsigned int *first)
{
	*first = 0;
	if (binding->open_set == NO_SET)
		return 0;
	return pmds_of_set(binding->context, (uint16_t)binding->open_set, first);
}

static void close_set(struct binding *binding)
{
	const struct vpmu_cpu_config *cpu = &binding->cpu->config;
	unsigned int i, end;

	for (end = open_pmds(binding, &i); i < end; i++) {
		struct feed *feed = &binding->feeds[i];

		for (int part = 0; part < PARTS; part++) {
			if (feed->channels[part] != NO_CHANNEL)
				cpu->source_ops->close(cpu->source, feed->channels[part]);
		}
		*feed = (struct feed){ .channels = { NO_CHANNEL, NO_CHANNEL, NO_CHANNEL } };
	}
	binding->open_set = NO_SET;
}

void binding_free(struct binding *binding)
{
	close_set(binding);
	binding->context->bindings--;
	free(binding);
}

static void on_deadline(void *cookie)
{
	struct binding *binding = cookie;

	context_lock(binding->context);
	binding_collect(binding);
	binding_follow(binding);
	context_unlock(binding->context, true);
}

/* Returns 0 if the register has no such part. */
static uint32_t filter_of_part(const struct pmd *pmd, enum part part)
{
	uint32_t filter = pmd->filter;

	if (vpmu_sum_is_empty(&pmd->sum) || is_software(pmd->number) ||
	    (part != PART_ALL && !(pmd->pmc_flags & VPMU_PMC_SPLIT)))
		return 0;
	if (part == PART_USER)
		filter &= ~(VPMU_ANY_PRIVILEGE & ~VPMU_IN_USER);
	if (part == PART_INTERRUPT)
		filter &= ~(VPMU_IN_USER | VPMU_IN_TASK);
	return (filter & VPMU_ANY_PRIVILEGE) && (filter & VPMU_ANY_ACTIVITY) ? filter : 0;
}

static void note_refusal(struct vpmu_context *context, unsigned int cpu, const struct pmd *pmd,
			 enum part part, int error)
{
	if (context->refusal.error)
		return;
	context->refusal = (struct vpmu_refusal){ .cpu = cpu,
						  .set = pmd->set,
						  .pmc = pmd->pmc,
						  .error = error,
						  .of_split = part != PART_ALL };
	refuse(&context->failure, "vCPU %u %s PMC%u of set %u", cpu,
	       error != -ENOTSUP ? "has no counter left for" :
	       part == PART_ALL	 ? "cannot count" :
				   "cannot split",
	       pmd->pmc, pmd->set);
}

static void open_channel(struct binding *binding, unsigned int index, enum part part)
{
	const struct vpmu_cpu_config *cpu = &binding->cpu->config;
	const struct pmd *pmd = &binding->context->pmds[index];
	uint32_t filter = filter_of_part(pmd, part);
	int channel;

	if (!filter)
		return;
	channel = vpmu_source_open(cpu->source_ops, cpu->source, &pmd->sum, filter, on_deadline,
				   binding);
	if (channel >= 0)
		binding->feeds[index].channels[part] = channel;
	else
		note_refusal(binding->context, cpu->index, pmd, part, channel);
}

static void open_set(struct binding *binding, int set)
{
	unsigned int i, end;

	close_set(binding);
	binding->open_set = set;
	for (end = open_pmds(binding, &i); i < end; i++) {
		for (int part = 0; part < PARTS; part++)
			open_channel(binding, i, part);
	}
}

/* Whether an overflow does more than wrap. */
static bool is_watched(struct vpmu_context *context, const struct pmd *pmd)
{
	return samples(context) || (pmd->config.flags & VPMU_PMD_NOTIFY) ||
	       (pmd->config.switch_after &&
		find_set(context, pmd->set, NULL)->config.switching == VPMU_SWITCH_ON_OVERFLOW);
}

static bool fell_short(const struct vpmu_cpu_config *cpu, int channel)
{
	const struct vpmu_source_ops *ops = cpu->source_ops;

	return ops->size > offsetof(struct vpmu_source_ops, fell_short) && ops->fell_short &&
	       ops->fell_short(cpu->source, channel);
}

/* @subject is NULL if the events are nobody's. */
static void collect_pmd(struct binding *binding, struct subject *subject, unsigned int index)
{
	const struct vpmu_cpu_config *cpu = &binding->cpu->config;
	struct pmd *pmd = &binding->context->pmds[index];
	struct feed *feed = &binding->feeds[index];

	for (int part = 0; part < PARTS; part++) {
		uint64_t total = part == PART_ALL ? feed->software_total : 0, gained;

		if (feed->channels[part] != NO_CHANNEL) {
			total = cpu->source_ops->total(cpu->source, feed->channels[part]);
			if (fell_short(cpu, feed->channels[part]))
				note_refusal(binding->context, cpu->index, pmd, part, -EBUSY);
		}
		gained = total - feed->seen.of[part];
		feed->seen.of[part] = total;
		if (!subject)
			continue;
		pmd->total.of[part] += gained;
		pmd->by_cpu[cpu->index].of[part] += gained;
		if (part == PART_ALL) {
			subject_add_events(binding->context, subject, index, gained);
			feed->overflowed = subject->copies[index].value < gained;
		}
	}
}

static struct vpmu_overflow describe(const struct binding *binding, const struct subject *subject,
				     unsigned int index, uint64_t *recorded)
{
	const struct pmd *pmds = binding->context->pmds;
	struct vpmu_overflow overflow = {
		.cpu = binding->cpu->config.index,
		.cpu_opaque = binding->cpu->config.opaque,
		.task = binding->cpu->task,
		.set = pmds[index].set,
		.pmd = pmds[index].number,
		.event_id = pmds[index].config.event_id,
		.last_reset = subject->copies[index].last_reset,
		.period = -subject->copies[index].last_reset,
		.recorded = recorded,
	};
	unsigned int i, end;

	for (end = open_pmds(binding, &i); i < end; i++) {
		if (mask_has(&pmds[index].config.record, pmds[i].number))
			recorded[overflow.recorded_count++] = subject->copies[i].value;
	}
	return overflow;
}

/* Returns the events in any further whole periods that the register ran through. */
static uint64_t start_short_period(struct vpmu_context *context, struct subject *subject,
				   unsigned int index, uint64_t excess)
{
	uint64_t period, skipped;

	subject_reset(context, subject, index, false);
	period = -subject->copies[index].value;
	skipped = period ? excess / period : 0;
	subject_add_events(context, subject, index, excess - skipped * period);
	context->pmds[index].overflows += skipped;
	return skipped * period;
}

static void mask_context(struct binding *binding, unsigned int index,
			 const struct vpmu_overflow *overflow)
{
	struct vpmu_context *context = binding->context;
	struct subject *subject = binding_subject(binding);

	context->masked = true;
	if (subject)
		subject->copies[index].awaits_restart = true;
	if (!(context->pmds[index].config.flags & VPMU_PMD_NOTIFY) || !context->config.notify)
		return;
	context_unlock(context, true);
	context->config.notify(context->config.opaque, overflow);
	context_lock(context);
}

/* Returns whether it calls for a switch of sets. */
static bool handle_overflow(struct binding *binding, struct subject *subject, unsigned int index,
			    uint64_t excess)
{
	struct vpmu_context *context = binding->context;
	struct pmd *pmd = &context->pmds[index];
	uint64_t recorded[VPMU_REGISTERS];
	struct vpmu_overflow overflow = describe(binding, subject, index, recorded);
	bool masks = !samples(context) && (pmd->config.flags & VPMU_PMD_NOTIFY), switches;

	pmd->overflows++;
	if (!is_watched(context, pmd))
		return false;
	switches = pmd->config.switch_after &&
		   ++subject->copies[index].overflows >= pmd->config.switch_after;
	if (!masks)
		overflow.period += start_short_period(context, subject, index, excess);
	if (samples(context)) {
		context_unlock(context, true);
		masks = !context->config.sample(context->config.opaque, &overflow);
		context_lock(context);
	}
	if (masks)
		mask_context(binding, index, &overflow);
	return switches;
}

static void collect_time(struct binding *binding, struct subject *subject)
{
	uint64_t now = binding->cpu->config.now_ns(binding->cpu->config.opaque);
	/* Loading a snapshot can turn the clock back. */
	uint64_t passed = now > binding->since_ns ? now - binding->since_ns : 0;
	uint64_t waited = source_waited_ns(&binding->cpu->config) - binding->waited_ns;

	binding->since_ns = now;
	binding->waited_ns += waited;
	if (!subject)
		return;
	waited = waited < passed ? waited : passed;
	binding->context->waited_ns += waited;
	passed -= waited;
	find_set(binding->context, (unsigned int)binding->open_set, NULL)->active_ns += passed;
	if (subject->set == binding->open_set)
		subject->ns_in_set += passed;
}

static bool is_time_up(const struct set *set, const struct subject *subject)
{
	return set->config.switching == VPMU_SWITCH_ON_TIME &&
	       subject->ns_in_set >= set->config.timeout_ns;
}

void binding_collect(struct binding *binding)
{
	struct subject *subject = binding->running ? binding_subject(binding) : NULL;
	unsigned int first, end = open_pmds(binding, &first);
	uint64_t excess[VPMU_REGISTERS];
	const struct set *set;
	bool switches = false;

	collect_time(binding, subject);
	for (unsigned int i = first; i < end; i++) {
		collect_pmd(binding, subject, i);
		/* Noted now, since one register's overflow may reset another. */
		excess[i - first] = subject ? subject->copies[i].value : 0;
	}
	for (unsigned int i = first; i < end; i++) {
		if (subject && binding->feeds[i].overflowed) {
			switches |= handle_overflow(binding, subject, i, excess[i - first]);
			subject = binding_subject(binding);
		}
		binding->feeds[i].overflowed = false;
	}
	if (!subject || subject->set != binding->open_set)
		return;
	set = find_set(binding->context, subject->set, NULL);
	if (is_time_up(set, subject) ||
	    (switches && set->config.switching == VPMU_SWITCH_ON_OVERFLOW)) {
		subject_enter_next_set(binding->context, subject);
		binding->running = false;
	}
}

static void set_deadlines(struct binding *binding, const struct subject *subject)
{
	const struct vpmu_cpu_config *cpu = &binding->cpu->config;
	unsigned int i, end;

	for (end = open_pmds(binding, &i); i < end; i++) {
		const struct feed *feed = &binding->feeds[i];
		uint64_t distance = subject ? -subject->copies[i].value : 0;

		if (feed->channels[PART_ALL] == NO_CHANNEL)
			continue;
		if (distance && distance <= INT64_MAX &&
		    is_watched(binding->context, &binding->context->pmds[i]))
			cpu->source_ops->arm(cpu->source, feed->channels[PART_ALL],
					     feed->seen.of[PART_ALL] + distance);
		else
			cpu->source_ops->disarm(cpu->source, feed->channels[PART_ALL]);
	}
}

static bool is_target(const struct vpmu_context *context, const struct vpmu_task *task)
{
	if (!follows_tasks(context))
		return true;
	return task->key && !context->target_gone &&
	       context->target ==
		       (context->attach_flags & VPMU_ATTACH_THREAD ? task->tid : task->pid);
}

static uint64_t due_time(const struct binding *binding, const struct set *set,
			 const struct subject *subject)
{
	uint64_t left = set->config.timeout_ns - subject->ns_in_set;

	if (set->config.switching != VPMU_SWITCH_ON_TIME)
		return VPMU_NEVER;
	if (is_time_up(set, subject))
		return binding->since_ns;
	return left < VPMU_NEVER - binding->since_ns ? binding->since_ns + left : VPMU_NEVER;
}

void binding_follow(struct binding *binding)
{
	struct vpmu_context *context = binding->context;
	struct subject *subject = binding_subject(binding);
	bool was_running = binding->running;
	int wanted = binding->open_set;

	if (!subject && context->machine && is_target(context, &binding->cpu->task))
		subject = subject_add(context, key_of(binding));
	binding->running = subject && context->state == STARTED && !context->masked;

	/* Channels stay open while other tasks run, and open early so that a refusal shows. */
	if (context->state == STOPPED)
		wanted = NO_SET;
	else if (subject || wanted == NO_SET)
		wanted = subject ? subject->set : context->first_set;
	if (wanted != binding->open_set) {
		open_set(binding, wanted);
		was_running = false;
	}
	set_deadlines(binding, binding->running ? subject : NULL);

	binding->due_ns = VPMU_NEVER;
	if (subject && binding->running) {
		struct set *set = find_set(context, subject->set, NULL);

		set->runs += !was_running;
		binding->due_ns = due_time(binding, set, subject);
	}
}
