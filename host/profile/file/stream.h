/* SPDX-License-Identifier: MIT */
/* The numbers, texts and records that a profile's file is made of. */
#ifndef PROFILE_FILE_STREAM_H
#define PROFILE_FILE_STREAM_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#define MAX_TEXT 65536

/* Errors show in ferror(). */
void put_u32(FILE *file, uint32_t value);
void put_u64(FILE *file, uint64_t value);
void put_bytes(FILE *file, const void *bytes, size_t size);
void put_text(FILE *file, const char *text);
/* One of perf's. @name is optional, and is padded. */
void put_record(FILE *file, uint32_t type, uint16_t misc, const void *head, size_t head_size,
		const char *name);

/* One section of a file that is not trusted. */
struct input {
	FILE *file;
	uint64_t left;
	uint32_t size; /* of what is in the buffer */
	union {
		uint64_t words[MAX_TEXT / 8];
		char text[MAX_TEXT + 1];
	} buffer;
};

bool input_enter(struct input *input, uint64_t offset, uint64_t size);
bool input_take(struct input *input, void *data, size_t size);
/* Into the buffer, where a 0 follows. The second reads a text or bytes, which begin with a size. */
bool input_fill(struct input *input, size_t size);
bool input_take_text(struct input *input);

#define TAKE(input, variable) input_take(input, &(variable), sizeof(variable))

#endif
