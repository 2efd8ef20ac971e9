// SPDX-License-Identifier: MIT
#include <json.h>
#include "measure/libvirt.h"
#include "cli/util.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_object, json_object_put)

/* Returns what it printed. */
static char *virsh(const char *domain, const char *const *argv)
{
	g_autofree char *complaint = NULL;
	g_autoptr(GError) error = NULL;
	char *output;
	int status;

	if (!g_spawn_sync(NULL, (char **)argv, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, &output,
			  &complaint, &status, &error))
		die("--domain needs virsh: %s; install libvirt-clients", error->message);
	if (status)
		die("cannot reach the domain '%s': %s; check 'virsh list' and LIBVIRT_DEFAULT_URI",
		    domain, g_strdelimit(g_strstrip(complaint), "\n", ' '));
	return g_strchomp(output);
}

/* Another host's path might name one of this host's VMs. */
static void check_connection(const char *domain)
{
	g_autofree char *uri = virsh(domain, (const char *[]){ "virsh", "uri", NULL });

	if (!g_str_has_prefix(uri, "qemu:///") && !g_str_has_prefix(uri, "qemu+unix:///"))
		die("libvirt's connection '%s' is not to this host's QEMU; run vpmu where the domain runs",
		    uri);
}

/* @arguments are names and texts in turn, up to a NULL. Returns the whole reply. */
static json_object *ask(const char *domain, const char *command, const char *const *arguments)
{
	g_autoptr(json_object) request = json_object_new_object();
	json_object *members = json_object_new_object();
	g_autofree char *reply = NULL;

	for (; *arguments; arguments += 2)
		json_object_object_add(members, arguments[0], json_object_new_string(arguments[1]));
	json_object_object_add(request, "execute", json_object_new_string(command));
	json_object_object_add(request, "arguments", members);
	reply = virsh(domain, (const char *[]){ "virsh", "qemu-monitor-command", "--domain", domain,
						json_object_to_json_string(request), NULL });
	return json_tokener_parse(reply);
}

static const char *text_in(const json_object *object, const char *key)
{
	return json_object_get_string(json_object_object_get(object, key)) ?: "";
}

/* Of the first object in the returned list whose @key is @value, the text for @wanted. */
static char *look_up(const json_object *reply, const char *key, const char *value,
		     const char *wanted)
{
	json_object *list = json_object_object_get(reply, "return");
	size_t count =
		json_object_is_type(list, json_type_array) ? json_object_array_length(list) : 0;

	for (size_t i = 0; i < count; i++) {
		const json_object *entry = json_object_array_get_idx(list, i);

		if (g_str_equal(text_in(entry, key), value))
			return g_strdup(text_in(entry, wanted));
	}
	return NULL;
}

static char *find_socket(const char *domain)
{
	g_autoptr(json_object) objects =
		ask(domain, "qom-list", (const char *[]){ "path", "/objects", NULL });
	g_autofree char *id = look_up(objects, "type", "child<vpmu-monitor>", "name");
	g_autofree char *object = g_strconcat("/objects/", id, NULL);
	g_autoptr(json_object) path = NULL;

	if (!id)
		return NULL;
	path = ask(domain, "qom-get", (const char *[]){ "path", object, "property", "path", NULL });
	return g_strdup(text_in(path, "return"));
}

/* Beside libvirt's own socket: a confined QEMU may write there, and libvirt clears it away. */
static char *choose_path(const char *domain)
{
	g_autoptr(json_object) devices = ask(domain, "query-chardev", (const char *[]){ NULL });
	g_autofree char *address = look_up(devices, "label", "charmonitor", "filename");
	const char *start = address ? strchr(address, '/') : NULL;
	g_autofree char *directory = start ? g_path_get_dirname(start) : NULL;

	if (!directory)
		die("libvirt keeps no directory for '%s'; give its QEMU a vpmu-monitor object",
		    domain);
	return g_build_filename(directory, "vpmu.sock", NULL);
}

char *libvirt_socket(const char *domain)
{
	g_autoptr(json_object) reply = NULL;
	g_autofree char *chosen = NULL;
	char *path;

	check_connection(domain);
	path = find_socket(domain);
	if (path)
		return path;
	chosen = choose_path(domain);
	reply = ask(
		domain, "object-add",
		(const char *[]){ "qom-type", "vpmu-monitor", "id", "vpmu", "path", chosen, NULL });
	/* Another vpmu may have been quicker. */
	path = find_socket(domain);
	if (!path)
		die("cannot give '%s' a control socket: %s; make vpmu-qemu its emulator", domain,
		    text_in(json_object_object_get(reply, "error"), "desc"));
	return path;
}
