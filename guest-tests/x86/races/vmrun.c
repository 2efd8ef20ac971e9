// SPDX-License-Identifier: MIT
/* One CPU enters a nested guest with a virtual interrupt pending, as another interrupts it. */
#include "races.h"
#include "x86/apic.h"
#include "x86/trap.h"

#define MSR_VM_HSAVE_PA 0xc0010117
#define CPUID_SVM BIT(2)
#define RFLAGS_INTERRUPTS BIT(9)

/* The control block's 32-bit words, and their bits. */
#define EVENT_INTERCEPTS (0x00c / 4)
#define INTERCEPT_NMI BIT(1)
#define INTERCEPT_VINTR BIT(4)
#define SVM_INTERCEPTS (0x010 / 4)
#define INTERCEPT_VMRUN BIT(0)
#define ASID (0x058 / 4)
#define INTERRUPT_CONTROL (0x060 / 4)
#define V_IRQ BIT(8)
#define V_IGN_TPR BIT(20)
#define EXIT_CODE (0x070 / 4)
#define EXIT_VINTR 0x64
#define GUEST_EFER (0x4d0 / 4)
#define GUEST_RFLAGS (0x570 / 4)

/* Entries that an NMI may take to arrive, once it has been sent. */
#define PATIENCE 1000

static _Alignas(PAGE_SIZE) volatile uint32_t vmcb[PAGE_SIZE / 4];
static _Alignas(PAGE_SIZE) char host_save_area[PAGE_SIZE];
static _Atomic uint64_t sent, received;
static _Atomic bool finished;

static bool has_svm(void)
{
	return cpuid(0x80000001).ecx & CPUID_SVM;
}

static void count_nmi(struct trap_frame *frame)
{
	(void)frame;
	received++;
}

/* One at a time, since two would merge. */
static void keep_sending(void)
{
	while (!finished) {
		if (received != sent)
			continue;
		dawdle();
		apic_send(0, APIC_NMI);
		sent++;
	}
}

/* It leaves before its first instruction, to take the interrupt. */
static void enter_guest(void)
{
	vmcb[INTERRUPT_CONTROL] = V_IRQ | V_IGN_TPR;
	asm volatile("clgi; vmrun; stgi" : : "a"(vmcb) : "memory");
}

GUEST_TEST_IF(has_svm, vmrun_loses_no_nmi)
{
	wrmsr(MSR_EFER, rdmsr(MSR_EFER) | EFER_SVME);
	wrmsr(MSR_VM_HSAVE_PA, (uintptr_t)host_save_area);
	vmcb[EVENT_INTERCEPTS] = INTERCEPT_NMI | INTERCEPT_VINTR;
	vmcb[SVM_INTERCEPTS] = INTERCEPT_VMRUN;
	vmcb[ASID] = 1;
	vmcb[GUEST_EFER] = EFER_SVME;
	vmcb[GUEST_RFLAGS] = RFLAGS_INTERRUPTS;
	enter_guest();
	expect_eq(vmcb[EXIT_CODE], EXIT_VINTR, "why the guest exited");

	set_trap_handler(VECTOR_NMI, count_nmi);
	second_cpu_begin(keep_sending);
	while (!time_is_up())
		enter_guest();
	finished = true;
	second_cpu_wait();
	for (int i = 0; i < PATIENCE && received != sent; i++)
		enter_guest();
	expect_eq(received, sent, "NMIs");
}
