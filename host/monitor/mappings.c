// SPDX-License-Identifier: MIT
/* The tables have a fixed size, and what falls out of one is merely sent again. */
#include <elf.h>
#include <stdlib.h>
#include <string.h>

#include "linux/bits.h"
#include "monitor/mappings.h"

#define REMEMBERED 4096
/* No further file goes out whole while this many bytes wait. */
#define MAX_FILE_BACKLOG (128u << 20)
/* A process could otherwise hold its vCPU here for minutes, with thousands of sparse files. */
#define MAX_BYTES_AT_ONCE (UINT64_C(2) * CONTROL_MAX_FILE)

struct process {
	uint32_t pid;
	uint64_t stamp, digest;
	uint64_t files; /* the digest of those mappings alone */
};

struct mappings {
	struct process processes[REMEMBERED];
	uint64_t files[REMEMBERED];
	uint64_t code_pages[4 * REMEMBERED]; /* their last addresses */
	struct code_map maps[MAX_CODE_MAPS];
	uint64_t bytes_left; /* in this announcement */
};

struct mappings *mappings_new(void)
{
	return calloc(1, sizeof(struct mappings));
}

static void send_file(const struct view *view, uint64_t file, const struct control_file *head,
		      struct send_queue *queue)
{
	uint64_t inode = GET(view, file, file_f_inode);
	struct control_file_page page = { 0 };
	char buffer[GUEST_MAX_PATH], paths[2 * GUEST_MAX_PATH];
	char *end = stpcpy(paths, linux_file_path(view, file, true, buffer)) + 1;

	end = stpcpy(end, linux_file_path(view, file, false, buffer)) + 1;
	send_queue_add_locked(queue, CONTROL_FILE, head, sizeof(*head), paths, end - paths);
	for (; page.offset < head->size; page.offset += GUEST_PAGE) {
		bool present = linux_file_page(view, inode, page.offset, page.bytes);

		if (present)
			send_queue_add_locked(queue, CONTROL_FILE_PAGE, &page, sizeof(page), NULL,
					      0);
		if (head->origin != FILE_IN_MEMORY ||
		    (!page.offset && (!present || memcmp(page.bytes, ELFMAG, SELFMAG) != 0)))
			break;
	}
}

uint64_t mappings_inode_id(const struct view *view, uint64_t file)
{
	uint64_t inode = GET(view, file, file_f_inode);
	uint64_t id = mix(GET(view, inode, inode_i_sb), GET(view, inode, inode_i_size));

	id = mix(id, GET(view, inode, inode_i_ino));
	return mix(id, view_int(view, AT(view, inode, inode_i_generation)));
}

/* Returns its id. A linker may write over a file in place, so the first page is part of that. */
static uint64_t announce_file(struct mappings *mappings, const struct view *view, uint64_t file,
			      struct send_queue *queue)
{
	uint64_t inode = GET(view, file, file_f_inode), words[GUEST_PAGE / 8];
	struct control_file head = { .size = GET(view, inode, inode_i_size) };

	head.id = mappings_inode_id(view, file);
	if (linux_file_page(view, inode, 0, (uint8_t *)words)) {
		for (size_t i = 0; i < GUEST_PAGE / 8; i++)
			head.id = mix(head.id, words[i]);
	}
	head.id |= MAP_FIRST_FILE;
	if (mappings->files[head.id / 4 % REMEMBERED] == head.id)
		return head.id;
	mappings->files[head.id / 4 % REMEMBERED] = head.id;

	head.origin = linux_file_origin(view, inode);
	if (head.origin == FILE_IN_MEMORY &&
	    (head.size > CONTROL_MAX_FILE || head.size > mappings->bytes_left ||
	     send_queue_length(queue) > MAX_FILE_BACKLOG))
		head.origin = FILE_OF_GUEST;
	if (head.origin == FILE_IN_MEMORY)
		mappings->bytes_left -= head.size;
	send_file(view, file, &head, queue);
	return head.id;
}

uint64_t mappings_announce_file(struct mappings *mappings, const struct view *view, uint64_t file,
				struct send_queue *queue)
{
	mappings->bytes_left = MAX_BYTES_AT_ONCE;
	return announce_file(mappings, view, file, queue);
}

uint64_t mappings_announce(struct mappings *mappings, const struct view *view, uint64_t task,
			   uint32_t pid, struct send_queue *queue)
{
	struct process *process = &mappings->processes[pid % REMEMBERED];
	uint64_t mm = GET(view, task, task_struct_mm), stamp = linux_maps_stamp(view, mm);
	uint64_t digest, files;
	struct code_map *maps = mappings->maps;
	size_t count;

	if (!mm)
		return 0;
	if (stamp && process->pid == pid && process->stamp == stamp)
		return process->files;
	count = linux_code_maps(view, mm, maps);
	digest = files = mix(pid, GET(view, AT(view, mm, mm_struct_context), context_id));
	for (size_t i = 0; i < count; i++) {
		uint64_t place = mix(mix(mix(0, maps[i].start), maps[i].end), maps[i].offset);

		digest = mix(digest, place);
		if (maps[i].file >= MAP_FIRST_FILE)
			files = mix(mix(files, place), GET(view, maps[i].file, file_f_inode));
	}
	digest = mix(digest, files);
	if (digest != process->digest) {
		mappings->bytes_left = MAX_BYTES_AT_ONCE;
		for (size_t i = 0; i < count; i++) {
			if (maps[i].file >= MAP_FIRST_FILE)
				maps[i].file = announce_file(mappings, view, maps[i].file, queue);
		}
		send_queue_add_locked(queue, CONTROL_MAPS, &(struct control_maps){ pid },
				      sizeof(struct control_maps), maps, count * sizeof(*maps));
	}
	*process = (struct process){ pid, stamp, digest, files };
	return files;
}

void mappings_announce_code(struct mappings *mappings, const struct view *view, uint64_t address,
			    struct send_queue *queue)
{
	uint64_t *known = &mappings->code_pages[address / GUEST_PAGE % ((size_t)4 * REMEMBERED)];
	uint64_t start = address & -(uint64_t)GUEST_PAGE;
	uint8_t bytes[GUEST_PAGE];

	if (*known == start + GUEST_PAGE - 1)
		return;
	*known = start + GUEST_PAGE - 1;
	if (view_read(view, start, bytes, sizeof(bytes)) == sizeof(bytes))
		send_queue_add_locked(queue, CONTROL_CODE_PAGE, &start, sizeof(start), bytes,
				      sizeof(bytes));
}
