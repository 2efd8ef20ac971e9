// SPDX-License-Identifier: MIT
#include "base/text.h"
#include "profile/names/jit-files.h"

#define MAX_NAME 4096

#define JITDUMP_MAGIC 0x4a695444
#define JITDUMP_HAS_OWN_CLOCK 1
#define JITDUMP_LOAD 0
#define JITDUMP_MOVE 1

struct jitdump_header {
	uint32_t magic, version, size, machine, padding, pid;
	uint64_t time, flags;
};

struct jitdump_record {
	uint32_t kind, size;
	uint64_t time;
	uint32_t pid, tid;
	uint64_t vma;
	union {
		struct {
			uint64_t address, size, index;
			char name[MAX_NAME];
		} load;
		struct {
			uint64_t old_address, address, size, index;
		} move;
	};
};

static bool take_hex(char **text, uint64_t *number)
{
	bool has_digit = g_ascii_isxdigit(*g_strchug(*text));

	*number = g_ascii_strtoull(*text, text, 16);
	return has_digit && g_ascii_isspace(**text);
}

size_t perf_map_parse(struct jit_code *jit, uint32_t pid, uint64_t time_ns, const char *text,
		      size_t size)
{
	size_t first_bad = 0;

	for (struct line_walk walk = line_walk_begin(text, size); line_walk_next(&walk);) {
		g_autofree char *line = g_strndup(walk.line, MIN(walk.length, MAX_NAME));
		char *rest = g_strstrip(line);
		uint64_t start, length;

		if (take_hex(&rest, &start) && take_hex(&rest, &length))
			jit_code_add(jit, pid, time_ns, start, length, g_strchug(rest));
		else if (*line && !first_bad)
			first_bad = walk.number;
	}
	return first_bad;
}

static bool read_header(FILE *file, struct jitdump_header *header)
{
	return !fseeko(file, 0, SEEK_SET) && fread(header, sizeof(*header), 1, file) &&
	       header->magic == JITDUMP_MAGIC && header->size >= sizeof(*header);
}

bool jitdump_is(FILE *file, uint32_t *pid)
{
	struct jitdump_header header;

	if (!read_header(file, &header))
		return false;
	*pid = header.pid;
	return true;
}

/* Reads the start of the record at *@at, and advances past all of it. */
static bool read_record(FILE *file, off_t *at, struct jitdump_record *record)
{
	size_t head = offsetof(struct jitdump_record, pid), size;

	if (fseeko(file, *at, SEEK_SET) || !fread(record, head, 1, file) || record->size < head)
		return false;
	*at += record->size;
	size = MIN(record->size, sizeof(*record) - 1) - head;
	memset((char *)record + head + size, 0, sizeof(*record) - head - size);
	return fread((char *)record + head, 1, size, file) == size;
}

void jitdump_parse(struct jit_code *jit, uint32_t pid, const uint64_t *boot_ns, FILE *file)
{
	g_autoptr(GHashTable) names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	struct jitdump_header header;
	struct jitdump_record record;

	if (!read_header(file, &header))
		return;
	if (header.flags & JITDUMP_HAS_OWN_CLOCK)
		boot_ns = NULL;
	for (off_t at = header.size; read_record(file, &at, &record);) {
		uint64_t time_ns = boot_ns ? *boot_ns + record.time : 0;

		if (record.kind == JITDUMP_LOAD) {
			g_hash_table_insert(names, GSIZE_TO_POINTER(record.load.index),
					    g_strdup(record.load.name));
			jit_code_add(jit, pid, time_ns, record.load.address, record.load.size,
				     record.load.name);
		} else if (record.kind == JITDUMP_MOVE) {
			jit_code_add(
				jit, pid, time_ns, record.move.address, record.move.size,
				g_hash_table_lookup(names, GSIZE_TO_POINTER(record.move.index)) ?:
												  "");
		}
	}
}
