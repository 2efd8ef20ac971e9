/* SPDX-License-Identifier: MIT */
/* All that the command does differently for each kind of guest. */
#ifndef ARCH_ARCHITECTURE_H
#define ARCH_ARCHITECTURE_H

#include <vpmu/model.h>
#include "cli/util.h"

struct architecture {
	enum vpmu_architecture id;
	const char *name; /* for people */
	const char *machine; /* as uname gives it */

	const char *qemu; /* in bin/ */
	const char *qemu_machine;
	const char *cpu_properties;
	unsigned int memory_step_mib;
	unsigned int most_threads; /* in a core; 0 for any number */
	unsigned int exit_port; /* 0 for none */

	const char *images, *linux_images; /* what it boots, for messages */
	uint16_t elf_machine;
	const char *console;
	const char *kernel_args; /* for a guest that runs a command */
	unsigned int least_linux_mib;

	/* Debian's name for it. NULL for the host's own, which has KVM and the host's programs. */
	const char *foreign;
};

/* For no PMU, the host's. Exits if no guest can have that PMU. */
const struct architecture *architecture_of(const struct vpmu_model *pmu);

/* QEMU's CPU to go with a PMU. */
const char *cpu_for(const struct vpmu_model *pmu);

/* What makes gcc and clang keep to the instructions that this CPU has when it is emulated. */
const char *compiler_option_for(const struct vpmu_model *pmu);

char *qemu_path(const struct architecture *architecture);

/* Where the build puts a part of the guest: "init", "kernels/SERIES" or, if foreign, "root". */
char *built_guest_part(const struct architecture *architecture, const char *part);
/* The same, but fetches a foreign kernel or root that is not there. Exits if it cannot. */
char *guest_part(const struct architecture *architecture, const char *part);

/* The directory that a foreign guest's programs come from, with no symbolic links. */
char *guest_root(const struct architecture *architecture);

/* Returns the architecture of an ELF file, or NULL if it is none of ours. */
const struct architecture *architecture_of_file(const char *path);

#endif
