// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <stdio_ext.h>
#include <sys/stat.h>
#include <unistd.h>
#include "base/paths.h"
#include "base/signals.h"
#include "cli/claims.h"
#include "cli/draft.h"
#include "cli/output.h"
#include "cli/print.h"

static bool write_failed(const char *path, int cause, GError **error)
{
	bool is_full = cause == ENOSPC || cause == EDQUOT || cause == EFBIG;

	return fail_with(error, "cannot write '%s': %s; %s", path, g_strerror(cause),
			 is_full ? "free some space, or name a file elsewhere" :
				   "name another file");
}

static _Noreturn void cannot_write(const char *path, int cause)
{
	GError *error = NULL;

	write_failed(path, cause, &error);
	die_of(error);
}

static _Noreturn void cannot_replace(const char *path, const char *cause)
{
	die("cannot replace '%s' in one step, as %s; name a file elsewhere", path, cause);
}

static char *backup_name(const struct output *output)
{
	return output->keeps_old ? g_strconcat(output->target, ".old", NULL) : NULL;
}

/* What would make a rename fail, when the job is done. */
static void check_replaceable(const char *path)
{
	g_autofree char *directory = g_path_get_dirname(path);
	struct statx file;
	struct stat parent;
	uid_t user = geteuid();

	if (statx(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, STATX_TYPE | STATX_UID, &file)) {
		if (errno != ENOENT)
			cannot_write(path, errno);
		return;
	}
	if (S_ISDIR(file.stx_mode))
		cannot_replace(path, "it is a directory");
	if (file.stx_attributes & STATX_ATTR_MOUNT_ROOT)
		cannot_replace(path, "it is a mount point");
	if (access(directory, W_OK) || stat(directory, &parent))
		cannot_replace(path, "its directory is not writable");
	if ((parent.st_mode & S_ISVTX) && user && user != file.stx_uid && user != parent.st_uid)
		cannot_replace(path, "it is another user's, in a sticky directory");
}

static void prepare_draft(struct output *output, const char *option, const char *role)
{
	g_autofree char *backup = backup_name(output);

	claim_output(option, role, output->path);
	claim_output(option, "backup", backup);
	/* What is written there would go with the older file. */
	if (is_same_file(output->path, "/dev/stdout") || is_same_file(output->path, "/dev/stderr"))
		die("the %s '%s' would replace vpmu's own stdout or stderr; give %s another file",
		    role, output->path, option);
	check_replaceable(output->target);
	if (backup && output_would_replace(output))
		check_replaceable(backup);
	output->fd = draft_open(output->target);
	if (output->fd < 0)
		cannot_write(output->path, errno);
}

/* Opening it anew would empty the file, and write over what others put there. */
static void share_descriptor(struct output *output, int fd)
{
	if ((fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDONLY)
		cannot_write(output->path, EBADF);
	output->fd = must(fcntl(fd, F_DUPFD_CLOEXEC, 0), "share a file");
}

void output_prepare(struct output *output, const char *option, const char *role)
{
	const char *path = output->path;
	g_autofree char *target = follow_links(path);
	int descriptor = descriptor_named(target);
	struct stat file;
	bool exists = !stat(path, &file);

	if (!exists && (errno != ENOENT || !*path || descriptor >= 0))
		cannot_write(path, errno);
	output->fd = output->displaced = -1;
	/* Past 'ulimit -f', a write should fail as on a full disk. SIG_IGN would be inherited. */
	block_signal(SIGXFSZ);
	/* Another user's pipe, as under sudo, cannot be opened anew. */
	if (exists && descriptor >= 0 &&
	    (S_ISREG(file.st_mode) || S_ISSOCK(file.st_mode) || access(path, W_OK))) {
		claim_output(option, role, path);
		share_descriptor(output, descriptor);
	} else if (exists && (S_ISDIR(file.st_mode) || S_ISSOCK(file.st_mode))) {
		cannot_write(path, S_ISDIR(file.st_mode) ? EISDIR : ENXIO);
	} else if (exists && access(path, W_OK)) {
		cannot_write(path, errno);
	} else if (!exists || S_ISREG(file.st_mode)) {
		output->target = g_steal_pointer(&target);
		prepare_draft(output, option, role);
	}
}

bool output_would_replace(const struct output *output)
{
	return output->target && !access(output->target, F_OK);
}

/* If this fails, output_commit() tries again and says why. */
static void install_stream(struct output *output)
{
	output->displaced = open(output->target, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
	if (output->displaced >= 0 || errno == ENOENT)
		output->installed = draft_install(output->fd, output->target, NULL);
}

static ssize_t write_stream(void *cookie, const char *bytes, size_t size)
{
	struct output *output = cookie;
	bool is_first = output->target && !lseek(output->fd, 0, SEEK_CUR);

	for (size_t done = 0; done < size && !output->error;) {
		ssize_t length = write(output->fd, bytes + done, size - done);

		if (length < 0)
			output->error = errno;
		else
			done += length;
	}
	if (output->error)
		return 0;
	if (is_first)
		install_stream(output);
	return (ssize_t)size;
}

FILE *output_open(struct output *output, GError **error)
{
	if (output->file)
		return output->file;
	/* No sooner, as a FIFO waits for its reader. */
	if (output->fd < 0)
		output->fd = open(output->path, O_WRONLY | O_NOCTTY | O_CLOEXEC);
	if (output->fd >= 0 && output->is_stream)
		output->file =
			fopencookie(output, "w", (cookie_io_functions_t){ .write = write_stream });
	else if (output->fd >= 0)
		output->file = fdopen(output->fd, "w");
	if (!output->file)
		write_failed(output->path, errno, error);
	else if (output->is_stream && isatty(output->fd))
		setlinebuf(output->file);
	return output->file;
}

FILE *output_file(struct output *output)
{
	GError *error = NULL;
	FILE *file = output_open(output, &error);

	if (!file)
		die_of(error);
	return file;
}

bool output_flush(struct output *output, GError **error)
{
	FILE *file = output->file;

	/* An earlier failure's cause is gone, but another try brings it back. */
	if (ferror(file))
		fputc(0, file);
	if (fflush(file))
		return write_failed(output->path, output->error ?: errno, error);
	return !ferror(file) || write_failed(output->path, EIO, error);
}

static void install(const struct output *output, int draft, const char *backup)
{
	const char *cause, *rescued;

	if (draft_install(draft, output->target, backup))
		return;
	cause = g_strerror(errno);
	rescued = draft_rescue(draft, output->target);
	if (rescued)
		die("cannot put the result at '%s': %s; take it from '%s'", output->path, cause,
		    rescued);
	die("cannot put the result at '%s': %s; name a file elsewhere", output->path, cause);
}

static void close_file(struct output *output)
{
	if (fclose(g_steal_pointer(&output->file)) || (output->is_stream && close(output->fd)))
		cannot_write(output->path, errno);
}

void output_commit(struct output *output)
{
	g_autofree char *backup = output->target ? backup_name(output) : NULL;
	GError *error = NULL;

	if (!output_flush(output, &error))
		die_of(error);
	if (output->target && !output->installed)
		install(output, output->fd, backup);
	close_file(output);
}

void output_discard(struct output *output)
{
	if (!output->file)
		return;
	__fpurge(output->file);
	close_file(output);
	if (output->installed && output->displaced >= 0)
		install(output, output->displaced, NULL);
	else if (output->installed)
		unlink(output->target);
}
