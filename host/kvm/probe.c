// SPDX-License-Identifier: MIT
/* Tries the RDPMC trap on a guest of three instructions. */
#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "kvm/capability.h"
#include "kvm/trap.h"
#include "sources/error.h"

#define ANSWER 0x5a
#define PORT_AFTER_RDPMC 0x80
#define PORT_IN_HANDLER 0x81
#define CODE_SELECTOR 0x8
#define DATA_SELECTOR 0x10
#define TABLE_ENTRY 0x3u /* present and writable */
#define LARGE_PAGE_ENTRY 0x83u
#define INTERRUPT_GATE UINT64_C(0x8e0000000000)
#define MAX_TRAPS 4
#define MAX_LEAVES 256

#define USE_TCG "or use TCG"

struct memory {
	uint64_t tables[3][PAGE_BYTES / sizeof(uint64_t)];
	uint64_t gdt[3];
	uint64_t idt[VECTOR_GP + 1][2];
	uint8_t code[4];
	uint8_t handler[4];
	_Alignas(PAGE_BYTES) uint8_t stack[PAGE_BYTES];
};

#define AT(member) offsetof(struct memory, member)

struct probe {
	int vm_fd;
	size_t run_size;
	struct memory *memory;
	struct guest guest;
	struct vpmu_error *error;
};

static const struct memory image = {
	.tables = { { AT(tables[1]) | TABLE_ENTRY },
		    { AT(tables[2]) | TABLE_ENTRY },
		    { LARGE_PAGE_ENTRY } },
	.gdt = { 0, 0x00af9b000000ffff, 0x00cf93000000ffff },
	.idt[VECTOR_GP] = { INTERRUPT_GATE | CODE_SELECTOR << 16 | AT(handler) },
	.code = { 0x0f, 0x33, 0xe6, PORT_AFTER_RDPMC }, /* rdpmc; out %al, $port */
	.handler = { 0xe6, PORT_IN_HANDLER },
};

static bool read_memory(void *opaque, uint64_t address, void *data, size_t size)
{
	const struct probe *probe = opaque;

	if (address > sizeof(image) - size)
		return false;
	memcpy(data, (const char *)probe->memory + address, size);
	return true;
}

static void keep_reason(void *opaque, const char *line)
{
	host_refuse(((struct probe *)opaque)->error, "%s", line);
}

static bool answer(void *opaque, uint32_t index, unsigned int ring, uint64_t *value)
{
	(void)opaque;
	*value = ANSWER;
	return !index && !ring;
}

static void *map(size_t size, int flags, int fd)
{
	void *address = mmap(NULL, size, PROT_READ | PROT_WRITE, flags, fd, 0);

	return address == MAP_FAILED ? NULL : address;
}

static bool add_memory_and_vcpu(struct probe *probe, int kvm_fd)
{
	struct vpmu_kvm_vcpu_config *config = &probe->guest.config;
	struct kvm_userspace_memory_region region = { .memory_size = sizeof(image) };

	probe->memory = map(sizeof(image), MAP_PRIVATE | MAP_ANONYMOUS, -1);
	if (!probe->memory)
		return false;
	*probe->memory = image;
	region.userspace_addr = (uintptr_t)probe->memory;
	if (ioctl(probe->vm_fd, KVM_SET_USER_MEMORY_REGION, &region))
		return false;
	config->fd = ioctl(probe->vm_fd, KVM_CREATE_VCPU, 0);
	if (config->fd < 0)
		return false;
	probe->run_size = ioctl(kvm_fd, KVM_GET_VCPU_MMAP_SIZE, 0);
	config->run = map(probe->run_size, MAP_SHARED, config->fd);
	return config->run;
}

/* All that KVM has: where its PMU cannot be turned off, CPUID is what brings it to life. */
static bool set_cpuid(struct guest *guest, int kvm_fd)
{
	union {
		struct kvm_cpuid2 table;
		char room[sizeof(struct kvm_cpuid2) + MAX_LEAVES * sizeof(struct kvm_cpuid_entry2)];
	} cpuid = { .table.nent = MAX_LEAVES };

	if (ioctl(kvm_fd, KVM_GET_SUPPORTED_CPUID, &cpuid))
		guest_fail(guest, "KVM_GET_SUPPORTED_CPUID");
	return !guest->failed && guest_ioctl(guest, KVM_SET_CPUID2, &cpuid);
}

static bool enter_long_mode(struct guest *guest)
{
	struct kvm_regs regs = { .rip = AT(code), .rsp = sizeof(image) };
	struct kvm_sregs *sregs = &guest->sregs;

	if (!guest_fetch(guest))
		return false;
	sregs->cr0 = X86_CR0_PE | X86_CR0_NE | X86_CR0_PG;
	sregs->cr3 = AT(tables);
	sregs->cr4 = X86_CR4_PAE;
	sregs->efer = EFER_LME | EFER_LMA;
	sregs->gdt = (struct kvm_dtable){ .base = AT(gdt), .limit = sizeof(image.gdt) - 1 };
	sregs->idt = (struct kvm_dtable){ .base = AT(idt), .limit = sizeof(image.idt) - 1 };
	return guest_segment(guest, CODE_SELECTOR, &sregs->cs) &&
	       guest_segment(guest, DATA_SELECTOR, &sregs->ss) &&
	       guest_ioctl(guest, KVM_SET_SREGS, sregs) && guest_ioctl(guest, KVM_SET_REGS, &regs);
}

static bool run_guest(struct probe *probe)
{
	struct guest *guest = &probe->guest;
	const struct kvm_run *run = guest->config.run;
	struct trap trap = { .guest = guest, .rdpmc = answer };
	unsigned int traps = 0;

	trap_follow_idt(&trap);
	while (!guest->failed && traps < MAX_TRAPS) {
		if (ioctl(guest->config.fd, KVM_RUN, 0)) {
			if (errno != EINTR)
				guest_fail(guest, "KVM_RUN");
		} else if (run->exit_reason == KVM_EXIT_DEBUG) {
			trap_handle_exit(&trap);
			traps++;
		} else {
			break;
		}
	}
	if (guest->failed)
		return false;
	if (run->exit_reason != KVM_EXIT_IO || run->io.port != PORT_AFTER_RDPMC)
		return host_refuse(probe->error,
				   "KVM does not stop at hardware breakpoints here, and the PMU "
				   "needs one to answer RDPMC; use another host, " USE_TCG);
	if (((const uint8_t *)run)[run->io.data_offset] != ANSWER)
		return host_refuse(probe->error,
				   "RDPMC does not trap on this host's kernel, so a guest would "
				   "read wrong counts; upgrade it (Linux 6.12 works), " USE_TCG);
	return true;
}

static void release(const struct probe *probe)
{
	const struct vpmu_kvm_vcpu_config *config = &probe->guest.config;

	if (config->run)
		munmap(config->run, probe->run_size);
	if (config->fd >= 0)
		close(config->fd);
	close(probe->vm_fd);
	if (probe->memory)
		munmap(probe->memory, sizeof(image));
}

static bool try_trap(struct probe *probe, int kvm_fd)
{
	if (!turn_off_kvm_pmu(probe->vm_fd, probe->error))
		return false;
	if (!add_memory_and_vcpu(probe, kvm_fd))
		return host_refuse(probe->error, "cannot set up a VM to try KVM: %s",
				   strerror(errno));
	return set_cpuid(&probe->guest, kvm_fd) && enter_long_mode(&probe->guest) &&
	       run_guest(probe);
}

bool vpmu_kvm_probe(int kvm_fd, struct vpmu_error *error)
{
	struct probe probe = {
		.guest.config = { .fd = -1,
				  .opaque = &probe,
				  .read_memory = read_memory,
				  .log = keep_reason },
		.error = error,
	};
	bool works;

	if (ioctl(kvm_fd, KVM_CHECK_EXTENSION, KVM_CAP_X86_MSR_FILTER) <= 0)
		return host_refuse(error, "this host's KVM cannot hand MSRs to the PMU; "
					  "upgrade its kernel (Linux 6.12 works), " USE_TCG);
	do
		probe.vm_fd = ioctl(kvm_fd, KVM_CREATE_VM, 0);
	while (probe.vm_fd < 0 && errno == EINTR);
	if (probe.vm_fd < 0)
		return host_refuse(
			error, "KVM cannot create a VM: %s; stop any other hypervisor, " USE_TCG,
			strerror(errno));
	works = try_trap(&probe, kvm_fd);
	release(&probe);
	return works;
}
