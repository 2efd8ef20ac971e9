// SPDX-License-Identifier: MIT
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "linux/goroutine.h"
#include "monitor/entries.h"
#include "monitor/function-watch.h"
#include "monitor/regions.h"
#include "monitor/scope.h"

#define MAX_MARKS 8
#define KNOWN_ENTRIES 4
#define OUT_OF_ROOM "the command has too many threads, files or copies of the function"

/* No stack pointer is 1, so the thread is looked at before its next block of user code. */
#define WATCH_AT_ONCE ((struct vpmu_watch){ .lowest_sp = 1 })
#define WATCH_NOTHING ((struct vpmu_watch){ .span = UINT64_MAX, .is_inside = true })

struct scope_thread {
	struct vpmu_task task;
	struct vpmu_watch watch; /* while it is not running */
	struct thread_regions regions;
	struct function_call call;
	const struct mapped_file *program; /* or NULL */

	/* These spare a search of its mappings at each call. */
	struct known_entry {
		uint64_t address, size, maps_seen;
	} known[KNOWN_ENTRIES];
	unsigned int next_known;
};

struct scope {
	struct monitor_vm *vm;
	const struct control_start *start;
	struct vpmu_context *context;
	struct send_queue *queue; /* whose lock guards what follows */

	struct parts parts;
	struct mappings *mappings;
	void *threads; /* a tsearch() tree of the command's */
	unsigned int thread_count;

	struct part *function; /* NULL if it is of regions */
	struct entries entries;
	uint64_t maps_seen;
	struct goroutine_calls goroutines;
};

struct scope_cpu {
	struct scope *scope;
	struct scope_thread *thread; /* NULL unless it runs one of the command's */
	struct part *region, *stretch; /* that it counts for; either may be NULL */
	struct part_count seen[CONTROL_MAX_EVENTS];
	uint64_t seen_ns;
};

static void set_stops(const struct scope *scope, const struct vpmu_stop *stops, unsigned int count)
{
	const struct vpmu_monitor_cpu *any = scope->vm->cpus;

	if (any)
		any->emulator->set_stops(any->config.opaque, stops, count);
}

static void stop_at_marks(const struct scope *scope)
{
	struct vpmu_stop stops[MAX_MARKS];
	unsigned int count = 0;

	for (const struct mark *mark = scope->vm->view_ops->marks; mark->size; mark++) {
		/* Neither of our own marks is part of the region. */
		stops[count] =
			(struct vpmu_stop){ .kind = mark->kind == MARK_END ? VPMU_STOP_BEFORE :
									     VPMU_STOP_AFTER,
					    .size = mark->size };
		memcpy(stops[count++].bytes, mark->bytes, mark->size);
	}
	set_stops(scope, stops, count);
}

struct scope *scope_new(struct monitor_vm *vm, const struct control_start *start,
			struct vpmu_context *context, struct send_queue *queue)
{
	struct scope *scope = malloc(sizeof(*scope));

	if (!scope)
		return NULL;
	*scope = (struct scope){ vm,
				 start,
				 context,
				 queue,
				 .parts = { .queue = queue, .event_count = start->event_count },
				 .mappings = mappings_new() };
	pthread_mutex_lock(&queue->lock);
	if (start->flags & START_FUNCTION)
		scope->function = parts_region(&scope->parts, NULL, "");
	pthread_mutex_unlock(&queue->lock);
	if (!scope->mappings || scope->parts.failure) {
		scope_free(scope);
		return NULL;
	}
	if (!scope->function)
		stop_at_marks(scope);
	return scope;
}

bool scope_take_entries(struct scope *scope, const struct control_entries *answer)
{
	bool taken;

	pthread_mutex_lock(&scope->queue->lock);
	taken = entries_take_answer(&scope->entries, answer);
	pthread_mutex_unlock(&scope->queue->lock);
	if (taken && answer->count)
		set_stops(scope, scope->entries.stops, scope->entries.stop_count);
	return taken;
}

const char *scope_report(struct scope *scope)
{
	const char *failure;

	pthread_mutex_lock(&scope->queue->lock);
	failure = scope->parts.failure;
	if (!failure)
		parts_report(&scope->parts);
	pthread_mutex_unlock(&scope->queue->lock);
	return failure;
}

void scope_stop(struct scope *scope)
{
	if (scope->vm->scope != scope)
		return;
	scope->vm->scope = NULL;
	set_stops(scope, NULL, 0);
}

static int by_key(const void *first, const void *second)
{
	const struct scope_thread *a = first, *b = second;

	return (a->task.key > b->task.key) - (a->task.key < b->task.key);
}

static struct scope_thread *find_thread(const struct scope *scope, const struct vpmu_task *task)
{
	struct scope_thread **found =
		tfind(&(struct scope_thread){ .task = *task }, &scope->threads, by_key);

	return found ? *found : NULL;
}

static void remove_thread(struct scope *scope, struct scope_thread *thread)
{
	if (!thread)
		return;
	tdelete(thread, &scope->threads, by_key);
	scope->thread_count--;
	regions_leave_process(&thread->regions, &scope->parts);
	free(thread);
}

void scope_free(struct scope *scope)
{
	if (!scope)
		return;
	while (scope->threads)
		remove_thread(scope, *(struct scope_thread **)scope->threads);
	goroutine_calls_destroy(&scope->goroutines);
	entries_destroy(&scope->entries);
	parts_destroy(&scope->parts);
	free(scope->mappings);
	free(scope);
}

/* A new thread or process starts outside, whatever its parent is in. */
static struct scope_thread *add_thread(struct scope *scope, const struct vpmu_task *task,
				       const struct scope_thread *parent)
{
	struct scope_thread *thread =
		scope->thread_count < VPMU_MAX_SUBJECTS ? malloc(sizeof(*thread)) : NULL;

	if (thread)
		*thread = (struct scope_thread){ .task = *task,
						 .watch = WATCH_AT_ONCE,
						 .program = parent ? parent->program : NULL };
	if (!thread || find_thread(scope, task) || !tsearch(thread, &scope->threads, by_key)) {
		scope->parts.failure = OUT_OF_ROOM;
		free(thread);
		return NULL;
	}
	scope->thread_count++;
	if (parent && parent->task.pid == task->pid)
		regions_join_process(&thread->regions, &parent->regions);
	else if (!scope->function)
		regions_start_process(&thread->regions, &scope->parts);
	return thread;
}

static struct vpmu_watch *watch_of(const struct vpmu_monitor_cpu *cpu)
{
	return cpu->emulator->watch(cpu->config.opaque);
}

static void add_gain(struct part *part, unsigned int event, struct part_count now,
		     struct part_count before)
{
	struct part_count *count = part ? &part->told.counts[event] : NULL;

	if (!count)
		return;
	count->count += now.count - before.count;
	count->user += now.user - before.user;
	count->kernel += now.kernel - before.kernel;
	count->interrupt += now.interrupt - before.interrupt;
}

/* Gives what the vCPU has counted since the last time to the parts that it was in. */
static void settle(const struct vpmu_monitor_cpu *cpu)
{
	struct scope_cpu *own = cpu->scope;
	uint64_t now_ns = cpu->vm->config.now_ns(cpu->config.opaque);

	for (unsigned int i = 0; i < own->scope->start->event_count; i++) {
		struct vpmu_reading reading = { .size = sizeof(reading) };
		struct part_count now;

		vpmu_context_read(own->scope->context, 0, i, (int)cpu->config.index, &reading,
				  NULL);
		now = (struct part_count){ reading.count, reading.user, reading.kernel,
					   reading.interrupt };
		add_gain(own->region, i, now, own->seen[i]);
		add_gain(own->stretch, i, now, own->seen[i]);
		own->seen[i] = now;
	}
	if (own->region)
		own->region->told.running_ns += now_ns - own->seen_ns;
	if (own->stretch)
		own->stretch->told.running_ns += now_ns - own->seen_ns;
	own->seen_ns = now_ns;
}

static void choose_parts(struct vpmu_monitor_cpu *cpu)
{
	struct scope_cpu *own = cpu->scope;
	struct part *old = own->stretch, *named;

	own->region = own->stretch = NULL;
	if (own->thread && own->scope->function) {
		own->region = watch_of(cpu)->is_inside ? own->scope->function : NULL;
	} else if (own->thread) {
		own->region = own->thread->regions.innermost;
		own->stretch = part_use(regions_stretch(&own->thread->regions));
	}
	part_release(&own->scope->parts, old);
	named = own->region ?: own->stretch;
	cpu->part = named ? named->told.number : 0;
}

static void run_thread(struct vpmu_monitor_cpu *cpu, struct scope_thread *thread)
{
	if (cpu->scope->thread)
		cpu->scope->thread->watch = *watch_of(cpu);
	cpu->scope->thread = thread;
	*watch_of(cpu) = thread ? thread->watch : WATCH_NOTHING;
}

void scope_employ(struct scope *scope, struct vpmu_monitor_cpu *cpu)
{
	struct scope *current = cpu->scope ? cpu->scope->scope : NULL;

	if (current) {
		pthread_mutex_lock(&current->queue->lock);
		settle(cpu);
		if (current != scope)
			run_thread(cpu, NULL);
		choose_parts(cpu);
		pthread_mutex_unlock(&current->queue->lock);
	}
	if (current == scope)
		return;
	free(cpu->scope);
	cpu->scope = scope ? calloc(1, sizeof(*cpu->scope)) : NULL;
	*watch_of(cpu) = WATCH_NOTHING;
	if (cpu->scope)
		cpu->scope->scope = scope;
	else if (scope)
		scope->parts.failure = OUT_OF_ROOM;
}

/* Returns whether the VM must wait for the client, before any of that code can run. */
static bool note_mapping(struct scope *scope, struct scope_thread *thread, const struct view *view)
{
	/* perf_event_mmap(area) */
	uint64_t area = view->general[view->ops->arguments[0]];
	uint64_t file = linux_area_is_code(view, area) ? linux_area(view, area).file : 0;
	const struct mapped_file *known;

	if (!file || !scope->function)
		return false;
	scope->maps_seen++;
	known = entries_note_file(&scope->entries, view, file, scope->mappings, scope->queue);
	if (!known)
		scope->parts.failure = OUT_OF_ROOM;
	thread->program = thread->program ?: known;
	return known && !known->is_answered;
}

static void end_thread(struct vpmu_monitor_cpu *cpu)
{
	struct scope_thread *thread = cpu->scope->thread;

	run_thread(cpu, NULL);
	remove_thread(cpu->scope->scope, thread);
}

void scope_probe(struct vpmu_monitor_cpu *cpu, enum linux_probe probe, const struct vpmu_task *task,
		 const struct view *view)
{
	struct scope_thread *running = cpu->scope->thread;
	struct scope *scope = cpu->scope->scope;
	bool waits = false;

	pthread_mutex_lock(&scope->queue->lock);
	settle(cpu);
	if (probe == PROBE_SWITCH) {
		run_thread(cpu, find_thread(scope, task));
	} else if (probe == PROBE_FORK && running) {
		add_thread(scope, task, running);
	} else if (probe == PROBE_EXEC && (running || task->pid == scope->start->pid)) {
		end_thread(cpu);
		run_thread(cpu, add_thread(scope, task, NULL));
	} else if (probe == PROBE_EXIT) {
		end_thread(cpu);
	} else if (probe == PROBE_MAP && running) {
		waits = note_mapping(scope, running, view);
	}
	choose_parts(cpu);
	pthread_mutex_unlock(&scope->queue->lock);
	if (waits)
		cpu->emulator->hold(cpu->config.opaque);
}

/* The same bytes may be another function's. Returns 0 for that, and otherwise the size. */
static uint64_t check_entry(const struct scope *scope, struct scope_thread *thread,
			    const struct view *view)
{
	struct known_entry *known = thread->known;

	while (known < thread->known + KNOWN_ENTRIES &&
	       (known->address != view->ip || known->maps_seen != scope->maps_seen))
		known++;
	if (known == thread->known + KNOWN_ENTRIES) {
		known = &thread->known[thread->next_known++ % KNOWN_ENTRIES];
		*known = (struct known_entry){
			view->ip, entries_size_here(&scope->entries, view, thread->task.key),
			scope->maps_seen
		};
	}
	return known->size;
}

static bool is_on_goroutine(const struct scope_thread *thread, const struct view *view)
{
	struct goroutine goroutine = linux_goroutine(view, thread->task.key);

	return goroutine_has(&goroutine, view->general[view->ops->stack_pointer]);
}

static void heed_function(struct scope *scope, struct scope_thread *thread, uint32_t stop,
			  const struct view *view, struct vpmu_watch *watch)
{
	uint64_t size = stop == VPMU_STOP_OF_STACK ? 0 : check_entry(scope, thread, view);
	/* C that Go has called runs on the thread's own stack. */
	bool is_go = thread->program && thread->program->is_go;

	if (stop != VPMU_STOP_OF_STACK && !size) {
		watch->lets_pass = true;
		return;
	}
	if (size && !scope->function->told.entries++ && (scope->start->flags & START_AT_ENTRY))
		vpmu_context_start(scope->context, 0, 0, NULL);
	if (size && !(is_go && is_on_goroutine(thread, view)))
		function_enter(&thread->call, view, size, scope->start->flags & START_INTO_CALLER,
			       watch);
	else if (size && !function_enter_go(&scope->goroutines, view, &thread->task))
		scope->parts.failure = OUT_OF_ROOM;
	if (thread->call.sp || !is_go)
		function_follow(&thread->call, view, thread->task.key, watch);
	if (!thread->call.sp && is_go)
		function_follow_go(&scope->goroutines, view, &thread->task, watch);
}

/* Returns whether other threads are affected. */
static bool heed(struct vpmu_monitor_cpu *cpu, uint32_t stop, const struct view *view)
{
	struct scope_thread *thread = cpu->scope->thread;
	struct scope *scope = cpu->scope->scope;
	const struct mark *mark;

	if (scope->function) {
		heed_function(scope, thread, stop, view, watch_of(cpu));
		return false;
	}
	mark = &view->ops->marks[stop];
	watch_of(cpu)->lets_pass = mark->kind == MARK_END;
	return regions_heed(&thread->regions, mark, view, &scope->parts, scope->mappings);
}

void vpmu_emulator_stopped(struct vpmu_monitor_cpu *cpu, uint32_t stop)
{
	struct monitor_vm *vm = cpu->vm;
	struct view view;
	bool affects_others;

	if (!cpu->scope || !cpu->scope->thread || !monitor_cpu_view(cpu, &vm->probed, &view)) {
		*watch_of(cpu) = WATCH_NOTHING;
		watch_of(cpu)->lets_pass = true;
		return;
	}
	vpmu_cpu_update(cpu->cpu);
	pthread_mutex_lock(&cpu->scope->scope->queue->lock);
	settle(cpu);
	affects_others = heed(cpu, stop, &view);
	choose_parts(cpu);
	pthread_mutex_unlock(&cpu->scope->scope->queue->lock);
	if (cpu->scope->scope->start->flags & START_AT_ENTRY)
		vpmu_cpu_update(cpu->cpu);
	if (!affects_others || vm->cpus_ever == 1)
		return;
	pthread_mutex_lock(&vm->lock);
	monitor_vm_request_update(vm);
	pthread_mutex_unlock(&vm->lock);
}
