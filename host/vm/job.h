/* SPDX-License-Identifier: MIT */
/* What the guest's init is told. */
#ifndef VM_JOB_H
#define VM_JOB_H

#include "vm/config.h"

/* What execvp() searches without a PATH. */
#define DEFAULT_PATH "/bin:/usr/bin"

/* The job is a GString of records: see JOB_FILE. */
void job_add(GString *job, const char *key, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Takes over @env, and sets each NAME=VALUE in it. */
char **environment_with(char **env, const GPtrArray *variables);
char **job_environment(const struct vm_config *config);

/* By the guest's PATH, which need not be ours. Returns NULL if it is not there. */
char *job_find_program(const struct vm_config *config, const char *name);

/* Describes a command, and the identity, environment and settings to run it with. */
GString *job_new(const struct vm_config *config, char *const *command, char **env, GError **error);

#endif
