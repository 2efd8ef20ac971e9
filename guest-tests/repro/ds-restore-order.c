// SPDX-License-Identifier: MIT
/* A context switch that starts a task's PEBS counter before it gives the CPU that task's buffer. */
#include "lab/x86/lab.h"
#include "x86/debug-store.h"

#define PERIOD 1000
#define LEFT_OVER 2 /* of task B's period, from its last turn */

struct task {
	volatile struct debug_store store;
	uint8_t buffer[PAGE_SIZE];
};

static struct task a, b;
static struct counter counter;

static void give_buffer(struct task *task)
{
	task->store.pebs = ds_buffer_at((uintptr_t)task->buffer, sizeof(task->buffer));
	task->store.reload[0] = events_to_go(PERIOD);
}

static uint64_t records_of(const struct task *task)
{
	return (task->store.pebs.index - task->store.pebs.base) / pebs_record_size();
}

static void restore_counter(uint64_t rings, uint64_t events_left)
{
	write_msr(counter.value_msr, events_to_go(events_left));
	write_msr(IA32_PEBS_ENABLE, counter.global_bit);
	write_msr(counter.control_msr, counter_control(&counter, rings));
}

/* Task B samples the kernel too, so the switch's own instructions are events. */
static void switch_from_a_to_b(bool area_first)
{
	uint64_t of_a, strays;

	if (!has_recording())
		bail_out("CPUID shows no debug store: this PMU lacks PEBS, which the case needs");
	counter = counter_of(0, INSTRUCTIONS);
	give_buffer(&a);
	give_buffer(&b);

	say("Task A has a record of every %uth instruction stored, and runs %u.", PERIOD,
	    3 * PERIOD);
	write_msr(IA32_DS_AREA, (uintptr_t)&a.store);
	restore_counter(SELECT_USR, PERIOD);
	run_task(3ULL * PERIOD);
	write_msr(counter.control_msr, 0);
	of_a = records_of(&a);

	say("Switch in task B, whose next record is %u instructions away: %s.", LEFT_OVER,
	    area_first ? "its buffer, then its counter" : "its counter, then its buffer");
	if (area_first)
		write_msr(IA32_DS_AREA, (uintptr_t)&b.store);
	restore_counter(BOTH_RINGS, LEFT_OVER);
	if (!area_first)
		write_msr(IA32_DS_AREA, (uintptr_t)&b.store);
	write_msr(counter.control_msr, 0);

	strays = records_of(&a) - of_a;
	conclude(of_a == 3 && strays && !records_of(&b), of_a == 3 && !strays && records_of(&b),
		 "A made %lu records; of B's, %lu went to A's buffer and %lu to its own", of_a,
		 strays, records_of(&b));
}

static void switch_wrongly(void)
{
	switch_from_a_to_b(false);
}

static void switch_rightly(void)
{
	switch_from_a_to_b(true);
}

int main(void)
{
	return run_driver_case(switch_wrongly, switch_rightly);
}
