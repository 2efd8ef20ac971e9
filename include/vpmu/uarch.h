/* SPDX-License-Identifier: MIT */
/*
 * Plain models of one thread's caches, TLBs and branch predictor. An emulator logs what the guest
 * does and hands the logs over in batches. How they are cut into batches changes no count.
 * Documentation/users/uarch.md describes the models.
 */
#ifndef VPMU_UARCH_H
#define VPMU_UARCH_H

#include <stdbool.h>
#include <stddef.h>
#include <vpmu/pmu.h>

enum vpmu_part {
	VPMU_PART_L1I,
	VPMU_PART_L1D,
	VPMU_PART_L2,
	VPMU_PART_L3,
	VPMU_PART_ITLB,
	VPMU_PART_DTLB,
	VPMU_PART_TLB2,
	VPMU_PART_LINE,
	VPMU_PART_PAGE,
	VPMU_PART_DIRECTIONS, /* counters for conditional branches */
	VPMU_PART_HISTORY, /* the outcomes that choose one */
	VPMU_PART_TARGETS, /* of indirect branches */
	VPMU_PART_RETURNS,
	VPMU_PARTS,
};

struct vpmu_geometry {
	struct vpmu_shape {
		uint32_t size; /* in bytes for a cache, line or page, and otherwise in entries */
		uint32_t ways; /* of a cache or TLB */
	} parts[VPMU_PARTS];
};

/* "l1d" and so on; NULL past the last part. */
const char *vpmu_part_name(enum vpmu_part part);

/* That of the CPU which has this PMU; for NULL, skylake's. */
struct vpmu_geometry vpmu_model_geometry(const struct vpmu_model *model);

/*
 * Applies changes such as "l1d=64K/4+l3=0", with plus signs or commas between them. Leaves
 * @geometry alone if they make no sense.
 */
bool vpmu_geometry_change(struct vpmu_geometry *geometry, const char *changes,
			  struct vpmu_error *error);

/* Writes the shape as a change would give it, such as "32K/8". */
void vpmu_shape_text(struct vpmu_shape shape, char *text, size_t size);

/* The emulator keeps up to this many sets of counts apart, one for each privilege level, say. */
#define VPMU_ACCOUNTS 4

enum vpmu_use {
	VPMU_USE_FETCH,
	VPMU_USE_LOAD,
	VPMU_USE_STORE,
	VPMU_USES
};

enum vpmu_found {
	VPMU_FOUND_L1,
	VPMU_FOUND_L2,
	VPMU_FOUND_L3,
	VPMU_FOUND_MEMORY
};
enum vpmu_translated {
	VPMU_TRANSLATED_TLB1,
	VPMU_TRANSLATED_TLB2,
	VPMU_TRANSLATED_WALK
};

/* To the line and the page of one byte. */
struct vpmu_reference {
	uint64_t address;
	uint8_t use; /* an enum vpmu_use */
	uint8_t account;
	uint8_t found, translated; /* 0 until vpmu_uarch_refer() sets them */
};

struct vpmu_branch {
	uint64_t from;
	uint64_t to; /* where it would have gone, for one that is not taken */
	uint8_t kind; /* from VPMU_EVENT_COND_TAKEN to VPMU_EVENT_FAR_BRANCHES */
	uint8_t account;
	uint8_t length; /* of the instruction; 0 for an interrupt or exception */
	uint8_t when_taken; /* for a conditional call, return or indirect jump, that kind; or 0 */
	bool mispredicted; /* false until vpmu_uarch_predict() sets it */
};

struct vpmu_outcome {
	uint64_t address;
	enum vpmu_found found;
	enum vpmu_translated translated;
};

struct vpmu_uarch;

/* Everything starts cold. Returns NULL when out of memory, or if the geometry makes no sense. */
struct vpmu_uarch *vpmu_uarch_new(const struct vpmu_geometry *geometry);
void vpmu_uarch_free(struct vpmu_uarch *uarch);

/* Makes the models behind these events cold again. */
void vpmu_uarch_chill(struct vpmu_uarch *uarch, uint64_t events);

/* At first all are. The TLBs rest, and hits in L1 go uncounted, unless an event needs them. */
void vpmu_uarch_want(struct vpmu_uarch *uarch, uint64_t events);

/* Later references to the lower half of the addresses belong to this address space. */
void vpmu_uarch_set_space(struct vpmu_uarch *uarch, uint64_t space);

/* These add to @counts: at most 1 to any event for each reference or branch. */
void vpmu_uarch_refer(struct vpmu_uarch *uarch, struct vpmu_reference *references, size_t count,
		      uint64_t counts[VPMU_ACCOUNTS][VPMU_MAX_EVENTS]);
void vpmu_uarch_predict(struct vpmu_uarch *uarch, struct vpmu_branch *branches, size_t count,
			uint64_t counts[VPMU_ACCOUNTS][VPMU_MAX_EVENTS]);

#endif
