/* SPDX-License-Identifier: MIT */
/*
 * Contexts measure a guest from the host, unseen by it and by each other.
 * Documentation/embedding/contexts.md has an example.
 *
 * A context is programmed while detached, then attached to a machine, started and stopped. Its
 * functions may be called from any thread. A change reaches a vCPU, and a vCPU's events reach the
 * totals, at that vCPU's next vpmu_cpu_update(): see <vpmu/machine.h>.
 *
 * Each *subject*, which is a vCPU or a guest thread according to the mode, runs its own copy of
 * the data registers and goes through the sets on its own. Totals are sums over the subjects.
 *
 * The structs grow only at the end: set @size to the struct's size. Zero selects a default.
 */
#ifndef VPMU_CONTEXT_H
#define VPMU_CONTEXT_H

#include <vpmu/machine.h>

struct vpmu_context;

/* Control (PMC) and data (PMD) registers are numbered apart, each set having its own of both. */
#define VPMU_HARDWARE_REGISTERS 256
#define VPMU_SOFTWARE_REGISTERS 64 /* these follow the hardware's */
#define VPMU_REGISTERS (VPMU_HARDWARE_REGISTERS + VPMU_SOFTWARE_REGISTERS)
/* With a model, its general counters start at its first_counter, and its fixed ones here. */
#define VPMU_FIRST_FIXED_REGISTER 32

#define VPMU_MAX_SETS 64
#define VPMU_MAX_SUBJECTS 65536 /* at a time */

struct vpmu_register_mask {
	uint64_t words[VPMU_REGISTERS / 64]; /* register n is bit n % 64 of word n / 64 */
};

enum vpmu_context_mode {
	VPMU_COUNT_VM,
	VPMU_SAMPLE_VM,
	VPMU_COUNT_TASK,
	VPMU_SAMPLE_TASK,
};

/* A data register wrapped past 2^64. */
struct vpmu_overflow {
	unsigned int cpu;
	void *cpu_opaque;
	struct vpmu_task task; /* all zero unless the embedder has named it */
	uint16_t set;
	unsigned int pmd;
	uint64_t event_id;
	uint64_t last_reset; /* the value from which the register set out */
	uint64_t period; /* the events that this stands for: one jump may span several periods */
	unsigned int recorded_count;
	const uint64_t *recorded; /* the registers in its record mask, in ascending order */
};

struct vpmu_context_config {
	uint32_t size;
	enum vpmu_context_mode mode;
	/* Optional: only the hardware registers that this PMU has exist. Otherwise all do. */
	const struct vpmu_model *model;
	uint64_t seed; /* for randomised periods */

	/* The callbacks run on the vCPU's thread, and may use the context but not the vCPU. */
	void *opaque;
	/* Required for sampling. Returns false if it can take no more, which masks the context. */
	bool (*sample)(void *opaque, const struct vpmu_overflow *overflow);
	/* Optional: an overflow of a register with VPMU_PMD_NOTIFY has masked the context. */
	void (*notify)(void *opaque, const struct vpmu_overflow *overflow);
};

/* Makes a detached context with one reference and an empty set 0. Returns NULL on failure. */
struct vpmu_context *vpmu_context_new(const struct vpmu_context_config *config,
				      struct vpmu_error *error);
struct vpmu_context *vpmu_context_ref(struct vpmu_context *context);
/* A machine holds references of its own. Accepts NULL. */
void vpmu_context_unref(struct vpmu_context *context);

/*
 * Programming. Adding or deleting a set or a register needs a context that is detached, and that
 * every vCPU has let go of. It forgets the subjects, but keeps the other registers' totals.
 */

enum vpmu_set_switch {
	VPMU_SWITCH_NEVER,
	VPMU_SWITCH_ON_TIME,
	VPMU_SWITCH_ON_OVERFLOW, /* see switch_after in struct vpmu_pmd_config */
};

struct vpmu_set_config {
	uint32_t size;
	enum vpmu_set_switch switching;
	uint64_t timeout_ns; /* of the subject's running time */
	bool explicit_next; /* otherwise sets take turns in ascending order */
	uint16_t next; /* need not exist until the context is attached */
};

/* For a set that exists, such as set 0, this starts it afresh with no registers. */
bool vpmu_context_add_set(struct vpmu_context *context, uint16_t set,
			  const struct vpmu_set_config *config, struct vpmu_error *error);
/* Set 0 cannot be deleted. */
bool vpmu_context_delete_set(struct vpmu_context *context, uint16_t set, struct vpmu_error *error);

/* Keep user, kernel and interrupt counts apart. On physical counters each part takes one. */
#define VPMU_PMC_SPLIT (1u << 0)

struct vpmu_pmc {
	uint32_t size;
	uint32_t flags;
	unsigned int pmd; /* the one that it drives: of its own kind, and driven by no other */
	/* For a software register, the events are bits numbered by enum vpmu_software_event. */
	struct vpmu_selector selector;
	/* For a hardware register: with the selector's events, these make a struct vpmu_sum. */
	struct vpmu_term terms[VPMU_MAX_TERMS];
};

bool vpmu_context_write_pmc(struct vpmu_context *context, uint16_t set, unsigned int pmc,
			    const struct vpmu_pmc *value, struct vpmu_error *error);

/* While counting, mask the context on overflow. Either way, call notify() when that happens. */
#define VPMU_PMD_NOTIFY (1u << 0)

/*
 * Every data register has 64 bits, so a period p is the value 2^64 - p. After an overflow that
 * gives a sample or counts toward a switch, the register and those in @reset get their short reset
 * values; if it masks the context, they get their long ones at the restart. Events past the
 * overflow count toward the next short period. Any other overflow just wraps.
 */
struct vpmu_pmd_config {
	uint32_t size;
	uint32_t flags;
	uint64_t short_reset;
	uint64_t long_reset;
	uint64_t random_mask; /* a random number under this mask lengthens each period */
	uint64_t event_id; /* the caller's own, for its samples */
	uint32_t switch_after; /* overflows; 0 for never */
	struct vpmu_register_mask record, reset; /* checked at attach */
};

/* These two also work on an attached context, for a register that it has. */
bool vpmu_context_configure_pmd(struct vpmu_context *context, uint16_t set, unsigned int pmd,
				const struct vpmu_pmd_config *config, struct vpmu_error *error);
/* Sets every subject's copy, and what new subjects start from. Leaves the counts alone. */
bool vpmu_context_write_pmd(struct vpmu_context *context, uint16_t set, unsigned int pmd,
			    uint64_t value, struct vpmu_error *error);

/* Running. */

#define VPMU_ATTACH_THREAD (1u << 0) /* the id names one thread, not a process */
#define VPMU_ATTACH_CHILDREN (1u << 1) /* also measure whatever it starts from now on */
#define VPMU_ATTACH_RESUME (1u << 2) /* keep the subjects: the guest has not run meanwhile */

/* Leaves the context stopped. @id is that of a living process or thread, or 0 for the whole VM. */
bool vpmu_context_attach(struct vpmu_context *context, struct vpmu_machine *machine, uint32_t id,
			 uint32_t flags, struct vpmu_error *error);
/* Does nothing if it is detached. */
void vpmu_context_detach(struct vpmu_context *context);

#define VPMU_CURRENT_SET (-1) /* each subject stays in the set that it has reached */
#define VPMU_START_AT_EXEC (1u << 0) /* not until one of its tasks starts a new program */

bool vpmu_context_start(struct vpmu_context *context, int set, uint32_t flags,
			struct vpmu_error *error);
void vpmu_context_stop(struct vpmu_context *context);
/* Unmasks the context. Fails if it is not masked. */
bool vpmu_context_restart(struct vpmu_context *context, struct vpmu_error *error);

/* Results. */

#define VPMU_ALL_CPUS (-1)

struct vpmu_reading {
	uint32_t size;
	uint64_t value; /* as written, plus every subject's events and resets */
	uint64_t overflows;

	/* These four are of the chosen vCPU. The parts are 0 without VPMU_PMC_SPLIT. */
	uint64_t count;
	uint64_t user, kernel, interrupt;

	/* An estimate of the count had its set always been active; 0 if that never was. */
	uint64_t scaled;
	uint64_t set_runs;
	uint64_t set_active_ns;
	uint64_t active_ns; /* of all sets, and while a source waited for its turn at a PMU */
};

/* Also fails, from then until the next attach, if a vCPU could not count all that it should. */
bool vpmu_context_read(struct vpmu_context *context, uint16_t set, unsigned int pmd, int cpu,
		       struct vpmu_reading *reading, struct vpmu_error *error);

struct vpmu_refusal {
	uint32_t size;
	unsigned int cpu, set, pmc;
	int error; /* what the source's open() returned */
	bool of_split; /* it counts the whole event, but not the parts of VPMU_PMC_SPLIT */
};

/* If reads fail because a vCPU's source has refused a PMC, gives the first such PMC. */
bool vpmu_context_refusal(struct vpmu_context *context, struct vpmu_refusal *refusal);

/*
 * A context's programming, totals and subjects as an opaque blob, which any later release loads on
 * any host. Returns its size, and writes it if that is at most @capacity. Returns 0 for a context
 * that cannot be read, or that would take 4 GiB.
 */
size_t vpmu_context_save(struct vpmu_context *context, void *blob, size_t capacity);

/*
 * Makes a detached context from a blob, or returns NULL. The configuration's mode must be the saved
 * one, and its seed is not used. Totals come back as sums, and those of each vCPU start from 0.
 */
struct vpmu_context *vpmu_context_load(const struct vpmu_context_config *config, const void *blob,
				       size_t size, struct vpmu_error *error);

#endif
