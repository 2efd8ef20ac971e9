/* SPDX-License-Identifier: MIT */
/* Puts together the machine, the kernel and the job of a guest that runs a command. */
#ifndef VM_LINUX_MACHINE_H
#define VM_LINUX_MACHINE_H

#include "vm/snapshot.h"
#include "vm/terminal.h"

struct linux_machine {
	struct qemu qemu;
	struct terminal terminal;
	struct log console;
	int agent; /* our end of the channel to init, or -1 */
	int pids; /* holds its claim on them, or -1 */
	struct snapshot *snapshot; /* or NULL */
	int programs; /* a file in memory, for those that a neutral run opens; or -1 */
};

/* Leaves QEMU ready to start. Even after a failure, call linux_machine_free(). */
bool linux_machine_build(struct linux_machine *machine, const struct vm_config *config,
			 char *const *command, GError **error);
void linux_machine_free(struct linux_machine *machine);

#endif
