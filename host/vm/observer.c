// SPDX-License-Identifier: MIT
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>
#include "base/error.h"
#include "base/signals.h"
#include "vm/observer.h"

void observer_start_guest(const struct vm_observer *observer)
{
	if (observer->paused)
		qmp_send(observer->paused, "cont");
}

int observer_connect(struct vm_observer *observer, GError **error)
{
	int ends[2];

	observer->failure = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (!call_succeeded(observer->failure, "make an eventfd", error))
		return -1;
	if (!call_succeeded(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends),
			    "make a socket pair", error)) {
		close(observer->failure);
		return -1;
	}
	observer->control = ends[0];
	return ends[1];
}

static void *run_observer(void *opaque)
{
	struct vm_observer *observer = opaque;
	char unwanted[4096];

	if (!observer->observe(observer->opaque)) {
		eventfd_write(observer->failure, 1);
		/* If we hung up first, a command that is being held would start unmeasured. */
		while (read(observer->control, unwanted, sizeof(unwanted)) > 0)
			continue;
	}
	close(observer->control);
	return NULL;
}

void observer_start(struct vm_observer *observer)
{
	observer->thread = thread_without_signals("observer", run_observer, observer);
}

bool observer_finish(struct vm_observer *observer)
{
	eventfd_t failures = 0;

	g_thread_join(g_steal_pointer(&observer->thread));
	eventfd_read(observer->failure, &failures);
	close(observer->failure);
	return !failures;
}
