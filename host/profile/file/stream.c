// SPDX-License-Identifier: MIT
#include <glib.h>
#include <linux/perf_event.h>
#include "profile/file/stream.h"

#define MAX_NAME 16384

void put_u32(FILE *file, uint32_t value)
{
	fwrite(&value, sizeof(value), 1, file);
}

void put_u64(FILE *file, uint64_t value)
{
	fwrite(&value, sizeof(value), 1, file);
}

void put_bytes(FILE *file, const void *bytes, size_t size)
{
	put_u32(file, MIN(size, MAX_TEXT));
	if (size)
		fwrite(bytes, MIN(size, MAX_TEXT), 1, file);
}

void put_text(FILE *file, const char *text)
{
	size_t length = strnlen(text, MAX_TEXT - 1);

	put_u32(file, length + 1);
	fwrite(text, length, 1, file);
	fputc(0, file);
}

void put_record(FILE *file, uint32_t type, uint16_t misc, const void *head, size_t head_size,
		const char *name)
{
	static const char padding[8];
	size_t length = name ? strnlen(name, MAX_NAME) : 0, padded = name ? 8 - length % 8 : 0;
	struct perf_event_header header = { type, misc,
					    sizeof(header) + head_size + length + padded };

	fwrite(&header, sizeof(header), 1, file);
	fwrite(head, head_size, 1, file);
	fwrite(name ? name : "", length, 1, file);
	fwrite(padding, padded, 1, file);
}

bool input_enter(struct input *input, uint64_t offset, uint64_t size)
{
	input->left = size;
	return offset <= INT64_MAX && !fseeko(input->file, (off_t)offset, SEEK_SET);
}

bool input_take(struct input *input, void *data, size_t size)
{
	if (size > input->left)
		return false;
	input->left -= size;
	return fread_unlocked(data, 1, size, input->file) == size;
}

bool input_fill(struct input *input, size_t size)
{
	if (size > MAX_TEXT || !input_take(input, input->buffer.text, size))
		return false;
	input->buffer.text[size] = '\0';
	input->size = size;
	return true;
}

bool input_take_text(struct input *input)
{
	uint32_t size;

	return TAKE(input, size) && input_fill(input, size);
}
