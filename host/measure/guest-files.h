/* SPDX-License-Identifier: MIT */
/* Finds the contents of the files that a guest has mapped. A name alone is never enough. */
#ifndef MEASURE_GUEST_FILES_H
#define MEASURE_GUEST_FILES_H

#include "monitor/protocol.h"
#include "profile/code.h"

struct guest_files {
	struct code *code;
	char *root; /* where the host has the guest's own programs, or NULL */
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

void guest_files_init(struct guest_files *files, struct code *code, bool shares_host_files);
void guest_files_set_vdso(struct guest_files *files, GBytes *image);

/* These take the monitor's messages, and return false for a senseless one. */
bool guest_files_begin(struct guest_files *files, const struct control_file *file, size_t size);
bool guest_files_add_page(struct guest_files *files, const struct control_file_page *page,
			  size_t size);

struct object *guest_files_object(struct guest_files *files, uint64_t id);

#endif
