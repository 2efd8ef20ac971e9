/* SPDX-License-Identifier: MIT */
/*
 * All that the vpmu command does differently for each kind of guest. Each folder beside this file
 * defines one descriptor, and arch/architectures.h lists them.
 */
#ifndef ARCH_ARCHITECTURE_H
#define ARCH_ARCHITECTURE_H

#include <glib.h>
#include <stdbool.h>
#include <vpmu/model.h>

#define MAX_ELF_MACHINES 2

struct linux_layout;
struct linux_query;

/* What a look at a kernel's file tells. */
struct image_facts {
	bool is_linux;
	const char *version; /* Linux's version string, within the file's bytes; or NULL */
	const char *cut_in; /* the part in which the file ends too early, or NULL */
};

/* An instruction that a process died of. */
struct illegal_instruction {
	const struct vpmu_model *model; /* whose CPU it ran on */
	bool kvm;
	bool is_32_bit;
	const uint8_t *code;
	size_t size; /* at least 1 */
};

/* How to find the caller of a function that has no unwinding table. */
enum frame_chain {
	CHAIN_OF_FRAME_POINTERS, /* to the caller's, with the return address after it */
	CHAIN_OF_STACK_POINTERS, /* to the caller's frame, whose third word is the return address */
};

/* Registers have DWARF's numbers here, which must be below this. */
#define MAX_DWARF_REGISTERS 66

struct calling_convention {
	unsigned int word_size;
	unsigned int general; /* how many such registers there are */
	const uint8_t *encoding_of; /* a register's index in a sample; NULL if that is its number */
	unsigned int sp, fp;
	unsigned int return_address;
	bool has_link_register; /* which a sample has after the general ones */
	enum frame_chain chain;
	struct {
		unsigned int ip, sp, fp;
	} signal_context; /* their offsets in a ucontext_t, where Go's frames are followed */
};

struct disassembly {
	unsigned int length; /* 0 if it is no instruction */
	uint64_t target; /* of a direct branch, or 0 */
	char text[128];
};

/* How to read a running Linux from outside. */
struct linux_port {
	const char *const *early_symbols; /* that come early in a list, up to a NULL */
	const char *system_call; /* a symbol that tells this Linux from all else */
	const char *anchor; /* the symbol whose address the monitor finds out for itself */
	uint64_t alignment; /* of the image's move at boot; 0 if it never moves */
	uint64_t image_base, modules_base; /* if it does, the start of the space for each */

	/* Adds its own part to a layout, after the part that all have. */
	void (*describe)(struct linux_query *query, struct linux_layout *layout);
	GBytes *(*read_vdso)(const struct linux_query *query); /* NULL if it is not found */
};

struct architecture {
	enum vpmu_architecture id;
	const char *name; /* for people */
	const char *machine; /* as uname gives it */
	uint16_t elf_machines[MAX_ELF_MACHINES];
	const char *debian_name;
	bool foreign; /* the host's own has KVM, and the host's programs */

	/* The machine. */
	const char *qemu; /* in bin/ */
	const char *qemu_machine;
	const char *cpu_properties;
	unsigned int memory_step_mib;
	unsigned int most_threads; /* in a core; 0 for any number */
	const char *exit_device; /* through which a kernel gives an exit status, or NULL */
	const char *crash_device; /* that tells a crash from a reset, or NULL if QEMU does */
	/* QEMU logs a crashed guest's last words after this, and what the guest did. Or NULL. */
	const char *last_words, *last_act;

	/* What it boots. */
	const char *images, *linux_images; /* for messages */
	/* Optional. Whether a file is a kernel in a format of its own, other than ELF. */
	bool (*inspect_image)(const uint8_t *bytes, size_t size, struct image_facts *facts);

	/* A Linux that runs a command. */
	const char *console;
	const char *kernel_args;
	/* Optional. Tells Linux the rate of the CPU's ticks, which for 0 are the host's. */
	void (*add_clock_args)(GString *command_line, guint khz);
	unsigned int least_linux_mib;
	bool has_ticks_of_its_own; /* Linux's clock can be sped up apart from its timers */
	bool has_bpf_security_hooks; /* in Debian's kernels */
	const char *const *modules; /* to load if the kernel has them, up to a NULL */

	/*
	 * Goes on from "'PROGRAM' died of the illegal instruction". Returns true if it is sure that
	 * the CPU lacks the instruction.
	 */
	bool (*explain_illegal)(GString *text, const struct illegal_instruction *illegal);

	/* Profiles and baselines. */
	const struct linux_port *linux_port;
	const struct calling_convention *convention, *convention_32; /* the second may be NULL */
	/* Optional. Returns the size of the PLT's stub here, and gives any slot that it uses. */
	size_t (*read_stub)(const uint8_t *code, size_t size, uint64_t address, uint64_t *slot);
	struct disassembly (*disassemble)(const uint8_t *code, size_t size, uint64_t address,
					  bool is_32_bit);
	/* Optional. How many of a function's first bytes a call from its own file may skip. */
	size_t (*skipped_by_local_call)(const uint8_t *code, size_t size);
	bool follows_goroutines;
	uint64_t redefined_events; /* that vpmu 0.1.0 counted otherwise, besides stores */
};

/* Returns NULL past the last. */
const struct architecture *architecture_at(size_t index);

/* These return NULL if there is none. No PMU stands for the host's architecture. */
const struct architecture *architecture_with_id(uint64_t id);
const struct architecture *architecture_with_elf_machine(uint16_t machine);
const struct architecture *architecture_of(const struct vpmu_model *pmu);
const struct architecture *architecture_of_elf(const void *bytes, size_t size);
const struct architecture *architecture_of_file(const char *path);

/* As architecture_of(), but says why there is none. */
const struct architecture *architecture_require(const struct vpmu_model *pmu, GError **error);

#endif
