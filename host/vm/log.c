// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>
#include "vm/log.h"

#define MAX_LINES 500
#define MAX_LINE_LENGTH 4096

void log_open(struct log *log, int fd, const char *shown)
{
	*log = (struct log){ .fd = fd, .shown = shown, .partial = g_string_new(NULL) };
	fcntl(fd, F_SETFL, O_NONBLOCK);
}

static void remove_line(struct log *log, GList *line)
{
	g_free(line->data);
	g_queue_delete_link(&log->lines, line);
}

static void drop_a_line(struct log *log)
{
	GList *line = log->lines.head;

	for (int i = 0; i < MAX_LINES / 2 && log->kept && g_str_has_prefix(line->data, log->kept);
	     i++)
		line = line->next;
	remove_line(log, line);
}

static void end_line(struct log *log)
{
	if (!log->partial->len)
		return;
	if (log->shown && g_str_has_prefix(log->partial->str, log->shown))
		g_info("%s", log->partial->str);
	g_queue_push_tail(&log->lines, g_strdup(log->partial->str));
	if (log->lines.length > MAX_LINES)
		drop_a_line(log);
	g_string_truncate(log->partial, 0);
}

static void close_log(struct log *log)
{
	if (log->fd < 0)
		return;
	end_line(log);
	close(log->fd);
	log->fd = -1;
}

bool log_read(struct log *log)
{
	char bytes[4096];
	ssize_t length = read(log->fd, bytes, sizeof(bytes));

	if (!length || (length < 0 && errno != EAGAIN && errno != EINTR))
		close_log(log);
	for (ssize_t i = 0; i < length; i++) {
		if (bytes[i] == '\n' || log->partial->len == MAX_LINE_LENGTH)
			end_line(log);
		if (bytes[i] && bytes[i] != '\n' && bytes[i] != '\r')
			g_string_append_c(log->partial, bytes[i]);
	}
	return length > 0;
}

void log_drain(struct log *log)
{
	while (log->fd >= 0 && log_read(log))
		;
	close_log(log);
}

const char *log_find(const struct log *log, const char *text)
{
	for (const GList *line = log->lines.tail; line; line = line->prev) {
		const char *found = strstr(line->data, text);

		if (found)
			return found;
	}
	return NULL;
}

void log_forget(struct log *log, const char *text)
{
	for (GList *line = log->lines.head, *next; line; line = next) {
		next = line->next;
		if (strstr(line->data, text))
			remove_line(log, line);
	}
}

void log_replay(const struct log *log)
{
	for (const GList *line = log->lines.head; line; line = line->next)
		if (!log->shown || !g_str_has_prefix(line->data, log->shown))
			g_info("%s", (char *)line->data);
}

void log_free(struct log *log)
{
	if (!log->partial)
		return;
	close_log(log);
	g_queue_clear_full(&log->lines, g_free);
	g_string_free(log->partial, TRUE);
}
