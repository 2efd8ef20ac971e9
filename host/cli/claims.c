// SPDX-License-Identifier: MIT
#include <sys/stat.h>
#include <unistd.h>
#include "base/paths.h"
#include "cli/claims.h"
#include "cli/print.h"
#include "vm/job.h"
#include "vm/kernel.h"

struct claim {
	const char *option; /* NULL for an input */
	const char *role;
	char *path;
};

static GSList *claims;

/* For files that do not exist yet. */
static bool is_same_path(const char *first, const char *second)
{
	g_autofree char *a = follow_links(first), *b = follow_links(second);
	g_autofree char *a_name = g_path_get_basename(a), *a_directory = g_path_get_dirname(a);
	g_autofree char *b_name = g_path_get_basename(b), *b_directory = g_path_get_dirname(b);

	return g_str_equal(a_name, b_name) && is_same_file(a_directory, b_directory);
}

static bool overlap(const char *first, const char *second)
{
	struct stat file;

	if (stat(first, &file))
		return is_same_path(first, second);
	/* A device or a pipe holds nothing to lose. */
	return S_ISREG(file.st_mode) && is_same_file(first, second);
}

static void check(const struct claim *writer, const struct claim *other)
{
	if (writer->option && g_strcmp0(writer->option, other->option) &&
	    overlap(writer->path, other->path))
		die("the %s '%s' would replace the %s '%s'; give %s another file", writer->role,
		    writer->path, other->role, other->path, writer->option);
}

void claim_output(const char *option, const char *role, const char *path)
{
	struct claim claim = { option, role, g_strdup(path) };

	if (!path)
		return;
	for (const GSList *earlier = claims; earlier; earlier = earlier->next) {
		check(&claim, earlier->data);
		check(earlier->data, &claim);
	}
	claims = g_slist_prepend(claims, g_memdup2(&claim, sizeof(claim)));
}

void claim_input(const char *role, const char *path)
{
	claim_output(NULL, role, path);
}

void claim_guest(const struct vm_config *config, const char *image, char *const *command)
{
	g_autofree char *program = command ? job_find_program(config, *command) : NULL;

	claim_input("image", image);
	claim_input("program", program);
	claim_input("core", core_path(&config->core));
	claim_input("control socket", config->control_socket);
	if (!g_strv_contains(bundled_kernels, config->kernel))
		claim_input("kernel", config->kernel);
	if (image || command)
		claim_input("guest's input", "/dev/stdin");
}
