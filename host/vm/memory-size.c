// SPDX-License-Identifier: MIT
#include <sys/resource.h>
#include <unistd.h>
#include "vm/memory-size.h"

#define AMPLE_MEMORY_MIB 4096
#define NO_LIMIT G_MAXUINT64

/* The first group of the first line in the file that matches, or NULL. */
static char *find_in_file(const char *path, const char *pattern)
{
	g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
	g_autofree char *text = NULL;
	g_autoptr(GMatchInfo) match = NULL;

	if (!g_file_get_contents(path, &text, NULL, NULL) || !g_regex_match(regex, text, 0, &match))
		return NULL;
	return g_match_info_fetch(match, 1);
}

static guint64 limit_in(const char *directory, const char *file, const char *pattern)
{
	g_autofree char *path = g_build_filename(directory, file, NULL);
	g_autofree char *number = find_in_file(path, pattern);

	return number ? g_ascii_strtoull(number, NULL, 10) : NO_LIMIT;
}

/* This figure takes in the ancestors, even those that a container does not show. */
static guint64 v1_limit(const char *mount_point, const char *group)
{
	g_autofree char *directory = g_build_filename(mount_point, group, NULL);

	return limit_in(directory, "memory.stat", "^hierarchical_memory_limit ([0-9]+)$");
}

static guint64 v2_limit(const char *mount_point, const char *group)
{
	g_autofree char *directory = g_strconcat(mount_point, group, NULL);
	guint64 least = NO_LIMIT;

	for (char *end = strchr(directory, '\0'); end && end >= directory + strlen(mount_point);
	     end = strrchr(directory, '/')) {
		guint64 most, high;

		*end = '\0';
		most = limit_in(directory, "memory.max", "^([0-9]+)$");
		high = limit_in(directory, "memory.high", "^([0-9]+)$");
		least = MIN(least, MIN(most, high));
	}
	return least;
}

/* A container mounts only its own part of the hierarchy. NULL if the group is outside that. */
static const char *below(const char *root, const char *group)
{
	size_t length = g_str_equal(root, "/") ? 0 : strlen(root);

	if (!group || strncmp(group, root, length) != 0 || (group[length] && group[length] != '/'))
		return NULL;
	return group + length;
}

static guint64 cgroup_limit(void)
{
	g_autofree char *v1 =
		find_in_file("/proc/self/cgroup", "^[0-9]+:(?:[^:]*,)?memory(?:,[^:]*)?:(.*)$");
	g_autofree char *v2 = find_in_file("/proc/self/cgroup", "^0::(.*)$");
	g_autoptr(GRegex) mount = g_regex_new("^\\S+ \\S+ \\S+ (\\S+) (\\S+) .* - (cgroup2?) ",
					      G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
	g_autofree char *mounts = NULL;
	g_autoptr(GMatchInfo) match = NULL;
	guint64 least = NO_LIMIT;

	if (!g_file_get_contents("/proc/self/mountinfo", &mounts, NULL, NULL))
		return NO_LIMIT;
	for (g_regex_match(mount, mounts, 0, &match); g_match_info_matches(match);
	     g_match_info_next(match, NULL)) {
		g_auto(GStrv) fields = g_match_info_fetch_all(match);
		g_autofree char *root = g_strcompress(fields[1]);
		g_autofree char *mount_point = g_strcompress(fields[2]);
		bool is_v2 = g_str_equal(fields[3], "cgroup2");
		const char *group = below(root, is_v2 ? v2 : v1);
		guint64 limit =
			group ? (is_v2 ? v2_limit : v1_limit)(mount_point, group) : NO_LIMIT;

		least = MIN(least, limit);
	}
	return least;
}

/* QEMU reserves about as much again for translated code and its threads. */
static guint64 usable_address_space(int resource)
{
	struct rlimit limit;

	return getrlimit(resource, &limit) ? NO_LIMIT : limit.rlim_cur / 2;
}

/* Limits, and not what is free just now: each size has a snapshot of its own. */
guint64 memory_mib_available(void)
{
	const guint64 limits[] = { (guint64)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE),
				   cgroup_limit(), usable_address_space(RLIMIT_AS),
				   usable_address_space(RLIMIT_DATA) };
	guint64 least = NO_LIMIT;

	for (size_t i = 0; i < G_N_ELEMENTS(limits); i++)
		least = MIN(least, limits[i]);
	return least >> 20;
}

guint64 memory_mib_for_command(const struct vm_config *config)
{
	const struct architecture *architecture = architecture_of(config->pmu);
	guint64 mib;

	if (config->memory_mib)
		return config->memory_mib;
	if (config->deterministic)
		return FIXED_MEMORY_MIB;
	mib = memory_mib_available() / 2;
	mib -= mib % architecture->memory_step_mib;
	return CLAMP(mib, architecture->least_linux_mib, AMPLE_MEMORY_MIB);
}
