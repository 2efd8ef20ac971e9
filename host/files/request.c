// SPDX-License-Identifier: MIT
#include <linux/limits.h>
#include <string.h>
#include "files/request.h"

/* The longest is an extended attribute. */
#define MAX_TEXT (XATTR_NAME_MAX + 1 + XATTR_SIZE_MAX)

size_t buffers_size(struct buffers buffers)
{
	size_t size = 0;

	for (size_t i = 0; i < buffers.count; i++)
		size += buffers.parts[i].iov_len;
	return size;
}

enum copying {
	SKIP,
	FROM_GUEST,
	TO_GUEST
};

/* Returns how much there was to consume. */
static size_t consume(struct buffers *buffers, enum copying copying, char *data, size_t size)
{
	size_t done = 0;

	while (done < size && buffers->count) {
		struct iovec *part = buffers->parts;
		size_t length = MIN(part->iov_len, size - done);

		if (length && copying == FROM_GUEST)
			memcpy(data + done, part->iov_base, length);
		else if (length && copying == TO_GUEST)
			memcpy(part->iov_base, data + done, length);
		done += length;
		if (length < part->iov_len) {
			*part = (struct iovec){ (char *)part->iov_base + length,
						part->iov_len - length };
		} else {
			buffers->parts++;
			buffers->count--;
		}
	}
	return done;
}

void buffers_skip(struct buffers *buffers, size_t size)
{
	consume(buffers, SKIP, NULL, size);
}

void buffers_limit(struct buffers *buffers, size_t size)
{
	size_t kept = 0;

	for (; kept < buffers->count && size; kept++) {
		buffers->parts[kept].iov_len = MIN(buffers->parts[kept].iov_len, size);
		size -= buffers->parts[kept].iov_len;
	}
	buffers->count = kept;
}

static struct buffers copy_parts(struct iovec *room, const struct iovec *parts, size_t count)
{
	for (size_t i = 0; i < count; i++)
		room[i] = parts[i];
	return (struct buffers){ room, count };
}

struct request *request_new(const struct iovec *input, size_t input_count,
			    const struct iovec *output, size_t output_count)
{
	size_t header_count = MIN(output_count, sizeof(struct fuse_out_header));
	struct request *request = g_malloc0(
		sizeof(*request) + (input_count + output_count + header_count) * sizeof(*input));

	request->input = copy_parts(request->parts, input, input_count);
	request->output = copy_parts(request->parts + input_count, output, output_count);
	request->reply_header =
		copy_parts(request->parts + input_count + output_count, output, header_count);
	buffers_skip(&request->output, sizeof(struct fuse_out_header));
	if (!request_take(request, &request->header, sizeof(request->header)))
		g_clear_pointer(&request, request_free);
	return request;
}

void request_free(struct request *request)
{
	g_free(request->text);
	g_free(request);
}

bool request_take(struct request *request, void *data, size_t size)
{
	return consume(&request->input, FROM_GUEST, data, size) == size;
}

bool request_take_strings(struct request *request, unsigned int count)
{
	size_t size = buffers_size(request->input);
	const char *next;

	if (!size || size > MAX_TEXT)
		return false;
	next = request->text = g_malloc(size);
	request_take(request, request->text, size);
	for (unsigned int i = 0; i < count; i++) {
		const char *end = memchr(next, '\0', size);

		if (!end)
			return false;
		request->strings[i] = next;
		size -= end + 1 - next;
		next = end + 1;
	}
	request->value = next;
	request->value_size = size;
	return true;
}

void reply_add(struct request *request, const void *data, size_t size)
{
	request->reply_size += consume(&request->output, TO_GUEST, (char *)data, size);
}

size_t reply_finish(struct request *request, int error)
{
	size_t size = error ? 0 : request->reply_size;
	struct fuse_out_header header = { .len = sizeof(header) + size,
					  .error = error,
					  .unique = request->header.unique };

	return consume(&request->reply_header, TO_GUEST, (char *)&header, sizeof(header)) + size;
}
