// SPDX-License-Identifier: MIT
/* Joins QEMU's user-mode network. Its addresses are fixed, so there is no need for DHCP. */
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <net/if.h>
#include <net/route.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <unistd.h>
#include "agent/fail.h"
#include "agent/job.h"
#include "agent/network.h"
#include "agent/sysctl.h"

#define INTERFACE "eth0"
#define SCRATCH_FILE "/dev/vpmu-etc"

static struct sockaddr address_of(const char *text)
{
	union {
		struct sockaddr_in in;
		struct sockaddr any;
	} address = { .in = { .sin_family = AF_INET, .sin_addr.s_addr = inet_addr(text) } };

	return address.any;
}

static void raise_interface(int fd)
{
	struct ifreq address = { .ifr_name = INTERFACE, .ifr_addr = address_of(GUEST_ADDRESS) };
	struct ifreq mask = { .ifr_name = INTERFACE, .ifr_netmask = address_of(NETWORK_MASK) };
	struct ifreq up = { .ifr_name = INTERFACE, .ifr_flags = IFF_UP | IFF_MULTICAST };
	struct rtentry route = { .rt_dst = address_of("0.0.0.0"),
				 .rt_genmask = address_of("0.0.0.0"),
				 .rt_gateway = address_of(HOST_ADDRESS),
				 .rt_flags = RTF_UP | RTF_GATEWAY };

	must(ioctl(fd, SIOCSIFADDR, &address), "set the network address");
	must(ioctl(fd, SIOCSIFNETMASK, &mask), "set the network mask");
	must(ioctl(fd, SIOCSIFFLAGS, &up), "bring up " INTERFACE);
	must(ioctl(fd, SIOCADDRT, &route), "add the default route");
}

/* Unlike mount(), this covers a symbolic link itself, whose target in /run may be missing. */
static void cover_file(const char *path, const char *key)
{
	const char *text = job_next(key, NULL);
	int file, tree;

	if (!text)
		return;
	file = must(open(SCRATCH_FILE, O_WRONLY | O_CREAT, 0644), "make %s", path);
	must(dprintf(file, "%s", text), "write %s", path);
	tree = must(open_tree(AT_FDCWD, SCRATCH_FILE, OPEN_TREE_CLONE), "bind %s", path);
	must(move_mount(tree, "", AT_FDCWD, path, MOVE_MOUNT_F_EMPTY_PATH), "replace %s", path);
	unlink(SCRATCH_FILE);
	close(tree);
	close(file);
}

void join_network(void)
{
	int fd;

	if (!job_next(JOB_NETWORK, NULL))
		return;
	if (!if_nametoindex(INTERFACE))
		fail("the guest's kernel has no network driver; --net and --publish need CONFIG_VIRTIO_NET, built in or as a module");
	/* Published ports lead to 127.0.0.1, which reaches a server on that address or on all. */
	apply_sysctl("net.ipv4.conf." INTERFACE ".route_localnet=1");
	apply_sysctl("-net.ipv6.conf." INTERFACE ".disable_ipv6=1");
	fd = must(socket(AF_INET, SOCK_DGRAM, 0), "make a socket");
	raise_interface(fd);
	close(fd);
	cover_file(HOSTS_FILE, JOB_HOSTS);
	cover_file(RESOLVER_FILE, JOB_RESOLVER);
}
