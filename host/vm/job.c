// SPDX-License-Identifier: MIT
#include <signal.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>
#include "agent/protocol.h"
#include "base/error.h"
#include "base/paths.h"
#include "vm/job.h"
#include "vm/kvm-counting.h"
#include "vm/neutral.h"
#include "vm/observer.h"

#define CPU_TIME_SYSCTL "perf_cpu_time_max_percent="

void job_add(GString *job, const char *key, const char *format, ...)
{
	va_list args;

	g_string_append_printf(job, "%s=", key);
	va_start(args, format);
	g_string_append_vprintf(job, format, args);
	va_end(args);
	g_string_append_c(job, '\0');
}

static void add_identity(GString *job, const struct vm_config *config)
{
	bool is_ours = !config->root && !config->neutral;
	int count = is_ours ? getgroups(0, NULL) : 0;
	gid_t *groups = g_new(gid_t, count + 1);

	job_add(job, JOB_UID, "%u", is_ours ? geteuid() : neutral_user(config));
	job_add(job, JOB_GID, "%u", is_ours ? getegid() : neutral_user(config));
	if (count)
		count = getgroups(count, groups);
	for (int i = 0; i < count; i++)
		job_add(job, JOB_GROUP, "%u", groups[i]);
	g_free(groups);
}

static void add_inheritance(GString *job)
{
	static const int resources[] = { RLIMIT_CORE, RLIMIT_NOFILE, RLIMIT_STACK };
	mode_t mask = umask(0);
	struct sigaction action;
	struct rlimit limit;

	umask(mask);
	job_add(job, JOB_UMASK, "%u", mask);
	for (size_t i = 0; i < G_N_ELEMENTS(resources); i++)
		if (!getrlimit(resources[i], &limit))
			job_add(job, JOB_LIMIT, "%d %ju %ju", resources[i],
				(uintmax_t)limit.rlim_cur, (uintmax_t)limit.rlim_max);
	for (int number = 1; number < NSIG; number++)
		if (!sigaction(number, NULL, &action) && action.sa_handler == SIG_IGN)
			job_add(job, JOB_IGNORE, "%d", number);
}

/* Where only user mode can be counted, perf then asks for that by itself, as it does on the host.
 */
static int paranoia_for(const struct vm_config *config)
{
	struct vpmu_host_source *source =
		config->kvm && config->pmu ? trial_source(config, NULL) : NULL;
	int level = source_counts_only_user_mode(source) ? 2 : -1;

	vpmu_host_source_free(source);
	return level;
}

/* A leading '-' lets a kernel lack the setting. */
static void add_sysctls(GString *job, const struct vm_config *config)
{
	const GPtrArray *wanted = config->sysctls;
	bool cpu_time_set = false;

	job_add(job, JOB_SYSCTL, "-kernel.perf_event_paranoid=%d", paranoia_for(config));
	job_add(job, JOB_SYSCTL, "-kernel.kptr_restrict=0");
	job_add(job, JOB_SYSCTL, "-kernel.dmesg_restrict=0");
	/* Init learns from this which instruction a process died of. */
	job_add(job, JOB_SYSCTL, "-kernel.print-fatal-signals=1");
	for (guint i = 0; i < wanted->len; i++) {
		job_add(job, JOB_SYSCTL, "%s", (char *)wanted->pdata[i]);
		cpu_time_set |= strstr(wanted->pdata[i], CPU_TIME_SYSCTL) != NULL;
	}
	/*
	 * Emulated NMIs are slow, and Linux would answer by dropping samples and counts. This comes
	 * last because it locks perf_event_max_sample_rate.
	 */
	if (!cpu_time_set)
		job_add(job, JOB_SYSCTL, "-kernel." CPU_TIME_SYSCTL "0");
}

static bool add_seed(GString *job, GError **error)
{
	guint8 bytes[48];
	g_autofree char *text = NULL;

	if (!call_succeeded(getrandom(bytes, sizeof(bytes), 0), "get random numbers", error))
		return false;
	text = g_base64_encode(bytes, sizeof(bytes));
	job_add(job, JOB_SEED, "%s", text);
	return true;
}

/* What would otherwise come from the host's state, or from chance. */
static void add_constants(GString *job, unsigned int seed)
{
	job_add(job, JOB_HOSTNAME, "vpmu");
	job_add(job, JOB_UMASK, "%u", 0022);
	job_add(job, JOB_SEED, "%064u", seed);
	job_add(job, JOB_CLOCK, "%d", DETERMINISTIC_TIME);
}

static char **fixed_environment(const struct vm_config *config)
{
	static const char *const fixed[] = { "PATH=/usr/local/bin:/usr/bin:/bin", "LANG=C.UTF-8",
					     "TZ=UTC", NULL };

	return g_environ_setenv(g_strdupv((char **)fixed), "HOME",
				config->neutral ? NEUTRAL_HOME : g_get_home_dir(), TRUE);
}

char **environment_with(char **env, const GPtrArray *variables)
{
	for (guint i = 0; i < variables->len; i++) {
		g_auto(GStrv) parts = g_strsplit(variables->pdata[i], "=", 2);

		env = g_environ_setenv(env, parts[0], parts[1], TRUE);
	}
	return env;
}

char **job_environment(const struct vm_config *config)
{
	return environment_with(config->deterministic ? fixed_environment(config) : g_get_environ(),
				config->env);
}

char *job_find_program(const struct vm_config *config, const char *name)
{
	g_auto(GStrv) env = job_environment(config);
	const char *search = g_environ_getenv(env, "PATH");
	g_auto(GStrv) directories = g_strsplit(search ? search : DEFAULT_PATH, ":", -1);

	if (strchr(name, '/'))
		return g_strdup(name);
	for (char **directory = directories; *directory; directory++) {
		g_autofree char *path = g_build_filename(*directory, name, NULL);

		if (!file_problem(path) && !access(path, X_OK))
			return g_steal_pointer(&path);
	}
	return NULL;
}

static void add_texts(GString *job, const struct vm_config *config, const char *key,
		      char *const *texts)
{
	for (; *texts; texts++) {
		g_autofree char *text = neutral_text(config, *texts);

		job_add(job, key, "%s", text);
	}
}

GString *job_new(const struct vm_config *config, char *const *command, char **env, GError **error)
{
	GString *job = g_string_new(NULL);

	add_texts(job, config, JOB_ARG, command);
	add_texts(job, config, JOB_ENV, env);
	add_identity(job, config);
	if (config->variation.seed)
		job_add(job, JOB_SYSCTL, "kernel.randomize_va_space=2");
	add_sysctls(job, config);
	job_add(job, JOB_WARMUP, "%u", config->warmups);
	if (config->observer)
		job_add(job, JOB_HOLD, "%s", "");
	if (config->results)
		job_add(job, JOB_RESULTS, "%s", config->results);
	if (config->jit_settings)
		job_add(job, JOB_PERF_MAPS, "%s", "");
	for (guint i = 0; config->jit_settings && i < config->jit_settings->len; i++)
		job_add(job, JOB_PERF_MAPS, "%s", (char *)config->jit_settings->pdata[i]);
	if (config->deterministic) {
		add_constants(job, config->variation.seed);
		return job;
	}
	job_add(job, JOB_HOSTNAME, "%s", g_get_host_name());
	add_inheritance(job);
	if (add_seed(job, error))
		return job;
	g_string_free(job, TRUE);
	return NULL;
}
