// SPDX-License-Identifier: MIT
#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>
#include "arch/architecture.h"
#include "base/error.h"
#include "measure/control.h"

#define READ_SIZE (1u << 20)
/* How long a VM may stay silent before the user's interrupt ends the wait for its reply. */
#define PATIENCE_MS 5000

void control_init(struct control *control, int fd)
{
	*control = (struct control){ .fd = fd, .interrupt = -1, .input = g_byte_array_new() };
}

void control_fail(struct control *control, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	if (!control->error)
		control->error =
			g_error_new_valist(G_FILE_ERROR, G_FILE_ERROR_FAILED, format, args);
	va_end(args);
	control->ended = true;
}

static const char *cure_for(enum control_error_code code)
{
	if (code == CONTROL_NO_COUNTER_LEFT)
		return "count fewer events, or see 'vpmu doctor'";
	return code == CONTROL_CANNOT_SPLIT ? "leave out --split" : "count a plainer event";
}

static void refused(struct control *control, const char *payload, size_t size)
{
	g_autofree char *text = g_strndup(payload, size);
	struct control_error error = CONTROL_ERROR_INIT;

	/* Of another version's error, only the text can be read. */
	if (size == sizeof(error))
		memcpy(&error, payload, size);
	if (error.event >= CONTROL_MAX_EVENTS || !control->event_names[error.event])
		control_fail(control, "%s", text);
	else
		control_fail(control, "%s: %s; %s, or use --accel tcg",
			     control->event_names[error.event], text, cure_for(error.code));
}

static bool take(struct control *control, struct control_header header, const void *payload)
{
	if (control_is_request(header.type)) {
		if (control->reply)
			return false;
		control->reply = g_bytes_new(payload, header.size);
	} else if (header.type == CONTROL_ERROR) {
		refused(control, payload, header.size);
	} else if (header.type == CONTROL_HELD && header.size == sizeof(control->note)) {
		memcpy(&control->note, payload, header.size);
		control->held = true;
	} else if (header.type == CONTROL_END && !control->ended) {
		control->final_counts = header.size ? g_bytes_new(payload, header.size) : NULL;
		control->ended = true;
	} else {
		/* Messages lie at any offset in the input, and their structs need alignment. */
		g_autofree void *aligned = g_memdup2(payload, header.size);

		return control->on_data &&
		       control->on_data(control->opaque, header.type, aligned, header.size);
	}
	return true;
}

static void receive(struct control *control)
{
	GByteArray *input = control->input;
	struct control_header header;
	size_t old = input->len, done = 0;
	ssize_t length;

	g_byte_array_set_size(input, old + READ_SIZE);
	length = read(control->fd, input->data + old, READ_SIZE);
	g_byte_array_set_size(input, old + MAX(length, 0));
	control->ended |= !length || (length < 0 && errno != EINTR);
	while (!control->error && input->len - done >= sizeof(header)) {
		memcpy(&header, input->data + done, sizeof(header));
		if (header.size <= CONTROL_MAX_PAYLOAD &&
		    input->len - done < sizeof(header) + header.size)
			break;
		if (header.size > CONTROL_MAX_PAYLOAD ||
		    !take(control, header, input->data + done + sizeof(header)))
			control_fail(control,
				     "the other end is no vpmu-monitor; check the socket's name");
		done += sizeof(header) + header.size;
	}
	if (!control->error)
		g_byte_array_remove_range(input, 0, done);
}

/* Returns false if nothing came. */
static bool poll_once(struct control *control, int timeout_ms)
{
	struct pollfd fds[] = {
		{ .fd = control->fd, .events = POLLIN },
		{ .fd = control->interrupted ? -1 : control->interrupt, .events = POLLIN },
	};
	int ready = poll(fds, G_N_ELEMENTS(fds), timeout_ms);

	control->interrupted |= ready > 0 && fds[1].revents;
	if (ready > 0 && fds[0].revents)
		receive(control);
	return ready;
}

bool control_wait(struct control *control, int timeout_ms)
{
	if (!control->ended && !control->interrupted)
		poll_once(control, timeout_ms);
	return !control->ended && !control->interrupted;
}

GBytes *control_ask(struct control *control, enum control_type type, const void *request,
		    size_t size)
{
	struct control_header header = { type, size };
	struct iovec parts[] = { { &header, sizeof(header) }, { (void *)request, size } };

	if (control->error)
		return NULL;
	/* If that fails, the VM's last words are still there to be read. */
	sendmsg(control->fd, &(struct msghdr){ .msg_iov = parts, .msg_iovlen = 2 }, MSG_NOSIGNAL);
	while (!control->reply && !control->ended)
		if (!poll_once(control, control->interrupted ? PATIENCE_MS : -1))
			control->ended = true;
	return g_steal_pointer(&control->reply);
}

bool control_tell(struct control *control, enum control_type type, const void *request, size_t size)
{
	g_autoptr(GBytes) reply = control_ask(control, type, request, size);

	return reply;
}

bool control_hello(struct control *control, struct control_welcome *welcome)
{
	struct control_hello hello = { CONTROL_MAGIC, CONTROL_VERSION };
	g_autoptr(GBytes) reply = control_ask(control, CONTROL_HELLO, &hello, sizeof(hello));

	if (!reply || g_bytes_get_size(reply) != sizeof(*welcome))
		return false;
	memcpy(welcome, g_bytes_get_data(reply, NULL), sizeof(*welcome));
	welcome->model[sizeof(welcome->model) - 1] = '\0';
	return architecture_with_id(welcome->architecture);
}

GBytes *control_read(struct control *control, uint64_t address, uint64_t size)
{
	g_autoptr(GByteArray) bytes = g_byte_array_new();

	while (bytes->len < size) {
		struct control_read read = { address + bytes->len,
					     MIN(size - bytes->len, CONTROL_MAX_READ) };
		g_autoptr(GBytes) part = control_ask(control, CONTROL_READ, &read, sizeof(read));

		if (!part || g_bytes_get_size(part) != read.size)
			return NULL;
		g_byte_array_append(bytes, g_bytes_get_data(part, NULL), read.size);
	}
	return g_byte_array_free_to_bytes(g_steal_pointer(&bytes));
}
