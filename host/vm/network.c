// SPDX-License-Identifier: MIT
#include <arpa/inet.h>
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>
#include "agent/network.h"
#include "agent/protocol.h"
#include "base/error.h"
#include "vm/job.h"
#include "vm/network.h"

#define HOST_NAME "host.vpmu.internal"

static bool parse_port(const char *text, guint16 *port)
{
	guint64 number = 0;
	bool good = text && g_ascii_string_to_unsigned(text, 10, 1, G_MAXUINT16, &number, NULL);

	*port = number;
	return good;
}

bool network_publish(struct vm_config *config, const char *ports, GError **error)
{
	g_auto(GStrv) parts = g_strsplit(ports, ":", 2);
	struct published_port port;

	if (!parse_port(parts[0], &port.host) || !parse_port(parts[1] ?: parts[0], &port.guest))
		return fail_with(
			error,
			"bad --publish '%s'; give PORT or HOST-PORT:PORT, each from 1 to 65535",
			ports);
	for (guint i = 0; i < config->published->len; i++)
		if (g_array_index(config->published, struct published_port, i).host == port.host)
			return fail_with(
				error,
				"the host's port %u is published twice; give each --publish its own",
				port.host);
	g_array_append_val(config->published, port);
	config->network = true;
	return true;
}

/* QEMU would not say why it cannot listen. */
static bool check_port(struct published_port port, GError **error)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_port = htons(port.host),
				       .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	bool is_free;

	if (!call_succeeded(fd, "make a socket", error))
		return false;
	setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int));
	is_free = !bind(fd, (struct sockaddr *)&address, sizeof(address));
	if (!is_free)
		fail_with(
			error,
			"cannot listen on the host's port %u: %s; choose another with --publish HOST-PORT:%u",
			port.host, g_strerror(errno), port.guest);
	close(fd);
	return is_free;
}

/* NULL if the guest will have nothing to mount its own on. A dangling link will do for that. */
static char *read_to_cover(const char *path)
{
	struct stat file;
	char *text;

	if (lstat(path, &file))
		return NULL;
	return g_file_get_contents(path, &text, NULL, NULL) ? text : g_strdup("");
}

static void add_hosts(GString *job)
{
	/* A server that listened on "localhost" would take ::1, where no published port leads. */
	g_autoptr(GRegex) localhost6 = g_regex_new("^[ \t]*::1\\b.*?\\K[ \t]localhost(?!\\S)",
						   G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
	g_autofree char *hosts = read_to_cover(HOSTS_FILE);
	g_autofree char *edited = NULL;

	if (!hosts) {
		g_message("the host has no " HOSTS_FILE ", so for " HOST_NAME " use " HOST_ADDRESS);
		return;
	}
	edited = g_regex_replace_literal(localhost6, hosts, -1, 0, "", 0, NULL);
	job_add(job, JOB_HOSTS, "%s\n" HOST_ADDRESS " " HOST_NAME "\n", edited);
}

/* The address by which the guest reaches one of the host's name servers, or NULL. */
static const char *name_server_in_guest(const char *address, bool is_first)
{
	struct in_addr parsed;

	if (!inet_pton(AF_INET, address, &parsed))
		return NULL;
	if (is_first)
		return RESOLVER_ADDRESS;
	if (ntohl(parsed.s_addr) == INADDR_LOOPBACK)
		return HOST_ADDRESS;
	return ntohl(parsed.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET ? NULL : address;
}

static void add_resolver(GString *job)
{
	g_autofree char *original = read_to_cover(RESOLVER_FILE);
	g_auto(GStrv) lines = g_strsplit(original ?: "", "\n", 0);
	g_autoptr(GString) text = g_string_new(NULL);
	unsigned int named = 0, usable = 0;

	for (char **line = lines; *line; line++) {
		const char *server;
		char address[64];

		if (sscanf(*line, "nameserver %63s", address) != 1) {
			g_string_append_printf(text, "%s\n", *line);
			continue;
		}
		named++;
		server = name_server_in_guest(address, !usable);
		usable += server != NULL;
		if (server)
			g_string_append_printf(text, "nameserver %s\n", server);
	}
	/* With none, the C library asks its own machine. */
	if (!named)
		g_string_append(text, "nameserver " HOST_ADDRESS "\n");
	if (!original || (named && !usable))
		g_message("the guest has no DNS; it needs an IPv4 name server in " RESOLVER_FILE);
	if (original)
		job_add(job, JOB_RESOLVER, "%s", text->str);
}

bool network_add(struct qemu *qemu, GString *job, GError **error)
{
	const GArray *published = qemu->config->published;
	g_autoptr(GString) backend = g_string_new("user,id=net,ipv6=off");

	if (!qemu->config->network)
		return true;
	for (guint i = 0; i < published->len; i++) {
		struct published_port port = g_array_index(published, struct published_port, i);

		if (!check_port(port, error))
			return false;
		g_string_append_printf(backend, ",hostfwd=tcp:127.0.0.1:%u-127.0.0.1:%u", port.host,
				       port.guest);
	}
	qemu_option(qemu->args, "-netdev", "%s", backend->str);
	qemu_option(qemu->args, "-device", "virtio-net-pci,netdev=net,romfile=");
	job_add(job, JOB_NETWORK, "%s", "");
	add_hosts(job);
	add_resolver(job);
	return true;
}
