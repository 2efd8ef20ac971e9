// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>
#include "base/compare.h"
#include "base/paths.h"
#include "base/text.h"
#include "vm/guest-parts.h"
#include "vm/migration.h"
#include "vm/snapshot.h"

/* Each takes 80 to 140 MB of disk. */
#define MAX_SNAPSHOTS 8
/* Longer than a guest may take to boot. */
#define STALE_SECONDS 600

/* Whoever asks for these wants to see or to change the boot itself. */
static bool may_skip_boot(const struct vm_config *config)
{
	return !config->cold_boot && !config->verbose &&
	       (!config->icount || config->deterministic) && !config->kvm &&
	       !config->control_socket && !config->cpu_properties->len && !config->qemu_args->len;
}

static void add_text(GChecksum *sum, const char *text)
{
	g_checksum_update(sum, (const guchar *)text, (gssize)strlen(text) + 1);
}

static void add_texts(GChecksum *sum, const GPtrArray *texts)
{
	for (guint i = 0; i < texts->len; i++)
		add_text(sum, texts->pdata[i]);
}

/* Unlike the time of modification, that of change cannot be put back. */
static void add_file(GChecksum *sum, const char *path)
{
	struct stat file = { 0 };
	g_autofree char *text = NULL;

	stat(path, &file);
	text = g_strdup_printf("%s %ju %jd %jd.%ld", path, (uintmax_t)file.st_ino,
			       (intmax_t)file.st_size, (intmax_t)file.st_ctim.tv_sec,
			       file.st_ctim.tv_nsec);
	add_text(sum, text);
}

static char *name_for(const struct qemu *qemu, const struct kernel *kernel, unsigned int views)
{
	g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
	g_autoptr(GPtrArray) machine = qemu_machine_args(qemu->config);
	g_autofree char *init = built_guest_part(kernel->architecture, "init");
	g_autofree char *library = installed_path("lib/libvpmu.so.0");
	g_autofree char *host_boot = NULL;

	/* The guest has measured the host's TSC. This also leaves behind what a crash cut short. */
	if (!g_file_get_contents("/proc/sys/kernel/random/boot_id", &host_boot, NULL, NULL))
		return NULL;
	strings_add(machine, "%s %u %d %d %s", host_boot, views, qemu->config->network,
		    qemu->config->zero_absent_events, qemu->config->kernel);
	add_texts(sum, machine);
	add_texts(sum, qemu->config->kernel_args);
	add_file(sum, "/proc/self/exe");
	add_file(sum, library);
	add_file(sum, machine->pdata[0]);
	add_file(sum, init);
	add_file(sum, kernel->image);
	for (guint i = 0; i < kernel->modules->len; i++)
		add_file(sum, kernel->modules->pdata[i]);
	return g_strdup(g_checksum_get_string(sum));
}

/* A snapshot is code that gets the user's files, so nobody else may have written it. */
static char *own_directory(void)
{
	const char *cache = g_getenv("VPMU_CACHE");
	g_autofree char *name = g_strdup_printf("snapshots-%u", geteuid());
	g_autofree char *path =
		cache && *cache ? g_build_filename(cache, name, NULL) :
				  g_build_filename(g_get_user_cache_dir(), "vpmu", name, NULL);
	g_autofree char *parent = g_path_get_dirname(path);
	struct stat directory;

	g_mkdir_with_parents(parent, 0777);
	mkdir(path, 0700);
	if (lstat(path, &directory) || !S_ISDIR(directory.st_mode) ||
	    directory.st_uid != geteuid() || (directory.st_mode & (S_IWGRP | S_IWOTH)))
		return NULL;
	return g_steal_pointer(&path);
}

static bool resume(struct qemu *qemu, const char *path)
{
	int file = open(path, O_RDONLY | O_CLOEXEC);

	if (file < 0)
		return false;
	futimens(file, NULL);
	qemu_inherit(qemu, file);
	qemu_option(qemu->args, "-incoming", "file:/proc/self/fd/%d", file);
	return true;
}

static bool prepare_to_take(struct snapshot *snapshot, struct qemu *qemu)
{
	struct rlimit size;

	/* Past such a limit, QEMU would be killed. */
	if (getrlimit(RLIMIT_FSIZE, &size) || size.rlim_cur != RLIM_INFINITY)
		return false;
	snapshot->partial_path = g_strconcat(snapshot->path, ".XXXXXX", NULL);
	snapshot->file = g_mkstemp_full(snapshot->partial_path, O_RDWR | O_CLOEXEC, 0600);
	if (snapshot->file < 0) {
		g_clear_pointer(&snapshot->partial_path, g_free);
		return false;
	}
	qemu_inherit(qemu, snapshot->file);
	qemu->needs_qmp = true;
	qemu_option(qemu->args, "-global", "migration.x-max-bandwidth=1T");
	return true;
}

struct snapshot *snapshot_prepare(struct qemu *qemu, const struct kernel *kernel,
				  unsigned int views)
{
	g_autofree char *directory = may_skip_boot(qemu->config) ? own_directory() : NULL;
	g_autofree char *name = directory ? name_for(qemu, kernel, views) : NULL;
	struct snapshot *snapshot;

	if (!name)
		return NULL;
	snapshot = g_new0(struct snapshot, 1);
	snapshot->path = g_build_filename(directory, name, NULL);
	/* So that the snapshot does not say that the guest was stopped for it. */
	qemu_option(qemu->args, "-global", "migration.store-global-state=off");
	/* Unused memory is then a hole in the file, and takes no time to resume. */
	qemu_option(qemu->args, "-global", "migration.mapped-ram=on");
	snapshot->resumed = resume(qemu, snapshot->path);
	if (!snapshot->resumed && !prepare_to_take(snapshot, qemu))
		g_clear_pointer(&snapshot, snapshot_free);
	return snapshot;
}

struct aged_file {
	time_t used;
	char *path;
};

static int latest_first(const void *a, const void *b)
{
	const struct aged_file *first = a, *second = b;

	return COMPARE(second->used, first->used);
}

/* A run that has one open keeps it. */
static void remove_least_used(const char *newest)
{
	g_autofree char *directory = g_path_get_dirname(newest);
	g_autoptr(GArray) files = g_array_new(FALSE, FALSE, sizeof(struct aged_file));
	g_autoptr(GDir) entries = g_dir_open(directory, 0, NULL);
	g_autoptr(GPtrArray) paths = strings_new();
	const char *name;

	while (entries && (name = g_dir_read_name(entries))) {
		char *path = g_build_filename(directory, name, NULL);
		struct stat file;

		g_ptr_array_add(paths, path);
		/* An empty one is for a guest that is still booting. */
		if (!lstat(path, &file) && !g_str_equal(path, newest) &&
		    (file.st_size || file.st_mtime < time(NULL) - STALE_SECONDS))
			g_array_append_vals(files, &(struct aged_file){ file.st_mtime, path }, 1);
	}
	g_array_sort(files, latest_first);
	for (guint i = MAX_SNAPSHOTS - 1; i < files->len; i++)
		unlink(g_array_index(files, struct aged_file, i).path);
}

void snapshot_take(struct snapshot *snapshot, struct qmp *qmp)
{
	bool saved = migration_save(qmp, snapshot->file, NULL);

	migration_resume(qmp);
	if (saved && !rename(snapshot->partial_path, snapshot->path))
		remove_least_used(snapshot->path);
	else
		unlink(snapshot->partial_path);
	g_clear_pointer(&snapshot->partial_path, g_free);
}

void snapshot_discard(const struct snapshot *snapshot)
{
	unlink(snapshot->path);
}

void snapshot_free(struct snapshot *snapshot)
{
	if (!snapshot)
		return;
	if (snapshot->partial_path)
		unlink(snapshot->partial_path);
	g_free(snapshot->partial_path);
	g_free(snapshot->path);
	g_free(snapshot);
}
