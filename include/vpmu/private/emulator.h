/* SPDX-License-Identifier: MIT */
/*
 * What the monitor can learn from an emulator, and from no CPU: the instruction that caused an
 * event, and each block of code that runs. Most calls are made on the vCPU's thread.
 */
#ifndef VPMU_PRIVATE_EMULATOR_H
#define VPMU_PRIVATE_EMULATOR_H

#include <vpmu/monitor.h>
#include <vpmu/private/reason.h>
#include <vpmu/sum.h>

/* One run of a block, or of a part of a long one. Only its last instruction may branch. */
struct vpmu_visit {
	uint64_t pc, sp; /* the second is as at the block's start */
	uint64_t shape;
};

/* A shape begins with the lengths of the instructions that retired, from its lowest bit up. */
#define VPMU_SHAPE_INSNS 12
#define VPMU_SHAPE_LENGTH_BITS 4
#define VPMU_SHAPE_LENGTHS ((UINT64_C(1) << VPMU_SHAPE_INSNS * VPMU_SHAPE_LENGTH_BITS) - 1)
#define VPMU_SHAPE_USER (UINT64_C(1) << 48)
#define VPMU_SHAPE_BRANCHES (UINT64_C(1) << 49)
#define VPMU_SHAPE_BY_SLOT (UINT64_C(1) << 50) /* to where a word at a fixed address points */
/* Two more fields of 4 bits: an enum vpmu_ending, and the bytes that a call would push. */
#define VPMU_SHAPE_ENDING_SHIFT 52
#define VPMU_SHAPE_PUSHES_SHIFT 56

/* What a visit does to the stack of calls, unless the next one simply follows on from it. */
enum vpmu_ending {
	VPMU_ENDS_PLAINLY,
	VPMU_ENDS_IN_INDIRECT_JUMP,
	VPMU_ENDS_IN_CALL,
	VPMU_ENDS_IN_RETURN,
	VPMU_ENDS_IN_FAR_BRANCH, /* such as a system call, or a return from a trap */
	/* These are visits of their own, in the state that was left. An INT is part of one. */
	VPMU_ENDS_IN_TRAP,
	VPMU_ENDS_IN_INTERRUPT, /* from a device or a timer */
};

#define VPMU_MAX_MEASURED 32

struct vpmu_visit_request {
	/*
	 * With any of these, each instruction is a visit of its own, and has a row of amounts: what
	 * it added to each sum, and then if it @explains the ticks for each enum vpmu_reason.
	 */
	unsigned int sum_count;
	struct vpmu_sum sums[VPMU_MAX_MEASURED];
	bool explains;
};

/* These get the vCPU's opaque pointer. */
struct vpmu_emulator_ops {
	/* While an overflow is reported. @random picks among the cycles that may be its cause. */
	struct vpmu_culprit (*culprit)(void *cpu, bool of_cycles, uint32_t random);
	/* Within vpmu_monitor_update(). Starts or ends vpmu_emulator_visited(). */
	void (*log_visits)(void *cpu, const struct vpmu_visit_request *request);
};

/* Right after vpmu_monitor_add_cpu(). @cycle_ticks is 0 unless a core is modelled. */
void vpmu_emulator_attach(struct vpmu_monitor_cpu *cpu, const struct vpmu_emulator_ops *ops,
			  uint32_t cycle_ticks);

/* Before vpmu_monitor_hold(), from any thread: the guest's clock as it read the doorbell. */
void vpmu_emulator_mark_time(struct vpmu_monitor *monitor, uint64_t now_ns);

/*
 * Between blocks: the visits since the last call, with their rows if any were requested. All must
 * have been passed on before a probe or an update, and before a system call begins its work. The
 * monitor may write over them.
 */
void vpmu_emulator_visited(struct vpmu_monitor_cpu *cpu, struct vpmu_visit *visits, size_t count,
			   const uint64_t *amounts);

#endif
