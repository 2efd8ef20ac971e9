/* SPDX-License-Identifier: MIT */
/* The network of a guest that runs a command: --net and --publish. */
#ifndef VM_NETWORK_H
#define VM_NETWORK_H

#include "vm/qemu.h"

/* Takes the value of --publish. Exits if it is bad. */
void network_publish(struct vm_config *config, const char *ports);

/* Adds the network, if there is to be one, to the machine and the job. Exits if a port is busy. */
void network_add(struct qemu *qemu, GString *job);

#endif
