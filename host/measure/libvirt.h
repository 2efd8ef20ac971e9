/* SPDX-License-Identifier: MIT */
/* Reaches the VMs that libvirt runs, through virsh and its default connection. */
#ifndef MEASURE_LIBVIRT_H
#define MEASURE_LIBVIRT_H

#include <glib.h>

/* The path of a running domain's control socket, which is made if need be. */
char *libvirt_socket(const char *domain, GError **error);

#endif
