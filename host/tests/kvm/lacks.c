// SPDX-License-Identifier: MIT
/*
 * Prints a line for each thing that this machine lacks: "kvm: WHY", "linux: WHY" or "counters:
 * WHY". It shares no code with vpmu, so that a fault there cannot pass for one of the machine's.
 * Whatever it does not expect is an error.
 */
#include <cpuid.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/kvm.h>
#include <linux/perf_event.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PAGE 4096
#define CPUID_LEAVES 256
#define CPUID_7_EDX_HYBRID (1u << 15)
#define VECTOR_GP 13
#define CODE_SELECTOR 8

/* The guest's pages. */
enum {
	PML4,
	PDPT,
	DIRECTORY,
	GDT,
	IDT,
	CODE,
	HANDLER,
	LINUX_CODE,
	STACK,
	PAGES
};

#define ADDRESS(page) ((uint64_t)(page)*PAGE)

static _Alignas(PAGE) uint64_t memory[PAGES][PAGE / sizeof(uint64_t)] = {
	[PML4] = { ADDRESS(PDPT) | 0x3 },
	[PDPT] = { ADDRESS(DIRECTORY) | 0x3 },
	[DIRECTORY] = { 0x83 }, /* one large page */
	[GDT] = { 0, 0x00af9b000000ffff, 0x00cf93000000ffff },
	[IDT] = { [2 * VECTOR_GP] = 0x8e0000000000 | CODE_SELECTOR << 16 | ADDRESS(HANDLER) },
	[CODE] = { 0x80e6330f }, /* rdpmc; out %al, $0x80 */
	[HANDLER] = { 0x81e6 }, /* out %al, $0x81 */
	[LINUX_CODE] = { 0x80e6240cc70f48 }, /* cmpxchg16b (%rsp); out %al, $0x80 */
};

static int request(int fd, unsigned long number, const void *argument)
{
	int result;

	do
		result = ioctl(fd, number, argument);
	while (result < 0 && errno == EINTR);
	return result;
}

static int must(int result, const char *what)
{
	if (result < 0)
		err(1, "%s", what);
	return result;
}

#define KVM(fd, number, argument) must(request(fd, number, argument), #number)

static void enter_long_mode(int vcpu)
{
	struct kvm_segment flat = { .limit = UINT32_MAX, .present = 1, .s = 1, .g = 1 };
	struct kvm_regs regs = { .rip = ADDRESS(CODE), .rsp = ADDRESS(PAGES), .rflags = 0x2 };
	struct kvm_sregs sregs;

	KVM(vcpu, KVM_GET_SREGS, &sregs);
	sregs.cr0 = 0x80000021; /* PG, NE and PE */
	sregs.cr3 = ADDRESS(PML4);
	sregs.cr4 = 0x20; /* PAE */
	sregs.efer = 0x500; /* LMA and LME */
	sregs.gdt = (struct kvm_dtable){ .base = ADDRESS(GDT), .limit = PAGE - 1 };
	sregs.idt = (struct kvm_dtable){ .base = ADDRESS(IDT), .limit = PAGE - 1 };
	sregs.cs = sregs.ss = flat;
	sregs.cs.selector = CODE_SELECTOR;
	sregs.cs.type = 0xb;
	sregs.cs.l = 1;
	sregs.ss.selector = CODE_SELECTOR + 8;
	sregs.ss.type = 0x3;
	sregs.ss.db = 1;
	KVM(vcpu, KVM_SET_SREGS, &sregs);
	KVM(vcpu, KVM_SET_REGS, &regs);
}

/* It has no PMU if KVM can help it, and a breakpoint on its #GP handler. */
static int new_vcpu(int kvm, int vm)
{
	static union {
		struct kvm_cpuid2 table;
		struct kvm_cpuid_entry2 room[1 + CPUID_LEAVES];
	} cpuid = { .table.nent = CPUID_LEAVES };
	struct kvm_enable_cap no_pmu = { KVM_CAP_PMU_CAPABILITY, .args = { KVM_PMU_CAP_DISABLE } };
	struct kvm_userspace_memory_region region = { .memory_size = sizeof(memory),
						      .userspace_addr = (uintptr_t)memory };
	struct kvm_guest_debug debug = { .control = KVM_GUESTDBG_ENABLE | KVM_GUESTDBG_USE_HW_BP,
					 .arch.debugreg = { ADDRESS(HANDLER), [7] = 0x602 } };
	int vcpu;

	if (ioctl(vm, KVM_CHECK_EXTENSION, KVM_CAP_PMU_CAPABILITY) > 0)
		KVM(vm, KVM_ENABLE_CAP, &no_pmu);
	KVM(vm, KVM_SET_USER_MEMORY_REGION, &region);
	vcpu = KVM(vm, KVM_CREATE_VCPU, NULL);
	KVM(kvm, KVM_GET_SUPPORTED_CPUID, &cpuid);
	KVM(vcpu, KVM_SET_CPUID2, &cpuid);
	enter_long_mode(vcpu);
	KVM(vcpu, KVM_SET_GUEST_DEBUG, &debug);
	return vcpu;
}

static const struct kvm_run *run_to_exit(int vcpu)
{
	const struct kvm_run *run = mmap(NULL, sizeof(*run), PROT_READ, MAP_SHARED, vcpu, 0);

	if (run == MAP_FAILED)
		err(1, "mmap");
	KVM(vcpu, KVM_RUN, NULL);
	return run;
}

static const char *kvm_lacks(void)
{
	int kvm = open("/dev/kvm", O_RDWR), vm;
	const struct kvm_run *run;

	if (kvm < 0)
		return "there is no /dev/kvm that is open to us";
	if (ioctl(kvm, KVM_CHECK_EXTENSION, KVM_CAP_X86_MSR_FILTER) <= 0)
		return "there is no MSR filter";
	vm = request(kvm, KVM_CREATE_VM, NULL);
	if (vm < 0)
		return "it cannot create a VM";
	run = run_to_exit(new_vcpu(kvm, vm));
	if (run->exit_reason == KVM_EXIT_DEBUG)
		return NULL;
	if (run->exit_reason != KVM_EXIT_IO)
		errx(1, "the guest left for reason %u", run->exit_reason);
	return run->io.port == 0x80 ? "RDPMC does not fault in a guest without a PMU" :
				      "it does not stop at hardware breakpoints";
}

/* Of a KVM that is there at all. */
static const char *linux_lacks(void)
{
	struct kvm_regs regs = { .rip = ADDRESS(LINUX_CODE), .rsp = ADDRESS(STACK), .rflags = 0x2 };
	int kvm = open("/dev/kvm", O_RDWR), vcpu;
	int vm = kvm < 0 ? -1 : request(kvm, KVM_CREATE_VM, NULL);
	const struct kvm_run *run;

	if (vm < 0)
		return NULL;
	vcpu = new_vcpu(kvm, vm);
	KVM(vcpu, KVM_SET_REGS, &regs);
	run = run_to_exit(vcpu);
	if (run->exit_reason == KVM_EXIT_INTERNAL_ERROR)
		return "this KVM emulates ring 0, and not all of its instructions";
	if (run->exit_reason != KVM_EXIT_IO || run->io.port != 0x80)
		errx(1, "the guest left for reason %u", run->exit_reason);
	return NULL;
}

static const char *counters_lack(void)
{
	struct perf_event_attr cycles = { .type = PERF_TYPE_HARDWARE,
					  .size = sizeof(cycles),
					  .config = PERF_COUNT_HW_CPU_CYCLES,
					  .exclude_host = 1 };
	int fd = (int)syscall(SYS_perf_event_open, &cycles, 0, -1, -1, 0);
	unsigned int unused, features = 0;
	uint64_t count;

	if (fd < 0 && (errno == EACCES || errno == EPERM || errno == ENOSYS))
		return "they are closed to us";
	if (fd < 0 && (errno == ENOENT || errno == ENODEV || errno == EOPNOTSUPP))
		return "there are none";
	must(fd, "perf_event_open");
	__get_cpuid_count(7, 0, &unused, &unused, &unused, &features);
	if (features & CPUID_7_EDX_HYBRID)
		return "there are two kinds of core";
	must((int)read(fd, &count, sizeof(count)), "read the counter");
	return count ? "they count the host as a guest" : NULL;
}

static void say(const char *part, const char *lack)
{
	if (lack)
		printf("%s: %s\n", part, lack);
}

int main(void)
{
	say("kvm", kvm_lacks());
	say("linux", linux_lacks());
	say("counters", counters_lack());
	return 0;
}
