// SPDX-License-Identifier: MIT
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>

#include "monitor/census.h"
#include "monitor/mappings.h"
#include "monitor/reserve.h"
#include "monitor/run-counts.h"
#include "monitor/shadow-stack.h"

/* Nothing can be left out, and the guest cannot wait. */
#define MAX_CENSUS_BACKLOG (512u << 20)
#define MAX_THREADS (1u << 18)
#define MAX_TAGS (1u << 22)
#define RECENT_PARTS 16
#define NS_IN_MS 1000000
#define OUT_OF_MEMORY "the VM ran out of memory for the profile"

struct census_thread {
	struct vpmu_task task; /* all zeros if the guest's tasks are not known */
	bool is_followed, has_ended;
	char name[TASK_NAME_SIZE];
	uint64_t files; /* as mappings_announce() last gave them */
	/* With that name and those files. A region may begin millions of times. */
	struct part_tag {
		uint32_t part, tag;
	} tags[RECENT_PARTS];
	struct shadow_stack stack;
};

struct census {
	const struct control_start *start;
	struct send_queue *queue; /* whose lock guards what follows */
	const struct linux_layout *layout; /* NULL until the guest is described */
	struct mappings *mappings;
	const char *failure;

	void *threads; /* a tsearch() tree of those that are not running */
	uint32_t thread_count, tags;
	struct shadow_stacks stacks;
	struct run_counts counts;
};

struct census *census_new(const struct control_start *start, struct send_queue *queue)
{
	struct census *census = reserve(sizeof(*census));

	if (!census)
		return NULL;
	census->start = start;
	census->queue = queue;
	census->mappings = mappings_new();
	if (census->mappings && call_paths_init(&census->stacks.paths) &&
	    open_calls_init(&census->stacks.open) &&
	    run_counts_init(&census->counts, control_amounts(start)))
		return census;
	census_free(census);
	return NULL;
}

void census_free(struct census *census)
{
	if (!census)
		return;
	run_counts_destroy(&census->counts);
	free(census->stacks.open.slots);
	call_paths_destroy(&census->stacks.paths);
	tdestroy(census->threads, free);
	free(census->mappings);
	unreserve(census, sizeof(*census));
}

void census_set_layout(struct census *census, const struct linux_layout *layout)
{
	pthread_mutex_lock(&census->queue->lock);
	census->layout = layout;
	pthread_mutex_unlock(&census->queue->lock);
}

static struct census_thread new_thread(const struct vpmu_task *task, bool is_followed)
{
	return (struct census_thread){ .task = *task,
				       .is_followed = is_followed,
				       .stack.pid = task->pid };
}

void census_employ(struct census *census, struct vpmu_monitor_cpu *cpu)
{
	struct vpmu_visit_request request = { 0 };
	const struct control_start *start;

	free(cpu->thread);
	cpu->thread = census ? malloc(sizeof(*cpu->thread)) : NULL;
	cpu->census = cpu->thread ? census : NULL;
	if (!cpu->census) {
		if (census)
			census->failure = OUT_OF_MEMORY;
		cpu->emulator->log_visits(cpu->config.opaque, NULL);
		return;
	}
	start = census->start;
	*cpu->thread = new_thread(&(struct vpmu_task){ 0 }, !start->pid);
	request.sum_count = start->flags & START_AMOUNTS ? start->event_count : 0;
	request.explains = start->flags & START_REASONS;
	for (unsigned int i = 0; i < request.sum_count; i++)
		request.sums[i] = start->events[i].sum;
	cpu->emulator->log_visits(cpu->config.opaque, &request);
}

static int by_key(const void *first, const void *second)
{
	const struct census_thread *a = first, *b = second;

	return (a->task.key > b->task.key) - (a->task.key < b->task.key);
}

/* Returns false, and leaves the thread as it is, if none with its key was put aside. */
static bool take_up(struct census *census, struct census_thread *thread)
{
	struct census_thread **node = tfind(thread, &census->threads, by_key);
	struct census_thread *kept = node ? *node : NULL;

	if (!kept)
		return false;
	tdelete(thread, &census->threads, by_key);
	census->thread_count--;
	*thread = *kept;
	free(kept);
	return true;
}

static void put_aside(struct census *census, const struct census_thread *thread)
{
	struct census_thread stale = *thread, *kept;

	take_up(census, &stale);
	if (thread->has_ended || !thread->is_followed)
		return;
	kept = census->thread_count < MAX_THREADS ? malloc(sizeof(*kept)) : NULL;
	if (kept)
		*kept = *thread;
	if (kept && tsearch(kept, &census->threads, by_key)) {
		census->thread_count++;
		return;
	}
	free(kept);
	census->failure = "the guest has too many threads";
}

static void switch_to(struct census *census, struct census_thread *running,
		      const struct vpmu_task *task)
{
	if (running->task.key == task->key)
		return;
	put_aside(census, running);
	*running = new_thread(task, !census->start->pid);
	take_up(census, running);
}

static void add_child(struct census *census, const struct census_thread *parent,
		      const struct vpmu_task *task)
{
	struct census_thread child = new_thread(task, parent->is_followed);

	/* A new process returns from the system call that its parent has made. */
	if (task->pid != parent->task.pid)
		child.stack.entry = parent->stack.entry;
	put_aside(census, &child);
}

void census_probe(struct vpmu_monitor_cpu *cpu, enum linux_probe probe,
		  const struct vpmu_task *task)
{
	struct census *census = cpu->census;
	struct census_thread *running = cpu->thread;

	pthread_mutex_lock(&census->queue->lock);
	if (probe == PROBE_SWITCH) {
		switch_to(census, running, task);
	} else if (probe == PROBE_FORK) {
		add_child(census, running, task);
	} else if (probe == PROBE_EXEC) {
		running->is_followed |= task->pid == census->start->pid;
		memset(&running->stack.entry, 0, sizeof(running->stack.entry));
	} else {
		running->has_ended = true;
		running->is_followed = !census->start->pid;
	}
	pthread_mutex_unlock(&census->queue->lock);
}

static bool any_in_user(const struct vpmu_visit *visits, size_t count)
{
	while (count && !(visits[count - 1].shape & VPMU_SHAPE_USER))
		count--;
	return count;
}

/* Mappings change in system calls, so those of now are those that the visits have found. */
static void update_tag(struct census *census, struct census_thread *thread, const struct view *view,
		       bool in_user, uint32_t part)
{
	struct control_tag tag = { .pid = thread->task.pid, .tid = thread->task.tid, .part = part };
	struct part_tag *recent = &thread->tags[part % RECENT_PARTS];
	uint64_t files = thread->files;

	if (view && thread->task.key) {
		view_read(view, AT(view, thread->task.key, task_struct_comm), tag.name,
			  sizeof(tag.name) - 1);
		if (in_user)
			files = mappings_announce(census->mappings, view, thread->task.key, tag.pid,
						  census->queue);
	}
	if (view &&
	    (files != thread->files || memcmp(tag.name, thread->name, sizeof(tag.name)) != 0))
		memset(thread->tags, 0, sizeof(thread->tags));
	thread->stack.origin.tag = recent->tag;
	if (recent->tag && recent->part == part)
		return;
	if (census->tags == MAX_TAGS)
		census->failure =
			"the guest has changed its threads, their names or their files too often";
	thread->files = files;
	memcpy(thread->name, tag.name, sizeof(tag.name));
	thread->stack.origin.tag = ++census->tags;
	*recent = (struct part_tag){ part, census->tags };
	send_queue_add_locked(census->queue, CONTROL_TAG, &tag, sizeof(tag), NULL, 0);
}

/* What all of a batch's visits share. */
struct batch {
	struct census *census;
	struct shadow_stack *stack;
	const struct view *view; /* or NULL */
	const struct vpmu_visit *visits;
	struct vpmu_visit before;
};

static __attribute__((noinline)) struct run *search_run(const struct batch *batch, uint64_t pc,
							uint64_t shape)
{
	struct census *census = batch->census;
	struct run key = { pc, shape,
			   .context = run_context(batch->stack->position.path,
						  batch->stack->origin.tag),
			   .time_ms = batch->stack->origin.time_ms };
	struct run *run = run_counts_find(&census->counts, &key);

	if (!run) {
		census->failure = OUT_OF_MEMORY;
		return census->counts.runs;
	}
	if (!run->count && batch->view && !(shape & VPMU_SHAPE_USER))
		mappings_announce_code(census->mappings, batch->view, pc, census->queue);
	return run;
}

/* The stack pointer after the latest branch before this visit, even in an earlier batch. */
static uint64_t sp_after_branch(const struct batch *batch, const struct vpmu_visit *visit)
{
	const struct vpmu_visit *first = batch->visits;

	while (visit > first && !(visit[-1].shape & VPMU_SHAPE_BRANCHES))
		visit--;
	return visit > first || (batch->before.shape & VPMU_SHAPE_BRANCHES) ?
		       visit->sp :
		       batch->stack->branch_sp;
}

/* Returns what the visit's shape gains. */
static __attribute__((noinline)) uint64_t move(const struct batch *batch,
					       const struct vpmu_visit *visit, struct run *last_run)
{
	struct shadow_stack *stack = batch->stack;

	if (visit > batch->visits)
		stack->last = visit[-1];
	if (visit > batch->visits && visit_ending(&stack->last) == VPMU_ENDS_IN_INDIRECT_JUMP)
		stack->branch_sp = sp_after_branch(batch, visit - 1);
	return shadow_stack_move(&batch->census->stacks, stack, visit, &last_run->called) ?
		       RUN_WAS_CALLED :
		       0;
}

/* Each block that the guest runs comes through here. No turn of the loop waits for another. */
static inline __attribute__((always_inline)) void count_visits(const struct batch *batch,
							       const struct vpmu_visit *end,
							       const uint64_t *amounts,
							       unsigned int width)
{
	struct shadow_stack *stack = batch->stack;
	struct run_counts *counts = &batch->census->counts;
	uint64_t last_shape = stack->last.shape,
		 context = run_context(stack->position.path, stack->origin.tag);
	struct run **recent = run_counts_recent(counts, context), *run = counts->runs;

	run->called = 0;
	for (const struct vpmu_visit *visit = batch->visits; visit < end;
	     last_shape = visit++->shape) {
		uint64_t shape = visit->shape;

		if (shadow_stack_may_move(last_shape, shape)) {
			shape |= move(batch, visit, run);
			context = run_context(stack->position.path, stack->origin.tag);
			recent = run_counts_recent(counts, context);
		}
		run = recent[(uint16_t)visit->pc];
		if (__builtin_expect(!run || !run_is(run, visit->pc, shape, context), false))
			run = recent[(uint16_t)visit->pc] = search_run(batch, visit->pc, shape);
		run->count++;
		for (unsigned int i = 0; i < width; i++)
			counts->amounts[(run - counts->runs) * width + i] += *amounts++;
	}
	stack->branch_sp = sp_after_branch(batch, end - 1);
	stack->last = end[-1];
}

/* After a reboot the kernel may be elsewhere, and its addresses would get wrong names. */
static void forget_places(struct census *census, struct census_thread *thread,
			  struct vpmu_visit *visits, size_t count)
{
	switch_to(census, thread, &(struct vpmu_task){ 0 });
	for (struct vpmu_visit *visit = visits; visit < visits + count; visit++)
		*visit = (struct vpmu_visit){ .shape = visit->shape &
						       (VPMU_SHAPE_LENGTHS | VPMU_SHAPE_USER) };
}

static void take_visits(struct vpmu_monitor_cpu *cpu, struct vpmu_visit *visits, size_t count,
			const uint64_t *amounts)
{
	struct census *census = cpu->census;
	struct census_thread *thread = cpu->thread;
	struct view opened;
	const struct view *view = monitor_cpu_view(cpu, census->layout, &opened) ? &opened : NULL;
	struct batch batch = { census, &thread->stack, view, .visits = visits };

	if (view && view->layout && view->anchor != view->layout->anchor && !census->start->pid) {
		forget_places(census, thread, visits, count);
		batch.view = view = NULL;
	} else if (view && view->layout && !thread->task.key) {
		struct vpmu_task task = linux_task(view, linux_current(view));

		switch_to(census, thread, &task);
	}
	update_tag(census, thread, view && view->layout ? view : NULL, any_in_user(visits, count),
		   cpu->part);
	thread->stack.origin.time_ms = cpu->vm->config.now_ns(cpu->config.opaque) / NS_IN_MS;
	if (count > census->counts.capacity - census->counts.index.count) {
		run_counts_send(&census->counts, &census->stacks.paths, census->queue);
		eventfd_write(cpu->vm->wakeup, 1);
	}
	batch.before = thread->stack.last;
	if (census->counts.width)
		count_visits(&batch, visits + count, amounts, census->counts.width);
	else
		count_visits(&batch, visits + count, NULL, 0);
	if (send_queue_length(census->queue) > MAX_CENSUS_BACKLOG)
		census->failure = "vpmu fell too far behind the guest";
}

void vpmu_emulator_visited(struct vpmu_monitor_cpu *cpu, struct vpmu_visit *visits, size_t count,
			   const uint64_t *amounts)
{
	struct census *census = cpu->census;

	if (!cpu->thread->is_followed)
		return;
	pthread_mutex_lock(&census->queue->lock);
	if (!census->failure)
		take_visits(cpu, visits, count, amounts);
	pthread_mutex_unlock(&census->queue->lock);
}

const char *census_report(struct census *census, struct control_counts *counts)
{
	const char *failure;

	pthread_mutex_lock(&census->queue->lock);
	failure = census->failure;
	if (!failure)
		run_counts_send(&census->counts, &census->stacks.paths, census->queue);
	counts->lost = census->stacks.paths.overflowed;
	pthread_mutex_unlock(&census->queue->lock);
	return failure;
}
