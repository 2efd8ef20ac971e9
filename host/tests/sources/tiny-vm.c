// SPDX-License-Identifier: MIT
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/kvm.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "tiny-vm.h"

#define PAGE 4096
#define JNZ_ADDRESS 2

/* Real mode, at address 0. KVM completes each OUT, so none is counted. */
static const uint8_t code[] = {
	0x66, 0x49, /* 0: dec %ecx */
	0x75, 0xfc, /* 2: jnz 0 */
	0xe6, 0x10, /* 4: out %al, $0x10 */
	0xeb, 0xfc, /* 6: jmp 4 */
};

static struct kvm_run *volatile running;

static int must(int result, const char *what)
{
	if (result < 0)
		err(1, "%s", what);
	return result;
}

static void *must_map(size_t size, int flags, int fd)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | flags, fd, 0);

	if (memory == MAP_FAILED)
		err(1, "mmap");
	return memory;
}

static void kick(int signal)
{
	(void)signal;
	if (running)
		running->immediate_exit = 1;
}

static void make_vcpu(struct tiny_vm *vm)
{
	int kvm = must(open("/dev/kvm", O_RDWR), "/dev/kvm");
	int machine = must(ioctl(kvm, KVM_CREATE_VM, 0), "KVM_CREATE_VM");
	void *memory = memcpy(must_map(PAGE, MAP_ANONYMOUS, -1), code, sizeof(code));
	struct kvm_userspace_memory_region region = { .memory_size = PAGE,
						      .userspace_addr = (uintptr_t)memory };
	struct kvm_sregs segments;

	must(ioctl(machine, KVM_SET_USER_MEMORY_REGION, &region), "KVM_SET_USER_MEMORY_REGION");
	vm->fd = must(ioctl(machine, KVM_CREATE_VCPU, 0), "KVM_CREATE_VCPU");
	vm->run = must_map(PAGE, 0, vm->fd);
	vm->run->kvm_valid_regs = KVM_SYNC_X86_REGS;
	must(ioctl(vm->fd, KVM_GET_SREGS, &segments), "KVM_GET_SREGS");
	segments.cs.base = 0;
	segments.cs.selector = 0;
	must(ioctl(vm->fd, KVM_SET_SREGS, &segments), "KVM_SET_SREGS");
}

static void log_line(void *opaque, const char *message)
{
	struct tiny_vm *vm = opaque;
	size_t used = strlen(vm->log);

	snprintf(vm->log + used, sizeof(vm->log) - used, "%s\n", message);
}

static void note_spoilt(void *vm, const char *message)
{
	((struct tiny_vm *)vm)->spoilt++;
	log_line(vm, message);
}

static void interrupt(void *opaque)
{
	struct tiny_vm *vm = opaque;
	const struct kvm_regs *regs = &vm->run->s.regs.regs;

	vm->interrupts++;
	vm->left_at_interrupt = 2 * regs->rcx + (regs->rip == JNZ_ADDRESS);
}

static void absent_event(void *opaque, const char *event)
{
	(void)event;
	((struct tiny_vm *)opaque)->absent_events++;
}

bool tiny_vm_start(struct tiny_vm *vm, const char *model, struct vpmu_host_source_config config,
		   struct vpmu_error *error)
{
	struct vpmu_config pmu = { .size = sizeof(pmu),
				   .model = vpmu_model_find(model),
				   .source_ops = vpmu_host_source_ops(),
				   .opaque = vm,
				   .interrupt = interrupt,
				   .absent_event = absent_event };

	config.size = sizeof(config);
	config.model = pmu.model;
	config.kick_signal = SIGUSR1;
	config.tsc_khz = TINY_VM_TSC_KHZ;
	config.log = log_line;
	config.opaque = vm;
	config.spoilt = note_spoilt;
	*vm = (struct tiny_vm){ 0 };
	make_vcpu(vm);
	config.vcpu_fd = vm->fd;
	vm->source = vpmu_host_source_new(&config, error);
	pmu.source = vm->source;
	if (!vm->source)
		return false;
	must(vpmu_new(&pmu, &vm->pmu), "vpmu_new");
	must(sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = kick }, NULL), "sigaction");
	return true;
}

/* Returns false if it was kicked. */
static bool enter(struct tiny_vm *vm)
{
	int result;

	running = vm->run;
	vpmu_host_source_before_run(vm->source);
	result = ioctl(vm->fd, KVM_RUN, 0);
	vm->run->immediate_exit = 0;
	vpmu_host_source_after_run(vm->source);
	if (result ? errno != EINTR : vm->run->exit_reason != KVM_EXIT_IO)
		err(1, "KVM_RUN, exit reason %u", vm->run->exit_reason);
	return !result;
}

/* KVM finishes an OUT on the next entry, which must not be after the jump. */
static void jump_to_count_down(struct tiny_vm *vm, uint32_t rounds)
{
	vm->run->immediate_exit = 1;
	ioctl(vm->fd, KVM_RUN, 0);
	vm->run->immediate_exit = 0;
	must(ioctl(vm->fd, KVM_SET_REGS, &(struct kvm_regs){ .rcx = rounds, .rflags = 2 }),
	     "KVM_SET_REGS");
}

void tiny_vm_run(struct tiny_vm *vm, uint32_t rounds)
{
	jump_to_count_down(vm, rounds);
	tiny_vm_exit_once(vm);
}

void tiny_vm_run_until_interrupt(struct tiny_vm *vm)
{
	unsigned int before = vm->interrupts;

	jump_to_count_down(vm, UINT32_MAX);
	while (vm->interrupts == before) {
		if (enter(vm))
			errx(1, "no interrupt in 2^33 instructions");
	}
}

void tiny_vm_exit_once(struct tiny_vm *vm)
{
	while (!enter(vm))
		;
}

void tiny_vm_write(struct tiny_vm *vm, uint32_t msr, uint64_t value)
{
	if (vpmu_guest_write(vm->pmu, VPMU_SPACE_MSR, msr, value) != VPMU_ACCESS_OK)
		errx(1, "cannot write MSR %#x", msr);
}

uint64_t tiny_vm_read(struct tiny_vm *vm, uint32_t msr)
{
	uint64_t value;

	if (vpmu_guest_read(vm->pmu, VPMU_SPACE_MSR, msr, &value) != VPMU_ACCESS_OK)
		errx(1, "cannot read MSR %#x", msr);
	return value;
}
