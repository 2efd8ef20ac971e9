/* SPDX-License-Identifier: MIT */
/* What the guest's init is told, and the initramfs that takes it there. */
#ifndef VM_JOB_H
#define VM_JOB_H

#include "vm/kernel.h"

/* The job is a GString of records: see JOB_FILE. */
void job_add(GString *job, const char *key, const char *format, ...) G_GNUC_PRINTF(3, 4);

char **job_environment(const struct vm_config *config);

/* Describes a command, and the identity, environment and settings to run it with. */
GString *job_new(const struct vm_config *config, char *const *command, char **env);

/* What the file server is to offer: see files/protocol.h. */
struct shares {
	GPtrArray *views, *writable, *overlaid;
};

/* Adds the working directory and the mounts. */
struct shares job_add_mounts(GString *job, const struct vm_config *config, char **env);
void shares_free(struct shares shares);

/* Adds process ids that no other guest is using. They are this one's until the result is closed. */
int job_add_pids(GString *job);

/* Returns a file in memory that holds init, the kernel's modules, the job and any input. */
int initramfs_create(const struct kernel *kernel, GString *job, const GString *input);

#endif
