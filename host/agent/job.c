// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include "agent/fail.h"
#include "agent/job.h"
#include "agent/protocol.h"

static char *records;
static size_t size;

void job_load(void)
{
	int fd = must(open(JOB_FILE, O_RDONLY), "open " JOB_FILE);

	size = must(lseek(fd, 0, SEEK_END), "measure " JOB_FILE);
	records = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE, fd, 0);
	must(records == MAP_FAILED ? -1 : 0, "map " JOB_FILE);
	close(fd);
}

static void receive(int port, void *buffer, size_t length)
{
	for (size_t done = 0; done < length;) {
		ssize_t got;

		poll(&(struct pollfd){ .fd = port, .events = POLLIN }, 1, -1);
		got = read(port, (char *)buffer + done, length - done);
		if (got >= 0 || errno != EAGAIN)
			done += must(got, "receive the job");
	}
}

void job_receive(int port)
{
	struct message booted = { .type = MESSAGE_BOOTED };
	uint32_t length;

	must(write(port, &booted, sizeof(booted)), "ask for the job");
	receive(port, &length, sizeof(length));
	size = length;
	records = malloc(size);
	if (!records)
		fail("the guest is out of memory: raise --mem");
	receive(port, records, size);
}

char *job_next(const char *key, const char *previous)
{
	size_t length = strlen(key);
	char *record = previous ? strchr(previous, '\0') + 1 : records;

	for (; record < records + size; record += strlen(record) + 1)
		if (!strncmp(record, key, length) && record[length] == '=')
			return record + length + 1;
	return NULL;
}

char *job_text(const char *key)
{
	char *value = job_next(key, NULL);

	if (!value)
		fail("the job has no '%s': vpmu and its init differ, so run make again", key);
	return value;
}

unsigned long job_number(const char *key)
{
	return strtoul(job_text(key), NULL, 10);
}

char **job_list(const char *key)
{
	size_t count = 0;
	char **list;

	for (char *value = NULL; (value = job_next(key, value));)
		count++;
	list = calloc(count + 1, sizeof(*list));
	if (!list)
		fail("the guest is out of memory: raise --mem");
	for (size_t i = 0; i < count; i++)
		list[i] = job_next(key, i ? list[i - 1] : NULL);
	return list;
}

const char *job_variable(const char *name)
{
	size_t length = strlen(name);

	for (char *setting = NULL; (setting = job_next(JOB_ENV, setting));)
		if (!strncmp(setting, name, length) && setting[length] == '=')
			return setting + length + 1;
	return NULL;
}
