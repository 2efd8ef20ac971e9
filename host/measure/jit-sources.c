// SPDX-License-Identifier: MIT
#include <errno.h>
#include "agent/protocol.h"
#include "base/paths.h"
#include "base/read.h"
#include "measure/jit-sources.h"
#include "profile/names/jit-files.h"
#include "vm/job.h"

struct jit_file {
	char *path;
	uint32_t pid;
};

static const struct {
	const char *variable, *flags;
	const char *own_wish; /* with which the user has chosen already */
} runtimes[] = {
	{ "NODE_OPTIONS", "--perf-basic-prof --interpreted-frames-native-stack", "--perf" },
	/* Java writes its map at the end, so no code may have given its place to other code. */
	{ "JAVA_TOOL_OPTIONS",
	  "-XX:+IgnoreUnrecognizedVMOptions -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit "
	  "-XX:-MethodFlushing -XX:+PreserveFramePointer",
	  "PerfMap" },
};

void jit_sources_init(struct jit_sources *sources)
{
	*sources =
		(struct jit_sources){ .files = g_array_new(FALSE, FALSE, sizeof(struct jit_file)) };
}

void jit_sources_request(struct vm_config *config, bool adds_flags)
{
	g_auto(GStrv) env = job_environment(config);

	config->jit_settings = strings_new();
	for (size_t i = 0; adds_flags && i < G_N_ELEMENTS(runtimes); i++) {
		const char *own = g_environ_getenv(env, runtimes[i].variable);
		/* The user's come last, and so win. */
		g_autofree char *setting = g_strconcat(runtimes[i].variable, "=", runtimes[i].flags,
						       own ? " " : NULL, own, NULL);

		if (own && strstr(own, runtimes[i].own_wish))
			continue;
		strings_add(config->env, "%s", setting);
		strings_add(config->jit_settings, "%s", setting);
	}
}

/* The number in a name such as perf-123.map, or 0. */
static uint32_t pid_in(const char *path, const char *pattern)
{
	g_autofree char *name = g_path_get_basename(path);

	return g_regex_match_simple(pattern, name, G_REGEX_CASELESS, 0) ?
		       g_ascii_strtoull(strchr(name, '-') + 1, NULL, 10) :
		       0;
}

static uint32_t pid_of_map(const char *path)
{
	return pid_in(path, "^perf-[0-9]{1,7}\\.map$");
}

/* Returns NULL unless it is one. */
static FILE *open_jitdump(const char *path, uint32_t *pid)
{
	FILE *file = file_problem(path) ? NULL : fopen(path, "re");

	if (!file || jitdump_is(file, pid))
		return file;
	fclose(file);
	return NULL;
}

static uint32_t pid_of_jitdump(const char *path)
{
	uint32_t pid = 0;
	FILE *file = open_jitdump(path, &pid);

	if (file)
		fclose(file);
	return pid;
}

bool jit_sources_recognise(const char *path)
{
	return pid_of_map(path) || pid_of_jitdump(path);
}

static void add_file(struct jit_sources *sources, const char *path, uint32_t pid)
{
	struct jit_file file = { .pid = pid };

	for (guint i = 0; i < sources->files->len; i++) {
		const struct jit_file *known = &g_array_index(sources->files, struct jit_file, i);

		if (known->pid == pid && g_str_equal(known->path, path))
			return;
	}
	file.path = g_strdup(path);
	g_array_append_val(sources->files, file);
}

static bool read_perf_map(struct jit_code *jit, const char *path, uint32_t pid, GError **error)
{
	g_autoptr(GString) text = file_problem(path) ? NULL : read_at_most(path, MAX_PERF_MAPS + 1);
	size_t bad;

	if (!text)
		return fail_with(error, "%s", file_problem(path) ?: g_strerror(errno));
	if (text->len > MAX_PERF_MAPS)
		return fail_with(error, "it is larger than %u MB", MAX_PERF_MAPS >> 20);
	bad = perf_map_parse(jit, pid, 0, text->str, text->len);
	/* A name may have line breaks in it, and the last line may be unfinished. */
	return !bad || jit->pieces->len ||
	       fail_with(error, "line %zu is not 'START SIZE NAME'", bad);
}

bool jit_sources_add_given(struct jit_sources *sources, const char *path, GError **error)
{
	g_autoptr(GError) cause = NULL;
	uint32_t map_pid = pid_of_map(path);
	struct jit_code trial;

	jit_code_init(&trial);
	if (map_pid)
		read_perf_map(&trial, path, 0, &cause);
	jit_code_clear(&trial);
	if (cause)
		return fail_with(
			error, "cannot use the perf map '%s': %s; name one that a JIT has written",
			path, cause->message);
	add_file(sources, path, map_pid ?: pid_of_jitdump(path));
	return true;
}

void jit_sources_note_map(struct jit_sources *sources, uint32_t pid, const char *path)
{
	if (g_str_has_suffix(path, ".dump") && pid_in(path, "^jit-[0-9]+\\.dump$"))
		add_file(sources, path, pid);
}

static void read_parts(const struct jit_sources *sources, GBytes *perf_maps, struct jit_code *jit)
{
	size_t left;
	const char *at = g_bytes_get_data(perf_maps, &left);

	for (struct perf_map_part part; left >= sizeof(part);) {
		memcpy(&part, at, sizeof(part));
		if (part.size > left - sizeof(part))
			break;
		perf_map_parse(jit, part.pid, sources->boot_ns + part.monotonic_ns,
			       at + sizeof(part), part.size);
		at += sizeof(part) + part.size;
		left -= sizeof(part) + part.size;
	}
}

void jit_sources_read(const struct jit_sources *sources, GBytes *perf_maps, bool knows_pids,
		      struct jit_code *jit)
{
	if (perf_maps)
		read_parts(sources, perf_maps, jit);
	for (guint i = 0; i < sources->files->len; i++) {
		const struct jit_file *file = &g_array_index(sources->files, struct jit_file, i);
		uint32_t pid = knows_pids ? file->pid : 0;
		FILE *dump = open_jitdump(file->path, &(uint32_t){ 0 });
		g_autoptr(GError) error = NULL;

		if (dump) {
			jitdump_parse(jit, pid, sources->knows_clock ? &sources->boot_ns : NULL,
				      dump);
			fclose(dump);
		} else if (!pid_of_map(file->path) ||
			   !read_perf_map(jit, file->path, pid, &error)) {
			g_message("some JIT code has no names, as '%s' cannot be read: %s",
				  file->path,
				  error ? error->message : "the host has no such jitdump");
		}
	}
}
