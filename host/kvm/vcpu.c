// SPDX-License-Identifier: MIT
/* One vCPU's PMU, source and SMT claim, and their part in the VMM's run loop. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <vpmu/monitor.h>

#include "kvm/msr.h"
#include "kvm/pmi.h"
#include "kvm/vcpu-state.h"
#include "sources/channel.h"
#include "sources/config.h"
#include "sources/error.h"

#define MSR_LSTAR 0xc0000082
#define MSR_KERNEL_GS_BASE 0xc0000102

static void name_absent_event(void *opaque, const char *event)
{
	const struct vpmu_kvm_vcpu_config *config = &((struct vpmu_kvm_vcpu *)opaque)->guest.config;

	if (config->absent_event)
		config->absent_event(config->opaque, event);
}

static uint32_t privilege_of(unsigned int ring)
{
	return ring ? VPMU_IN_USER : VPMU_IN_KERNEL;
}

static bool read_counter(void *opaque, uint32_t index, unsigned int ring, uint64_t *value)
{
	struct vpmu_kvm_vcpu *vcpu = opaque;

	vpmu_host_source_discount_fault(vcpu->source, privilege_of(ring));
	return vpmu_guest_read(vcpu->pmu, VPMU_SPACE_RDPMC, index, value) == VPMU_ACCESS_OK;
}

static void credit(void *vcpu, unsigned int ring)
{
	vpmu_host_source_credit(((struct vpmu_kvm_vcpu *)vcpu)->source, privilege_of(ring));
}

static void pass_on_line(void *guest, const char *line)
{
	const struct vpmu_kvm_vcpu_config *config = &((struct guest *)guest)->config;

	config->log(config->opaque, line);
}

static bool adopt_config(struct vpmu_kvm_vcpu_config *ours,
			 const struct vpmu_kvm_vcpu_config *theirs, struct vpmu_error *error)
{
	if (!host_adopt(ours, sizeof(*ours), theirs, "vCPU", error))
		return false;
	if (!ours->run || !ours->kick_signal || !ours->read_memory || !ours->log)
		return host_refuse(error, "a vCPU needs run, kick_signal, read_memory and log");
	return true;
}

static bool claim_core(struct vpmu_kvm_vcpu *vcpu, struct vpmu_error *error)
{
	const struct vpmu_kvm_vcpu_config *config = &vcpu->guest.config;
	struct vpmu_smt_config smt = {
		.size = sizeof(smt),
		.policy = config->smt_policy,
		.kick_signal = config->kick_signal,
		.lock_directory = config->smt_lock_directory,
		.notice = config->log,
		.opaque = config->opaque,
	};

	vcpu->smt = vpmu_smt_new(&smt, error);
	return vcpu->smt;
}

static bool make_source(struct vpmu_kvm_vcpu *vcpu, struct vpmu_error *error)
{
	const struct vpmu_kvm_vcpu_config *config = &vcpu->guest.config;
	int tsc_khz = ioctl(config->fd, KVM_GET_TSC_KHZ, 0);
	struct vpmu_host_source_config source = {
		.size = sizeof(source),
		.kind = config->source,
		.model = vcpu->vm->model,
		.events = config->events,
		.kick_signal = config->kick_signal,
		.tsc_khz = tsc_khz,
		.max_counters = vpmu_smt_quota(vcpu->smt),
		.log = pass_on_line,
		.spoilt = guest_spoil,
		.opaque = &vcpu->guest,
		.kvm_fd = vcpu->vm->kvm_fd,
		.vcpu_fd = config->fd,
	};

	if (tsc_khz < 0)
		return host_refuse(error, "KVM does not know the guest's TSC frequency: %s",
				   strerror(errno));
	vcpu->source = vpmu_host_source_new(&source, error);
	return vcpu->source;
}

static bool make_pmu(struct vpmu_kvm_vcpu *vcpu, struct vpmu_error *error)
{
	struct vpmu_config config = {
		.size = sizeof(config),
		.threads_per_core = vcpu->guest.config.threads_per_core,
		.model = vcpu->vm->model,
		.source_ops = vpmu_host_source_ops(),
		.source = vcpu->source,
		.opaque = vcpu,
		.interrupt = pmi_deliver,
		.absent_event = name_absent_event,
	};
	int result = vpmu_new(&config, &vcpu->pmu);

	return !result || host_refuse(error, "cannot create the PMU: %s", strerror(-result));
}

struct vpmu_kvm_vcpu *vpmu_kvm_vcpu_new(const struct vpmu_kvm *vm,
					const struct vpmu_kvm_vcpu_config *config,
					struct vpmu_error *error)
{
	struct vpmu_kvm_vcpu *vcpu = calloc(1, sizeof(*vcpu));

	if (!vcpu) {
		host_refuse(error, "cannot create the PMU: %s", strerror(errno));
		return NULL;
	}
	vcpu->vm = vm;
	vcpu->trap = (struct trap){ .guest = &vcpu->guest,
				    .breakpoints.guest = &vcpu->guest,
				    .int1_way = vm->int1_way,
				    .rdpmc = read_counter,
				    .retired = credit,
				    .opaque = vcpu };
	vcpu->restarted = true;
	if (adopt_config(&vcpu->guest.config, config, error) && claim_core(vcpu, error) &&
	    make_source(vcpu, error) && (!vm->model || make_pmu(vcpu, error)))
		return vcpu;
	vpmu_kvm_vcpu_free(vcpu);
	return NULL;
}

void vpmu_kvm_vcpu_free(struct vpmu_kvm_vcpu *vcpu)
{
	if (!vcpu)
		return;
	if (vcpu->trap.handler_count)
		trap_remove(&vcpu->trap);
	kick_timer_free(&vcpu->pmi_timer);
	vpmu_free(vcpu->pmu);
	if (vcpu->source)
		vpmu_host_source_free(vcpu->source);
	vpmu_smt_free(vcpu->smt);
	free(vcpu);
}

struct vpmu *vpmu_kvm_pmu(const struct vpmu_kvm_vcpu *vcpu)
{
	return vcpu->pmu;
}

struct vpmu_host_source *vpmu_kvm_source(const struct vpmu_kvm_vcpu *vcpu)
{
	return vcpu->source;
}

bool vpmu_kvm_registers(struct vpmu_kvm_vcpu *vcpu, struct vpmu_x86_registers *registers)
{
	struct guest *guest = &vcpu->guest;
	const struct kvm_sregs *sregs = &guest->sregs;
	struct kvm_regs r;
	bool code64;

	guest_flush_regs(guest);
	if (!guest_fetch(guest) || !guest_ioctl(guest, KVM_GET_REGS, &r))
		return false;
	code64 = guest_in_long_mode(guest) && sregs->cs.l;
	*registers = (struct vpmu_x86_registers){
		.general = { r.rax, r.rcx, r.rdx, r.rbx, r.rsp, r.rbp, r.rsi, r.rdi, r.r8, r.r9,
			     r.r10, r.r11, r.r12, r.r13, r.r14, r.r15 },
		.ip = code64 ? r.rip : (uint32_t)(sregs->cs.base + r.rip),
		.cr0 = sregs->cr0,
		.cr3 = sregs->cr3,
		.cr4 = sregs->cr4,
		.efer = sregs->efer,
		.gs_base = sregs->gs.base,
		.user = sregs->ss.dpl,
		.code64 = code64,
	};
	return msr_access_in_kvm(guest, KVM_GET_MSRS, MSR_LSTAR, &registers->lstar) &&
	       msr_access_in_kvm(guest, KVM_GET_MSRS, MSR_KERNEL_GS_BASE,
				 &registers->kernel_gs_base);
}

void vpmu_kvm_restart(struct vpmu_kvm_vcpu *vcpu)
{
	vcpu->guest.config.run->kvm_dirty_regs &= ~KVM_SYNC_X86_REGS;
	vcpu->restarted = true;
	vcpu->pmi_held = false;
}

/* Reading a counter brings its overflow to light. */
void vpmu_kvm_settle(struct vpmu_kvm_vcpu *vcpu)
{
	const struct vpmu_register_info *info;
	unsigned int count;
	uint64_t value;

	guest_flush_regs(&vcpu->guest);
	for (size_t i = 0; vcpu->pmu && (info = vpmu_model_register(vcpu->vm->model, i, &count));
	     i++) {
		for (unsigned int n = 0; info->space == VPMU_SPACE_RDPMC && n < count; n++)
			vpmu_guest_read(vcpu->pmu, info->space, info->address + n, &value);
	}
	pmi_retry(vcpu);
}

static void forget_the_guest(struct vpmu_kvm_vcpu *vcpu)
{
	trap_remove(&vcpu->trap);
	memset(vcpu->written, 0, sizeof(vcpu->written));
	vcpu->restarted = false;
	vcpu->accessed = false;
	vcpu->idt_checked_ns = -1;
	breakpoints_set_counting(&vcpu->trap.breakpoints, source_serves_guest(vcpu->source));
}

/* Looking costs about as much as an exit, so without cause we look once in a clock tick. */
static void keep_trap_in_place(struct vpmu_kvm_vcpu *vcpu)
{
	struct kvm_run *run = vcpu->guest.config.run;
	struct timespec now;

	if (vcpu->restarted)
		forget_the_guest(vcpu);
	clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
	if (now.tv_nsec != vcpu->idt_checked_ns) {
		vcpu->idt_checked_ns = now.tv_nsec;
		trap_review(&vcpu->trap);
	}
	run->kvm_valid_regs |= KVM_SYNC_X86_REGS;
	exit_order_before_run(&vcpu->order, run);
}

void vpmu_kvm_before_run(struct vpmu_kvm_vcpu *vcpu)
{
	if (vcpu->pmu)
		keep_trap_in_place(vcpu);
	if (vcpu->kick_in_doubt)
		vpmu_host_source_after_run(vcpu->source);
	vpmu_host_source_before_run(vcpu->source);
	pmi_before_run(vcpu);
	/* KVM_RUN then completes the last exit's instruction, and runs no other. */
	if (!vpmu_smt_enter(vcpu->smt, vpmu_host_source_in_use(vcpu->source)))
		vcpu->guest.config.run->immediate_exit = 1;
}

void vpmu_kvm_after_run(struct vpmu_kvm_vcpu *vcpu)
{
	int run_errno = errno;

	exit_order_after_run(&vcpu->order, vcpu->guest.config.run);
	vcpu->kick_in_doubt = vcpu->guest.config.run->immediate_exit;
	vpmu_smt_leave(vcpu->smt);
	vpmu_host_source_after_run(vcpu->source);
	errno = run_errno;
}

/* Returns whether it is ours. */
static bool answer_exit(struct vpmu_kvm_vcpu *vcpu)
{
	uint32_t reason = vcpu->guest.config.run->exit_reason;

	if (reason == KVM_EXIT_DEBUG) {
		trap_handle_exit(&vcpu->trap);
		return true;
	}
	trap_abandon_step(&vcpu->trap);
	return (reason == KVM_EXIT_X86_RDMSR || reason == KVM_EXIT_X86_WRMSR) &&
	       msr_handle_exit(vcpu);
}

enum vpmu_kvm_exit vpmu_kvm_handle_exit(struct vpmu_kvm_vcpu *vcpu)
{
	struct guest *guest = &vcpu->guest;
	bool ours;

	guest->sregs_came_with_exit = vcpu->order.expects_sregs;
	guest->sregs_were_fetched = false;
	ours = vcpu->pmu && answer_exit(vcpu);
	guest->sregs_came_with_exit = false;
	exit_order_learn(&vcpu->order, guest->config.run, guest->sregs_were_fetched);
	if (guest->failed)
		return VPMU_KVM_FAILED;
	return ours ? VPMU_KVM_HANDLED : VPMU_KVM_UNCLAIMED;
}
