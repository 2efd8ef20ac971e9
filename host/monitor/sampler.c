// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>

#include "monitor/mappings.h"
#include "monitor/sampler.h"
#include "sources/error.h"

/* Samples wait for the monitor's tick until there are this many bytes of them. */
#define BATCH (128u << 10)
/* Whether the period can be sustained is judged after this many samples. */
#define WINDOW 1024
#define BACKLOG_STEP (MAX_BACKLOG / 16)
#define PF_KTHREAD 0x00200000

struct sampler {
	uint64_t period, lost;
	struct mappings *mappings;

	unsigned int window_samples;
	uint64_t window_start_ns, window_busy_ns;
	uint64_t judged_backlog, judged_sent;

	struct control_sample *sample; /* with room for the frames */
	uint8_t stack[CONTROL_MAX_STACK];
};

static bool set_period(struct client *client, uint64_t period, struct vpmu_error *error)
{
	struct vpmu_pmd_config config = { .size = sizeof(config),
					  .short_reset = -period,
					  .random_mask = client->start.random_mask };

	client->sampler->period = period;
	return vpmu_context_configure_pmd(client->context, 0, 0, &config, error);
}

bool sampler_start(struct client *client, struct vpmu_error *error)
{
	struct sampler *sampler = client->sampler = calloc(1, sizeof(*sampler));

	if (sampler) {
		sampler->mappings = mappings_new();
		sampler->sample =
			malloc(sizeof(*sampler->sample) + MAX_KERNEL_FRAMES * sizeof(uint64_t));
		sampler->window_start_ns = host_now_ns();
	}
	if (!sampler || !sampler->mappings || !sampler->sample)
		return host_refuse(error, "out of memory");
	return set_period(client, client->start.period, error) &&
	       vpmu_context_write_pmd(client->context, 0, 0, -client->start.period, error);
}

void sampler_free(struct sampler *sampler)
{
	if (sampler) {
		free(sampler->mappings);
		free(sampler->sample);
	}
	free(sampler);
}

static void name_task(struct client *client, const struct view *view, uint64_t address,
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
		mappings_announce(client->sampler->mappings, view, address, task.pid,
				  &client->outbox);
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

static void capture(struct client *client, const struct vpmu_monitor_cpu *cpu, struct view *view,
		    struct control_sample *sample)
{
	bool chains = client->start.flags & START_CHAINS;
	/* The event was user mode's last before it entered the kernel, and belongs there. */
	bool skidded = !(client->start.events[0].filter & VPMU_IN_KERNEL);
	uint64_t task = 0;

	sample->ip = view->ip;
	if (view->layout)
		task = view->user ? linux_current(view) : view->ops->stack_owner(view);
	/* The probe is not just where the stack changes, and another task's callers would mislead.
	 */
	if (client->start.pid && task && task != cpu->task) {
		name_task(client, view, cpu->task, sample);
		return;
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
		return;
	if (!view->user)
		enter_space_of(view, task);
	name_task(client, view, task, sample);
}

static void copy_stack(const struct view *view, struct sampler *sampler)
{
	struct control_sample *sample = sampler->sample;
	uint64_t sp = sample->general[view->ops->stack_pointer];

	if (sample->flags & SAMPLE_32_BIT)
		sp = (uint32_t)sp;
	for (int try = 0; try < 2 && !sample->stack_size; try++) {
		sample->stack_address = try ? sp : sp - view->ops->red_zone;
		sample->stack_size =
			view_read(view, sample->stack_address, sampler->stack, CONTROL_MAX_STACK);
	}
}

static void send_sample(struct client *client, const struct vpmu_overflow *overflow)
{
	const struct vpmu_monitor_cpu *cpu = overflow->cpu_opaque;
	struct sampler *sampler = client->sampler;
	struct control_sample *sample = sampler->sample;
	struct view view;

	*sample = (struct control_sample){ .time_ns = client->monitor->config.now_ns(
						   cpu->config.opaque),
					   .period = overflow->period,
					   .cpu = overflow->cpu,
					   .lost = sampler->lost };
	/* After a reboot the kernel may be elsewhere, and its addresses would get wrong names. */
	if (view_from(cpu, client->described ? &client->layout : NULL, &view) &&
	    (!view.layout || view.anchor == view.layout->anchor))
		capture(client, cpu, &view, sample);
	if ((client->start.flags & START_CHAINS) && (sample->flags & SAMPLE_HAS_REGISTERS))
		copy_stack(&view, sampler);
	outbox_add(&client->outbox, CONTROL_SAMPLE, sample,
		   sizeof(*sample) + sample->frame_count * sizeof(uint64_t), sampler->stack,
		   sample->stack_size);
}

static void double_period(struct client *client)
{
	if (client->sampler->period < INT64_MAX / 4)
		set_period(client, 2 * client->sampler->period, NULL);
}

/* The guest keeps at least half its time. */
static void judge_cost(struct client *client, uint64_t start_ns, uint64_t end_ns)
{
	struct sampler *sampler = client->sampler;

	sampler->window_busy_ns += end_ns - start_ns;
	if (++sampler->window_samples < WINDOW)
		return;
	if (sampler->window_busy_ns > (end_ns - sampler->window_start_ns) / 2)
		double_period(client);
	sampler->window_samples = 0;
	sampler->window_busy_ns = 0;
	sampler->window_start_ns = end_ns;
}

/* A client that reads, but too slowly, gets fewer samples. One that has stalled loses them. */
static void judge_backlog(struct client *client)
{
	struct sampler *sampler = client->sampler;
	size_t backlog = outbox_length(&client->outbox);

	if (backlog > MAX_BACKLOG / 4 && backlog < sampler->judged_backlog + BACKLOG_STEP)
		return;
	if (backlog > MAX_BACKLOG / 4 && client->outbox.sent != sampler->judged_sent)
		double_period(client);
	sampler->judged_backlog = backlog;
	sampler->judged_sent = client->outbox.sent;
}

bool sampler_take(void *opaque, const struct vpmu_overflow *overflow)
{
	struct client *client = opaque;
	struct sampler *sampler = client->sampler;
	uint64_t start_ns;
	size_t backlog;
	bool fills_batch;

	pthread_mutex_lock(&client->lock);
	start_ns = host_now_ns();
	backlog = outbox_length(&client->outbox);
	if (backlog > MAX_BACKLOG)
		sampler->lost++;
	else
		send_sample(client, overflow);
	fills_batch = backlog < BATCH && outbox_length(&client->outbox) >= BATCH;
	judge_backlog(client);
	judge_cost(client, start_ns, host_now_ns());
	pthread_mutex_unlock(&client->lock);
	if (fills_batch)
		eventfd_write(client->monitor->wakeup, 1);
	return true;
}

void sampler_report(struct client *client, struct control_counts *counts)
{
	pthread_mutex_lock(&client->lock);
	counts->lost = client->sampler->lost;
	counts->period = client->sampler->period;
	pthread_mutex_unlock(&client->lock);
}
