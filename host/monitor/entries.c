// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "monitor/entries.h"

#define MAX_FILES 16384
#define MAX_STOPS 4096

void entries_destroy(struct entries *entries)
{
	for (unsigned int i = 0; i < entries->file_count; i++) {
		free(entries->files[i]->entries);
		free(entries->files[i]);
	}
	free(entries->files);
	free(entries->stops);
}

static struct mapped_file *find(const struct entries *entries, uint64_t inode)
{
	for (unsigned int i = 0; i < entries->file_count; i++) {
		if (entries->files[i]->inode == inode)
			return entries->files[i];
	}
	return NULL;
}

static struct mapped_file *add(struct entries *entries, uint64_t inode)
{
	struct mapped_file *file;

	if (!entries->files)
		entries->files = calloc(MAX_FILES, sizeof(struct mapped_file *));
	file = entries->files && entries->file_count < MAX_FILES ? calloc(1, sizeof(*file)) : NULL;
	if (file) {
		file->inode = inode;
		entries->files[entries->file_count++] = file;
	}
	return file;
}

const struct mapped_file *entries_note_file(struct entries *entries, const struct view *view,
					    uint64_t file, struct mappings *mappings,
					    struct send_queue *queue)
{
	uint64_t inode = mappings_inode_id(view, file);
	uint64_t id = mappings_announce_file(mappings, view, file, queue);
	struct mapped_file *known = find(entries, inode) ?: add(entries, inode);

	if (known && known->id != id) {
		known->id = id;
		known->is_answered = false;
		send_queue_add_locked(queue, CONTROL_NEW_CODE, &id, sizeof(id), NULL, 0);
	}
	return known;
}

static bool add_stop(struct entries *entries, const struct control_entry *entry)
{
	struct vpmu_stop stop = { VPMU_STOP_ENTRY, .page_offset = entry->offset % VPMU_STOP_PAGE };

	stop.size = MIN(MIN(entry->size, sizeof(stop.bytes)),
			VPMU_STOP_PAGE - entry->offset % VPMU_STOP_PAGE);
	memcpy(stop.bytes, entry->code, stop.size);
	if (!entries->stops)
		entries->stops = calloc(MAX_STOPS, sizeof(stop));
	if (!entries->stops || entries->stop_count == MAX_STOPS)
		return false;
	entries->stops[entries->stop_count++] = stop;
	return true;
}

bool entries_take_answer(struct entries *entries, const struct control_entries *answer)
{
	unsigned int count = MIN(answer->count, CONTROL_MAX_ENTRIES);

	for (unsigned int i = 0; i < entries->file_count; i++) {
		struct mapped_file *file = entries->files[i];

		if (file->id != answer->file || file->is_answered)
			continue;
		free(file->entries);
		file->entries = calloc(count + 1, sizeof(*file->entries));
		file->is_answered = true;
		file->is_go = answer->is_go;
		for (file->count = 0; file->count < count; file->count++) {
			if (!file->entries || !add_stop(entries, &answer->entries[file->count]))
				return false;
			file->entries[file->count] = answer->entries[file->count];
		}
	}
	return true;
}

uint64_t entries_size_here(const struct entries *entries, const struct view *view, uint64_t task)
{
	struct code_map area = linux_area_at(view, task, view->ip);
	const struct mapped_file *file =
		area.file ? find(entries, mappings_inode_id(view, area.file)) : NULL;

	for (unsigned int i = 0; file && i < file->count; i++) {
		if (file->entries[i].offset == view->ip - area.start + area.offset)
			return file->entries[i].size;
	}
	return 0;
}
