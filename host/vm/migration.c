// SPDX-License-Identifier: MIT
#include "base/error.h"
#include "vm/migration.h"

#define POLL_MICROSECONDS 2000

/* Repeats a query until its status is none of @passing. */
static json_object *await_status(struct qmp *qmp, const char *query, const char *const *passing,
				 GError **error)
{
	for (gint64 deadline = qmp_deadline(); g_get_monotonic_time() < deadline;) {
		g_autoptr(json_object) state = qmp_execute(qmp, query, NULL, error);

		if (!state || !g_strv_contains(passing, qmp_text(state, "status")))
			return g_steal_pointer(&state);
		g_usleep(POLL_MICROSECONDS);
	}
	fail_with(error, "QEMU's migration does not end");
	return NULL;
}

static bool migrate(struct qmp *qmp, const char *command, int file, GError **error)
{
	static const char *const migrating[] = { "setup", "active", "device", NULL };
	g_autofree char *uri = g_strdup_printf("file:/proc/self/fd/%d", file);
	g_autoptr(json_object) begun = qmp_execute(qmp, command, QMP_ARGUMENTS("uri", uri), error);
	g_autoptr(json_object) end =
		begun ? await_status(qmp, "query-migrate", migrating, error) : NULL;

	return end &&
	       (g_str_equal(qmp_text(end, "status"), "completed") ||
		fail_with(error, "QEMU's '%s' failed: %s", command, qmp_text(end, "error-desc")));
}

bool migration_save(struct qmp *qmp, int file, GError **error)
{
	return migrate(qmp, "migrate", file, error);
}

/* QEMU refuses until its migration thread has let go of the machine. */
void migration_resume(struct qmp *qmp)
{
	static const char *const finishing[] = { "finish-migrate", NULL };

	json_object_put(await_status(qmp, "query-status", finishing, NULL));
	qmp_send(qmp, "cont");
}

bool migration_load(struct qmp *qmp, int file, GError **error)
{
	return migrate(qmp, "migrate-incoming", file, error);
}
