/* SPDX-License-Identifier: MIT */
/* The network of a guest that runs a command: --net and --publish. */
#ifndef VM_NETWORK_H
#define VM_NETWORK_H

#include "vm/qemu.h"

/* Takes the value of --publish. */
bool network_publish(struct vm_config *config, const char *ports, GError **error);

/* Adds the network, if there is to be one, to the machine and the job. Fails if a port is busy. */
bool network_add(struct qemu *qemu, GString *job, GError **error);

#endif
