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

/* User code, known by its bytes, at which the monitor wants to be called. */
struct vpmu_stop {
	enum vpmu_stop_kind {
		VPMU_STOP_ENTRY, /* before it, at that offset in a page, unless the watch is inside
				  */
		VPMU_STOP_BEFORE,
		VPMU_STOP_AFTER, /* one instruction */
	} kind;
	uint16_t page_offset;
	uint8_t size;
	uint8_t bytes[64];
};

#define VPMU_STOP_PAGE 4096
/* In place of a stop's number: the watch on the stack pointer has called. */
#define VPMU_STOP_OF_STACK UINT32_MAX

/* What translated code tests for the running thread, while there are stops of entries. */
struct vpmu_watch {
	/* It stops before a block of user code whose stack pointer is outside these. */
	uint64_t lowest_sp, span;
	/* With a link register, also before one that has been returned to with this. 0 for none. */
	uint64_t return_sp;
	uint8_t is_inside;
	uint8_t lets_pass; /* the next block has had its stop. Running it clears this */
};

/* These get the vCPU's opaque pointer. */
struct vpmu_emulator_ops {
	/* While an overflow is reported. @random picks among the cycles that may be its cause. */
	struct vpmu_culprit (*culprit)(void *cpu, bool of_cycles, uint32_t random);
	/* Within vpmu_monitor_update(). Starts or ends vpmu_emulator_visited(). */
	void (*log_visits)(void *cpu, const struct vpmu_visit_request *request);
	/* Within a hold, or with no stops. They are for all vCPUs, and replace any others. */
	void (*set_stops)(void *cpu, const struct vpmu_stop *stops, unsigned int count);
	struct vpmu_watch *(*watch)(void *cpu);
	/* Within a probe, with no lock: stops the VM, and then calls vpmu_monitor_hold(). */
	void (*hold)(void *cpu);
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

/* Between blocks, as for a probe: the vCPU has come to the stop with this number. */
void vpmu_emulator_stopped(struct vpmu_monitor_cpu *cpu, uint32_t stop);

#endif
