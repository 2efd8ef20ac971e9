// SPDX-License-Identifier: MIT
#include <archive.h>
#include <archive_entry.h>
#include <sys/mman.h>
#include "agent/protocol.h"
#include "vm/job.h"

/* Undoes any compression, which the host does far faster than an emulated guest. */
static GString *read_unpacked(const char *path, const char *cure)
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
		die("cannot read %s: %s; %s", path,
		    file_problem(path) ? file_problem(path) : archive_error_string(file), cure);
	archive_read_free(file);
	return content;
}

static void check(struct archive *cpio, la_ssize_t result)
{
	if (result < 0)
		die("cannot build the initramfs: %s; check the host's free memory and 'ulimit -f'",
		    archive_error_string(cpio));
}

static void add_file(struct archive *cpio, const char *path, const GString *content)
{
	struct archive_entry *entry = archive_entry_new();

	archive_entry_set_pathname(entry, path + 1);
	archive_entry_set_mode(entry, AE_IFREG | 0700);
	archive_entry_set_nlink(entry, 1);
	archive_entry_set_size(entry, (la_int64_t)content->len);
	check(cpio, archive_write_header(cpio, entry));
	check(cpio, archive_write_data(cpio, content->str, content->len));
	archive_entry_free(entry);
}

static void add_module(struct archive *cpio, GString *job, const char *file, bool optional)
{
	g_autoptr(GString) content = read_unpacked(file, "install the kernel's modules again");
	const char *name = strrchr(file, '/');
	g_autofree char *path = g_strdup_printf("%.*s.ko", (int)strcspn(name, "."), name);

	add_file(cpio, path, content);
	job_add(job, JOB_MODULE, "%s%s", optional ? "-" : "", path);
}

int initramfs_create(const struct kernel *kernel, GString *job, const GString *input)
{
	g_autofree char *init_path = built_guest_part(kernel->architecture, "init");
	g_autoptr(GString) init = read_unpacked(init_path, "run make to build it");
	int fd = must(memfd_create("initramfs", MFD_CLOEXEC), "make a file in memory");
	struct archive *cpio = archive_write_new();

	check(cpio, archive_write_set_format_cpio_newc(cpio));
	check(cpio, archive_write_open_fd(cpio, fd));
	add_file(cpio, "/init", init);
	for (guint i = 0; i < kernel->modules->len; i++) {
		bool optional = i >= kernel->needed_modules;

		if (!optional || !file_problem(kernel->modules->pdata[i]))
			add_module(cpio, job, kernel->modules->pdata[i], optional);
	}
	add_file(cpio, JOB_FILE, job);
	if (input)
		add_file(cpio, INPUT_FILE, input);
	check(cpio, archive_write_close(cpio));
	archive_write_free(cpio);
	return fd;
}
