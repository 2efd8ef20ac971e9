// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>
#include "agent/fail.h"
#include "agent/job.h"
#include "agent/protocol.h"
#include "files/protocol.h"

#define INPUT_FILE "/input"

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

/* Returns how much it took from the front of the part. */
static size_t take_records(const struct job_part *part, size_t *taken)
{
	size_t skipped = records ? 0 : sizeof(uint64_t), length;

	if (!records) {
		memcpy(&size, part->bytes, sizeof(size));
		records = malloc(size);
		if (!records)
			fail("the guest is out of memory: raise --mem");
	}
	length = MIN(part->size - skipped, size - *taken);
	memcpy(records + *taken, part->bytes + skipped, length);
	*taken += length;
	return skipped + length;
}

int job_receive(int view)
{
	static struct job_part part;
	int input = must(open(INPUT_FILE, O_WRONLY | O_CREAT, 0444), "make room for the input");
	size_t taken = 0;

	records = NULL;
	while (must(ioctl(view, FILES_READ_JOB, &part), "receive the job"), part.size) {
		size_t used = take_records(&part, &taken);

		if (write(input, part.bytes + used, part.size - used) !=
		    (ssize_t)(part.size - used))
			fail("the guest has no room for its input: raise --mem");
	}
	close(input);
	return must(open(INPUT_FILE, O_RDONLY), "open the input");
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
