// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>

#include "linux/bits.h"
#include "monitor/mappings.h"
#include "monitor/reserve.h"
#include "monitor/sampler.h"
#include "monitor/stack-copies.h"
#include "sources/clocks.h"

/* Samples wait for the monitor's tick until there are this many bytes of them. */
#define BATCH (128u << 10)
/* Whether the period can be sustained is judged after this many samples. */
#define WINDOW 1024
#define BACKLOG_STEP (MAX_BACKLOG / 16)
#define PF_KTHREAD 0x00200000

struct sampler {
	const struct monitor_vm *vm;
	const struct control_start *start;
	struct send_queue *queue; /* whose lock guards what follows, once the context runs */
	struct vpmu_context *context;
	const struct linux_layout *layout; /* NULL until the guest is described */

	uint64_t period, lost;
	uint64_t random;
	struct mappings *mappings;

	unsigned int window_samples;
	uint64_t window_start_ns, window_busy_ns;
	uint64_t judged_backlog, judged_sent;

	struct control_sample *sample; /* with room for the frames */
	uint8_t stacks[MAX_STACK_BYTES];
};

static bool set_period(struct sampler *sampler, uint64_t period, struct vpmu_error *error)
{
	struct vpmu_pmd_config config = { .size = sizeof(config),
					  .short_reset = -period,
					  .random_mask = sampler->start->random_mask };

	sampler->period = period;
	return vpmu_context_configure_pmd(sampler->context, 0, 0, &config, error);
}

struct sampler *sampler_new(const struct monitor_vm *vm, const struct control_start *start,
			    struct send_queue *queue)
{
	struct sampler *sampler = reserve(sizeof(*sampler));

	if (!sampler)
		return NULL;
	sampler->vm = vm;
	sampler->start = start;
	sampler->queue = queue;
	sampler->mappings = mappings_new();
	sampler->sample = malloc(sizeof(*sampler->sample) + MAX_KERNEL_FRAMES * sizeof(uint64_t));
	if (sampler->mappings && sampler->sample)
		return sampler;
	sampler_free(sampler);
	return NULL;
}

bool sampler_start(struct sampler *sampler, struct vpmu_context *context, struct vpmu_error *error)
{
	sampler->context = context;
	sampler->window_start_ns = clock_ns(CLOCK_MONOTONIC);
	return set_period(sampler, sampler->start->period, error) &&
	       vpmu_context_write_pmd(context, 0, 0, -sampler->start->period, error);
}

void sampler_set_layout(struct sampler *sampler, const struct linux_layout *layout)
{
	pthread_mutex_lock(&sampler->queue->lock);
	sampler->layout = layout;
	pthread_mutex_unlock(&sampler->queue->lock);
}

void sampler_free(struct sampler *sampler)
{
	if (sampler) {
		free(sampler->mappings);
		free(sampler->sample);
	}
	unreserve(sampler, sizeof(*sampler));
}

static void name_task(struct sampler *sampler, const struct view *view, uint64_t address,
		      struct control_sample *sample)
{
	struct vpmu_task task = linux_task(view, address);

	sample->pid = task.pid;
	sample->tid = task.tid;
	if (view_int(view, AT(view, address, task_struct_flags)) & PF_KTHREAD)
		sample->flags |= SAMPLE_OF_KERNEL_THREAD;
	view_read(view, AT(view, address, task_struct_comm), sample->name,
		  sizeof(sample->name) - 1);
	if (sample->flags & SAMPLE_USER_REGISTERS)
		mappings_announce(sampler->mappings, view, address, task.pid, sampler->queue);
}

/* The address space changes before the stack does, so the vCPU's may be the next task's. */
static void enter_space_of(struct view *view, uint64_t task)
{
	uint64_t mm = GET(view, task, task_struct_mm);

	view->user_tables = mm ? GET(view, mm, mm_struct_pgd) : NO_USER_TABLES;
}

static bool unwind_kernel(const struct view *view, struct control_sample *sample)
{
	struct kernel_chain chain = { .frames = sample->frames };

	if (!view->ops->unwind(view, &chain))
		return false;
	sample->frame_count = chain.count;
	if (chain.reached_user) {
		sample->flags |= SAMPLE_HAS_REGISTERS | SAMPLE_USER_REGISTERS;
		sample->resume_ip = chain.user_ip;
		memcpy(sample->general, chain.user_general, sizeof(sample->general));
	}
	return true;
}

/* Returns the task, or 0. */
static uint64_t capture(struct sampler *sampler, const struct vpmu_monitor_cpu *cpu,
			struct view *view, struct control_sample *sample)
{
	bool chains = sampler->start->flags & START_CHAINS;
	/* The event was user mode's last before it entered the kernel, and belongs there. */
	bool skidded = !(sampler->start->events[0].filter & VPMU_IN_KERNEL);
	uint64_t task = 0;

	sample->ip = view->ip;
	if (view->layout)
		task = view->user ? linux_current(view) : view->ops->stack_owner(view);
	/* The stack changes a little before the probe, and another task's callers would mislead. */
	if (sampler->start->pid && task && task != cpu->task) {
		name_task(sampler, view, cpu->task, sample);
		return 0;
	}
	if (view->user || !view->layout || !(chains || skidded) || !unwind_kernel(view, sample)) {
		sample->flags = SAMPLE_HAS_REGISTERS | (view->narrow ? SAMPLE_32_BIT : 0) |
				(view->user ? SAMPLE_IN_USER | SAMPLE_USER_REGISTERS : 0);
		sample->resume_ip = view->ip;
		memcpy(sample->general, view->general, sizeof(sample->general));
	}
	if (skidded && (sample->flags & SAMPLE_USER_REGISTERS)) {
		sample->flags |= SAMPLE_IN_USER;
		sample->ip = sample->resume_ip;
		sample->frame_count = 0;
	}
	if (!view->layout)
		return 0;
	if (!view->user)
		enter_space_of(view, task);
	name_task(sampler, view, task, sample);
	return task;
}

static struct vpmu_culprit find_culprit(struct sampler *sampler, const struct vpmu_monitor_cpu *cpu)
{
	if (!cpu->emulator)
		return (struct vpmu_culprit){ .reason = VPMU_REASONS };
	sampler->random = mix(sampler->random, 1);
	return cpu->emulator->culprit(cpu->config.opaque,
				      control_counts_cycles(sampler->start->events),
				      sampler->random >> 32);
}

static void send_sample(struct sampler *sampler, const struct vpmu_overflow *overflow)
{
	const struct vpmu_monitor_cpu *cpu = overflow->cpu_opaque;
	struct control_sample *sample = sampler->sample;
	struct vpmu_culprit culprit = find_culprit(sampler, cpu);
	struct view view;
	uint64_t task = 0;
	size_t stack_bytes = 0;

	*sample =
		(struct control_sample){ .time_ns = sampler->vm->config.now_ns(cpu->config.opaque),
					 .period = overflow->period,
					 .cpu = overflow->cpu,
					 .lost = sampler->lost,
					 .part = cpu->part,
					 .culprit_ip = culprit.pc,
					 .reason = culprit.reason };
	/* After a reboot the kernel may be elsewhere, and its addresses would get wrong names. */
	if (monitor_cpu_view(cpu, sampler->layout, &view) &&
	    (!view.layout || view.anchor == view.layout->anchor))
		task = capture(sampler, cpu, &view, sample);
	if (sample->ip && !(sample->flags & SAMPLE_IN_USER))
		mappings_announce_code(sampler->mappings, &view, sample->ip, sampler->queue);
	if ((sampler->start->flags & START_CHAINS) && (sample->flags & SAMPLE_HAS_REGISTERS))
		stack_bytes = copy_stacks(&view, sample->flags & SAMPLE_USER_REGISTERS ? task : 0,
					  sample, sampler->stacks);
	send_queue_add_locked(sampler->queue, CONTROL_SAMPLE, sample,
			      sizeof(*sample) + sample->frame_count * sizeof(uint64_t),
			      sampler->stacks, stack_bytes);
}

static void double_period(struct sampler *sampler)
{
	if (sampler->period < INT64_MAX / 4)
		set_period(sampler, 2 * sampler->period, NULL);
}

/* The guest keeps at least half its time. */
static void judge_cost(struct sampler *sampler, uint64_t start_ns, uint64_t end_ns)
{
	sampler->window_busy_ns += end_ns - start_ns;
	if (++sampler->window_samples < WINDOW)
		return;
	if (sampler->window_busy_ns > (end_ns - sampler->window_start_ns) / 2)
		double_period(sampler);
	sampler->window_samples = 0;
	sampler->window_busy_ns = 0;
	sampler->window_start_ns = end_ns;
}

/* A client that reads, but too slowly, gets fewer samples. One that has stalled loses them. */
static void judge_backlog(struct sampler *sampler)
{
	size_t backlog = send_queue_length(sampler->queue);

	if (backlog > MAX_BACKLOG / 4 && backlog < sampler->judged_backlog + BACKLOG_STEP)
		return;
	if (backlog > MAX_BACKLOG / 4 && sampler->queue->sent != sampler->judged_sent)
		double_period(sampler);
	sampler->judged_backlog = backlog;
	sampler->judged_sent = sampler->queue->sent;
}

bool sampler_take(void *opaque, const struct vpmu_overflow *overflow)
{
	const struct vpmu_monitor_cpu *cpu = overflow->cpu_opaque;
	struct sampler *sampler = opaque;
	uint64_t start_ns;
	size_t backlog;
	bool fills_batch;

	if ((sampler->start->flags & START_SCOPED) && !cpu->part)
		return true;
	pthread_mutex_lock(&sampler->queue->lock);
	start_ns = clock_ns(CLOCK_MONOTONIC);
	backlog = send_queue_length(sampler->queue);
	if (backlog > MAX_BACKLOG)
		sampler->lost++;
	else
		send_sample(sampler, overflow);
	fills_batch = backlog < BATCH && send_queue_length(sampler->queue) >= BATCH;
	judge_backlog(sampler);
	judge_cost(sampler, start_ns, clock_ns(CLOCK_MONOTONIC));
	pthread_mutex_unlock(&sampler->queue->lock);
	if (fills_batch)
		eventfd_write(sampler->vm->wakeup, 1);
	return true;
}

void sampler_report(struct sampler *sampler, struct control_counts *counts)
{
	pthread_mutex_lock(&sampler->queue->lock);
	counts->lost = sampler->lost;
	counts->period = sampler->period;
	pthread_mutex_unlock(&sampler->queue->lock);
}
