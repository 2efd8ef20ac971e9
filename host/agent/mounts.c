// SPDX-License-Identifier: MIT
#include <errno.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>
#include "agent/fail.h"
#include "agent/job.h"
#include "agent/mounts.h"
#include "agent/notifications.h"
#include "agent/problems.h"
#include "agent/protocol.h"
#include "agent/thrown-away.h"
#include "files/protocol.h"

/* Directories of the initramfs. */
#define VIEWS "/views"
#define HOST VIEWS "/0" /* READ_ONLY_VIEW */
#define GUEST "/guest" /* the root to be */
#define LAYERS "/layers"

struct path {
	char text[PATH_MAX + sizeof(GUEST "/")];
};

static struct path join(const char *directory, const char *rest)
{
	struct path path;

	if (snprintf(path.text, sizeof(path.text), "%s%s", directory, rest) >=
	    (int)sizeof(path.text))
		fail("the path of %s is too long for the guest; move it", rest);
	return path;
}

/* Leaves errors to the mount that follows. */
static void make_directories(const char *directory)
{
	struct path path = join(directory, "/");

	for (char *slash = path.text; (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(path.text, 0755);
		*slash = '/';
	}
}

static int try_mount(const char *source, const char *target, const char *type, unsigned long flags,
		     const char *options)
{
	if (!mount(source, target, type, flags, options))
		return 0;
	if (errno != ENOENT)
		return -1;
	make_directories(target);
	return mount(source, target, type, flags, options);
}

static void mount_new(const char *type, const char *source, const char *target, unsigned long flags,
		      const char *options)
{
	int result = try_mount(source, target, type, flags, options);

	if (result && (errno == ENODEV || !strcmp(target, HOST)))
		fail("the guest's kernel cannot mount %s (%s); " KERNEL_ADVICE, type,
		     strerror(errno));
	must(result, "mount %s on %s", type, target);
}

static void bind_mount(const char *source, const char *target)
{
	must(try_mount(source, target, NULL, MS_BIND | MS_REC, NULL), "bind %s to %s", source,
	     target);
}

void mount_kernel_filesystems(void)
{
	mount_new("proc", "proc", "/proc", 0, NULL);
	mount_new("sysfs", "sysfs", "/sys", 0, NULL);
	mount_new("devtmpfs", "devtmpfs", "/dev", 0, NULL);
	mount_new("devpts", "devpts", "/dev/pts", 0, "mode=620,ptmxmode=666");

	/* A kernel may lack these. */
	mount("debugfs", "/sys/kernel/debug", "debugfs", 0, "mode=755");
	mount("cgroup2", "/sys/fs/cgroup", "cgroup2", 0, NULL);

	must(symlink("/proc/self/fd", "/dev/fd"), "make /dev/fd");
	must(symlink("fd/0", "/dev/stdin"), "make /dev/stdin");
	must(symlink("fd/1", "/dev/stdout"), "make /dev/stdout");
	must(symlink("fd/2", "/dev/stderr"), "make /dev/stderr");
}

/* Relative names keep the user's path, with any commas and colons, out of the options. */
static void mount_overlay(const char *path, const char *source, const char *target)
{
	char layer[] = LAYERS "/XXXXXX";
	struct stat lower;

	must(mkdtemp(layer) ? chdir(layer) : -1, "make a layer for %s", path);
	bind_mount(join(VIEWS, source).text, "lower");
	must(stat("lower", &lower), "examine %s", path);
	make_directories("upper");
	make_directories("work");
	must(chown("upper", lower.st_uid, lower.st_gid), "set the owner of %s", path);
	must(chmod("upper", lower.st_mode & ALLPERMS), "set the mode of %s", path);
	mount_new("overlay", "overlay", target, 0,
		  "lowerdir=lower,upperdir=upper,workdir=work,redirect_dir=on");
}

static void mount_record(const char *record, const char *source)
{
	const char *path = record + 1;
	struct path target = join(GUEST, path);

	switch (record[0]) {
	case MOUNT_OVERLAY:
		mount_overlay(path, source, target.text);
		break;
	case MOUNT_REPORTED_OVERLAY:
		mount_overlay(path, source, target.text);
		watch_overlay(path);
		break;
	case MOUNT_PRIVATE:
		mount_new("tmpfs", "tmpfs", target.text, 0, "mode=1777");
		watch_tmpfs(target.text, path);
		break;
	default:
		bind_mount(join(VIEWS, source).text, target.text);
	}
}

static void mount_records(bool on_root)
{
	for (char *record = NULL, *source = NULL; (record = job_next(JOB_MOUNT, record));) {
		source = job_next(JOB_SOURCE, source);
		if (on_root == !strcmp(record + 1, "/"))
			mount_record(record, source);
	}
}

/* With the user's group, perf can read the tracepoints. A kernel may lack them. */
static void mount_tracing(void)
{
	char options[64];

	snprintf(options, sizeof(options), "mode=755,gid=%lu", job_number(JOB_GID));
	mount("tracefs", "/sys/kernel/tracing", "tracefs", 0, options);
}

static int mount_view(unsigned int view)
{
	char tag[32], path[32];

	snprintf(tag, sizeof(tag), VIEW_TAG, view);
	snprintf(path, sizeof(path), VIEWS "/%u", view);
	mount_new("virtiofs", tag, path, view == READ_ONLY_VIEW ? MS_RDONLY : 0, NULL);
	return adopt_view(view, path);
}

int mount_first_view(void)
{
	return mount_view(READ_ONLY_VIEW);
}

static void make_home(void)
{
	const char *home = job_next(JOB_HOME, NULL);

	if (!home)
		return;
	make_directories(join(GUEST, home).text);
	must(chown(join(GUEST, home).text, job_number(JOB_UID), job_number(JOB_GID)), "make %s",
	     home);
}

void enter_host_filesystem(void)
{
	mount_tracing();
	for (unsigned int view = READ_ONLY_VIEW + 1; view < job_number(JOB_VIEWS); view++)
		mount_view(view);
	start_notifications();
	mount_new("tmpfs", "tmpfs", LAYERS, 0, NULL);
	watch_tmpfs(LAYERS, "");

	mount_records(true);
	bind_mount("/proc", GUEST "/proc");
	bind_mount("/sys", GUEST "/sys");
	bind_mount("/dev", GUEST "/dev");
	mount_records(false);
	for (char *path = NULL; (path = job_next(JOB_PROGRAMS, path));)
		bind_mount(join(join(HOST, job_text(JOB_PROGRAM_ROOT)).text, path).text,
			   join(GUEST, path).text);
	make_home();

	/* A mere chroot would forbid user namespaces. */
	must(chdir(GUEST), "enter the new root");
	must(mount(".", "/", NULL, MS_MOVE, NULL), "move the new root");
	must(chroot("."), "change root");
}
