// SPDX-License-Identifier: MIT
/*
 * A KVM without hardware virtualization, such as PVM, gives ring 0 to KVM's instruction emulator.
 * That lacks instructions which Linux needs, and is so slow that Linux takes minutes to reach one.
 */
#include <asm/processor-flags.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/kvm.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>
#include "arch/x86/kvm-linux.h"
#include "base/error.h"

#define PAGE 4096
#define TABLE_ENTRY 0x3u /* present and writable */
#define LARGE_PAGE_ENTRY 0x83u
#define CODE_SELECTOR 0x8
#define DATA_SELECTOR 0x10
#define INTERRUPT_GATE UINT64_C(0x8e0000000000)
#define VECTOR_BREAKPOINT 3
#define EFER_LONG_MODE 0x500
#define MAX_LEAVES 256

#define HLT 0xf4

static const struct step {
	const char *name;
	uint8_t code[8];
} steps[] = {
	/* The slab allocator's. Its operand is (%rsi). */
	{ "CMPXCHG16B", { 0xf0, 0x48, 0x0f, 0xc7, 0x0e, HLT } },
	/* Linux patches its own code with this. */
	{ "INT3", { 0xcc, HLT } },
	{ "FWAIT", { 0x9b, HLT } },
};

struct memory {
	uint64_t tables[3][PAGE / sizeof(uint64_t)];
	uint64_t operand[2];
	uint64_t gdt[3];
	uint64_t idt[VECTOR_BREAKPOINT + 1][2];
	uint8_t handler[2];
	uint8_t code[G_N_ELEMENTS(steps)][sizeof(steps->code)];
	_Alignas(PAGE) uint8_t stack[PAGE];
};

#define AT(member) offsetof(struct memory, member)

/* Any fault finds no gate, and so ends the guest. */
static const struct memory image = {
	.tables = { { AT(tables[1]) | TABLE_ENTRY },
		    { AT(tables[2]) | TABLE_ENTRY },
		    { LARGE_PAGE_ENTRY } },
	.gdt = { 0, 0x00af9b000000ffff, 0x00cf93000000ffff },
	.idt[VECTOR_BREAKPOINT] = { INTERRUPT_GATE | CODE_SELECTOR << 16 | AT(handler) },
	.handler = { 0x48, 0xcf }, /* iretq */
};

struct guest {
	int kvm, vm, vcpu;
	struct memory *memory;
	struct kvm_run *run;
};

static int request(int fd, unsigned long number, const void *argument)
{
	int result;

	do
		result = ioctl(fd, number, argument);
	while (result < 0 && errno == EINTR);
	return result;
}

static void *map(size_t size, int flags, int fd)
{
	void *address = mmap(NULL, size, PROT_READ | PROT_WRITE, flags, fd, 0);

	return address == MAP_FAILED ? NULL : address;
}

static bool add_memory(struct guest *guest)
{
	struct kvm_userspace_memory_region region = { .memory_size = sizeof(image) };

	guest->memory = map(sizeof(image), MAP_PRIVATE | MAP_ANONYMOUS, -1);
	if (!guest->memory)
		return false;
	*guest->memory = image;
	for (size_t i = 0; i < G_N_ELEMENTS(steps); i++)
		memcpy(guest->memory->code[i], steps[i].code, sizeof(steps[i].code));
	region.userspace_addr = (uintptr_t)guest->memory;
	return !request(guest->vm, KVM_SET_USER_MEMORY_REGION, &region);
}

static bool set_cpuid(const struct guest *guest)
{
	union {
		struct kvm_cpuid2 table;
		char room[sizeof(struct kvm_cpuid2) + MAX_LEAVES * sizeof(struct kvm_cpuid_entry2)];
	} cpuid = { .table.nent = MAX_LEAVES };

	return !request(guest->kvm, KVM_GET_SUPPORTED_CPUID, &cpuid) &&
	       !request(guest->vcpu, KVM_SET_CPUID2, &cpuid);
}

static bool enter_long_mode(const struct guest *guest)
{
	const struct kvm_segment flat = { .limit = UINT32_MAX, .present = 1, .s = 1, .g = 1 };
	struct kvm_sregs sregs;

	if (request(guest->vcpu, KVM_GET_SREGS, &sregs))
		return false;
	sregs.cr0 = X86_CR0_PE | X86_CR0_NE | X86_CR0_PG;
	sregs.cr3 = AT(tables);
	sregs.cr4 = X86_CR4_PAE;
	sregs.efer = EFER_LONG_MODE;
	sregs.gdt = (struct kvm_dtable){ .base = AT(gdt), .limit = sizeof(image.gdt) - 1 };
	sregs.idt = (struct kvm_dtable){ .base = AT(idt), .limit = sizeof(image.idt) - 1 };
	sregs.cs = sregs.ss = flat;
	sregs.cs.selector = CODE_SELECTOR;
	sregs.cs.type = 0xb;
	sregs.cs.l = 1;
	sregs.ss.selector = DATA_SELECTOR;
	sregs.ss.type = 0x3;
	sregs.ss.db = 1;
	return !request(guest->vcpu, KVM_SET_SREGS, &sregs);
}

/* Returns false with errno set. */
static bool create(struct guest *guest)
{
	guest->kvm = open("/dev/kvm", O_RDWR | O_CLOEXEC);
	if (guest->kvm < 0)
		return false;
	guest->vm = request(guest->kvm, KVM_CREATE_VM, NULL);
	if (guest->vm < 0 || !add_memory(guest))
		return false;
	guest->vcpu = request(guest->vm, KVM_CREATE_VCPU, NULL);
	if (guest->vcpu < 0)
		return false;
	guest->run = map(sizeof(*guest->run), MAP_SHARED, guest->vcpu);
	return guest->run && set_cpuid(guest) && enter_long_mode(guest);
}

static void destroy(const struct guest *guest)
{
	const int fds[] = { guest->vcpu, guest->vm, guest->kvm };

	if (guest->run)
		munmap(guest->run, sizeof(*guest->run));
	for (size_t i = 0; i < G_N_ELEMENTS(fds); i++)
		if (fds[i] >= 0)
			close(fds[i]);
	if (guest->memory)
		munmap(guest->memory, sizeof(image));
}

static bool completes(const struct guest *guest, size_t step)
{
	const struct kvm_regs regs = { .rip = AT(code) + step * sizeof(steps->code),
				       .rsp = sizeof(image),
				       .rsi = AT(operand),
				       .rflags = X86_EFLAGS_FIXED };

	return !request(guest->vcpu, KVM_SET_REGS, &regs) && !request(guest->vcpu, KVM_RUN, NULL) &&
	       guest->run->exit_reason == KVM_EXIT_HLT;
}

static bool run_steps(const struct guest *guest, GError **error)
{
	for (size_t i = 0; i < G_N_ELEMENTS(steps); i++)
		if (!completes(guest, i))
			return fail_with(
				error,
				"this host's KVM cannot run Linux: it fails at %s in kernel mode, as a KVM in software such as PVM does; use a host with hardware virtualization, or --accel tcg",
				steps[i].name);
	return true;
}

bool x86_check_kvm_for_linux(GError **error)
{
	struct guest guest = { .kvm = -1, .vm = -1, .vcpu = -1 };
	bool works =
		create(&guest) ?
			run_steps(&guest, error) :
			fail_with(
				error,
				"KVM cannot set up a VM: %s; stop any other hypervisor, or use --accel tcg",
				g_strerror(errno));

	destroy(&guest);
	return works;
}
