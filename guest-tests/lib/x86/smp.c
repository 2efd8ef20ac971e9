// SPDX-License-Identifier: MIT
/* A second CPU, which runs jobs for the first. */
#include "x86/apic.h"
#include "x86/trap.h"

#define SECOND_CPU 1
#define FW_CFG_SELECT 0x510
#define FW_CFG_DATA 0x511
#define FW_CFG_CPU_COUNT 5

extern const char trampoline[], trampoline_end[];

static void (*_Atomic pending_job)(void);
static _Atomic bool started;

static void end_interrupt(struct trap_frame *frame)
{
	(void)frame;
	apic_write(APIC_EOI, 0);
}

void second_cpu_main(void)
{
	traps_init(SECOND_CPU);
	apic_enable(XAPIC);
	started = true;
	for (;;) {
		while (!pending_job)
			halt_until_interrupt();
		pending_job();
		pending_job = NULL;
	}
}

static unsigned int cpu_count(void)
{
	asm volatile("outw %w0, %w1" : : "a"(FW_CFG_CPU_COUNT), "d"(FW_CFG_SELECT));
	return inb(FW_CFG_DATA);
}

void second_cpu_boot(void)
{
	if (cpu_count() <= SECOND_CPU)
		bail_out("this kernel needs two CPUs: boot it with --smp 2");
	memcpy((void *)SECOND_CPU_START, trampoline,
	       (uintptr_t)trampoline_end - (uintptr_t)trampoline);
	set_trap_handler(VECTOR_WAKE, end_interrupt);

	started = false;
	apic_send(SECOND_CPU, APIC_INIT);
	apic_send(SECOND_CPU, APIC_STARTUP | SECOND_CPU_START / PAGE_SIZE);
	while (!started)
		cpu_relax();
}

void second_cpu_begin(void (*job)(void))
{
	if (!started)
		bail_out("this test needs the second CPU, which has not been started");
	pending_job = job;
	apic_send(SECOND_CPU, VECTOR_WAKE);
}

void second_cpu_wait(void)
{
	while (pending_job)
		cpu_relax();
}

void second_cpu_run(void (*job)(void))
{
	second_cpu_begin(job);
	second_cpu_wait();
}
