/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The properties that give a CPU of any target its PMU. Each target's cpu.h includes this. */
#ifndef VPMU_QEMU_PROPERTIES_H
#define VPMU_QEMU_PROPERTIES_H

typedef struct VPMUProperties {
	char *name;
	char *quirks; /* NAME+NAME */
	char *trace; /* a path */
	char *core; /* a name or a path */
	char *geometry;
	char *clock;
	bool strict_events;
} VPMUProperties;

/* NOLINTBEGIN(bugprone-macro-parentheses): @member is a name, not an expression. */
#define DEFINE_VPMU_PROPERTIES(type, member)                                               \
	DEFINE_PROP_STRING("vpmu", type, member.name),                                     \
		DEFINE_PROP_STRING("vpmu-quirks", type, member.quirks),                    \
		DEFINE_PROP_STRING("vpmu-trace", type, member.trace),                      \
		DEFINE_PROP_BOOL("vpmu-strict-events", type, member.strict_events, false), \
		DEFINE_PROP_STRING("vpmu-geometry", type, member.geometry),                \
		DEFINE_PROP_STRING("vpmu-core", type, member.core),                        \
		DEFINE_PROP_STRING("vpmu-clock", type, member.clock)
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
