/* SPDX-License-Identifier: MIT */
/* Reads lists such as "l1d=64K/4+l3=0", with plus signs or commas between their items. */
#ifndef VPMU_UARCH_CHANGES_H
#define VPMU_UARCH_CHANGES_H

#include <vpmu/pmu.h>

#define BLANKS " \t"

/* An item with no "=" has an empty value. */
typedef bool change_fn(void *target, const char *key, const char *value, struct vpmu_error *error);

/* Stops at the first change that fails. */
bool for_each_change(const char *changes, change_fn *apply, void *target, struct vpmu_error *error);

/* Cuts the blanks off both ends. */
char *trimmed(char *text);

/* A whole number with an optional K or M, and the blanks around it. It saturates. */
bool take_number(const char **text, uint32_t *number);

#endif
