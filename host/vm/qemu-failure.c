// SPDX-License-Identifier: MIT
#include <sys/wait.h>
#include "agent/protocol.h"
#include "base/error.h"
#include "qemu/messages.h"
#include "vm/qemu-failure.h"

char *qemu_last_words(const struct qemu *qemu)
{
	g_autofree char *name = g_strdup_printf("%s: ", qemu->architecture->qemu);
	GString *all = g_string_new(NULL);

	for (const GList *line = qemu->log.lines.head; line; line = line->next)
		if (!strstr(line->data, "warning: ") && !g_str_has_prefix(line->data, OUR_LINES))
			g_string_append_printf(all, "%s%s", all->len ? " / " : ": ",
					       (char *)line->data);
	g_string_replace(all, name, "", 0);
	return g_string_free(all, FALSE);
}

bool qemu_has_failed(const struct qemu *qemu, GError **error)
{
	g_autofree char *said = qemu_last_words(qemu);
	int status = qemu->status;

	if (log_find(&qemu->log, KVM_FAILED)) {
		fail_with(error, KVM_FAILED "; -v shows why. Without --accel kvm, TCG emulates it");
	} else if (WIFSIGNALED(status)) {
		if (qemu->stopped_by_us &&
		    (WTERMSIG(status) == SIGTERM || (qemu->hung && WTERMSIG(status) == SIGKILL)))
			return false;
		fail_with(
			error,
			"QEMU died (%s)%s; if nobody killed it and the host has memory free, report this",
			g_strsignal(WTERMSIG(status)), said);
	} else if (WEXITSTATUS(status) == EXIT_VPMU_FAILED && log_find(&qemu->log, OUR_LINES)) {
		/* It has explained itself. */
	} else if (WEXITSTATUS(status)) {
		fail_with(error,
			  "QEMU failed with status %d%s; check the options, which -v shows in full",
			  WEXITSTATUS(status), said);
	} else if (!qemu->stopped_by_us && qemu->events.host_signalled) {
		fail_with(error, "another process stopped QEMU%s", said);
	} else {
		return false;
	}
	return true;
}
