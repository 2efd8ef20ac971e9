// SPDX-License-Identifier: MIT
#include <archive.h>
#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <elfutils/libdwelf.h>
#include <unistd.h>
#include <zlib.h>
#include "base/paths.h"
#include "profile/names/debug-file.h"

#define DEBUG_DIRECTORY "/usr/lib/debug"
#define MAX_UNPACKED (256u << 20)
#define CHUNK 65536

static struct elf_file *keep_if(struct elf_file *debug, bool matches)
{
	if (matches)
		return debug;
	elf_file_free(debug);
	return NULL;
}

static struct elf_file *by_build_id(const struct elf_file *file)
{
	g_autofree char *id = build_id_text(&file->id);
	g_autofree char *path =
		*id ? g_strdup_printf(DEBUG_DIRECTORY "/.build-id/%.2s/%s.debug", id, id + 2) :
		      NULL;

	return path ? elf_file_open(path) : NULL;
}

static uint32_t checksum_of(const struct elf_file *file)
{
	uint8_t bytes[CHUNK];
	uLong sum = 0;
	ssize_t size;

	for (off_t at = 0; (size = pread(file->fd, bytes, CHUNK, at)) > 0; at += size)
		sum = crc32(sum, bytes, size);
	return sum;
}

static struct elf_file *linked_in(const char *root, const char *directory, const char *name,
				  const struct elf_file *file, uint32_t checksum)
{
	g_autofree char *path = g_build_filename(root, directory, name, NULL);
	struct elf_file *debug = is_same_file(path, file->path) ? NULL : elf_file_open(path);

	return keep_if(debug, debug && (file->id.size ? build_id_equal(&file->id, &debug->id) :
							checksum_of(debug) == checksum));
}

/* In the places where gdb looks. */
static struct elf_file *by_link(const struct elf_file *file)
{
	GElf_Word checksum;
	const char *name = file->path ? dwelf_elf_gnu_debuglink(file->elf, &checksum) : NULL;
	g_autofree char *beside = NULL, *hidden = NULL;

	if (!name || strchr(name, '/'))
		return NULL;
	beside = g_path_get_dirname(file->path);
	hidden = g_build_filename(beside, ".debug", NULL);
	return linked_in("", beside, name, file, checksum)	   ?:
		       linked_in("", hidden, name, file, checksum) ?:
		       linked_in(DEBUG_DIRECTORY, beside, name, file, checksum);
}

struct elf_file *debug_file_find(const struct elf_file *file)
{
	return by_build_id(file) ?: by_link(file);
}

#define FUNCTION(library, name) ((__typeof__(name) *)dlsym(library, #name))

/* The library brings curl and TLS with it, which would slow the start of every vpmu. */
struct elf_file *debug_file_fetch(const struct elf_file *file)
{
	static bool has_complained;
	const char *servers = g_getenv(DEBUGINFOD_URLS_ENV_VAR);
	debuginfod_client *client;
	struct elf_file *debug;
	void *library;
	int fd;

	if (!servers || !*servers || !file->id.size)
		return NULL;
	library = dlopen(DEBUGINFOD_SONAME, RTLD_LAZY | RTLD_NODELETE);
	if (!library && !has_complained)
		g_message("cannot ask the servers of " DEBUGINFOD_URLS_ENV_VAR
			  ": %s; install libdebuginfod1",
			  dlerror());
	has_complained |= !library;
	client = library ? FUNCTION(library, debuginfod_begin)() : NULL;
	if (!client)
		return NULL;
	fd = FUNCTION(library, debuginfod_find_debuginfo)(client, file->id.bytes, file->id.size,
							  NULL);
	FUNCTION(library, debuginfod_end)(client);
	debug = fd < 0 ? NULL : elf_file_new(fd);
	return keep_if(debug, debug && build_id_equal(&file->id, &debug->id));
}

static bool unpack(const Elf_Data *packed, int fd)
{
	struct archive *archive = archive_read_new();
	char bytes[CHUNK];
	struct archive_entry *entry;
	ssize_t size = -1;

	archive_read_support_filter_xz(archive);
	archive_read_support_format_raw(archive);
	if (archive_read_open_memory(archive, packed->d_buf, packed->d_size) == ARCHIVE_OK &&
	    archive_read_next_header(archive, &entry) == ARCHIVE_OK) {
		for (size_t total = 0; total < MAX_UNPACKED; total += size) {
			size = archive_read_data(archive, bytes, CHUNK);
			if (size <= 0 || write(fd, bytes, size) != size)
				break;
		}
	}
	archive_read_free(archive);
	return !size;
}

struct elf_file *debug_file_unpack(const struct elf_file *file)
{
	const Elf_Data *packed = elf_file_section(file, ".gnu_debugdata", NULL);
	int fd = packed ? memory_file("debug data", NULL) : -1;

	if (fd < 0)
		return NULL;
	if (unpack(packed, fd))
		return elf_file_new(fd);
	close(fd);
	return NULL;
}
