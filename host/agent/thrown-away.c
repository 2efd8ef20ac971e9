// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <fnmatch.h>
#include <fts.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include "agent/fail.h"
#include "agent/job.h"
#include "agent/protocol.h"
#include "agent/thrown-away.h"

/* $HOME, the three temporary directories and the checkout. */
#define MAX_OVERLAYS 5

static struct overlay {
	const char *path;
	int upper, lower;
} overlays[MAX_OVERLAYS];
static size_t overlay_count;

void watch_overlay(const char *path)
{
	if (overlay_count == MAX_OVERLAYS)
		fail("the job has too many overlays: vpmu and its init differ, so run make again");
	overlays[overlay_count++] = (struct overlay){
		.path = path,
		.upper = must(open("upper", O_PATH | O_CLOEXEC), "open the layers of %s", path),
		.lower = must(open("lower", O_PATH | O_CLOEXEC), "open the layers of %s", path),
	};
}

static bool is_cache(const char *path, const char *name)
{
	static const char *const patterns[] = {
		".cache",
		".ccache",
		".debug",
		"__pycache__",
		"_cacache",
		"hsperfdata_*",
		"node-compile-cache",
	};
	const char *chosen = job_variable("XDG_CACHE_HOME");

	for (size_t i = 0; i < sizeof(patterns) / sizeof(*patterns); i++)
		if (!fnmatch(patterns[i], name, 0))
			return true;
	return chosen && !strcmp(path, chosen);
}

/* How the entry's name is to be followed, or NULL if it is no change of its own. */
static const char *remark(const struct overlay *overlay, const FTSENT *entry)
{
	const struct stat *file = entry->fts_statp;
	struct stat below;

	if (entry->fts_info == FTS_D)
		return NULL;
	/* One that holds something is named with that. */
	if (entry->fts_info == FTS_DP)
		return entry->fts_number || !fstatat(overlay->lower, entry->fts_path, &below,
						     AT_SYMLINK_NOFOLLOW) ?
			       NULL :
			       "/";
	/* That is overlayfs's whiteout. */
	return S_ISCHR(file->st_mode) && !file->st_rdev ? " (its removal)" : "";
}

static int by_name(const FTSENT **first, const FTSENT **second)
{
	return strcmp((*first)->fts_name, (*second)->fts_name);
}

static void list_changes(const struct overlay *overlay, FILE *list)
{
	FTS *tree = fchdir(overlay->upper) ?
			    NULL :
			    fts_open((char *[]){ ".", NULL }, FTS_PHYSICAL | FTS_NOCHDIR, by_name);
	char path[PATH_MAX];
	FTSENT *entry;

	must(tree ? 0 : -1, "list the changes in %s", overlay->path);
	while ((entry = fts_read(tree)) && ftell(list) < MAX_THROWN_AWAY / 2) {
		const char *ending = remark(overlay, entry);

		snprintf(path, sizeof(path), "%s%s", overlay->path, entry->fts_path + strlen("."));
		entry->fts_parent->fts_number = true;
		if (entry->fts_info == FTS_D && entry->fts_level &&
		    is_cache(path, entry->fts_name)) {
			entry->fts_number = true;
			fts_set(tree, entry, FTS_SKIP);
		} else if (ending) {
			fprintf(list, "%s%s%c", path, ending, '\0');
		}
	}
	fts_close(tree);
}

int list_thrown_away(void)
{
	int fd = must(memfd_create("thrown away", MFD_CLOEXEC), "list what is thrown away");
	FILE *list = fdopen(fd, "w");

	must(list ? 0 : -1, "list what is thrown away");
	for (size_t i = 0; i < overlay_count; i++)
		list_changes(&overlays[i], list);
	must(fseek(list, 0, SEEK_SET), "list what is thrown away");
	return fd;
}
