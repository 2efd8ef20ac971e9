// SPDX-License-Identifier: MIT
#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include "agent/job.h"
#include "agent/jit-litter.h"

#define MAX_TEXT (256 << 10)

/* One of its files in /proc, as a single line. Returns NULL unless all of it could be read. */
static const char *text_of(pid_t pid, const char *name)
{
	static char text[MAX_TEXT];
	char path[64];
	FILE *file;
	size_t size;

	snprintf(path, sizeof(path), "/proc/%d/%s", pid, name);
	file = fopen(path, "re");
	if (!file)
		return NULL;
	size = fread(text, 1, sizeof(text) - 1, file);
	fclose(file);
	for (size_t i = 0; i < size; i++)
		if (!text[i])
			text[i] = '\n';
	text[size] = '\0';
	return size && size < sizeof(text) - 1 ? text : NULL;
}

/* A process that takes a title writes it over its arguments, and pads it with zeros. */
static bool is_node_with_its_arguments(const char *arguments)
{
	const char *end = strchrnul(arguments, '\n');
	const char *slash = memrchr(arguments, '/', end - arguments);
	const char *name = slash ? slash + 1 : arguments;

	return (!strncmp(name, "node\n", 5) || !strncmp(name, "nodejs\n", 7)) &&
	       !strstr(end, "\n\n");
}

/* V8 takes one dash as well as two. */
static bool asks_for_files(const char *arguments)
{
	return strstr(arguments, "-perf") || strstr(arguments, "-prof") ||
	       strstr(arguments, "-log");
}

/* Whether the job's setting has reached the process unchanged. */
static bool has_our_options(pid_t pid)
{
	static const char variable[] = "NODE_OPTIONS=";
	const char *environment = text_of(pid, "environ");

	for (char *setting = NULL; environment && (setting = job_next(JOB_PERF_MAPS, setting));) {
		const char *found = strstr(environment, setting);

		if (!strncmp(setting, variable, strlen(variable)) && found &&
		    found[strlen(setting)] == '\n')
			return true;
	}
	return false;
}

bool writes_for_vpmu_alone(pid_t pid)
{
	const char *arguments = text_of(pid, "cmdline");

	return arguments && is_node_with_its_arguments(arguments) && !asks_for_files(arguments) &&
	       has_our_options(pid);
}

void remove_v8_logs(pid_t pid)
{
	char path[PATH_MAX], pattern[64];
	DIR *descriptors;

	snprintf(path, sizeof(path), "/proc/%d/fd", pid);
	snprintf(pattern, sizeof(pattern), "*/isolate-0x*-%d-v8.log", pid);
	descriptors = opendir(path);
	if (!descriptors)
		return;
	for (const struct dirent *entry; (entry = readdir(descriptors));) {
		ssize_t length =
			readlinkat(dirfd(descriptors), entry->d_name, path, sizeof(path) - 1);

		path[length < 0 ? 0 : length] = '\0';
		if (!fnmatch(pattern, path, 0))
			unlink(path);
	}
	closedir(descriptors);
}
