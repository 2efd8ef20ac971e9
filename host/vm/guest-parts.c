// SPDX-License-Identifier: MIT
#include <errno.h>
#include <signal.h>
#include "base/error.h"
#include "base/paths.h"
#include "vm/guest-parts.h"

char *qemu_path(const struct architecture *architecture)
{
	g_autofree char *relative = g_build_filename("bin", architecture->qemu, NULL);

	return installed_path(relative);
}

const char *cure_for_missing_part(const struct architecture *architecture)
{
	return architecture->foreign ?
		       "run make to build it, or add vpmu's archive for that architecture" :
		       "run make to build it, or unpack vpmu's archive again";
}

char *built_guest_part(const struct architecture *architecture, const char *part)
{
	g_autofree char *relative = g_build_filename(
		"share/vpmu", architecture->foreign ? architecture->debian_name : "", part, NULL);

	return installed_path(relative);
}

char *guest_part(const struct architecture *architecture, const char *part, GError **error)
{
	g_autofree char *built = built_guest_part(architecture, part), *cached = NULL;
	g_autofree char *script = installed_path("share/vpmu/scripts/fetch-guest");
	const char *argv[] = { script, architecture->debian_name, part, NULL };
	g_autoptr(GError) cause = NULL;
	int status;

	if (g_file_test(built, G_FILE_TEST_EXISTS))
		return g_steal_pointer(&built);
	/* If our parent left it ignored, there would be no status to wait for. */
	signal(SIGCHLD, SIG_DFL);
	if (!g_spawn_sync(NULL, (char **)argv, NULL, G_SPAWN_DEFAULT, NULL, NULL, &cached, NULL,
			  &status, &cause))
		fail_with(error, "%s; %s", cause->message, cure_for_missing_part(architecture));
	else if (status)
		fail_with(
			error,
			"cannot fetch the %s guest's %s from Debian; check apt's mirror, and that the cache (VPMU_CACHE) is writable",
			architecture->name, part);
	else
		return g_strchomp(g_steal_pointer(&cached));
	return NULL;
}

char *guest_root(const struct architecture *architecture, GError **error)
{
	g_autofree char *root = guest_part(architecture, "root", error);
	char *real = root ? realpath(root, NULL) : NULL;

	if (root && !real)
		fail_with(error, "cannot reach %s: %s; check its permissions", root,
			  g_strerror(errno));
	return real;
}
