/* SPDX-License-Identifier: MIT */
/* Gives a guest vpmu's own perf, where the host has none that would run there. */
#ifndef VM_LENT_PERF_H
#define VM_LENT_PERF_H

#include "vm/config.h"

/* The directory that holds it, or NULL if the guest is to use the host's. */
char *lent_perf_directory(const struct vm_config *config);

/*
 * Takes over @env, and puts that directory first in its PATH if the command is to have it. Then
 * *@files is set to the directory that the guest must see.
 */
char **lend_perf(const struct vm_config *config, char *const *command, char **env, char **files);

#endif
