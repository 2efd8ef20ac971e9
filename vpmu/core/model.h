/* SPDX-License-Identifier: MIT */
/* How a model is described: tables of registers and events, and a family's few rules. */
#ifndef VPMU_CORE_MODEL_H
#define VPMU_CORE_MODEL_H

#include <vpmu/code.h>
#include <vpmu/uarch.h>

#include "core/sum.h"

#define MAX_COUNTERS 32
#define MAX_CONTROLS 128
#define MAX_SHARING_THREADS 2

/* A feature in any family. A PMU has it only if its embedder also brings a recorder. */
#define RECORDING (1u << 31)
/*
 * Another, which a PMU has only if its source counts issue slots. The model's last fixed counter
 * and its inner counters come and go with it.
 */
#define TOP_DOWN (1u << 30)

/* Of state that has no address, such as a latch. Only saved state has such registers. */
#define SPACE_INTERNAL ((enum vpmu_space)255)
#define INTERNAL(address, first_slot, count, valid)                                  \
	{                                                                            \
		{ "internal state", NULL, SPACE_INTERNAL, address, .stride = 1 },    \
			.bank = BANK_LISTED, .limit = (count), .slot = (first_slot), \
			.bits = (valid)                                              \
	}

#define TAKES_NO_CONFIG1 "that event takes none"

/* How many registers a row stands for. */
enum bank {
	BANK_NONE,
	BANK_GENERAL, /* one for each general counter, up to the row's limit */
	BANK_FIXED,
	BANK_LISTED, /* as many as the row's limit */
};

enum storage {
	STORAGE_CONTROL, /* a shadow control register (PMC), from the row's slot on */
	STORAGE_COUNTER, /* the data register (PMD) of each counter in the bank */
	STORAGE_COMPUTED,
};

enum read_effect {
	READ_LOADS,
	READ_CLEARS, /* STORAGE_CONTROL, on which no counter's setup depends */
	READ_SIGN_EXTENDS, /* STORAGE_COUNTER, from its top bit */
};

/* What a guest's write does to the storage. */
enum write_effect {
	WRITE_STORES,
	WRITE_SIGN_EXTENDS, /* takes the low 32 bits, as a signed number */
	WRITE_CLEARS_BITS, /* and the register reads as 0 */
	WRITE_SETS_BITS, /* and the register reads as 0 */
	WRITE_IGNORED,
	WRITE_FAULTS,
};

/* One register of a model. */
struct reg_ref {
	const struct reg *row;
	unsigned int index; /* in the bank */
};

struct reg {
	struct vpmu_register_info info;
	uint32_t needs; /* features, all of which the model must have */
	uint32_t unless; /* features with which the model has another row in its place */
	bool recorded; /* branches change it */
	enum bank bank;
	unsigned int limit; /* on the bank's length; 0 for none */
	unsigned int (*length)(const struct vpmu_model *model); /* BANK_LISTED, if it varies */
	enum storage storage;
	unsigned int slot;
	enum read_effect read;
	enum write_effect write;
	uint64_t bits; /* that it has, unless they depend on the model or on a counter */
	uint64_t (*valid_bits)(const struct vpmu_model *model); /* STORAGE_CONTROL */
	uint64_t recording_bits; /* of those, the ones that need RECORDING */
	uint64_t top_down_bits; /* and those that need TOP_DOWN */
	/* Optional. A rule that is not one of bits. */
	bool (*accepts)(const struct vpmu_model *model, uint64_t value);
	uint64_t probed_bits; /* reserved, but drivers try them to find a feature */
	uint64_t hidden_bits; /* STORAGE_CONTROL: through this row they read 0 and never change */
	uint64_t (*compute)(const struct vpmu *pmu, unsigned int index); /* STORAGE_COMPUTED */
	/* Optional. Takes a valid value, in place of the storage. */
	void (*store)(struct vpmu *pmu, struct reg_ref reg, uint64_t value, bool by_guest);
};

struct event_row {
	struct vpmu_event_info info;
	bool combines; /* its unit mask can be ORed with those of its like */
};

/* What the control registers ask of one counter, for the events of one thread. */
struct counter_setup {
	uint64_t code; /* the event, with any modifiers, as perf would write it */
	uint64_t qualifier; /* a second register that is part of the event: perf's config1 */
	uint64_t events; /* a set, if other registers decide what the code counts; or else 0 */
	uint32_t filter;
	bool enabled; /* by its own control register */
	bool held; /* by one that it shares with other counters */
	bool interrupts; /* this thread */
	bool records; /* its overflows go to the family's record() */

	/* The rest must be the same for all threads. */
	bool overflows_on_each; /* event, and not only at its wrap */
	unsigned int width; /* if the controls decide it; or else 0 */
	uint32_t linked; /* the counters that its overflow starts or stops, and the reverse */
};

struct pattern_sink;

/* The rules that a vendor's models share. */
struct family {
	const struct reg *regs;
	size_t reg_count;
	bool drops_reserved_bits; /* or else writing one faults */
	/* Overflow is a level, the counter's top bit, and holds anew after each write. Or else a
	 * wrap. */
	bool overflows_while_negative;
	bool interrupts_while_flagged; /* the request is a level */

	/* Optional. Bits of a code that change what its event counts, and the sum that results. */
	uint64_t modifiers;
	struct vpmu_sum (*modify)(const struct vpmu_sum *sum, uint64_t code);

	const struct vpmu_format_info *format; /* NULL if a code is one number */
	/* Optional. vpmu_model_decode(), if some codes mean more to perf than the rows say. */
	bool (*decode)(const struct vpmu_model *model, uint64_t code, uint64_t config1,
		       struct vpmu_sum *sum, struct vpmu_error *error);

	/* For a family that guests run on. Passes on all the codes that setup() makes count. */
	void (*list_patterns)(const struct pattern_sink *sink);

	/* Whether an address belongs to some PMU, so that it faults on a model without it. */
	bool (*reserves)(enum vpmu_space space, uint32_t address);

	/* Optional. Sets the control registers that do not reset to 0. */
	void (*reset)(struct vpmu *pmu);

	struct counter_setup (*setup)(const struct vpmu *pmu, unsigned int counter);

	/*
	 * With RECORDING. Hears of overflows first, and may reload counters and ask for interrupts.
	 * Returns the @counters whose overflows are left for overflow().
	 */
	uint32_t (*record)(struct vpmu *pmu, uint32_t counters);

	/* Updates the control registers after the @counters, a mask, overflowed together. */
	void (*overflow)(struct vpmu *pmu, uint32_t counters, bool interrupting);

	/* Whether a control register shows that the counter overflowed. */
	bool (*flagged)(const struct vpmu *pmu, unsigned int counter);

	/* With shared registers: the counters that one bears on. NULL if each bears on all. */
	uint32_t (*counters_behind)(const struct vpmu_model *model, struct reg_ref reg);
};

/* CPUs, by the family and model that they display. */
struct cpu_range {
	unsigned int first_family, last_family;
	unsigned int first_model, last_model;
};

struct backend;

struct vpmu_model {
	struct vpmu_model_info info;
	const struct family *family;
	uint32_t features; /* the family gives them their meaning */
	const void *details; /* and says what this points to */
	const struct backend *backend; /* optional: drives a physical PMU of this kind */
	unsigned int general_width;
	unsigned int fixed_width;
	unsigned int inner_counters; /* after the fixed ones and as wide; they have no address */
	const uint8_t *widths; /* of each counter, in place of those two */
	const struct event_row *const *events; /* lists, each ending in a row with no name */
	const struct vpmu_geometry *geometry; /* optional if no guest runs on it */

	/*
	 * Optional lists of the vendor's CPUs, each ending in zeroes: those that have this PMU, and
	 * those for which it stands in unless another model has them in its first list.
	 */
	const struct cpu_range *cpus, *similar_cpus;
};

static inline bool model_has(const struct vpmu_model *model, uint32_t features)
{
	return (model->features & features) == features;
}

static inline unsigned int model_counters(const struct vpmu_model *model)
{
	return model->info.general_counters + model->info.fixed_counters;
}

/* Of a PMU that has these of the model's features, with its inner counters. */
static inline unsigned int model_counters_with(const struct vpmu_model *model, uint32_t features)
{
	if (model->features & ~features & TOP_DOWN)
		return model_counters(model) - 1;
	return model_counters(model) + model->inner_counters;
}

/* As vpmu_model_counter_width(), for a counter that exists. It may be an inner one. */
unsigned int model_counter_width(const struct vpmu_model *model, unsigned int counter);

/* The row is NULL if the model has no such register. */
struct reg_ref model_find_reg(const struct vpmu_model *model, enum vpmu_space space,
			      uint32_t address);

/* The same, but it also finds internal state. */
struct reg_ref model_find_saved_reg(const struct vpmu_model *model, enum vpmu_space space,
				    uint32_t address);

/* 0 if the model lacks the row. */
unsigned int reg_bank_length(const struct vpmu_model *model, const struct reg *row);

/* False for a register that only works on another's bits, or that has none. */
static inline bool reg_holds_value(const struct reg *row)
{
	return (row->storage != STORAGE_COMPUTED || row->store) &&
	       row->write != WRITE_CLEARS_BITS && row->write != WRITE_SETS_BITS;
}

/* The number of the control register or the counter behind a register. */
unsigned int reg_slot(const struct vpmu_model *model, struct reg_ref reg);

/* The bits that a register with storage has. */
uint64_t reg_valid_bits(const struct vpmu_model *model, struct reg_ref reg);

/* A "break" ends only one of the model's lists. */
#define for_each_event(row, model)                                                     \
	for (const struct event_row *const *row##_list = (model)->events; *row##_list; \
	     row##_list++)                                                             \
		for (const struct event_row *(row) = *row##_list; (row)->info.name; (row)++)

/* The bits of a code that rows may combine. */
static inline uint64_t model_unit_mask(const struct vpmu_model *model)
{
	return vpmu_model_format(model)->unit_mask_bits;
}

/* What a general counter counts for a code, with unit masks combined and modifiers applied. */
struct vpmu_sum model_decode(const struct vpmu_model *model, uint64_t code);

/* The row with just this code, or NULL. */
const struct event_row *model_find_event(const struct vpmu_model *model, uint64_t code);

#endif
