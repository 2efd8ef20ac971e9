// SPDX-License-Identifier: MIT
#include "base/error.h"
#include "measure/libvirt.h"
#include "vm/qmp.h"

/* Returns what it printed. */
static char *virsh(const char *domain, const char *const *argv, GError **error)
{
	g_autofree char *output = NULL, *complaint = NULL;
	g_autoptr(GError) cause = NULL;
	int status;

	if (!g_spawn_sync(NULL, (char **)argv, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, &output,
			  &complaint, &status, &cause))
		fail_with(error, "--domain needs virsh: %s; install libvirt-clients",
			  cause->message);
	else if (status)
		fail_with(
			error,
			"cannot reach the domain '%s': %s; check 'virsh list' and LIBVIRT_DEFAULT_URI",
			domain, g_strdelimit(g_strstrip(complaint), "\n", ' '));
	else
		return g_strchomp(g_steal_pointer(&output));
	return NULL;
}

/* Another host's path might name one of this host's VMs. */
static bool check_connection(const char *domain, GError **error)
{
	g_autofree char *uri = virsh(domain, (const char *[]){ "virsh", "uri", NULL }, error);

	if (!uri)
		return false;
	return g_str_has_prefix(uri, "qemu:///") || g_str_has_prefix(uri, "qemu+unix:///") ||
	       fail_with(
		       error,
		       "libvirt's connection '%s' is not to this host's QEMU; run vpmu where the domain runs",
		       uri);
}

/* As qmp_execute(). */
static json_object *execute(const char *domain, const char *command, const char *const *arguments,
			    GError **error)
{
	g_autofree char *request = qmp_request(command, arguments);
	const char *argv[] = { "virsh", "qemu-monitor-command", "--domain", domain, request, NULL };
	g_autofree char *reply = virsh(domain, argv, error);
	json_object *result = reply ? qmp_result(reply, error) : NULL;

	if (reply && !result)
		g_prefix_error(error, "cannot give '%s' a control socket: ", domain);
	return result;
}

/* The first object in the list whose @key is @value, or NULL. */
static const json_object *find_entry(const json_object *list, const char *key, const char *value)
{
	size_t count =
		json_object_is_type(list, json_type_array) ? json_object_array_length(list) : 0;

	for (size_t i = 0; i < count; i++)
		if (g_str_equal(qmp_text(json_object_array_get_idx(list, i), key), value))
			return json_object_array_get_idx(list, i);
	return NULL;
}

/* Sets *@path to NULL if the domain has none. */
static bool find_socket(const char *domain, char **path, GError **error)
{
	g_autoptr(json_object) objects =
		execute(domain, "qom-list", QMP_ARGUMENTS("path", "/objects"), error);
	const json_object *monitor = find_entry(objects, "type", "child<vpmu-monitor>");
	g_autofree char *object = g_strconcat("/objects/", qmp_text(monitor, "name"), NULL);
	g_autoptr(json_object) text = NULL;

	*path = NULL;
	if (!monitor)
		return objects;
	text = execute(domain, "qom-get", QMP_ARGUMENTS("path", object, "property", "path"), error);
	*path = g_strdup(json_object_get_string(text));
	return text;
}

/* Beside libvirt's own socket: a confined QEMU may write there, and libvirt clears it away. */
static char *choose_path(const char *domain, GError **error)
{
	g_autoptr(json_object) devices = execute(domain, "query-chardev", NULL, error);
	const char *start =
		strchr(qmp_text(find_entry(devices, "label", "charmonitor"), "filename"), '/');
	g_autofree char *directory = start ? g_path_get_dirname(start) : NULL;

	if (devices && !directory)
		fail_with(
			error,
			"libvirt keeps no directory for '%s'; give its QEMU a vpmu-monitor object",
			domain);
	return directory ? g_build_filename(directory, "vpmu.sock", NULL) : NULL;
}

static char *make_socket(const char *domain, GError **error)
{
	g_autofree char *chosen = choose_path(domain, error);
	g_autoptr(GError) refusal = NULL;
	char *path;

	if (!chosen)
		return NULL;
	json_object_put(execute(
		domain, "object-add",
		QMP_ARGUMENTS("qom-type", "vpmu-monitor", "id", "vpmu", "path", chosen), &refusal));
	if (!refusal)
		return g_steal_pointer(&chosen);
	/* Another vpmu may have been quicker. */
	if (find_socket(domain, &path, error) && !path)
		fail_with(error, "%s; make vpmu-qemu its emulator", refusal->message);
	return path;
}

char *libvirt_socket(const char *domain, GError **error)
{
	char *path;

	if (!check_connection(domain, error) || !find_socket(domain, &path, error))
		return NULL;
	return path ?: make_socket(domain, error);
}
