/* SPDX-License-Identifier: MIT */
/* The files that this vpmu reads and writes. Each of these exits if one would replace another. */
#ifndef CLI_CLAIMS_H
#define CLI_CLAIMS_H

#include "vm/config.h"

/* @role is a noun for messages, such as "baseline". A NULL @path claims nothing. */
void claim_input(const char *role, const char *path);
void claim_output(const char *option, const char *role, const char *path);

/* The files that a guest is made from. One of @image and @command is NULL, or both are. */
void claim_guest(const struct vm_config *config, const char *image, char *const *command);

#endif
