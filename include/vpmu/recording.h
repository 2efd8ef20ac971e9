/* SPDX-License-Identifier: MIT */
/*
 * Intel's precise samples (PEBS), branch trace store (BTS) and last-branch stack (LBR). They need
 * more than counts, so a PMU has them only if its model does and its config has a recorder.
 * Its source must then have no skid. Documentation/users/precise.md says what the guest sees.
 */
#ifndef VPMU_RECORDING_H
#define VPMU_RECORDING_H

#include <vpmu/uarch.h>

/* The CPU just after an instruction. The library owns it, and it grows only at the end. */
struct vpmu_moment {
	uint64_t cause; /* that instruction's address */
	uint64_t ip, flags;
	uint64_t general[16]; /* in the order of their encodings: ax, cx, dx, bx, sp and so on */
	uint64_t tsc;
	struct vpmu_outcome load, store; /* its last, for VPMU_RECORDS_DATA; 0 if unknown */
	uint32_t load_latency; /* of that load, in cycles; 0 for the usual one of its outcome */
	uint64_t vectors[32]; /* for VPMU_RECORDS_VECTORS: xmm0 to xmm15, each with its low half
				 first */
};

/* Grows only at the end. Each gets the config's @opaque, and must not call into the PMU. */
struct vpmu_recorder {
	uint32_t size; /* sizeof this struct in the embedder's build */

	/*
	 * Little-endian words at a linear address, which the guest chose. These fail, with no
	 * fault, unless all are in RAM that the guest's kernel may use so. A write may then be
	 * partial.
	 */
	bool (*read)(void *opaque, uint64_t address, uint64_t *words, size_t count);
	bool (*write)(void *opaque, uint64_t address, const uint64_t *words, size_t count);

	/* From a deadline's callback. @moment comes zeroed. */
	void (*describe)(void *opaque, struct vpmu_moment *moment);
};

#define VPMU_RECORDS_LBR (1u << 0)
#define VPMU_RECORDS_BTS (1u << 1)
#define VPMU_RECORDS_MOMENTS (1u << 2)
#define VPMU_RECORDS_DATA (1u << 3)
#define VPMU_RECORDS_VECTORS (1u << 4)

/* What the registers ask for. It can change with any write, interrupt, reset or load. */
uint32_t vpmu_recording(const struct vpmu *pmu);

/*
 * Offers a branch, interrupt or exception to the LBR stack and to BTS; its account is ignored.
 * Offer them in order, and before any later access or deadline. BTS needs each at once, since it
 * writes to the guest's memory. Returns true if BTS's buffer is at its threshold: call
 * vpmu_raise_bts_interrupt() then, after the deadlines that the same instruction reached.
 */
bool vpmu_record_branch(struct vpmu *pmu, const struct vpmu_branch *branch, bool from_user,
			bool to_user);
void vpmu_raise_bts_interrupt(struct vpmu *pmu);

#endif
