/* SPDX-License-Identifier: MIT */
/* Runs the self-test's program in a guest, and keeps all that is said meanwhile. */
#ifndef SELFTEST_GUEST_RUN_H
#define SELFTEST_GUEST_RUN_H

#include "vm/config.h"
#include "vm/outcome.h"

/* The two texts are untrusted. */
struct guest_run {
	struct vm_outcome outcome;
	GString *report; /* the program's output */
	GString *remarks; /* the guest's, QEMU's and our own; empty if they were shown, with -v */
};

/* Fails only if it could not even try. */
bool guest_run(struct guest_run *run, const struct vm_config *config, GError **error);

#endif
