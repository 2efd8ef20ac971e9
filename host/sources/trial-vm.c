// SPDX-License-Identifier: MIT
#include <asm/processor-flags.h>
#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "sources/capability.h"
#include "sources/error.h"
#include "sources/trial-vm.h"

#define PAGE 4096
#define TABLE_ENTRY 0x7u /* present, writable, and open to ring 3 */
#define LARGE_PAGE 0x80u
#define LONG_MODE 0x500u /* in EFER */
#define INTERRUPT_GATE UINT64_C(0x8e0000000000)
#define INT3_GATE 3
#define GP_GATE 13
#define OUT_AL 0xe6
#define TSS_BYTES 104
#define MAX_LEAVES 256

#define KERNEL_CS 0x08
#define USER_CS 0x1b

struct trial_memory {
	uint64_t tables[3][PAGE / sizeof(uint64_t)];
	uint64_t gdt[5];
	uint64_t idt[GP_GATE + 1][2];
	uint32_t tss[TSS_BYTES / sizeof(uint32_t)];
	uint8_t handler[2], iretq[2];
	uint8_t code[TRIAL_MAX_CODE + 2];
	_Alignas(PAGE) uint8_t stack[PAGE];
};

#define AT(member) offsetof(struct trial_memory, member)

static const struct trial_memory image = {
	.tables = { { AT(tables[1]) | TABLE_ENTRY },
		    { AT(tables[2]) | TABLE_ENTRY },
		    { LARGE_PAGE | TABLE_ENTRY } },
	/* Code and then data, for ring 0 and for ring 3. */
	.gdt = { 0, 0x00af9b000000ffff, 0x00cf93000000ffff, 0x00affb000000ffff,
		 0x00cff3000000ffff },
	.idt[INT3_GATE] = { INTERRUPT_GATE | KERNEL_CS << 16 | AT(iretq) },
	.idt[GP_GATE] = { INTERRUPT_GATE | KERNEL_CS << 16 | AT(handler) },
	.tss[1] = sizeof(image), /* ring 0's stack */
	.handler = { OUT_AL, TRIAL_PORT_FAULTED },
	.iretq = { 0x48, 0xcf },
};

static void *map(size_t size, int flags, int fd)
{
	void *address = mmap(NULL, size, PROT_READ | PROT_WRITE, flags, fd, 0);

	return address == MAP_FAILED ? NULL : address;
}

static bool add_memory_and_vcpu(struct trial_vm *vm, int kvm_fd)
{
	struct kvm_userspace_memory_region region = { .memory_size = sizeof(image) };

	vm->memory = map(sizeof(image), MAP_PRIVATE | MAP_ANONYMOUS, -1);
	if (!vm->memory)
		return false;
	*vm->memory = image;
	region.userspace_addr = (uintptr_t)vm->memory;
	if (ioctl(vm->vm_fd, KVM_SET_USER_MEMORY_REGION, &region))
		return false;
	vm->fd = ioctl(vm->vm_fd, KVM_CREATE_VCPU, 0);
	if (vm->fd < 0)
		return false;
	vm->run_size = ioctl(kvm_fd, KVM_GET_VCPU_MMAP_SIZE, 0);
	vm->run = map(vm->run_size, MAP_SHARED, vm->fd);
	return vm->run;
}

/* All that KVM has: where its PMU cannot be turned off, CPUID is what brings it to life. */
static bool set_cpuid(const struct trial_vm *vm, int kvm_fd)
{
	union {
		struct kvm_cpuid2 table;
		char room[sizeof(struct kvm_cpuid2) + MAX_LEAVES * sizeof(struct kvm_cpuid_entry2)];
	} cpuid = { .table.nent = MAX_LEAVES };

	return !ioctl(kvm_fd, KVM_GET_SUPPORTED_CPUID, &cpuid) &&
	       !ioctl(vm->fd, KVM_SET_CPUID2, &cpuid);
}

bool trial_vm_open(struct trial_vm *vm, int kvm_fd, struct vpmu_error *error)
{
	*vm = (struct trial_vm){ .fd = -1 };
	do
		vm->vm_fd = ioctl(kvm_fd, KVM_CREATE_VM, 0);
	while (vm->vm_fd < 0 && errno == EINTR);
	if (vm->vm_fd < 0)
		return host_refuse(
			error, "KVM cannot create a VM: %s; stop any other hypervisor, or use TCG",
			strerror(errno));
	if (!turn_off_kvm_pmu(vm->vm_fd, error))
		return false;
	return (add_memory_and_vcpu(vm, kvm_fd) && set_cpuid(vm, kvm_fd)) ||
	       host_refuse(error, "cannot set up a VM to try KVM: %s", strerror(errno));
}

void trial_vm_close(const struct trial_vm *vm)
{
	if (vm->run)
		munmap(vm->run, vm->run_size);
	if (vm->fd >= 0)
		close(vm->fd);
	if (vm->vm_fd >= 0)
		close(vm->vm_fd);
	if (vm->memory)
		munmap(vm->memory, sizeof(image));
}

static void enter_long_mode(struct kvm_sregs *sregs, unsigned int ring)
{
	struct kvm_segment flat = {
		.limit = UINT32_MAX, .present = 1, .dpl = ring, .s = 1, .g = 1
	};

	sregs->cr0 = X86_CR0_PE | X86_CR0_NE | X86_CR0_PG;
	sregs->cr3 = AT(tables);
	sregs->cr4 = X86_CR4_PAE | X86_CR4_PCE;
	sregs->efer = LONG_MODE;
	sregs->gdt = (struct kvm_dtable){ .base = AT(gdt), .limit = sizeof(image.gdt) - 1 };
	sregs->idt = (struct kvm_dtable){ .base = AT(idt), .limit = sizeof(image.idt) - 1 };
	sregs->tr.base = AT(tss);
	sregs->tr.limit = TSS_BYTES - 1;
	sregs->tr.type = 0xb;
	sregs->cs = sregs->ss = flat;
	sregs->cs.selector = ring ? USER_CS : KERNEL_CS;
	sregs->cs.type = 0xb;
	sregs->cs.l = 1;
	sregs->ss.selector = sregs->cs.selector + sizeof(image.gdt[0]);
	sregs->ss.type = 0x3;
	sregs->ss.db = 1;
}

/* KVM finishes an OUT on the next entry, and would skip whatever is at its address by then. */
static void finish_last_instruction(const struct trial_vm *vm)
{
	vm->run->immediate_exit = 1;
	ioctl(vm->fd, KVM_RUN, 0);
	vm->run->immediate_exit = 0;
}

bool trial_vm_load(const struct trial_vm *vm, const struct trial_code *code, unsigned int ring)
{
	struct kvm_regs regs = {
		.rip = AT(code), .rsp = sizeof(image), .rcx = code->rcx, .rflags = X86_EFLAGS_IOPL
	};
	struct kvm_sregs sregs;

	finish_last_instruction(vm);
	memcpy(vm->memory->code, code->bytes, code->size);
	vm->memory->code[code->size] = OUT_AL;
	vm->memory->code[code->size + 1] = TRIAL_PORT_DONE;
	if (ioctl(vm->fd, KVM_GET_SREGS, &sregs))
		return false;
	enter_long_mode(&sregs, ring);
	return !ioctl(vm->fd, KVM_SET_SREGS, &sregs) && !ioctl(vm->fd, KVM_SET_REGS, &regs);
}

bool trial_vm_run(const struct trial_vm *vm)
{
	while (ioctl(vm->fd, KVM_RUN, 0)) {
		if (errno != EINTR)
			return false;
	}
	return true;
}

bool trial_vm_wrote_to(const struct trial_vm *vm, uint16_t port)
{
	return vm->run->exit_reason == KVM_EXIT_IO && vm->run->io.port == port;
}

bool trial_vm_read(const struct trial_vm *vm, uint64_t address, void *data, size_t size)
{
	if (address > sizeof(image) - size)
		return false;
	memcpy(data, (const char *)vm->memory + address, size);
	return true;
}
