// SPDX-License-Identifier: MIT
/* Decides what the guest mounts over its read-only view of the host. */
#include <errno.h>
#include <unistd.h>
#include "agent/protocol.h"
#include "job.h"

/* A plan maps each path to its enum mount_kind. In its order, parents precede their children. */
static int compare_paths(gconstpointer a, gconstpointer b, gpointer unused G_GNUC_UNUSED)
{
	return strcmp(a, b);
}

static int kind_at(GTree *plan, const char *path)
{
	return GPOINTER_TO_INT(g_tree_lookup(plan, path));
}

static void plan_mount(GTree *plan, const char *path, enum mount_kind kind)
{
	if ((int)kind > kind_at(plan, path))
		g_tree_insert(plan, g_strdup(path), GINT_TO_POINTER(kind));
}

static bool is_within(const char *path, const char *directory)
{
	size_t length = strlen(directory);

	return g_str_has_prefix(path, directory) &&
	       (length == 1 || !path[length] || path[length] == '/');
}

/* The kind of the innermost mount that holds @path, or 0. */
static int kind_around(GTree *plan, const char *path)
{
	int kind = 0;

	for (GTreeNode *node = g_tree_node_first(plan); node; node = g_tree_node_next(node))
		if (is_within(path, g_tree_node_key(node)))
			kind = GPOINTER_TO_INT(g_tree_node_value(node));
	return kind;
}

static bool belongs_to_kernel(const char *path)
{
	return is_within(path, "/proc") || is_within(path, "/sys") ||
	       (is_within(path, "/dev") && !is_within(path, "/dev/shm"));
}

/* Returns NULL unless it is a directory that can be mounted on. */
static char *resolve(const char *path)
{
	g_autofree char *real = path && *path == '/' ? realpath(path, NULL) : NULL;

	if (!real || !g_file_test(real, G_FILE_TEST_IS_DIR) || access(real, X_OK) ||
	    belongs_to_kernel(real))
		return NULL;
	return g_steal_pointer(&real);
}

static void plan_if_there(GTree *plan, const char *path, enum mount_kind kind)
{
	g_autofree char *real = resolve(path);

	if (real)
		plan_mount(plan, real, kind);
}

/* Compilers and the like need these to be writable, one way or another. */
static void plan_scratch(GTree *plan, const char *path)
{
	g_autofree char *real = resolve(path);
	int around = real ? kind_around(plan, real) : 0;

	if (real && around != MOUNT_SHARED && around != MOUNT_OVERLAY)
		plan_mount(plan, real, MOUNT_OVERLAY);
}

static void plan_shares(GTree *plan, const char *cwd, const GPtrArray *writable)
{
	/* Being in / is no request to open the whole host to writes. */
	if (!g_str_equal(cwd, "/") && !belongs_to_kernel(cwd))
		plan_mount(plan, cwd, MOUNT_SHARED);
	for (guint i = 0; i < writable->len; i++) {
		const char *path = writable->pdata[i];

		if (belongs_to_kernel(path))
			die("cannot share %s, as the guest has its own; leave out that --rw", path);
		plan_mount(plan, path, MOUNT_SHARED);
	}
}

static void add_programs(GString *job, GTree *plan, const struct architecture *architecture)
{
	static const char *const directories[] = {
		"/bin",		"/sbin",	  "/lib",	    "/lib64",
		"/usr/bin",	"/usr/sbin",	  "/usr/lib",	    "/usr/lib64",
		"/usr/libexec", "/usr/local/bin", "/usr/local/sbin"
	};
	g_autofree char *root = guest_root(architecture);

	job_add(job, JOB_PROGRAM_ROOT, "%s", root);
	for (size_t i = 0; i < G_N_ELEMENTS(directories); i++) {
		g_autofree char *real = resolve(directories[i]);

		/* A link leads to one of the others. */
		if (!real || !g_str_equal(real, directories[i]))
			continue;
		job_add(job, JOB_PROGRAMS, "%s", real);
		for (GTreeNode *node = g_tree_node_first(plan); node;
		     node = g_tree_node_next(node)) {
			const char *path = g_tree_node_key(node);

			if (is_within(path, real) || (path[1] && is_within(real, path)))
				die("cannot share %s, as a %s guest has its own %s; work elsewhere",
				    path, architecture->name, real);
		}
	}
}

GPtrArray *job_add_mounts(GString *job, const struct vm_config *config, char **env)
{
	const struct architecture *architecture = architecture_of(config->pmu);
	g_autoptr(GTree) plan = g_tree_new_full(compare_paths, NULL, g_free, NULL);
	g_autofree char *cwd = getcwd(NULL, 0);
	GPtrArray *shares = strings_new();

	if (!cwd || access(cwd, R_OK | X_OK))
		die("cannot read the working directory: %s; change to another", g_strerror(errno));
	job_add(job, JOB_CWD, "%s", cwd);

	plan_if_there(plan, "/tmp", MOUNT_PRIVATE);
	plan_if_there(plan, "/run", MOUNT_PRIVATE);
	plan_mount(plan, "/dev/shm", MOUNT_PRIVATE);
	plan_if_there(plan, g_environ_getenv(env, "HOME"), MOUNT_OVERLAY);
	plan_shares(plan, cwd, config->writable);
	plan_scratch(plan, "/var/tmp");
	plan_scratch(plan, g_environ_getenv(env, "TMPDIR"));
	if (architecture->foreign)
		add_programs(job, plan, architecture);

	for (GTreeNode *node = g_tree_node_first(plan); node; node = g_tree_node_next(node)) {
		const char *path = g_tree_node_key(node);
		g_autofree char *parent = g_path_get_dirname(path);
		int kind = kind_at(plan, path);

		/* Two mounts of one directory would cache its files apart, and forbid links. */
		if (kind == MOUNT_SHARED && !g_str_equal(path, "/") &&
		    kind_around(plan, parent) == MOUNT_SHARED && !belongs_to_kernel(parent))
			continue;
		job_add(job, JOB_MOUNT, "%c%s", kind, path);
		if (kind == MOUNT_SHARED)
			strings_add(shares, "%s", path);
	}
	return shares;
}
