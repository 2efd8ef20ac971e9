/* SPDX-License-Identifier: MIT */
/* What every command does when its guest has ended. */
#ifndef CLI_GUEST_OUTCOME_H
#define CLI_GUEST_OUTCOME_H

#include "vm/outcome.h"

/* Says why it failed, if it did, and keeps its kernel's symbols. Returns its wait status. */
int report_outcome(const struct vm_outcome *outcome);

#endif
