// SPDX-License-Identifier: MIT
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>
#include "agent/protocol.h"
#include "base/error.h"
#include "base/paths.h"
#include "base/text.h"
#include "files/protocol.h"
#include "vm/guest-parts.h"
#include "vm/job.h"
#include "vm/mounts.h"
#include "vm/neutral.h"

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
	g_tree_insert(plan, g_strdup(path), GINT_TO_POINTER(kind));
}

/* The innermost path in the plan that holds @path, or NULL. */
static const char *planned_around(GTree *plan, const char *path)
{
	const char *innermost = NULL;

	for (GTreeNode *node = g_tree_node_first(plan); node; node = g_tree_node_next(node))
		if (path_is_within(path, g_tree_node_key(node)))
			innermost = g_tree_node_key(node);
	return innermost;
}

static int kind_around(GTree *plan, const char *path)
{
	const char *around = planned_around(plan, path);

	return around ? kind_at(plan, around) : 0;
}

static bool belongs_to_kernel(const char *path)
{
	return path_is_within(path, "/proc") || path_is_within(path, "/sys") ||
	       (path_is_within(path, "/dev") && !path_is_within(path, "/dev/shm"));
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

static bool plan_option(GTree *plan, const GPtrArray *paths, const char *option,
			enum mount_kind kind, GError **error)
{
	for (guint i = 0; i < paths->len; i++) {
		const char *path = paths->pdata[i];

		if (belongs_to_kernel(path))
			return fail_with(
				error,
				"cannot share %s, as the guest has its own; leave out that %s",
				path, option);
		if (kind_at(plan, path) && kind_at(plan, path) != (int)kind)
			return fail_with(error,
					 "%s is given to both --rw and --throwaway; choose one",
					 path);
		plan_mount(plan, path, kind);
	}
	return true;
}

/* Being in /, or at home there, is no request to open the whole host to writes. */
static void plan_default(GTree *plan, const char *path, enum mount_kind kind)
{
	if (path && !g_str_equal(path, "/") && !belongs_to_kernel(path) && !kind_at(plan, path))
		plan_mount(plan, path, kind);
}

/* Programs write in these unasked. An option or the working directory that holds one decides. */
static void plan_user_directories(GTree *plan, const struct vm_config *config, char **env)
{
	const char *const paths[] = { "/tmp", g_environ_getenv(env, "HOME"), "/var/tmp",
				      g_environ_getenv(env, "TMPDIR") };

	for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
		g_autofree char *real = resolve(paths[i]);

		if (real && !kind_around(plan, real))
			plan_default(plan, real,
				     config->deterministic ? MOUNT_REPORTED_OVERLAY : MOUNT_SHARED);
	}
}

static GTree *new_plan(void)
{
	return g_tree_new_full(compare_paths, NULL, g_free, NULL);
}

static void discard_writes(GTree *plan)
{
	for (GTreeNode *node = g_tree_node_first(plan); node; node = g_tree_node_next(node))
		if (GPOINTER_TO_INT(g_tree_node_value(node)) != MOUNT_PRIVATE)
			plan_mount(plan, g_tree_node_key(node), MOUNT_OVERLAY);
}

static GTree *plan_directories(const struct vm_config *config, const char *cwd, char **env,
			       GError **error)
{
	g_autofree char *run = resolve("/run");
	g_autoptr(GTree) plan = new_plan();

	if (!plan_option(plan, config->writable, "--rw", MOUNT_SHARED, error) ||
	    !plan_option(plan, config->throwaway, "--throwaway", MOUNT_OVERLAY, error))
		return NULL;
	if (!config->neutral)
		plan_default(plan, cwd, MOUNT_SHARED);
	plan_user_directories(plan, config, env);
	plan_default(plan, run, MOUNT_PRIVATE);
	plan_default(plan, "/dev/shm", MOUNT_PRIVATE);
	if (config->discards_writes)
		discard_writes(plan);
	if (config->neutral && kind_at(plan, NEUTRAL_PLACES) != MOUNT_PRIVATE) {
		fail_with(error, "a neutral run needs a " NEUTRAL_PLACES
				 " of its own; share a directory below that");
		return NULL;
	}
	return g_steal_pointer(&plan);
}

/* The outermost directory above @path on the same file system. */
static char *file_system_top(const char *path)
{
	struct stat inner = { 0 }, outer;
	char *top = g_strdup(path);

	stat(path, &inner);
	while (top[1]) {
		g_autofree char *parent = g_path_get_dirname(top);

		if (stat(parent, &outer) || outer.st_dev != inner.st_dev)
			break;
		top[strlen(parent)] = '\0';
	}
	return top;
}

/* Each file system that has a writable directory gets a view. */
static guint view_for(GPtrArray *views, const char *path)
{
	g_autofree char *top = file_system_top(path);

	for (guint view = READ_ONLY_VIEW + 1; view < views->len; view++)
		if (g_str_equal(views->pdata[view], top))
			return view;
	strings_add(views, "%s", top);
	return views->len - 1;
}

/* Whether a mount of the guest's own lies over the way there. */
static bool is_covered(GTree *plan, const char *path)
{
	for (GTreeNode *node = g_tree_node_first(plan); node; node = g_tree_node_next(node))
		if (path_is_within(path, g_tree_node_key(node)) &&
		    GPOINTER_TO_INT(g_tree_node_value(node)) != MOUNT_SHARED)
			return true;
	return path_is_within(path, "/dev");
}

static bool is_in_share(GTree *plan, GPtrArray *views, const char *path)
{
	g_autofree char *parent = g_path_get_dirname(path);
	const char *around =
		path[1] && !belongs_to_kernel(parent) ? planned_around(plan, parent) : NULL;

	return around && kind_at(plan, around) == MOUNT_SHARED &&
	       view_for(views, around) == view_for(views, path);
}

static void widen_to_hold(char **directory, const char *path)
{
	if (!*directory)
		*directory = g_strdup(path);
	while (!path_is_within(path, *directory)) {
		char *slash = strrchr(*directory, '/');

		slash[slash == *directory] = '\0';
	}
}

/* Only the server would refuse writes there, so access() would say that they are allowed. */
static void mark_read_only(GTree *mounts, GTree *plan)
{
	g_autoptr(GDir) root = g_dir_open("/", 0, NULL);
	const char *name;

	while (root && (name = g_dir_read_name(root))) {
		g_autofree char *path = g_strconcat("/", name, NULL);
		bool is_plain = !belongs_to_kernel(path);
		struct stat file;

		for (GTreeNode *node = g_tree_node_first(plan); node; node = g_tree_node_next(node))
			is_plain &= !path_is_within(g_tree_node_key(node), path);
		if (is_plain && !lstat(path, &file) && S_ISDIR(file.st_mode))
			plan_mount(mounts, path, MOUNT_READ_ONLY);
	}
}

/*
 * Linux neither renames nor links across mounts, so the writable directories of one file system
 * share a mount wherever they can: that of the directory which holds them all.
 */
static GTree *choose_mounts(GTree *plan, struct shares shares)
{
	/* For each view. There are no more than paths, and the read-only one. */
	g_autoptr(GPtrArray) holders = g_ptr_array_new_with_free_func(g_free);
	GTree *mounts = new_plan();

	g_ptr_array_set_size(holders, g_tree_nnodes(plan) + 1);
	plan_mount(mounts, "/", MOUNT_READ_ONLY);
	for (GTreeNode *node = g_tree_node_first(plan); node; node = g_tree_node_next(node)) {
		const char *path = g_tree_node_key(node);
		int kind = kind_at(plan, path);

		if (kind != MOUNT_PRIVATE)
			strings_add(kind == MOUNT_SHARED ? shares.writable : shares.overlaid, "%s",
				    path);
		if (kind == MOUNT_SHARED && is_in_share(plan, shares.views, path))
			continue;
		if (kind == MOUNT_SHARED && !is_covered(plan, path))
			widen_to_hold((char **)&holders->pdata[view_for(shares.views, path)], path);
		else
			plan_mount(mounts, path, kind);
	}
	for (guint view = 0; view < holders->len; view++)
		if (holders->pdata[view])
			plan_mount(mounts, holders->pdata[view], MOUNT_SHARED);
	if (kind_at(mounts, "/") == MOUNT_SHARED && !kind_at(plan, "/"))
		mark_read_only(mounts, plan);
	return mounts;
}

static bool add_programs(GString *job, GTree *plan, const struct architecture *architecture,
			 GError **error)
{
	static const char *const directories[] = {
		"/bin",		"/sbin",	  "/lib",	    "/lib64",
		"/usr/bin",	"/usr/sbin",	  "/usr/lib",	    "/usr/lib64",
		"/usr/libexec", "/usr/local/bin", "/usr/local/sbin"
	};
	g_autofree char *root = guest_root(architecture, error);

	if (!root)
		return false;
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

			if (path_is_within(path, real) || (path[1] && path_is_within(real, path)))
				return fail_with(
					error,
					"cannot share %s, as a %s guest has its own %s; work elsewhere",
					path, architecture->name, real);
		}
	}
	return true;
}

/* What the options say of the checkout, which is otherwise as $HOME is to a repeatable run. */
static GTree *plan_checkout(GTree *outer, const struct vm_config *config, const char *cwd)
{
	int around = kind_around(outer, config->checkout);
	GTree *plan = new_plan();

	for (GTreeNode *node = g_tree_node_first(outer); node; node = g_tree_node_next(node))
		if (path_is_within(g_tree_node_key(node), config->checkout) &&
		    GPOINTER_TO_INT(g_tree_node_value(node)) != MOUNT_REPORTED_OVERLAY)
			plan_mount(plan, g_tree_node_key(node),
				   GPOINTER_TO_INT(g_tree_node_value(node)));
	plan_default(plan, cwd, MOUNT_SHARED);
	plan_default(plan, config->checkout,
		     around == MOUNT_SHARED || around == MOUNT_OVERLAY ? around :
									 MOUNT_REPORTED_OVERLAY);
	if (config->discards_writes)
		discard_writes(plan);
	return plan;
}

/* With a view of its own, the guest does just the same wherever the directory is on the host. */
static void add_moved(GString *job, GTree *plan, const char *top, const char *place,
		      struct shares shares)
{
	strings_add(shares.views, "%s", top);
	for (GTreeNode *node = g_tree_node_first(plan); node; node = g_tree_node_next(node)) {
		const char *path = g_tree_node_key(node), *rest = path + strlen(top);
		int kind = kind_at(plan, path);

		if (kind == MOUNT_PRIVATE)
			continue;
		strings_add(kind == MOUNT_SHARED ? shares.writable : shares.overlaid, "%s", path);
		job_add(job, JOB_MOUNT, "%c%s%s", kind, place, rest);
		job_add(job, JOB_SOURCE, "/%u/%s", shares.views->len - 1, rest);
	}
}

static void add_neutral_places(GString *job, GTree *outer, const struct vm_config *config,
			       const char *cwd, struct shares shares)
{
	g_autoptr(GTree) checkout = plan_checkout(outer, config, cwd), harness = new_plan();

	job_add(job, JOB_HOME, NEUTRAL_HOME);
	add_moved(job, checkout, config->checkout, NEUTRAL_CHECKOUT, shares);
	if (!config->harness_directory)
		return;
	plan_mount(harness, config->harness_directory, MOUNT_OVERLAY);
	add_moved(job, harness, config->harness_directory, NEUTRAL_HARNESS, shares);
}

bool job_add_mounts(GString *job, const struct vm_config *config, char **env, const char *lent,
		    struct shares *shares, GError **error)
{
	const struct architecture *architecture = architecture_of(config->pmu);
	g_autoptr(GTree) plan = NULL, mounts = NULL;
	g_autofree char *cwd = getcwd(NULL, 0), *guest_cwd = NULL;

	if (!cwd || access(cwd, R_OK | X_OK))
		return fail_with(error, "cannot read the working directory: %s; change to another",
				 g_strerror(errno));
	guest_cwd = neutral_text(config, cwd);
	job_add(job, JOB_CWD, "%s", guest_cwd);

	plan = plan_directories(config, cwd, env, error);
	if (!plan || (architecture->foreign && !add_programs(job, plan, architecture, error)))
		return false;
	*shares = (struct shares){ strings_new(), strings_new(), strings_new() };
	strings_add(shares->views, "/");
	mounts = choose_mounts(plan, *shares);
	if (lent && kind_around(plan, lent) == MOUNT_PRIVATE)
		plan_mount(mounts, lent, MOUNT_READ_ONLY);
	for (GTreeNode *node = g_tree_node_first(mounts); node; node = g_tree_node_next(node)) {
		const char *path = g_tree_node_key(node);
		int kind = kind_at(mounts, path);
		guint view = kind == MOUNT_SHARED ? view_for(shares->views, path) : READ_ONLY_VIEW;

		job_add(job, JOB_MOUNT, "%c%s", kind, path);
		job_add(job, JOB_SOURCE, "/%u/%s", view, path + strlen(shares->views->pdata[view]));
	}
	if (config->neutral)
		add_neutral_places(job, plan, config, cwd, *shares);
	job_add(job, JOB_VIEWS, "%u", shares->views->len);
	return shares->views->len <= MAX_VIEWS ||
	       fail_with(
		       error,
		       "the writable directories are on more than %d file systems; give --rw a parent of several",
		       MAX_VIEWS - 1);
}

void shares_clear(struct shares *shares)
{
	g_clear_pointer(&shares->views, g_ptr_array_unref);
	g_clear_pointer(&shares->writable, g_ptr_array_unref);
	g_clear_pointer(&shares->overlaid, g_ptr_array_unref);
}
