// SPDX-License-Identifier: MIT
/* AMD's GuestOnly and HostOnly bits. */
#include "program.h"
#include "test.h"

#define MSR_VM_HSAVE_PA 0xc0010117
#define INTERCEPT_VMRUN BIT(0)
#define INTERCEPT_VMMCALL BIT(1)
#define EXIT_VMMCALL 0x81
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
	AT(0x010, uint32_t intercepts);
	AT(0x058, uint32_t asid);
	AT(0x070, uint64_t exit_code);
	AT(0x410, struct vmcb_segment cs);
	AT(0x420, struct vmcb_segment ss);
	AT(0x4d0, uint64_t efer);
	AT(0x548, uint64_t cr4);
	AT(0x550, uint64_t cr3);
	AT(0x558, uint64_t cr0);
	AT(0x570, uint64_t rflags);
	AT(0x578, uint64_t rip);
	char page[PAGE_SIZE];
} vmcb;

static _Alignas(PAGE_SIZE) char host_save_area[PAGE_SIZE];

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

/* The guest shares the host's page tables. */
static void prepare_guest(void)
{
	memset(&vmcb, 0, sizeof(vmcb));
	vmcb.intercepts = INTERCEPT_VMRUN | INTERCEPT_VMMCALL;
	vmcb.asid = 1;
	vmcb.cs = (struct vmcb_segment){ KERNEL_CS, SEGMENT_CODE64, UINT32_MAX, 0 };
	vmcb.ss = (struct vmcb_segment){ KERNEL_DS, SEGMENT_DATA, UINT32_MAX, 0 };
	vmcb.efer = rdmsr(MSR_EFER);
	asm("mov %%cr0, %0; mov %%cr3, %1; mov %%cr4, %2"
	    : "=r"(vmcb.cr0), "=r"(vmcb.cr3), "=r"(vmcb.cr4));
	vmcb.rflags = BIT(1);
	vmcb.rip = (uintptr_t)guest_code;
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
	uint64_t efer = rdmsr(MSR_EFER);

	wrmsr(MSR_EFER, efer | EFER_SVME);
	wrmsr(MSR_VM_HSAVE_PA, (uintptr_t)host_save_area);
	check_across_vmrun(SELECT_GUEST_ONLY, GUEST_INSTRUCTIONS);
	check_across_vmrun(SELECT_HOST_ONLY, HOST_INSTRUCTIONS);
	check_across_vmrun(0, GUEST_INSTRUCTIONS + HOST_INSTRUCTIONS);
	check_across_vmrun(SELECT_GUEST_ONLY | SELECT_HOST_ONLY,
			   GUEST_INSTRUCTIONS + HOST_INSTRUCTIONS);
	wrmsr(MSR_EFER, efer);
}
