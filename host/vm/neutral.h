/* SPDX-License-Identifier: MIT */
/*
 * A neutral run is a repeatable one that is also the same for any user, and wherever the project is
 * checked out. The file server does its part: see files/neutral.h.
 */
#ifndef VM_NEUTRAL_H
#define VM_NEUTRAL_H

#include "vm/config.h"

#define NEUTRAL_PLACES "/run"
#define NEUTRAL_CHECKOUT NEUTRAL_PLACES "/checkout"
#define NEUTRAL_HOME NEUTRAL_PLACES "/home"
#define NEUTRAL_HARNESS NEUTRAL_PLACES "/harness"

/* Makes it one. Unless it was given, finds the checkout for a command in that directory. */
bool neutral_settle(struct vm_config *config, char *const *command, const char *directory,
		    GError **error);

/* Of the guest's user, and of that user's group. */
unsigned int neutral_user(const struct vm_config *config);

/* In any other run these two only copy. The first also finds paths within a longer text. */
char *neutral_text(const struct vm_config *config, const char *text);
char *neutral_host_path(const struct vm_config *config, const char *guest_path);

#endif
