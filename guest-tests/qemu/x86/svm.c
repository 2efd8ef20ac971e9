// SPDX-License-Identifier: MIT
/* SVM's instructions outside a nested guest, and INTO, which raises an exception like VMMCALL. */
#include "test.h"
#include "x86/trap.h"

#define TSS_SIZE 104
#define BUSY_TSS 0x8b
#define POST_PORT 0x80
#define VMCB_TR (0x490 / sizeof(struct vmcb_segment))

struct vmcb_segment {
	uint16_t selector, attributes;
	uint32_t limit;
	const void *base;
};

static volatile unsigned int traps;

static void resume_at_rsi(struct trap_frame *frame)
{
	traps++;
	frame->rip = frame->rsi;
}

static void enable_svm(void)
{
	wrmsr(MSR_EFER, rdmsr(MSR_EFER) | EFER_SVME);
}

static uint64_t faults_of_reading(uint64_t port)
{
	traps = 0;
	asm volatile("mov $1f, %%esi; inb %%dx, %%al; 1:" : : "d"(port) : "rax", "rsi", "memory");
	return traps;
}

GUEST_TEST(the_io_bitmap_of_a_tss_from_vmload_takes_effect)
{
	static _Alignas(
		PAGE_SIZE) struct vmcb_segment vmcb[PAGE_SIZE / sizeof(struct vmcb_segment)];
	/* The bitmap follows the TSS, and forbids only the port after ours. */
	static uint8_t tss[TSS_SIZE + 32] = { [TSS_SIZE + POST_PORT / 8] = BIT(1) };
	struct vmcb_segment before;

	enable_svm();
	set_trap_handler(VECTOR_GP, resume_at_rsi);
	asm volatile("vmsave" : : "a"(vmcb) : "memory");
	before = vmcb[VMCB_TR];
	memcpy(tss, before.base, TSS_SIZE);
	vmcb[VMCB_TR] = (struct vmcb_segment){ before.selector, BUSY_TSS, sizeof(tss) - 1, tss };
	asm volatile("vmload" : : "a"(vmcb) : "memory");
	expect_eq(run_in_user_mode(faults_of_reading, POST_PORT), 0, "faults for an allowed port");
	expect_eq(run_in_user_mode(faults_of_reading, POST_PORT + 1), 1, "faults for another");
	vmcb[VMCB_TR] = before;
	asm volatile("vmload" : : "a"(vmcb) : "memory");
}

/* Each raises an exception, whose handler skips the NOPs that follow. */
#define DEFINE_RAISERS(nops)                                                                 \
	static void vmmcall_before_##nops(void)                                              \
	{                                                                                    \
		asm volatile("mov $1f, %%esi; vmmcall; .skip " #nops ", 0x90; 1:"            \
			     :                                                               \
			     :                                                               \
			     : "rsi", "memory");                                             \
	}                                                                                    \
	static void into_before_##nops(void)                                                 \
	{                                                                                    \
		asm volatile("push %0; movl $2f, (%%rsp); lcall *(%%rsp); jmp 3f\n"          \
			     ".code32; 2: mov $1f, %%esi; mov $0x7f, %%al; inc %%al; into\n" \
			     ".skip " #nops ", 0x90; 1: lret\n"                              \
			     ".code64; 3: pop %%rax"                                         \
			     :                                                               \
			     : "r"((uint64_t)KERNEL_CS32 << 32)                              \
			     : "rax", "rsi", "memory", "cc");                                \
	}

DEFINE_RAISERS(1)
DEFINE_RAISERS(100)

static __attribute__((noinline)) uint64_t ticks_of(void (*raiser)(void))
{
	uint64_t start = rdtsc();

	raiser();
	return rdtsc() - start;
}

/* With -icount shift=0, the TSC counts instructions. */
static bool has_icount(void)
{
	return option_is("icount", "yes");
}

GUEST_TEST_IF(has_icount, instructions_after_an_exception_take_no_time)
{
	traps = 0;
	enable_svm();
	set_trap_handler(VECTOR_UD, resume_at_rsi);
	set_trap_handler(VECTOR_OF, resume_at_rsi);
	expect_eq(ticks_of(vmmcall_before_100), ticks_of(vmmcall_before_1), "ticks for VMMCALL");
	expect_eq(ticks_of(into_before_100), ticks_of(into_before_1), "ticks for INTO");
	expect_eq(traps, 4, "exceptions");
}
