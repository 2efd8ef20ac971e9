/* SPDX-License-Identifier: MIT */
/* A BPF program for Linux's security hook, which refuses the events that do not count. */
#ifndef VM_EVENT_HOOK_H
#define VM_EVENT_HOOK_H

#include <glib.h>

/*
 * Returns the program, as struct bpf_insn, for a vmlinux with BTF. @patterns are the events that it
 * lets pass. Sets *@hook to the BTF id of the function to attach it to. If all events pass, the
 * program is empty.
 */
GArray *event_hook_program(const char *vmlinux, const GArray *patterns, int *hook, GError **error);

#endif
