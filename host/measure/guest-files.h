/* SPDX-License-Identifier: MIT */
/* Finds the contents of the files that a guest has mapped. A name alone is never enough. */
#ifndef MEASURE_GUEST_FILES_H
#define MEASURE_GUEST_FILES_H

#include "monitor/protocol.h"
#include "profile/code.h"
#include "vm/config.h"

struct guest_files {
	struct code *code;
	char *root; /* where the host has the guest's own programs, or NULL */
	const struct vm_config *config;
	bool shares_host_files;
	GPtrArray *offered; /* a struct elf_file for each that the user named */
	GHashTable *objects; /* by the monitor's id */
	GHashTable *by_content; /* by path and build id */
	GError *error; /* a copy has failed, so symbols may be missing; or NULL */

	/* The file whose pages are coming. */
	struct control_file *pending;
	struct control_file_page first_page;
	bool has_first_page;
	int copy;
	uint64_t copied;
};

bool guest_files_init(struct guest_files *files, struct code *code, const struct vm_config *config,
		      bool shares_host_files, GError **error);
void guest_files_set_vdso(struct guest_files *files, GBytes *image);

/* For CONTROL_FILE and CONTROL_FILE_PAGE. Returns false for a senseless one. */
bool guest_files_take(struct guest_files *files, enum control_type type, const void *payload,
		      size_t size);

struct object *guest_files_object(struct guest_files *files, uint64_t id);

#endif
