// SPDX-License-Identifier: MIT
#include <archive.h>
#include <archive_entry.h>
#include <unistd.h>
#include "agent/protocol.h"
#include "base/error.h"
#include "base/paths.h"
#include "vm/guest-parts.h"
#include "vm/initramfs.h"
#include "vm/job.h"

/* Undoes any compression, which the host does far faster than an emulated guest. */
static GString *read_unpacked(const char *path, const char *cure, GError **error)
{
	struct archive *file = archive_read_new();
	GString *content = g_string_new(NULL);
	struct archive_entry *entry;
	char block[65536];
	la_ssize_t length = -1;

	archive_read_support_filter_all(file);
	archive_read_support_format_raw(file);
	if (!archive_read_open_filename(file, path, sizeof(block)) &&
	    !archive_read_next_header(file, &entry))
		while ((length = archive_read_data(file, block, sizeof(block))) > 0)
			g_string_append_len(content, block, length);
	if (length < 0)
		fail_with(error, "cannot read %s: %s; %s", path,
			  file_problem(path) ? file_problem(path) : archive_error_string(file),
			  cure);
	archive_read_free(file);
	if (length >= 0)
		return content;
	g_string_free(content, TRUE);
	return NULL;
}

static bool check(struct archive *cpio, la_ssize_t result, GError **error)
{
	return result >= 0 ||
	       fail_with(
		       error,
		       "cannot build the initramfs: %s; check the host's free memory and 'ulimit -f'",
		       archive_error_string(cpio));
}

static bool add_file(struct archive *cpio, const char *path, const GString *content, GError **error)
{
	struct archive_entry *entry = archive_entry_new();
	int result;

	archive_entry_set_pathname(entry, path + 1);
	archive_entry_set_mode(entry, AE_IFREG | 0700);
	archive_entry_set_nlink(entry, 1);
	archive_entry_set_size(entry, (la_int64_t)content->len);
	result = archive_write_header(cpio, entry);
	archive_entry_free(entry);
	return check(cpio, result, error) &&
	       check(cpio, archive_write_data(cpio, content->str, content->len), error);
}

static bool add_init(struct archive *cpio, const struct kernel *kernel, GError **error)
{
	g_autofree char *path = built_guest_part(kernel->architecture, "init");
	g_autoptr(GString) init =
		read_unpacked(path, cure_for_missing_part(kernel->architecture), error);

	return init && add_file(cpio, "/init", init, error);
}

static bool add_module(struct archive *cpio, GString *job, const char *file, bool optional,
		       GError **error)
{
	g_autoptr(GString) content =
		read_unpacked(file, "install the kernel's modules again", error);
	const char *name = strrchr(file, '/');
	g_autofree char *path = g_strdup_printf("%.*s.ko", (int)strcspn(name, "."), name);

	job_add(job, JOB_MODULE, "%s%s", optional ? "-" : "", path);
	return content && add_file(cpio, path, content, error);
}

static bool add_modules(struct archive *cpio, const struct kernel *kernel, GString *job,
			GError **error)
{
	for (guint i = 0; i < kernel->modules->len; i++) {
		const char *file = kernel->modules->pdata[i];
		bool optional = i >= kernel->needed_modules;

		if (optional && file_problem(file))
			continue;
		if (!add_module(cpio, job, file, optional, error))
			return false;
	}
	return true;
}

int initramfs_create(const struct kernel *kernel, GString *job, GError **error)
{
	int fd = memory_file("initramfs", error);
	struct archive *cpio;
	bool written;

	if (fd < 0)
		return -1;
	cpio = archive_write_new();
	written = check(cpio, archive_write_set_format_cpio_newc(cpio), error) &&
		  check(cpio, archive_write_open_fd(cpio, fd), error) &&
		  add_init(cpio, kernel, error) && add_modules(cpio, kernel, job, error) &&
		  add_file(cpio, JOB_FILE, job, error) &&
		  check(cpio, archive_write_close(cpio), error);
	archive_write_free(cpio);
	if (!written)
		close(fd);
	return written ? fd : -1;
}
