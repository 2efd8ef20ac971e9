// SPDX-License-Identifier: MIT
/* Runs programs, and works out what they should count. */
#include "program.h"
#include "x86/trap.h"

#define CPUID_1_ECX_AVX BIT(28)
#define CPUID_EXT_EDX_RDTSCP BIT(27)
#define XCR0_X87_SSE_AVX 0x7
#define DR7_DR0_ON_4_BYTE_WRITES 0xd0001UL

static uint64_t needs_met;

static void went_astray(struct trap_frame *frame)
{
	bail_out("a program left its path before %#lx", frame->rip);
}

void programs_init(void)
{
	if (!under_kvm())
		needs_met |= NEEDS_NO_KVM_EMULATION;
	/* On an AMD host, KVM emulates what only Intel has. */
	if (is_intel() && (!under_kvm() || kvm_host->intel_version))
		needs_met |= NEEDS_INTEL;
	if (cpuid(0x80000001).edx & CPUID_EXT_EDX_RDTSCP)
		needs_met |= NEEDS_RDTSCP;
	if (cpuid(1).ecx & CPUID_1_ECX_AVX) {
		needs_met |= NEEDS_AVX;
		set_cr4_bits(CR4_OSXSAVE, true);
		asm volatile("xsetbv" : : "c"(0), "a"(XCR0_X87_SSE_AVX), "d"(0));
	}
	set_gate(VECTOR_ASTRAY, trap_stubs[VECTOR_ASTRAY], 3);
	set_trap_handler(VECTOR_ASTRAY, went_astray);
}

const struct program *next_program(const struct program *program)
{
	for (program = program ? program + 1 : __start_programs; program < __stop_programs;
	     program++)
		if (!(program->needs & ~needs_met))
			return program;
	return NULL;
}

static void set_breakpoint(uint64_t address, uint64_t dr7)
{
	asm volatile("mov %0, %%dr0; mov %1, %%dr7" : : "r"(address), "r"(dr7));
}

void program_run(const struct program *program, uint32_t msr, uint64_t start)
{
	if (program->vector == NO_FAULT) {
		program->code(msr, start);
		return;
	}

	set_gate(program->vector, continue_at_r15, 3);
	set_page_present(program->hole, false);
	if (program->vector == VECTOR_DB)
		set_breakpoint(WATCHED, DR7_DR0_ON_4_BYTE_WRITES);
	program->code(msr, start);
	if (program->vector == VECTOR_DB)
		set_breakpoint(0, 0);
	set_page_present(program->hole, true);
	restore_gate(program->vector);
}

uint64_t program_measure(const struct program *program, const struct counter *counter,
			 uint64_t flags)
{
	counter_write(counter, 0);
	program_run(program, counter->control_msr, counter_control(counter, flags));
	return counter_read(counter);
}

/* Under KVM a PMU access or a move to a debug register is credited, and takes no cycles. */
static uint64_t step_cycles(const struct step *step)
{
	const uint8_t *code = (const uint8_t *)(uintptr_t)step->address;

	if (under_kvm() && step->cycles > 1 && code[0] == 0x0f &&
	    (code[1] == 0x23 || code[1] == 0x30 || code[1] == 0x33))
		return 0;
	return step->cycles;
}

uint64_t step_events(const struct step *step, unsigned int counts, uint64_t rings)
{
	if (!(rings & (step->ring ? SELECT_USR : SELECT_OS)))
		return 0;
	return counts == CYCLES ? step_cycles(step) : (step->kind & counts) != 0;
}

uint64_t program_events(const struct program *program, unsigned int counts, uint64_t rings)
{
	uint64_t total = 0;

	for (const struct step *step = program->steps; step < program->last; step++)
		total += step->times * step_events(step, counts, rings);
	return total;
}

void for_each_exact_counter(const struct program *program,
			    void (*check)(const struct program *, const struct counter *,
					  uint64_t rings))
{
	static const uint64_t choices[] = { SELECT_OS, SELECT_USR, BOTH_RINGS };
	unsigned int events = 0;

	while (model->events[events].counts)
		events++;
	for (unsigned int n = 0; n < events + model->fixed; n++) {
		struct counter counter =
			n < events ? general_counter(n % model->general, &model->events[n]) :
				     fixed_counter(n - events);

		if (counter.event.counts == REFERENCE_CYCLES)
			continue;
		for (size_t i = 0; i < ARRAY_SIZE(choices); i++)
			check(program, &counter, choices[i]);
	}
}

const char *rings_name(uint64_t rings)
{
	if (rings == BOTH_RINGS)
		return "both rings";
	return rings == SELECT_OS ? "kernel" : "user";
}
