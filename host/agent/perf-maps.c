// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>
#include "agent/fail.h"
#include "agent/job.h"
#include "agent/jit-litter.h"
#include "agent/perf-maps.h"
#include "agent/system.h"

/* Node writes each line by itself, so to hear of every write would double its switches. */
#define LOOK_MS 25
#define MAX_MAPS 256
#define PART_SIZE 65536

static struct map {
	pid_t pid;
	int fd;
	off_t read;
	bool is_litter;
} maps[MAX_MAPS];
static size_t map_count;

static int parts = -1;
static size_t parts_size;
static uint64_t looked_ns;
static time_t start_time;

int perf_maps_watch(void)
{
	int events;

	parts = must(memfd_create("perf maps", MFD_CLOEXEC), "make room for perf maps");
	if (!job_next(JOB_PERF_MAPS, NULL))
		return -1;
	start_time = time(NULL);
	events = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
	/* A kernel may lack inotify. A stale map is opened again, and not created. */
	if (events >= 0)
		inotify_add_watch(events, "/tmp", IN_OPEN | IN_MOVED_TO);
	return events;
}

static void name_map(char *path, size_t size, pid_t pid)
{
	snprintf(path, size, "/tmp/perf-%d.map", pid);
}

static void add_map(const char *name)
{
	pid_t pid = strncmp(name, "perf-", 5) ? 0 : (pid_t)strtol(name + 5, NULL, 10);
	char path[32];
	struct stat file;
	int fd;

	name_map(path, sizeof(path), pid);
	if (pid <= 0 || strcmp(path + strlen("/tmp/"), name) != 0 || map_count == MAX_MAPS)
		return;
	for (size_t i = 0; i < map_count; i++)
		if (maps[i].pid == pid)
			return;
	fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
	if (fd < 0)
		return;
	if (fstat(fd, &file) || !S_ISREG(file.st_mode)) {
		close(fd);
		return;
	}
	maps[map_count++] = (struct map){ pid, fd, 0, writes_for_vpmu_alone(pid) };
	if (maps[map_count - 1].is_litter)
		remove_v8_logs(pid);
}

/* It reads until there are none, as opening a map makes one more. */
static void take_events(int events)
{
	char buffer[4096] __attribute__((aligned(__alignof__(struct inotify_event))));
	const struct inotify_event *event;

	for (ssize_t size; (size = read(events, buffer, sizeof(buffer))) > 0;) {
		for (char *at = buffer; at < buffer + size; at += sizeof(*event) + event->len) {
			event = (const struct inotify_event *)at;
			if (event->len)
				add_map(event->name);
		}
	}
}

/* Returns whether it has copied any whole lines. */
static bool copy_part(struct map *map)
{
	static char text[PART_SIZE];
	ssize_t size = pread(map->fd, text, sizeof(text), map->read);
	const char *last = size > 0 ? memrchr(text, '\n', size) : NULL;
	/* Code takes the place of other code only when that has long been dead. */
	struct perf_map_part part = { looked_ns, map->pid, last ? last + 1 - text : 0 };
	struct iovec both[] = { { &part, sizeof(part) }, { text, part.size } };

	if (!last || parts_size + sizeof(part) + part.size > MAX_PERF_MAPS ||
	    writev(parts, both, 2) != (ssize_t)(sizeof(part) + part.size))
		return false;
	parts_size += sizeof(part) + part.size;
	map->read += part.size;
	return true;
}

/* Returns whether there may be more to come. */
static bool look_at(struct map *map)
{
	bool lives = !kill(map->pid, 0), grew = false;
	struct stat file;
	char path[32];

	if (!fstat(map->fd, &file) && file.st_mtime >= start_time - 1) {
		if (file.st_size < map->read)
			map->read = 0;
		while (map->read < file.st_size && copy_part(map))
			grew = true;
	}
	if (lives && grew && map->is_litter)
		remove_v8_logs(map->pid);
	if (lives)
		return true;
	name_map(path, sizeof(path), map->pid);
	if (map->is_litter)
		unlink(path);
	close(map->fd);
	return false;
}

static void look_at_all(void)
{
	uint64_t now = monotonic_ns();

	for (size_t i = map_count; i--;)
		if (!look_at(&maps[i]))
			maps[i] = maps[--map_count];
	looked_ns = now;
}

int perf_maps_patience(void)
{
	return map_count ? LOOK_MS : -1;
}

void perf_maps_collect(int events)
{
	if (events < 0)
		return;
	take_events(events);
	if (monotonic_ns() - looked_ns >= LOOK_MS * UINT64_C(1000000))
		look_at_all();
}

int perf_maps_finish(int events)
{
	if (events >= 0) {
		take_events(events);
		look_at_all();
	}
	must(lseek(parts, 0, SEEK_SET), "rewind the perf maps");
	return parts;
}
