// SPDX-License-Identifier: MIT
#include <elf.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "machine.h"

#define MEMORY_BYTES (64u << 20)
#define BOOT_INFO 0x1000
#define COMMAND_LINE 0x2000
#define COMMAND_LINE_BYTES 0x1000
#define MULTIBOOT_BOOTED 0x2badb002
#define MULTIBOOT_HAS_COMMAND_LINE 0x4

#define SERIAL_DATA 0x3f8
#define EXIT_PORT 0xf4

#define MUST(fd, request, argument) must(ioctl(fd, request, argument), #request)

static struct kvm_run *kicked_run;

static int must(int result, const char *what)
{
	if (result < 0)
		err(EXIT_VMM_FAILED, "%s", what);
	return result;
}

static void *map(size_t size, int fd)
{
	void *address = mmap(NULL, size, PROT_READ | PROT_WRITE,
			     fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED, fd, 0);

	if (address == MAP_FAILED)
		err(EXIT_VMM_FAILED, "mmap");
	return address;
}

void machine_create(struct machine *machine)
{
	static uint8_t denied[sizeof(long)];
	struct kvm_userspace_memory_region region = { .memory_size = MEMORY_BYTES };

	*machine = (struct machine){
		.kvm_fd = must(open("/dev/kvm", O_RDWR | O_CLOEXEC), "/dev/kvm"),
		.memory = map(MEMORY_BYTES, -1),
		.msr_filter.ranges[0] = { .flags = KVM_MSR_FILTER_READ | KVM_MSR_FILTER_WRITE,
					  .base = MSR_MACHINE,
					  .nmsrs = 1,
					  .bitmap = denied },
	};
	machine->vm_fd = MUST(machine->kvm_fd, KVM_CREATE_VM, 0);
	region.userspace_addr = (uintptr_t)machine->memory;
	MUST(machine->vm_fd, KVM_SET_USER_MEMORY_REGION, &region);
	MUST(machine->vm_fd, KVM_CREATE_IRQCHIP, 0);

	machine->cpuid =
		map(sizeof(struct kvm_cpuid2) + MAX_CPUID_ENTRIES * sizeof(struct kvm_cpuid_entry2),
		    -1);
	machine->cpuid->nent = MAX_CPUID_ENTRIES;
	MUST(machine->kvm_fd, KVM_GET_SUPPORTED_CPUID, machine->cpuid);
}

/* A signal that comes just before KVM_RUN would otherwise be missed. */
static void on_kick(int number)
{
	(void)number;
	kicked_run->immediate_exit = 1;
}

void machine_add_vcpu(struct machine *machine)
{
	struct sigaction action = { .sa_handler = on_kick, .sa_flags = SA_RESTART };

	machine->vcpu_fd = MUST(machine->vm_fd, KVM_CREATE_VCPU, 0);
	machine->run = map(MUST(machine->kvm_fd, KVM_GET_VCPU_MMAP_SIZE, 0), machine->vcpu_fd);
	kicked_run = machine->run;
	must(sigaction(KICK_SIGNAL, &action, NULL), "sigaction");
}

static bool is_memory(uint64_t address, size_t size)
{
	return size <= MEMORY_BYTES && address <= MEMORY_BYTES - size;
}

/* Returns the entry point, or 0. */
static uint32_t load_elf(struct machine *machine, int fd)
{
	Elf32_Ehdr header;
	Elf32_Phdr part;

	if (read(fd, &header, sizeof(header)) != sizeof(header) ||
	    memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS32)
		return 0;
	for (off_t i = 0; i < header.e_phnum; i++) {
		if (pread(fd, &part, sizeof(part), header.e_phoff + i * header.e_phentsize) !=
		    sizeof(part))
			return 0;
		if (part.p_type == PT_LOAD &&
		    (!is_memory(part.p_paddr, part.p_filesz) ||
		     pread(fd, machine->memory + part.p_paddr, part.p_filesz, part.p_offset) !=
			     part.p_filesz))
			return 0;
	}
	return header.e_entry;
}

void machine_load(struct machine *machine, const char *kernel, const char *command_line)
{
	const uint32_t info[] = { MULTIBOOT_HAS_COMMAND_LINE, 0, 0, 0, COMMAND_LINE };
	struct kvm_segment flat = {
		.limit = UINT32_MAX, .type = 0x3, .present = 1, .db = 1, .s = 1, .g = 1
	};
	int fd = must(open(kernel, O_RDONLY | O_CLOEXEC), kernel);
	struct kvm_regs regs = { .rip = load_elf(machine, fd),
				 .rax = MULTIBOOT_BOOTED,
				 .rbx = BOOT_INFO };
	struct kvm_sregs sregs;

	close(fd);
	if (!regs.rip)
		errx(EXIT_VMM_FAILED, "%s is not a 32-bit ELF kernel that fits in memory", kernel);
	memcpy(machine->memory + BOOT_INFO, info, sizeof(info));
	snprintf((char *)machine->memory + COMMAND_LINE, COMMAND_LINE_BYTES, "%s", command_line);

	MUST(machine->vcpu_fd, KVM_SET_CPUID2, machine->cpuid);
	MUST(machine->vcpu_fd, KVM_GET_SREGS, &sregs);
	sregs.cs = sregs.ds = sregs.es = sregs.fs = sregs.gs = sregs.ss = flat;
	sregs.cs.type = 0xb;
	sregs.cr0 = 1; /* protected mode */
	MUST(machine->vcpu_fd, KVM_SET_SREGS, &sregs);
	MUST(machine->vcpu_fd, KVM_SET_REGS, &regs);
}

bool machine_run(struct machine *machine)
{
	if (!ioctl(machine->vcpu_fd, KVM_RUN, 0))
		return true;
	if (errno != EINTR)
		err(EXIT_VMM_FAILED, "KVM_RUN");
	machine->run->immediate_exit = 0;
	return false;
}

void machine_handle_exit(struct machine *machine)
{
	struct kvm_run *run = machine->run;
	uint8_t *data;

	switch (run->exit_reason) {
	case KVM_EXIT_IO:
		data = (uint8_t *)run + run->io.data_offset;
		/* All ones also tell the guest that the serial port is ready. */
		if (run->io.direction == KVM_EXIT_IO_IN)
			memset(data, 0xff, (size_t)run->io.size * run->io.count);
		else if (run->io.port == SERIAL_DATA)
			putchar(*data);
		else if (run->io.port == EXIT_PORT)
			exit(*data);
		break;
	case KVM_EXIT_X86_RDMSR:
	case KVM_EXIT_X86_WRMSR:
		run->msr.data = MSR_MACHINE;
		run->msr.error = 0;
		break;
	default:
		errx(EXIT_VMM_FAILED, "the guest stopped with KVM exit %u", run->exit_reason);
	}
}

bool machine_read_memory(void *machine, uint64_t address, void *data, size_t size)
{
	if (!is_memory(address, size))
		return false;
	memcpy(data, ((struct machine *)machine)->memory + address, size);
	return true;
}

void machine_log(void *machine, const char *line)
{
	(void)machine;
	warnx("%s", line);
}
