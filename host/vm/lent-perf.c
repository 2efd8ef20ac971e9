// SPDX-License-Identifier: MIT
#include "base/paths.h"
#include "vm/job.h"
#include "vm/lent-perf.h"

char *lent_perf_directory(const struct vm_config *config)
{
	g_autofree char *own = installed_path("share/vpmu/perf/bin/perf");
	g_autofree char *hosts = job_find_program(config, "perf");

	/* Ubuntu's is a script that looks for the build of the running kernel, and finds none. */
	if (architecture_of(config->pmu)->foreign || (hosts && architecture_of_file(hosts)))
		return NULL;
	/* PATH cannot hold a name with a colon. */
	return file_problem(own) || strchr(own, ':') ? NULL : g_path_get_dirname(own);
}

char **lend_perf(const struct vm_config *config, char *const *command, char **env, char **files)
{
	/* A repeatable run's counts depend on its variables, which must not follow the host. */
	bool may_change_path = !config->deterministic || g_str_equal(*command, "perf");
	g_autofree char *directory = may_change_path ? lent_perf_directory(config) : NULL;
	g_autofree char *path = NULL;

	if (!directory)
		return env;
	*files = g_path_get_dirname(directory);
	path = g_strconcat(directory, ":", g_environ_getenv(env, "PATH") ?: DEFAULT_PATH, NULL);
	return g_environ_setenv(env, "PATH", path, TRUE);
}
