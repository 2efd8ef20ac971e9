// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <linux/limits.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>
#include "base/paths.h"
#include "base/signals.h"
#include "cli/draft.h"

#define ACL "system.posix_acl_access"

static char *spare_name(const char *directory)
{
	return g_strdup_printf("%s/vpmu-%08x%08x", directory, g_random_int(), g_random_int());
}

static int create(const char *name, mode_t mode)
{
	return open(name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
}

int draft_open(const char *path)
{
	g_autofree char *directory = g_path_get_dirname(path), *name = spare_name(directory);
	int draft = open(directory, O_RDWR | O_TMPFILE | O_CLOEXEC, 0666);

	if (draft >= 0 || errno != EOPNOTSUPP)
		return draft;
	/* As on NFS. It cannot be linked again, and so will be copied. */
	draft = create(name, 0666);
	if (draft >= 0)
		unlink(name);
	return draft;
}

/* As far as the user and the file system allow. */
static void adopt_permissions(int fd, const char *path)
{
	g_autofree char *acl = g_malloc(XATTR_SIZE_MAX);
	ssize_t acl_size = lgetxattr(path, ACL, acl, XATTR_SIZE_MAX);
	struct stat old;

	if (lstat(path, &old) || !S_ISREG(old.st_mode))
		return;
	if (acl_size > 0)
		fsetxattr(fd, ACL, acl, acl_size, 0);
	else
		fremovexattr(fd, ACL);
	/* What one group was allowed is not for another. */
	if (fchown(fd, old.st_uid, old.st_gid) && fchown(fd, -1, old.st_gid))
		old.st_mode &= ~S_IRWXG | (old.st_mode & S_IRWXO) << 3;
	fchmod(fd, old.st_mode & ACCESSPERMS);
}

static bool copy_contents(int from, int to)
{
	struct stat file;
	off_t done = 0;
	ssize_t length;

	while ((length = sendfile(to, from, &done, 1 << 30)) > 0)
		continue;
	if (!length && !fstat(from, &file))
		futimens(to, (struct timespec[]){ file.st_atim, file.st_mtim });
	return !length && !fsync(to);
}

static char *proc_name(int fd)
{
	return g_strdup_printf("/proc/self/fd/%d", fd);
}

/* @model is the file whose permissions it gets. */
static bool give_name(int draft, const char *name, const char *model)
{
	g_autofree char *self = proc_name(draft);
	struct stat file;
	bool copied;
	int copy, error;

	adopt_permissions(draft, model);
	if (fsync(draft) || fstat(draft, &file))
		return false;
	if (!linkat(AT_FDCWD, self, AT_FDCWD, name, AT_SYMLINK_FOLLOW))
		return true;
	copy = create(name, file.st_mode & ACCESSPERMS);
	if (copy < 0)
		return false;
	adopt_permissions(copy, model);
	copied = copy_contents(draft, copy) && dup3(copy, draft, O_CLOEXEC) >= 0;
	error = errno;
	close(copy);
	if (!copied)
		unlink(name);
	errno = error;
	return copied;
}

/* Where two names cannot be exchanged, @second is missing for a moment. */
static bool exchange(const char *first, const char *second)
{
	g_autofree char *directory = g_path_get_dirname(first), *aside = spare_name(directory);
	int error;

	if (!renameat2(AT_FDCWD, first, AT_FDCWD, second, RENAME_EXCHANGE))
		return true;
	if (errno != EINVAL || rename(second, aside))
		return false;
	if (!rename(first, second)) {
		rename(aside, first);
		return true;
	}
	error = errno;
	rename(aside, second);
	errno = error;
	return false;
}

/* The backup goes last, as that step alone cannot be undone. */
static bool rotate(const char *name, const char *path, const char *backup)
{
	struct stat old;
	int error;

	if (!backup || lstat(path, &old) || !S_ISREG(old.st_mode) || !old.st_size)
		return !rename(name, path);
	if (!exchange(name, path))
		return false;
	if (!rename(name, backup))
		return true;
	error = errno;
	rename(name, path);
	errno = error;
	return false;
}

bool draft_install(int draft, const char *path, const char *backup)
{
	g_autofree char *directory = g_path_get_dirname(path), *name = spare_name(directory);
	g_autofree char *self = proc_name(draft);
	sigset_t ending = ending_signals(), old_mask;
	bool installed;
	int error;

	/* A second Ctrl-C must not come between the steps. */
	pthread_sigmask(SIG_BLOCK, &ending, &old_mask);
	installed = give_name(draft, name, path) && rotate(name, path, backup);
	error = errno;
	/*
	 * A rename between two links to one file leaves both. A step that was not undone leaves
	 * the old file.
	 */
	if (installed || is_same_file(name, self))
		unlink(name);
	pthread_sigmask(SIG_SETMASK, &old_mask, NULL);
	errno = error;
	return installed;
}

char *draft_rescue(int draft, const char *path)
{
	g_autofree char *beside = g_path_get_dirname(path);
	const char *const directories[] = { beside, g_get_tmp_dir() };

	for (size_t i = 0; i < G_N_ELEMENTS(directories); i++) {
		g_autofree char *name = spare_name(directories[i]);

		if (give_name(draft, name, path))
			return g_steal_pointer(&name);
	}
	return NULL;
}
