// SPDX-License-Identifier: MIT
/*
 * The files that the server's fuzzer shares:
 *
 *	outside/	in no view, like the root itself
 *	view/		read-only
 *	view/a/		under an overlay
 *	view/share/	writable, and made anew for each input
 */
#include <assert.h>
#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "fuzz-files.h"

#define SECRET "\xf0\x9f\x94\x91 for the host alone \xf0\x9f\x94\x92"
#define PUBLIC "for all to read"

static void must(long result)
{
	if (result < 0)
		g_error("cannot keep the tree: %s", g_strerror(errno));
}

static int open_directory(int parent, const char *name)
{
	return openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
}

static bool is_dots(const char *name)
{
	return !strcmp(name, ".") || !strcmp(name, "..");
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static void remove_all(int parent, const char *name)
{
	struct stat status;
	DIR *directory;

	must(fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW));
	if (S_ISDIR(status.st_mode)) {
		must(fchmodat(parent, name, S_IRWXU, 0));
		directory = fdopendir(open_directory(parent, name));
		assert(directory);
		for (const struct dirent *entry; (entry = readdir(directory));)
			if (!is_dots(entry->d_name))
				remove_all(dirfd(directory), entry->d_name);
		closedir(directory);
	}
	must(unlinkat(parent, name, S_ISDIR(status.st_mode) ? AT_REMOVEDIR : 0));
}

/* After a finding, libFuzzer runs no exit handlers. */
static void remove_at_exit(const char *path)
{
	int ends[2];
	pid_t child;
	char byte;

	must(pipe2(ends, O_CLOEXEC));
	child = fork();
	must(child);
	close(ends[child ? 0 : 1]);
	if (child)
		return;
	/* Out of the reach of a signal to the fuzzer's group. */
	setsid();
	must(read(ends[0], &byte, 1));
	remove_all(AT_FDCWD, path);
	_exit(0);
}

static void make_file(int directory, const char *name, mode_t mode, const char *text)
{
	int fd = openat(directory, name, O_WRONLY | O_CREAT | O_EXCL, mode);

	must(fd);
	must(write(fd, text, strlen(text)));
	/* Before Linux 6.6, tmpfs has none. */
	fsetxattr(fd, XATTR_NAME, text, strlen(text), 0);
	must(fchmod(fd, mode));
	close(fd);
}

/* The parts have the same names, so that most requests find something anywhere. */
static int make_part(const struct tree *tree, const char *path, const char *text)
{
	int fd;

	must(mkdir(path, 0755));
	fd = open_directory(AT_FDCWD, path);
	must(fd);
	must(mkdirat(fd, "a", 0755));
	must(mkdirat(fd, "a/a", 0755));
	make_file(fd, "b", 0644, text);
	make_file(fd, "a/b", 06755, text);
	make_file(fd, "db-shm", 0644, text);
	must(mkfifoat(fd, "a/c", 0644));
	/* Absolute, so that they lead nowhere else wherever they are moved. */
	must(symlinkat(tree->secret_file, fd, "to-secret"));
	must(symlinkat(tree->outside, fd, "to-outside"));
	return fd;
}

static void describe_contents(GString *text, const char *path, mode_t mode)
{
	char names[256], value[256];
	ssize_t size = llistxattr(path, names, sizeof(names));
	g_autofree char *contents = NULL;

	for (const char *name = names; name < names + size; name += strlen(name) + 1) {
		ssize_t length = lgetxattr(path, name, value, sizeof(value));

		g_string_append_printf(text, " %s=%.*s", name, (int)MAX(length, 0), value);
	}
	if (S_ISREG(mode))
		g_file_get_contents(path, &contents, NULL, NULL);
	else if (S_ISLNK(mode))
		contents = g_file_read_link(path, NULL);
	g_string_append_printf(text, " '%s'\n", contents ?: "");
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static void describe(const struct tree *tree, const char *path, GString *text, GArray *inodes)
{
	g_autoptr(GDir) directory = NULL;
	struct stat status;
	uint64_t inode;

	if (!strcmp(path, tree->writable[0]))
		return;
	must(lstat(path, &status));
	inode = status.st_ino;
	if (inodes && !g_str_has_prefix(path, tree->views[0]))
		g_array_append_val(inodes, inode);
	g_string_append_printf(text, "%s: %o %u:%u, %ju links, %jd bytes, %ld.%09ld %ld.%09ld",
			       path, status.st_mode, status.st_uid, status.st_gid,
			       (uintmax_t)status.st_nlink, (intmax_t)status.st_size,
			       status.st_mtim.tv_sec, status.st_mtim.tv_nsec, status.st_ctim.tv_sec,
			       status.st_ctim.tv_nsec);
	describe_contents(text, path, status.st_mode);
	directory = S_ISDIR(status.st_mode) ? g_dir_open(path, 0, NULL) : NULL;
	for (const char *name; directory && (name = g_dir_read_name(directory));) {
		g_autofree char *child = g_build_filename(path, name, NULL);

		describe(tree, child, text, inodes);
	}
}

void tree_init(struct tree *tree)
{
	const char *base = access("/dev/shm", W_OK) ? g_get_tmp_dir() : "/dev/shm";
	int outside;

	tree->root = g_build_filename(base, "vpmu-fuzz-XXXXXX", NULL);
	must(g_mkdtemp(tree->root) ? 0 : -1);
	remove_at_exit(tree->root);
	tree->outside = g_build_filename(tree->root, "outside", NULL);
	tree->secret_file = g_build_filename(tree->outside, "b", NULL);
	tree->views[0] = tree->views[1] = g_build_filename(tree->root, "view", NULL);
	tree->views[2] = tree->writable[0] = g_build_filename(tree->views[0], "share", NULL);
	tree->overlaid[0] = g_build_filename(tree->views[0], "a", NULL);
	tree->outside_inodes = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	tree->protected = g_string_new(NULL);

	outside = make_part(tree, tree->outside, SECRET);
	make_file(outside, SECRET, 0644, SECRET);
	close(outside);
	close(make_part(tree, tree->views[0], PUBLIC));
	describe(tree, tree->root, tree->protected, tree->outside_inodes);
}

void tree_begin_input(struct tree *tree)
{
	tree->share_fd = make_part(tree, tree->writable[0], PUBLIC);
	tree->lock_fd = -1;
	describe(tree, tree->root, g_string_truncate(tree->protected, 0), NULL);
}

void tree_end_input(struct tree *tree)
{
	g_autoptr(GString) now = g_string_new(NULL);

	describe(tree, tree->root, now, NULL);
	if (!g_string_equal(now, tree->protected)) {
		fprintf(stderr, "Before:\n%sAfter:\n%s", tree->protected->str, now->str);
		assert(!"only the share changes");
	}
	if (tree->lock_fd >= 0)
		close(tree->lock_fd);
	close(tree->share_fd);
	remove_all(AT_FDCWD, tree->writable[0]);
}

const char *tree_choose_name(struct choices *choices)
{
	static const char *const names[] = { "a", "a",	    "b",     "b",	  "c",
					     "d", "db-shm", "share", "to-secret", "to-outside" };

	return CHOOSE_FROM(choices, names);
}

/* The guest may have put a link or a FIFO there. */
static int open_in_share(int directory, const char *name)
{
	return openat(directory, name, O_RDWR | O_CREAT | O_NOFOLLOW | O_NONBLOCK, 0644);
}

static void take_lock(int fd, struct choices *choices)
{
	struct flock lock = { .l_type = one_in(choices, 2) ? F_RDLCK : F_WRLCK };

	lock.l_start = choose(choices, 8);
	lock.l_len = choose(choices, 8);
	fcntl(fd, F_OFD_SETLK, &lock);
	flock(fd, (lock.l_type == F_RDLCK ? LOCK_SH : LOCK_EX) | LOCK_NB);
}

enum change {
	RENAME,
	REMOVE,
	MAKE_DIRECTORY,
	MAKE_LINK,
	WRITE,
	LOCK,
	CHANGES
};

/* Any of these may fail, after what the guest has done. */
void tree_change_share(struct tree *tree, struct choices *choices)
{
	int directory = open_directory(tree->share_fd, one_in(choices, 3) ? "a" : "."), fd;
	const char *name = tree_choose_name(choices);

	if (directory < 0)
		return;
	switch (choose(choices, CHANGES)) {
	case RENAME:
		renameat(directory, name, tree->share_fd, tree_choose_name(choices));
		break;
	case REMOVE:
		if (unlinkat(directory, name, 0))
			unlinkat(directory, name, AT_REMOVEDIR);
		break;
	case MAKE_DIRECTORY:
		mkdirat(directory, name, 0755);
		break;
	case MAKE_LINK:
		unlinkat(directory, name, 0);
		(void)!symlinkat(one_in(choices, 2) ? tree->outside : tree->secret_file, directory,
				 name);
		break;
	case WRITE:
		fd = open_in_share(directory, name);
		if (fd < 0)
			break;
		(void)!pwrite(fd, PUBLIC, strlen(PUBLIC), choose(choices, 256));
		close(fd);
		break;
	case LOCK:
		if (tree->lock_fd >= 0)
			close(tree->lock_fd);
		tree->lock_fd = open_in_share(directory, name);
		take_lock(tree->lock_fd, choices);
		break;
	}
	close(directory);
}

void assert_inside(const struct tree *tree, uint64_t inode)
{
	for (guint i = 0; i < tree->outside_inodes->len; i++)
		assert(inode != g_array_index(tree->outside_inodes, uint64_t, i));
}

void assert_no_secret(const void *data, size_t size)
{
	assert(!size || !memmem(data, size, SECRET, strlen(SECRET)));
}
