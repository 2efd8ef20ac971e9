/* SPDX-License-Identifier: MIT */
/* `vpmu doctor --selftest`: its report and its verdict. */
#ifndef CLI_DOCTOR_SELFTEST_H
#define CLI_DOCTOR_SELFTEST_H

#include "vm/config.h"

/* @options is how the user chose the guest, for the report. Returns a wait status. */
int doctor_selftest(const struct vm_config *config, char **options);

#endif
