// SPDX-License-Identifier: MIT
/* A PMI handler that records what it finds. */
#include "pmi.h"
#include "x86/apic.h"
#include "x86/trap.h"

/* Shared with pmi-entry.S. */
extern const char pmi_nmi_entry[], pmi_vector_entry[];
uint32_t pmi_rdpmc_index;
uint64_t pmi_entry_value;

volatile struct pmi_record pmi;

static struct counter watched;
static uint64_t reload_period;

static void record_pmi(struct trap_frame *frame)
{
	if (reload_period) {
		counter_write(&watched, (int64_t)(pmi_entry_value - reload_period));
		apic_write(APIC_LVTPC, APIC_NMI);
	} else {
		counter_stop(&watched);
	}
	pmi = (struct pmi_record){
		.count = pmi.count + 1,
		.vector = frame->vector,
		.address = frame->rip,
		.ring = frame->cs & 3,
		.rcx = frame->rcx,
		.value = pmi_entry_value,
		.tsc = rdtsc(),
	};
	if (frame->vector != VECTOR_NMI)
		apic_write(APIC_EOI, 0);
}

void pmi_expect(const struct counter *counter, uint64_t period)
{
	watched = *counter;
	reload_period = 0;
	pmi_rdpmc_index = counter->rdpmc_index;
	pmi = (struct pmi_record){ 0 };
	set_gate(VECTOR_NMI, pmi_nmi_entry, 0);
	set_gate(VECTOR_PMI, pmi_vector_entry, 0);
	set_trap_handler(VECTOR_NMI, record_pmi);
	set_trap_handler(VECTOR_PMI, record_pmi);
	counter_write(counter, -(int64_t)period);
}

void pmi_expect_every(const struct counter *counter, uint64_t period)
{
	pmi_expect(counter, period);
	reload_period = period;
}

void overflow_once(const struct counter *counter, uint64_t flags)
{
	pmi_expect(counter, 10);
	program_run(&mixed_program, counter->control_msr, counter_control(counter, flags));
}
