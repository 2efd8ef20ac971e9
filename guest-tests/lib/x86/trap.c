// SPDX-License-Identifier: MIT
/* Descriptor tables, and the dispatch of exceptions and interrupts. */
#include "x86/trap.h"

#define DESCRIPTOR_PRESENT 0x80
#define TYPE_TSS 0x9
#define TYPE_INTERRUPT_GATE 0xe

struct gate {
	uint16_t offset_low, selector;
	uint8_t stack, type;
	uint16_t offset_middle;
	uint64_t offset_high;
};

struct __attribute__((packed)) tss {
	uint32_t reserved;
	uint64_t ring_stack[4], interrupt_stack[8];
	uint16_t reserved2, io_map;
};

/* If the instruction faults, execution resumes after it with the vector in %esi. */
struct fixup {
	uint64_t instruction, resume;
};

#define TRY(instruction)               \
	"1: " instruction "\n2:\n"     \
	".pushsection fixups, \"a\"\n" \
	".balign 8\n.quad 1b, 2b\n"    \
	".popsection"

extern const struct fixup __start_fixups[], __stop_fixups[];
extern uint64_t gdt[];

static struct gate idt[VECTOR_COUNT];
static void (*handlers[VECTOR_COUNT])(struct trap_frame *);
static struct {
	_Alignas(16) char trap_stack[STACK_SIZE];
	char nmi_stack[STACK_SIZE];
	struct tss tss;
} cpus[MAX_CPUS];

void set_trap_handler(unsigned int vector, void (*handler)(struct trap_frame *))
{
	handlers[vector] = handler;
}

void set_gate(unsigned int vector, const void *entry, unsigned int least_privileged_ring)
{
	uintptr_t offset = (uintptr_t)entry;

	idt[vector] = (struct gate){
		.offset_low = offset,
		.offset_middle = offset >> 16,
		.offset_high = offset >> 32,
		.selector = KERNEL_CS,
		.stack = vector == VECTOR_NMI,
		.type = DESCRIPTOR_PRESENT | least_privileged_ring << 5 | TYPE_INTERRUPT_GATE,
	};
}

void restore_gate(unsigned int vector)
{
	set_gate(vector, trap_stubs[vector], 0);
}

static bool fix_up(struct trap_frame *frame)
{
	if (frame->vector == VECTOR_NMI || frame->vector >= 32)
		return false;
	for (const struct fixup *fixup = __start_fixups; fixup < __stop_fixups; fixup++) {
		if (fixup->instruction == frame->rip) {
			frame->rip = fixup->resume;
			frame->rsi = frame->vector;
			return true;
		}
	}
	return false;
}

void handle_trap(struct trap_frame *frame)
{
	if (fix_up(frame))
		return;
	if (!handlers[frame->vector])
		bail_out("unexpected vector %lu at %#lx:%#lx, error code %#lx, rcx %#lx",
			 frame->vector, frame->cs, frame->rip, frame->error_code, frame->rcx);
	handlers[frame->vector](frame);
}

int try_rdmsr(uint32_t msr, uint64_t *value)
{
	uint32_t low = 0, high = 0;
	int vector = NO_FAULT;

	asm volatile(TRY("rdmsr") : "+S"(vector), "+a"(low), "+d"(high) : "c"(msr) : "memory");
	*value = (uint64_t)high << 32 | low;
	return vector;
}

int try_wrmsr(uint32_t msr, uint64_t value)
{
	int vector = NO_FAULT;

	asm volatile(TRY("wrmsr")
		     : "+S"(vector)
		     : "c"(msr), "a"((uint32_t)value), "d"(value >> 32)
		     : "memory");
	return vector;
}

int try_rdpmc(uint32_t index, uint64_t *value)
{
	uint32_t low = 0, high = 0;
	int vector = NO_FAULT;

	asm volatile(TRY("rdpmc") : "+S"(vector), "+a"(low), "+d"(high) : "c"(index) : "memory");
	*value = (uint64_t)high << 32 | low;
	return vector;
}

static void load_tss(unsigned int cpu)
{
	struct tss *tss = &cpus[cpu].tss;
	uint16_t selector = FIRST_TSS + 16 * cpu;
	uint64_t base = (uintptr_t)tss;

	tss->ring_stack[0] = (uintptr_t)cpus[cpu].trap_stack + STACK_SIZE;
	tss->interrupt_stack[0] = (uintptr_t)cpus[cpu].nmi_stack + STACK_SIZE;
	tss->io_map = sizeof(*tss);
	/* The kernel lies below 16 MiB, so the base fits in its first field. */
	gdt[selector / 8] =
		(sizeof(*tss) - 1) | base << 16 | (uint64_t)(DESCRIPTOR_PRESENT | TYPE_TSS) << 40;
	asm volatile("ltr %0" : : "r"(selector) : "memory");
}

void traps_init(unsigned int cpu)
{
	struct __attribute__((packed)) {
		uint16_t limit;
		const void *base;
	} idt_pointer = { sizeof(idt) - 1, idt };

	for (unsigned int vector = 0; cpu == 0 && vector < VECTOR_COUNT; vector++)
		restore_gate(vector);
	load_tss(cpu);
	asm volatile("lidt %0" : : "m"(idt_pointer) : "memory");

	wrmsr(MSR_STAR, (uint64_t)USER_CS32 << 48 | (uint64_t)KERNEL_CS << 32);
	wrmsr(MSR_LSTAR, (uintptr_t)continue_at_r15);
	wrmsr(MSR_SYSENTER_CS, KERNEL_CS);
	wrmsr(MSR_SYSENTER_ESP, cpus[cpu].tss.ring_stack[0]);
	wrmsr(MSR_SYSENTER_EIP, (uintptr_t)continue_at_r15);
}
