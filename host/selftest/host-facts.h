/* SPDX-License-Identifier: MIT */
/* What a bug report should say of the host. Each returns a line that is safe to print. */
#ifndef SELFTEST_HOST_FACTS_H
#define SELFTEST_HOST_FACTS_H

#include "vm/config.h"

char *host_cpu_text(void);
char *host_kernel_text(void);
char *host_paranoia_text(void);
/* Where this guest's counts come from, with "auto" resolved. */
char *host_source_text(const struct vm_config *config);

#endif
