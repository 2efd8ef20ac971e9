/* SPDX-License-Identifier: MIT */
/* What the vpmu command and the guest's init agree on about the network. */
#ifndef AGENT_NETWORK_H
#define AGENT_NETWORK_H

#define JOB_NETWORK "network" /* there is one */
#define JOB_HOSTS "hosts" /* the text of HOSTS_FILE, unless the host has none to cover */
#define JOB_RESOLVER "resolver" /* the same for RESOLVER_FILE */

#define HOSTS_FILE "/etc/hosts"
#define RESOLVER_FILE "/etc/resolv.conf"

/* QEMU's defaults. */
#define NETWORK_MASK "255.255.255.0"
#define HOST_ADDRESS "10.0.2.2" /* the router, and the host's 127.0.0.1 */
#define RESOLVER_ADDRESS "10.0.2.3" /* the host's first IPv4 name server */
#define GUEST_ADDRESS "10.0.2.15"

/* For init. Does nothing unless the job has a network. */
void join_network(void);

#endif
