/* SPDX-License-Identifier: MIT */
/* The options of every subcommand that starts a guest. */
#ifndef CLI_VM_OPTIONS_H
#define CLI_VM_OPTIONS_H

#include "cli/options.h"
#include "vm/config.h"

/* The target of both is a struct vm_config. The second is for guests that run a command. */
extern const struct cli_option vm_options[], linux_options[];

/* Exits if the options contradict each other. @command is NULL for an image. */
void vm_options_check(struct vm_config *config, char *const *command);

/* Exits if any of linux_options was given. */
void refuse_linux_options(const struct vm_config *config);

#endif
