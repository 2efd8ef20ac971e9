/* SPDX-License-Identifier: MIT */
/*
 * The PMU models, and what each has. Everything here is constant, owned by the library and
 * safe to use from any thread. The structs grow only at the end.
 */
#ifndef VPMU_MODEL_H
#define VPMU_MODEL_H

#include <stdbool.h>
#include <stddef.h>
#include <vpmu/sum.h>

struct vpmu_model;

/* Returns NULL past the last model. */
const struct vpmu_model *vpmu_model_at(size_t index);

/* Ignores letter case. Returns NULL for an unknown name. */
const struct vpmu_model *vpmu_model_find(const char *name);

enum vpmu_vendor {
	VPMU_VENDOR_INTEL,
	VPMU_VENDOR_AMD,
	VPMU_VENDOR_IBM,
};

/* Of the guests that can have a model. */
enum vpmu_architecture {
	VPMU_ARCHITECTURE_X86,
	VPMU_ARCHITECTURE_POWER,
	VPMU_ARCHITECTURE_NONE, /* a register model, on which no guest runs */
};

struct vpmu_model_info {
	const char *name;
	const char *description;
	enum vpmu_vendor vendor;
	unsigned int general_counters;
	unsigned int fixed_counters;
	enum vpmu_architecture architecture;
	/* If a core has one set of registers, the most threads that it may have; or else 0. */
	unsigned int sharing_threads;
	unsigned int first_counter; /* the number that the vendor gives to general counter 0 */

	/* Each of the next is NULL for a model that has no such thing. */
	const char *qemu_cpu; /* for -cpu, with any properties; Linux picks its driver by it */
	const char *cpu_flags; /* on x86, its extensions past SSE3 under TCG, as in cpuinfo */
	const char *compiler_option; /* that makes code which runs on that CPU under TCG */
	const char *cpuid_vendor; /* on x86 */
	const char *libpfm_name; /* of libpfm4's table of its events */
	const uint64_t *fixed_codes; /* for each fixed counter, a code that Linux makes up, or 0 */

	/* A model that once served these CPUs, or NULL. The states that it saved then still load.
	 */
	const char *replaces;

	const char *core; /* of <vpmu/core.h>, which times its CPU; or NULL */
	unsigned int slots; /* in a cycle, as its events and their formulas assume; or 0 */
};

const struct vpmu_model_info *vpmu_model_info(const struct vpmu_model *model);

/* In bits, at its widest. General counters are numbered first, then fixed ones. */
unsigned int vpmu_model_counter_width(const struct vpmu_model *model, unsigned int counter);

struct vpmu_event_info {
	const char *name; /* the vendor's, in libpfm4's style */
	const char *alias; /* perf's generic name, or NULL */
	uint64_t code; /* as in perf's raw events, rNNN */
	uint64_t events; /* vpmu_sum_as_set() of the sum below */
	const char *description;
	struct vpmu_sum sum; /* what it counts; empty for a well-known event that is absent */
};

/* Returns NULL past the last event. A code that is not listed is absent. */
const struct vpmu_event_info *vpmu_model_event(const struct vpmu_model *model, size_t index);

/*
 * The set of events that a general counter counts for a code, with unit masks combined. It is empty
 * if any part is absent, or if no set can say it: <vpmu/code.h> has the call for any sum.
 */
uint64_t vpmu_model_decode_event(const struct vpmu_model *model, uint64_t code);

/* How a guest reaches a register. */
enum vpmu_space {
	VPMU_SPACE_MSR,
	VPMU_SPACE_RDPMC, /* the address is ECX; CR4.PCE is the embedder's to check */
	VPMU_SPACE_SPR,
	VPMU_SPACE_MMIO, /* the address is an offset, and an access takes 8 bytes */
	VPMU_SPACE_PMC, /* Itanium's two indexed files */
	VPMU_SPACE_PMD,
};

struct vpmu_field {
	const char *name; /* NULL ends a list */
	unsigned int shift;
	unsigned int width;
};

/* One register, or a bank of like ones. */
struct vpmu_register_info {
	const char *name; /* in a bank, the index follows it: IA32_PMC0 */
	const char *description;
	enum vpmu_space space;
	uint32_t address; /* of the first */
	uint32_t stride; /* between those of a bank; 0 for a single register */
	bool read_only;
	const struct vpmu_field *fields; /* NULL if it holds one number */
	bool write_only; /* it reads as 0 */
	unsigned int first_index; /* in the name of a bank's first register */
};

/* Returns NULL past the last register. Sets *@count to the length of its bank, or to 1. */
const struct vpmu_register_info *vpmu_model_register(const struct vpmu_model *model, size_t index,
						     unsigned int *count);

#endif
