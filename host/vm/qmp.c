// SPDX-License-Identifier: MIT
#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>
#include "base/error.h"
#include "base/signals.h"
#include "vm/qmp.h"

#define PATIENCE_SECONDS 120
#define SIGNAL_CHECK_MS 100

const char *qmp_text(const json_object *object, const char *key)
{
	return json_object_get_string(json_object_object_get(object, key)) ?: "";
}

/* Only a request whose reply is wanted has an id, which the reply repeats. */
static char *request_text(const char *command, const char *const *arguments, bool with_id)
{
	g_autoptr(json_object) request = json_object_new_object();
	json_object *members = json_object_new_object();

	for (; arguments && *arguments; arguments += 2)
		json_object_object_add(members, arguments[0], json_object_new_string(arguments[1]));
	json_object_object_add(request, "execute", json_object_new_string(command));
	json_object_object_add(request, "arguments", members);
	if (with_id)
		json_object_object_add(request, "id", json_object_new_string(command));
	return g_strdup(json_object_to_json_string(request));
}

char *qmp_request(const char *command, const char *const *arguments)
{
	return request_text(command, arguments, false);
}

static json_object *result_in(const json_object *reply, GError **error)
{
	json_object *result = json_object_object_get(reply, "return");
	const char *cause = qmp_text(json_object_object_get(reply, "error"), "desc");

	if (!result)
		fail_with(error, "%s", *cause ? cause : "QEMU's reply makes no sense");
	return json_object_get(result);
}

json_object *qmp_result(const char *reply, GError **error)
{
	g_autoptr(json_object) parsed = json_tokener_parse(reply);

	return result_in(parsed, error);
}

/* If QEMU has gone, the next read finds that out. */
static void send_request(const struct qmp *qmp, const char *command, const char *const *arguments,
			 bool with_id)
{
	g_autofree char *text = request_text(command, arguments, with_id);

	send(qmp->fd, text, strlen(text), MSG_NOSIGNAL);
}

void qmp_send(const struct qmp *qmp, const char *command)
{
	send_request(qmp, command, NULL, false);
}

void qmp_open(struct qmp *qmp, int fd, qmp_event_fn *on_event, void *opaque)
{
	*qmp = (struct qmp){
		.fd = fd, .on_event = on_event, .opaque = opaque, .input = g_string_new(NULL)
	};
	qmp_send(qmp, "qmp_capabilities");
}

void qmp_close(struct qmp *qmp)
{
	if (!qmp->input)
		return;
	close(qmp->fd);
	g_string_free(g_steal_pointer(&qmp->input), TRUE);
}

static void take_message(struct qmp *qmp, const char *line)
{
	g_autoptr(json_object) message = json_tokener_parse(line);
	const char *event = qmp_text(message, "event");

	if (*event)
		qmp->on_event(qmp->opaque, event, json_object_object_get(message, "data"));
	else if (qmp->awaited && !qmp->reply && g_str_equal(qmp_text(message, "id"), qmp->awaited))
		qmp->reply = g_steal_pointer(&message);
}

void qmp_read(struct qmp *qmp)
{
	char bytes[4096], *end;
	ssize_t length = read(qmp->fd, bytes, sizeof(bytes));

	qmp->hung_up |= !length || (length < 0 && errno != EAGAIN && errno != EINTR);
	g_string_append_len(qmp->input, bytes, MAX(length, 0));
	while ((end = memchr(qmp->input->str, '\n', qmp->input->len))) {
		*end = '\0';
		take_message(qmp, qmp->input->str);
		g_string_erase(qmp->input, 0, end + 1 - qmp->input->str);
	}
}

void qmp_drain(struct qmp *qmp)
{
	while (!qmp->hung_up && poll(&(struct pollfd){ .fd = qmp->fd, .events = POLLIN }, 1, 0) > 0)
		qmp_read(qmp);
}

gint64 qmp_deadline(void)
{
	return g_get_monotonic_time() + PATIENCE_SECONDS * G_TIME_SPAN_SECOND;
}

json_object *qmp_execute(struct qmp *qmp, const char *command, const char *const *arguments,
			 GError **error)
{
	gint64 deadline = qmp_deadline();
	struct pollfd readable = { .fd = qmp->fd, .events = POLLIN };
	g_autoptr(json_object) reply = NULL;

	qmp->awaited = command;
	send_request(qmp, command, arguments, true);
	while (!qmp->reply && !qmp->hung_up && !ending_signal_is_pending() &&
	       g_get_monotonic_time() < deadline)
		if (poll(&readable, 1, SIGNAL_CHECK_MS) > 0)
			qmp_read(qmp);
	qmp->awaited = NULL;
	reply = g_steal_pointer(&qmp->reply);
	if (reply)
		return result_in(reply, error);
	fail_with(error, "QEMU did not answer '%s'", command);
	return NULL;
}
