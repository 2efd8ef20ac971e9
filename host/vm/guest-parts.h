/* SPDX-License-Identifier: MIT */
/* Where QEMU and the parts of a guest are, and fetching those that Debian has. */
#ifndef VM_GUEST_PARTS_H
#define VM_GUEST_PARTS_H

#include "arch/architecture.h"

char *qemu_path(const struct architecture *architecture);

/* What to tell the user about a part that is missing. */
const char *cure_for_missing_part(const struct architecture *architecture);

/* Where the build puts a guest's "init", "selftest", "kernels/SERIES" or, if foreign, "root". */
char *built_guest_part(const struct architecture *architecture, const char *part);
/* The same, but fetches a kernel or a root that is not there. */
char *guest_part(const struct architecture *architecture, const char *part, GError **error);

/* The directory that a foreign guest's programs come from, with no symbolic links. */
char *guest_root(const struct architecture *architecture, GError **error);

#endif
