// SPDX-License-Identifier: MIT
#include <errno.h>
#include <unistd.h>
#include "output.h"
#include "util.h"

static _Noreturn void cannot_write(const char *path, int error)
{
	bool is_full = error == ENOSPC || error == EDQUOT || error == EFBIG;

	die("cannot write '%s': %s; %s", path, g_strerror(error),
	    is_full ? "free some space, or name a file elsewhere" : "name another file");
}

void output_check(const char *path)
{
	g_autofree char *directory = g_path_get_dirname(path);

	if (g_file_test(path, G_FILE_TEST_IS_DIR))
		cannot_write(path, EISDIR);
	if (access(path, W_OK) && (errno != ENOENT || !*path || access(directory, W_OK | X_OK)))
		cannot_write(path, errno);
}

FILE *output_open(const char *path)
{
	FILE *file = fopen(path, "we");

	if (!file)
		cannot_write(path, errno);
	/* Past 'ulimit -f', a write should fail as on a full disk. */
	signal(SIGXFSZ, SIG_IGN);
	return file;
}

void output_flush(FILE *file, const char *path)
{
	/* An earlier failure's cause is gone, but another try brings it back. */
	if (ferror(file))
		fputc(0, file);
	if (fflush(file))
		cannot_write(path, errno);
	if (ferror(file))
		cannot_write(path, EIO);
}

void output_close(FILE *file, const char *path)
{
	output_flush(file, path);
	if (fclose(file))
		cannot_write(path, errno);
}
