// SPDX-License-Identifier: MIT
/* Tries the RDPMC trap on a guest of a few instructions. */
#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>

#include "kvm/probe.h"
#include "sources/error.h"
#include "sources/trial-vm.h"

#define ANSWER 0x5a
#define MAX_TRAPS 4

struct probe {
	struct trial_vm vm;
	struct guest guest;
	struct trap trap;
	struct vpmu_error *error;
};

static bool read_memory(void *probe, uint64_t address, void *data, size_t size)
{
	return trial_vm_read(&((struct probe *)probe)->vm, address, data, size);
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

static void count_nothing(void *opaque, unsigned int ring)
{
	(void)opaque;
	(void)ring;
}

static bool run_once(struct probe *probe)
{
	if (!probe->guest.failed && !trial_vm_run(&probe->vm))
		guest_fail(&probe->guest, "KVM_RUN");
	return !probe->guest.failed;
}

static bool start(struct probe *probe, const struct trial_code *code)
{
	if (!trial_vm_load(&probe->vm, code, 0))
		guest_fail(&probe->guest, "setting up a vCPU");
	trap_follow_idt(&probe->trap);
	return run_once(probe);
}

static bool try_rdpmc(struct probe *probe)
{
	static const struct trial_code rdpmc = { .bytes = { 0x0f, 0x33 }, .size = 2 };
	const struct kvm_run *run = probe->vm.run;
	bool ran = start(probe, &rdpmc);

	for (int traps = 0; ran && run->exit_reason == KVM_EXIT_DEBUG && traps < MAX_TRAPS;
	     traps++) {
		trap_handle_exit(&probe->trap);
		ran = run_once(probe);
	}
	if (!ran)
		return false;
	if (!trial_vm_wrote_to(&probe->vm, TRIAL_PORT_DONE))
		return host_refuse(probe->error,
				   "KVM does not stop at hardware breakpoints here, and the PMU "
				   "needs one to answer RDPMC; use another host, or use TCG");
	return ((const uint8_t *)run)[run->io.data_offset] == ANSWER ||
	       host_refuse(
		       probe->error,
		       "RDPMC does not trap on this host's kernel, so a guest would read wrong "
		       "counts; use KVM's own PMU or TCG, or upgrade it to Linux 6.12 (on Debian "
		       "12: sudo apt install linux-image-6.12-amd64)");
}

/* The guest has no gate for #DB, so one that gets through ends at the #GP handler. */
static bool try_int1(struct probe *probe, enum int1_way *way)
{
	static const struct trial_code int1 = { .bytes = { 0xf1 }, .size = 1 };
	const struct kvm_run *run = probe->vm.run;
	uint8_t next = 0;

	if (!start(probe, &int1))
		return false;
	if (run->exit_reason != KVM_EXIT_DEBUG || run->debug.arch.pc == probe->trap.handlers[0])
		*way = INT1_DOES_NOT_EXIT;
	else if (trial_vm_read(&probe->vm, run->debug.arch.pc, &next, 1) && next == int1.bytes[0])
		*way = INT1_EXITS_BEFORE;
	else
		*way = INT1_EXITS_AFTER;
	return true;
}

bool probe_host(int kvm_fd, enum int1_way *int1_way, struct vpmu_error *error)
{
	struct probe probe = {
		.guest.config = { .opaque = &probe,
				  .read_memory = read_memory,
				  .log = keep_reason },
		.trap = { .guest = &probe.guest,
			  .breakpoints.guest = &probe.guest,
			  .rdpmc = answer,
			  .retired = count_nothing },
		.error = error,
	};
	bool works;

	if (ioctl(kvm_fd, KVM_CHECK_EXTENSION, KVM_CAP_X86_MSR_FILTER) <= 0)
		return host_refuse(error, "this host's KVM cannot hand MSRs to the PMU; "
					  "upgrade its kernel (Linux 6.12 works), or use TCG");
	works = trial_vm_open(&probe.vm, kvm_fd, error);
	if (works) {
		probe.guest.config.fd = probe.vm.fd;
		probe.guest.config.run = probe.vm.run;
		probe.vm.run->kvm_valid_regs = KVM_SYNC_X86_REGS;
		works = try_rdpmc(&probe) && try_int1(&probe, int1_way);
	}
	trial_vm_close(&probe.vm);
	return works;
}

bool vpmu_kvm_probe(int kvm_fd, struct vpmu_error *error)
{
	enum int1_way unused;

	return probe_host(kvm_fd, &unused, error);
}
