// SPDX-License-Identifier: MIT
/* A guest of this kernel's own, by SVM: AMD's GuestOnly and HostOnly bits, and injection. */
#include "program.h"
#include "test.h"
#include "x86/trap.h"

#define MSR_VM_HSAVE_PA 0xc0010117
#define INTERCEPT_VMRUN BIT(0)
#define INTERCEPT_VMMCALL BIT(1)
#define EXIT_READ_DR0 0x20
#define EXIT_DEBUG_EXCEPTION 0x41
#define EXIT_VMMCALL 0x81
#define DR7_GENERAL_DETECT BIT(13)
#define INJECT_VALID BIT(31) /* with type 0, an external interrupt */
#define SEGMENT_CODE64 0xa9b
#define SEGMENT_DATA 0xc93

#define GUEST_INSTRUCTIONS 7
/* The enabling WRMSR, MOV, VMRUN and two XORs. The intercepted VMMCALL does not retire. */
#define HOST_INSTRUCTIONS 5

struct vmcb_segment {
	uint16_t selector, attributes;
	uint32_t limit;
	uint64_t base;
};

#define AT(offset, member)                    \
	struct {                              \
		char before_##offset[offset]; \
		member;                       \
	}

static _Alignas(PAGE_SIZE) union {
	AT(0x004, uint32_t debug_register_intercepts);
	AT(0x008, uint32_t exception_intercepts);
	AT(0x010, uint32_t intercepts);
	AT(0x058, uint32_t asid);
	AT(0x070, uint64_t exit_code);
	AT(0x0a8, uint64_t event_injection);
	AT(0x410, struct vmcb_segment cs);
	AT(0x420, struct vmcb_segment ss);
	AT(0x460, struct vmcb_segment gdtr);
	AT(0x480, struct vmcb_segment idtr);
	AT(0x4d0, uint64_t efer);
	AT(0x548, uint64_t cr4);
	AT(0x550, uint64_t cr3);
	AT(0x558, uint64_t cr0);
	AT(0x560, uint64_t dr7);
	AT(0x570, uint64_t rflags);
	AT(0x578, uint64_t rip);
	AT(0x5d8, uint64_t rsp);
	char page[PAGE_SIZE];
} vmcb;

static _Alignas(PAGE_SIZE) char host_save_area[PAGE_SIZE], guest_stack[STACK_SIZE];

static bool has_svm(void)
{
	return is_amd() && (cpuid(0x80000001).ecx & BIT(2));
}

static void check_outside_a_guest(uint64_t flags, bool counts)
{
	struct counter counter = counter_of(0, INSTRUCTIONS);

	expect_eq(program_measure(&mixed_program, &counter, BOTH_RINGS | flags),
		  counts ? program_events(&mixed_program, INSTRUCTIONS, BOTH_RINGS) : 0,
		  "with bits %#lx", flags);
}

GUEST_TEST_IF(is_amd, only_guest_only_stops_a_counter_outside_a_guest)
{
	check_outside_a_guest(SELECT_GUEST_ONLY, false);
	check_outside_a_guest(SELECT_HOST_ONLY, true);
	check_outside_a_guest(SELECT_GUEST_ONLY | SELECT_HOST_ONLY, true);
}

static __attribute__((naked)) void guest_code(void)
{
	asm(".rept 7; nop; .endr; vmmcall");
}

static void enable_svm(bool on)
{
	uint64_t efer = rdmsr(MSR_EFER);

	wrmsr(MSR_EFER, on ? efer | EFER_SVME : efer & ~EFER_SVME);
	wrmsr(MSR_VM_HSAVE_PA, (uintptr_t)host_save_area);
}

/* The guest shares the host's page tables and descriptor tables. */
static void prepare_guest(void)
{
	struct __attribute__((packed)) {
		uint16_t limit;
		uint64_t base;
	} gdtr, idtr;

	asm("sgdt %0; sidt %1" : "=m"(gdtr), "=m"(idtr));
	memset(&vmcb, 0, sizeof(vmcb));
	vmcb.intercepts = INTERCEPT_VMRUN | INTERCEPT_VMMCALL;
	vmcb.asid = 1;
	vmcb.cs = (struct vmcb_segment){ KERNEL_CS, SEGMENT_CODE64, UINT32_MAX, 0 };
	vmcb.ss = (struct vmcb_segment){ KERNEL_DS, SEGMENT_DATA, UINT32_MAX, 0 };
	vmcb.gdtr = (struct vmcb_segment){ .limit = gdtr.limit, .base = gdtr.base };
	vmcb.idtr = (struct vmcb_segment){ .limit = idtr.limit, .base = idtr.base };
	vmcb.efer = rdmsr(MSR_EFER);
	asm("mov %%cr0, %0; mov %%cr3, %1; mov %%cr4, %2"
	    : "=r"(vmcb.cr0), "=r"(vmcb.cr3), "=r"(vmcb.cr4));
	vmcb.rflags = BIT(1);
	vmcb.rip = (uintptr_t)guest_code;
	vmcb.rsp = (uintptr_t)guest_stack + sizeof(guest_stack);
}

static void check_across_vmrun(uint64_t flags, uint64_t expected)
{
	struct counter counter = counter_of(0, INSTRUCTIONS);
	uint64_t low = counter_control(&counter, SELECT_OS | flags), high = low >> 32;

	prepare_guest();
	counter_write(&counter, 0);
	asm volatile("wrmsr; mov %3, %%rax; vmrun; xor %%eax, %%eax; xor %%edx, %%edx; wrmsr; stgi"
		     : "+&a"(low), "+&d"(high)
		     : "c"(counter.control_msr), "r"(&vmcb)
		     : "memory");
	expect_eq(vmcb.exit_code, EXIT_VMMCALL, "why the guest exited");
	expect_eq(counter_read(&counter), expected, "with bits %#lx", flags);
}

GUEST_TEST_IF(has_svm, guest_only_and_host_only_split_the_count_at_vmrun)
{
	enable_svm(true);
	check_across_vmrun(SELECT_GUEST_ONLY, GUEST_INSTRUCTIONS);
	check_across_vmrun(SELECT_HOST_ONLY, HOST_INSTRUCTIONS);
	check_across_vmrun(0, GUEST_INSTRUCTIONS + HOST_INSTRUCTIONS);
	check_across_vmrun(SELECT_GUEST_ONLY | SELECT_HOST_ONLY,
			   GUEST_INSTRUCTIONS + HOST_INSTRUCTIONS);
	enable_svm(false);
}

static __attribute__((naked)) void guest_reading_dr0(void)
{
	asm("mov %dr0, %rax; vmmcall");
}

static uint64_t exit_for_reading_dr0(uint64_t dr7)
{
	prepare_guest();
	vmcb.debug_register_intercepts = UINT32_MAX;
	vmcb.exception_intercepts = BIT(VECTOR_DB);
	vmcb.dr7 = dr7;
	vmcb.rip = (uintptr_t)guest_reading_dr0;
	asm volatile("vmrun; stgi" : : "a"(&vmcb) : "memory");
	return vmcb.exit_code;
}

GUEST_TEST_IF(has_svm, general_detect_comes_before_the_intercept_of_a_move)
{
	enable_svm(true);
	expect_eq(exit_for_reading_dr0(0), EXIT_READ_DR0, "the exit without it");
	expect_eq(exit_for_reading_dr0(DR7_GENERAL_DETECT), EXIT_DEBUG_EXCEPTION,
		  "the exit with it");
	enable_svm(false);
}

static _Atomic unsigned int deliveries;
static _Atomic bool bus_was_locked;

/* An emulator has to stop every other CPU for a locked access that is split between lines. */
static void lock_the_bus(void)
{
	static _Alignas(64) char lines[128];

	while (!deliveries)
		cpu_relax();
	asm volatile("lock incq (%0)" : : "r"(&lines[60]) : "memory", "cc");
	bus_was_locked = true;
}

/* No PAUSE here: it would make QEMU forget an interrupt that it wrongly holds for pending. */
static void wait_in_handler(struct trap_frame *frame)
{
	(void)frame;
	deliveries++;
	while (deliveries == 1 && !bus_was_locked)
		;
}

GUEST_TEST_IF(has_svm, an_interrupt_that_vmrun_injects_arrives_once)
{
	enable_svm(true);
	prepare_guest();
	vmcb.event_injection = INJECT_VALID | VECTOR_SOFTWARE;
	set_trap_handler(VECTOR_SOFTWARE, wait_in_handler);
	second_cpu_begin(lock_the_bus);
	asm volatile("vmrun; stgi" : : "a"(&vmcb) : "memory");
	second_cpu_wait();
	expect_eq(vmcb.exit_code, EXIT_VMMCALL, "why the guest exited");
	expect_eq(deliveries, 1, "entries into the guest's handler");
	set_trap_handler(VECTOR_SOFTWARE, NULL);
	enable_svm(false);
}
