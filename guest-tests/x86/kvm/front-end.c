// SPDX-License-Identifier: MIT
/* What the KVM front end must get right on one vCPU: the RDPMC trap, and delivery. */
#include "test.h"
#include "x86/apic.h"
#include "x86/pmu.h"
#include "x86/trap.h"

#define VALUE 1234
#define PERIOD 1000000
#define SHORT_PERIOD 100
#define LAPS 10000000
#define VECTOR_OVERFLOW 0xe0
#define BAD_SELECTOR 0x1230
#define INTERRUPT_GATE 0x8e0000000000
#define DR6_STEP BIT(14)

struct __attribute__((packed)) table_pointer {
	uint16_t limit;
	void *base;
};

uint64_t read_with_prefixes(uint64_t), flags_changed_by_read(uint64_t);
uint64_t read_in_32_bit_code(uint64_t), read_in_single_steps(uint64_t);
uint64_t fault_at(uint64_t address), forge_a_fault(uint64_t);
uint64_t read_in_protected_mode(const uint32_t *directory, const struct table_pointer *idt);
extern const char after_stepped_read[], lure[], other_gp_entry[], protected_mode_gp_entry[];

static struct counter counter;
static struct trap_frame last;
static volatile uint64_t traps, seen;

static void prepare(void)
{
	restore_gate(VECTOR_GP);
	apic_enable(XAPIC);
	pmu_clear();
	counter = counter_of(0, CYCLES);
	counter_write(&counter, VALUE);
	set_cr4_bits(CR4_PCE, true);
	traps = seen = 0;
}

static void record(struct trap_frame *frame)
{
	last = *frame;
	traps++;
}

static void wait_for_traps(uint64_t count)
{
	while (traps < count)
		asm volatile("" : : : "memory");
}

static uint64_t read_or_fault(uint64_t index)
{
	uint64_t value;
	int vector = try_rdpmc(index, &value);

	return vector == NO_FAULT ? value : (uint64_t)vector;
}

GUEST_TEST(rdpmc_works_in_the_kernel)
{
	expect_eq(read_or_fault(0), VALUE, "counter 0");
	expect_eq(read_with_prefixes(0), VALUE, "with prefixes");
	expect_eq(flags_changed_by_read(0), 0, "changed flags");
	expect_eq(read_or_fault(model->general), VECTOR_GP, "an absent counter");
}

static uint64_t same(uint64_t value)
{
	return value;
}

/* A control, with no PMU in it: a KVM that works in software may not get this far. */
GUEST_TEST(the_host_can_run_our_user_mode)
{
	expect_eq(run_in_user_mode(same, VALUE), VALUE, "the result");
}

GUEST_TEST(rdpmc_works_in_user_mode_with_cr4_pce)
{
	expect_eq(run_in_user_mode(read_or_fault, 0), VALUE, "with PCE");
	expect_eq(run_in_user_mode(flags_changed_by_read, 0), 0, "changed flags");
	set_cr4_bits(CR4_PCE, false);
	expect_eq(run_in_user_mode(read_or_fault, 0), VECTOR_GP, "without PCE");
}

GUEST_TEST(rdpmc_works_in_compatibility_mode)
{
	expect_eq(run_in_user_mode(read_in_32_bit_code, 0), VALUE, "counter 0");
}

GUEST_TEST_IF(is_intel, rdpmc_works_in_32_bit_protected_mode)
{
	static _Alignas(PAGE_SIZE) const uint32_t directory[1024] = { PAGE_LARGE | PAGE_FOR_ALL };
	static uint64_t idt[VECTOR_GP + 1];
	uint64_t entry = (uintptr_t)protected_mode_gp_entry;

	idt[VECTOR_GP] = (entry & 0xffff) | KERNEL_CS32 << 16 | INTERRUPT_GATE | entry >> 16 << 48;
	expect_eq(
		read_in_protected_mode(directory, &(struct table_pointer){ sizeof(idt) - 1, idt }),
		VALUE, "counter 0");
}

static void read_with_an_nmi_pending(struct trap_frame *frame)
{
	record(frame);
	if (traps > 1)
		return;
	apic_send(0, APIC_NMI);
	seen = rdpmc(0) + rdpmc(0);
	if (traps > 1)
		bail_out("RDPMC unblocked NMIs");
}

GUEST_TEST(rdpmc_in_an_nmi_handler_leaves_nmis_blocked)
{
	set_trap_handler(VECTOR_NMI, read_with_an_nmi_pending);
	apic_send(0, APIC_NMI);
	wait_for_traps(2);
	expect_eq(seen, VALUE + VALUE, "the sum of two reads");
}

static void skip_two_bytes(struct trap_frame *frame)
{
	record(frame);
	frame->rip += 2;
}

GUEST_TEST(other_faults_reach_the_guest_unchanged)
{
	uint64_t address;

	set_trap_handler(VECTOR_GP, skip_two_bytes);
	asm volatile("lea 1f(%%rip), %0; 1: mov %%eax, %%es"
		     : "=&S"(address)
		     : "a"(BAD_SELECTOR)
		     : "memory");
	expect_eq(traps, 1, "faults of a bad selector");
	expect_eq(last.error_code, BAD_SELECTOR, "its error code");
	expect_eq(last.rip, address, "its address");

	asm volatile("lea 1f(%%rip), %0; 1: mov (%%rdx), %%eax"
		     : "=&S"(address)
		     : "a"(VALUE), "d"(BIT(63))
		     : "memory");
	expect_eq(traps, 2, "faults, after a non-canonical address too");
	expect_eq(last.error_code, 0, "its error code");
	expect_eq(last.rip, address, "its address");
	expect_eq(last.rax, VALUE, "RAX");
	expect_eq(read_or_fault(0), VALUE, "RDPMC afterwards");
	set_trap_handler(VECTOR_GP, NULL);
}

GUEST_TEST(the_trap_follows_the_idt)
{
	struct table_pointer old, moved;

	/* The copy's #GP gate straddles two pages. */
	asm volatile("sidt %0" : "=m"(old));
	moved = old;
	moved.base = (void *)(SCRATCH + PAGE_SIZE - VECTOR_GP * 16 - 8);
	set_gate(VECTOR_GP, other_gp_entry, 0);
	memcpy(moved.base, old.base, old.limit + 1);
	restore_gate(VECTOR_GP);

	asm volatile("lidt %0" : : "m"(moved) : "memory");
	counter_write(&counter, VALUE + 1);
	expect_eq(read_or_fault(0), VALUE + 1, "with another IDT and handler");
	asm volatile("lidt %0" : : "m"(old) : "memory");
	counter_write(&counter, VALUE + 2);
	expect_eq(read_or_fault(0), VALUE + 2, "with the first again");
}

static void stop_stepping(struct trap_frame *frame)
{
	uint64_t dr6;

	asm volatile("mov %%dr6, %0" : "=r"(dr6));
	seen = dr6;
	record(frame);
	frame->rflags &= ~(uint64_t)FLAGS_TF;
}

GUEST_TEST(a_single_step_ends_after_rdpmc)
{
	set_trap_handler(VECTOR_DB, stop_stepping);
	expect_eq(read_in_single_steps(0), VALUE, "counter 0");
	expect_eq(traps, 1, "debug exceptions");
	expect_eq(last.rip, (uintptr_t)after_stepped_read, "their address");
	expect_eq(seen & DR6_STEP, DR6_STEP, "DR6's single-step bit");
}

static void page_in(struct trap_frame *frame)
{
	record(frame);
	set_page_present(frame->rip, true);
}

/* As when another CPU takes the page away just after the fault. */
GUEST_TEST(an_instruction_whose_page_has_gone_runs_again)
{
	static const uint8_t rdpmc_and_return[] = { 0x0f, 0x33, 0xc3 };

	memcpy((void *)SCRATCH, rdpmc_and_return, sizeof(rdpmc_and_return));
	set_page_present(SCRATCH, false);
	set_trap_handler(VECTOR_PF, page_in);
	expect_eq(fault_at(SCRATCH), VALUE, "counter 0");
	expect_eq(traps, 1, "page faults");
}

GUEST_TEST(user_code_cannot_forge_a_way_into_the_kernel)
{
	set_gate(VECTOR_GP, lure, 0);
	counter_write(&counter, VALUE + 1);
	expect_eq(run_in_user_mode(forge_a_fault, 0), USER_CS, "the code segment");
}

static void take_overflow(struct trap_frame *frame)
{
	seen = rdpmc(0);
	counter_stop(&counter);
	record(frame);
	if (frame->vector != VECTOR_NMI)
		apic_write(APIC_EOI, 0);
}

static void check_overflow(enum apic_mode mode, uint32_t lvt, unsigned int vector)
{
	bool masks = is_intel() && mode == X2APIC;

	traps = 0;
	apic_enable(mode);
	apic_write(APIC_LVTPC, lvt);
	set_trap_handler(vector, take_overflow);
	counter_write(&counter, -PERIOD);
	counter_start(&counter, BOTH_RINGS | SELECT_INT);
	enable_interrupts();
	wait_for_traps(1);
	disable_interrupts();
	expect_eq(last.vector, vector, "LVTPC %#x: the vector", lvt);
	expect_between(seen, 0, counter_mask() / 2, "LVTPC %#x: the wrapped counter", lvt);
	expect_eq(apic_read(APIC_LVTPC), masks ? lvt | APIC_MASKED : lvt, "LVTPC afterwards");
}

GUEST_TEST(an_overflow_interrupts_through_an_xapic)
{
	check_overflow(XAPIC, APIC_NMI, VECTOR_NMI);
	check_overflow(XAPIC, VECTOR_OVERFLOW, VECTOR_OVERFLOW);
}

GUEST_TEST(an_overflow_interrupts_through_an_x2apic)
{
	check_overflow(X2APIC, APIC_NMI, VECTOR_NMI);
	check_overflow(X2APIC, VECTOR_OVERFLOW, VECTOR_OVERFLOW);
}

static bool host_counts(void)
{
	return option_is("source", "perf");
}

static void overflow_while_masked(void)
{
	apic_enable(X2APIC);
	apic_write(APIC_LVTPC, APIC_NMI | APIC_MASKED);
	set_trap_handler(VECTOR_NMI, take_overflow);
	counter_write(&counter, -SHORT_PERIOD);
	counter_start(&counter, BOTH_RINGS | SELECT_INT);
	while (!(rdmsr(global_status_msr()) & counter.global_bit))
		continue;
	expect_eq(traps, 0, "NMIs while LVTPC is masked");
}

/* Nothing after the unmasking comes to the VMM, which must look for itself. */
GUEST_TEST_IF(is_intel, an_overflow_outlasts_the_mask_only_by_the_clock)
{
	overflow_while_masked();
	apic_write(APIC_LVTPC, APIC_NMI);
	/* Without this, Bochs gives the Intel rig's host no tick. */
	enable_interrupts();
	if (!host_counts())
		wait_for_traps(1);
	disable_interrupts();
	apic_write(APIC_LVTPC, APIC_NMI);
	counter_start(&counter, BOTH_RINGS | SELECT_INT);
	expect_eq(traps, !host_counts(), "NMIs");
}

GUEST_TEST_IF(is_intel, an_overflow_that_was_handled_under_the_mask_does_not_interrupt)
{
	overflow_while_masked();
	wrmsr(status_clear_msr(), counter.global_bit);
	apic_write(APIC_LVTPC, APIC_NMI);
	counter_read(&counter);
	expect_eq(traps, 0, "NMIs");
}

GUEST_TEST_IF(host_counts, a_loop_counts_to_within_a_thousandth)
{
	static const struct {
		unsigned int counts;
		uint64_t total;
	} events[] = { { INSTRUCTIONS, 2UL * LAPS }, { BRANCHES, LAPS } };

	for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
		uint64_t laps = LAPS, total = events[i].total;

		counter = counter_of(0, events[i].counts);
		counter_write(&counter, 0);
		counter_start(&counter, BOTH_RINGS);
		asm volatile("1: dec %0; jnz 1b" : "+r"(laps));
		counter_stop(&counter);
		expect_between(rdpmc(0), total, total + total / 1000, "event %#lx",
			       counter.event.code);
	}
}

#define TRAPPED_LAPS 200

/* Each lap has an access that comes to the VMM, and one that KVM first turns into a fault. */
static uint64_t lap_with_accesses(uint64_t laps)
{
	asm volatile("1: mov %1, %%ecx; rdmsr; xor %%ecx, %%ecx; rdpmc; dec %0; jnz 1b"
		     : "+r"(laps)
		     : "r"(counter.control_msr)
		     : "rax", "rcx", "rdx", "memory");
	return 0;
}

static uint64_t lap_with_rdpmc(uint64_t laps)
{
	asm volatile("1: xor %%ecx, %%ecx; rdpmc; dec %0; jnz 1b"
		     : "+r"(laps)
		     :
		     : "rax", "rcx", "rdx", "memory");
	return 0;
}

static __attribute__((noinline)) uint64_t count_laps(uint64_t rings, bool in_user_mode,
						     uint64_t laps)
{
	counter_write(&counter, 0);
	counter_start(&counter, rings);
	if (in_user_mode)
		run_in_user_mode(lap_with_rdpmc, laps);
	else
		lap_with_accesses(laps);
	counter_stop(&counter);
	return counter_read(&counter);
}

/* Of the host's interrupts, each may add one to a count of a single ring. */
static void check_laps(unsigned int counts, uint64_t rings, bool in_user_mode, uint64_t each)
{
	uint64_t slack =
		option_number(rings == BOTH_RINGS ? "slack" : "ring-slack", TRAPPED_LAPS / 4);
	uint64_t few, many, expected = each * TRAPPED_LAPS;

	counter = counter_of(0, counts);
	few = count_laps(rings, in_user_mode, 1);
	many = count_laps(rings, in_user_mode, 1 + TRAPPED_LAPS);
	expect_between(many - few + slack, expected, expected + 2 * slack,
		       "event %#lx in rings %#lx, plus %lu", counter.event.code, rings, slack);
}

GUEST_TEST_IF(host_counts, trapped_instructions_count_once_and_as_no_branch)
{
	check_laps(INSTRUCTIONS, BOTH_RINGS, false, 6);
	check_laps(INSTRUCTIONS, SELECT_OS, false, 6);
	check_laps(INSTRUCTIONS, SELECT_USR, false, 0);
	check_laps(BRANCHES, BOTH_RINGS, false, 1);
	check_laps(INSTRUCTIONS, BOTH_RINGS, true, 4);
	check_laps(INSTRUCTIONS, SELECT_USR, true, 4);
	check_laps(INSTRUCTIONS, SELECT_OS, true, 0);
	check_laps(BRANCHES, SELECT_USR, true, 1);
}

int main(void)
{
	choose_model();
	return run_tests(prepare);
}
