/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Lines for the user. They start with "vpmu: ", so that a parent can tell them from QEMU's own. */
#ifndef VPMU_QEMU_WARNINGS_H
#define VPMU_QEMU_WARNINGS_H

/* QEMU's status after a "vpmu: " line that says why it ends. */
#define EXIT_VPMU_FAILED 125

/* Callbacks of a PMU. The first needs a GuestPMU, and ends QEMU if that is strict. */
void warn_of_absent_event(void *opaque, const char *event);
void warn_of_wrong_count(void *opaque, const char *line);
void warn_once(void *opaque, const char *line);

/* Warns once. The guest goes on, but however it ends, QEMU's status is EXIT_VPMU_FAILED. */
void spoil_the_run(void *opaque, const char *line);

#endif
