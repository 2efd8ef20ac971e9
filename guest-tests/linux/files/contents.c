// SPDX-License-Identifier: MIT
/* Operations that read, write, resize and copy the contents of files. */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <sys/uio.h>
#include <unistd.h>

#include "operations.h"

#define VECTOR_PARTS 3

static char buffer[MAX_LENGTH];

static void report_read(ssize_t length)
{
	if (report_number(length))
		print_hash(buffer, length);
}

static size_t choose_data(void)
{
	size_t length = choose_length();

	random_bytes(buffer, length);
	return length;
}

static void split_buffer(struct iovec parts[VECTOR_PARTS], size_t length)
{
	char *next = buffer;

	for (int i = 0; i < VECTOR_PARTS; i++) {
		parts[i].iov_base = next;
		parts[i].iov_len = i == VECTOR_PARTS - 1 ? length : random_below(length + 1);
		printf("%s%zu", i ? "+" : " parts=", parts[i].iov_len);
		next += parts[i].iov_len;
		length -= parts[i].iov_len;
	}
}

/* The position in a directory is the file system's own affair, and even decides errors. */
static bool skip_directory(const struct slot *slot)
{
	if (slot->kind & DIRECTORY)
		report_skipped("directory");
	return slot->kind & DIRECTORY;
}

static void do_read(void)
{
	struct slot *slot = choose_slot(REGULAR | READABLE);

	if (!skip_directory(slot))
		report_read(read(slot->fd, buffer, choose_length()));
}

static void do_pread(void)
{
	struct slot *slot = choose_slot(REGULAR | READABLE);
	off_t offset = choose_offset();

	report_read(pread(slot->fd, buffer, choose_length(), offset));
}

static void do_readv(void)
{
	struct slot *slot = choose_slot(REGULAR | READABLE);
	struct iovec parts[VECTOR_PARTS];

	split_buffer(parts, choose_length());
	if (!skip_directory(slot))
		report_read(readv(slot->fd, parts, VECTOR_PARTS));
}

static void do_write(void)
{
	struct slot *slot = choose_slot(REGULAR | WRITABLE);

	report_number(write(slot->fd, buffer, choose_data()));
}

static void do_pwrite(void)
{
	struct slot *slot = choose_slot(REGULAR | WRITABLE);
	off_t offset = choose_offset();

	report_number(pwrite(slot->fd, buffer, choose_data(), offset));
}

static void do_writev(void)
{
	struct slot *slot = choose_slot(REGULAR | WRITABLE);
	struct iovec parts[VECTOR_PARTS];

	split_buffer(parts, choose_data());
	report_number(writev(slot->fd, parts, VECTOR_PARTS));
}

static void do_lseek(void)
{
	const struct flag origins[] = { FLAG(SEEK_SET), FLAG(SEEK_SET), FLAG(SEEK_CUR),
					FLAG(SEEK_END) };
	struct slot *slot = choose_slot(REGULAR);
	int origin = choose_one_flag(origins, ARRAY_SIZE(origins));
	off_t offset = chance(40) ? 0 : (off_t)random_length();

	if (origin != SEEK_SET && chance(70))
		offset = -offset;
	printf(" offset=%ld", offset);
	if (!skip_directory(slot))
		report_number(lseek(slot->fd, offset, origin));
}

static void do_ftruncate(void)
{
	struct slot *slot = choose_slot(REGULAR | WRITABLE);
	struct stat status;

	if (!report(ftruncate(slot->fd, (off_t)choose_length())))
		return;
	if (fstat(slot->fd, &status))
		err(1, "fstat after ftruncate");
	limit_mappings(&status);
}

static void do_truncate(void)
{
	struct path path = choose_path(REGULAR);
	off_t length = (off_t)choose_length();
	struct stat status;

	/* Whether the time of modification then changes is unspecified. */
	if (!stat(path.name, &status) && S_ISREG(status.st_mode) && status.st_size == length) {
		report_skipped("same size");
		return;
	}
	if (!report(truncate(path.name, length)))
		return;
	if (stat(path.name, &status))
		err(1, "stat after truncate");
	limit_mappings(&status);
}

static void do_fallocate(void)
{
	struct slot *slot = choose_slot(REGULAR | WRITABLE);
	int mode = choose_flag(FLAG(FALLOC_FL_KEEP_SIZE), 40);
	off_t offset = choose_offset();

	report(fallocate(slot->fd, mode, offset, (off_t)choose_length()));
}

/* Starts within the file: past its end, only some file systems change the times and the mode. */
static void do_punch_hole(void)
{
	struct slot *slot = choose_slot(REGULAR | WRITABLE);
	off_t size = file_size(slot);
	off_t offset = random_below(size);
	off_t length = size ? (off_t)random_length() : 0;

	printf(" offset=%ld length=%ld", offset, length);
	report(fallocate(slot->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, offset, length));
}

/* Returns NULL to use the descriptor's own position. */
static off_t *choose_position(const struct slot *slot, off_t *offset)
{
	if (chance(30))
		return NULL;
	*offset = random_below(file_size(slot) + 100);
	printf(" offset=%ld", *offset);
	return offset;
}

static void copy(bool with_sendfile)
{
	off_t from_offset, to_offset;
	struct slot *from = choose_slot(REGULAR | READABLE);
	off_t *from_position = choose_position(from, &from_offset);
	struct slot *to = choose_slot(REGULAR | WRITABLE);
	off_t *to_position = with_sendfile ? NULL : choose_position(to, &to_offset);
	ssize_t length = 1 + (ssize_t)random_below(random_length()), done = 0, step;

	printf(" length=%zd", length);
	if (skip_directory(from) || skip_directory(to))
		return;
	/* A copy that reads what it wrote would depend on the size of its steps. */
	if (from->fd >= 0 && same_file(&from->opened, &to->opened) &&
	    (with_sendfile || !from_position || from_offset + length > file_size(from))) {
		report_skipped("same file");
		return;
	}
	do {
		if (with_sendfile)
			step = sendfile(to->fd, from->fd, from_position, length - done);
		else
			step = copy_file_range(from->fd, from_position, to->fd, to_position,
					       length - done, 0);
		done += step;
	} while (step > 0 && done < length);
	report_number(step < 0 ? step : done);
}

static void do_copy_file_range(void)
{
	copy(false);
}

static void do_sendfile(void)
{
	copy(true);
}

static void do_fsync(void)
{
	report(fsync(choose_slot(EXISTING)->fd));
}

const struct operation content_operations[] = {
	{ "read", do_read, 30 },
	{ "pread", do_pread, 40 },
	{ "readv", do_readv, 14 },
	{ "write", do_write, 50 },
	{ "pwrite", do_pwrite, 45 },
	{ "writev", do_writev, 16 },
	{ "lseek", do_lseek, 35 },
	{ "ftruncate", do_ftruncate, 18 },
	{ "truncate", do_truncate, 14 },
	{ "fallocate", do_fallocate, 14 },
	{ "punch-hole", do_punch_hole, 14 },
	{ "copy_file_range", do_copy_file_range, 20 },
	{ "sendfile", do_sendfile, 16 },
	/* Rare, as it waits for the disk. */
	{ "fsync", do_fsync, 1 },
	{ 0 },
};
