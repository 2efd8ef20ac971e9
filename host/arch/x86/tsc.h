/* SPDX-License-Identifier: MIT */
/* Tells Linux the rate of its time-stamp counter. */
#ifndef ARCH_X86_TSC_H
#define ARCH_X86_TSC_H

#include <glib.h>

void x86_add_tsc_rate(GString *command_line, guint khz);

#endif
