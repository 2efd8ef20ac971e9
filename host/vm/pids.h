/* SPDX-License-Identifier: MIT */
/* Guests share /tmp with each other and the host, and programs name files there by their pid. */
#ifndef VM_PIDS_H
#define VM_PIDS_H

#include <glib.h>

/* Adds process ids that no other guest is using. They are this one's until the result is closed. */
int job_add_pids(GString *job);

#endif
