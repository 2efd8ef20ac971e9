// SPDX-License-Identifier: GPL-2.0-or-later
#include "qemu/osdep.h"
#include "cpu.h"
#include "system/cpus.h"
#include "system/runstate.h"

#include "events/code-names.h"
#include "qemu/guest-pmu.h"
#include "qemu/messages.h"
#include "qemu/warnings.h"

/* A guest can make up events without end. */
#define MAX_NAMED_EVENTS 64

void warn_of_absent_event(void *opaque, const char *event)
{
	static GMutex lock;
	static GHashTable *named;
	const GuestPMU *guest = opaque;

	g_mutex_lock(&lock);
	if (!named)
		named = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	if (g_hash_table_size(named) < MAX_NAMED_EVENTS && !g_hash_table_contains(named, event)) {
		g_autofree char *words = with_event_name(event);

		g_hash_table_add(named, g_strdup(event));
		fprintf(stderr, "vpmu: event %s%s; 'vpmu list events' shows what counts\n", words,
			guest->properties->strict_events ? " is absent, and events are strict" :
							   COUNTS_ZERO);
		if (g_hash_table_size(named) == MAX_NAMED_EVENTS)
			fprintf(stderr, "vpmu: further absent events will not be named\n");
	}
	g_mutex_unlock(&lock);

	if (guest->properties->strict_events) {
		qemu_system_shutdown_request_with_code(SHUTDOWN_CAUSE_HOST_ERROR, EXIT_VPMU_FAILED);
		cpu_stop_current();
	}
}

void warn_of_wrong_count(void *opaque, const char *line)
{
	static const char *last;

	if (qatomic_xchg(&last, line) != line)
		fprintf(stderr, "vpmu: " SPOILT_COUNT "%s\n", line);
}

/* Every vCPU has a source of its own, and they all have the same to say. */
void warn_once(void *opaque, const char *line)
{
	static GMutex lock;
	static GHashTable *said;

	g_mutex_lock(&lock);
	if (!said)
		said = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	if (g_hash_table_add(said, g_strdup(line)))
		fprintf(stderr, "vpmu: %s\n", line);
	g_mutex_unlock(&lock);
}

static bool spoilt;

void spoil_the_run(void *opaque, const char *line)
{
	qatomic_set(&spoilt, true);
	warn_once(opaque, line);
}

/* After QEMU's own exit handlers. */
static void __attribute__((destructor)) fail_a_spoilt_run(void)
{
	if (!qatomic_read(&spoilt))
		return;
	fprintf(stderr, "vpmu: " SPOILT_RUN "\n");
	fflush(NULL);
	_exit(EXIT_VPMU_FAILED);
}
