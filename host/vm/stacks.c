// SPDX-License-Identifier: MIT
#include <elfutils/libdwfl.h>
#include <errno.h>
#include <sys/ptrace.h>
#include "base/signals.h"
#include "vm/stacks.h"

/* A thread that waits for a dead file system never stops. */
#define STOP_SECONDS 5
#define POLL_MICROSECONDS 1000
#define MAX_FRAMES 40

struct walk {
	Dwfl *dwfl;
	unsigned int frames;
};

static int report_frame(Dwfl_Frame *frame, void *opaque)
{
	struct walk *walk = opaque;
	const char *function, *file;
	Dwarf_Addr pc, start;
	Dwfl_Module *module;
	bool innermost;

	if (!dwfl_frame_pc(frame, &pc, &innermost))
		return DWARF_CB_ABORT;
	/* A return address may be the first of the next function. */
	pc -= !innermost;
	module = dwfl_addrmodule(walk->dwfl, pc);
	if (!module) {
		g_message("  %#" G_GINT64_MODIFIER "x, in translated code or no file", pc);
		return DWARF_CB_ABORT;
	}
	function = dwfl_module_addrname(module, pc);
	file = dwfl_module_info(module, NULL, &start, NULL, NULL, NULL, NULL, NULL);
	g_message("  %s (%s+%#" G_GINT64_MODIFIER "x)", function ?: "?",
		  strrchr(file, '/') ? strrchr(file, '/') + 1 : file, pc - start);
	return ++walk->frames < MAX_FRAMES ? DWARF_CB_OK : DWARF_CB_ABORT;
}

/* Returns why it cannot, or NULL. */
static const char *stop_thread(pid_t thread)
{
	gint64 deadline = g_get_monotonic_time() + STOP_SECONDS * G_TIME_SPAN_SECOND;
	unsigned long unused;

	if (ptrace(PTRACE_SEIZE, thread, NULL, NULL) ||
	    ptrace(PTRACE_INTERRUPT, thread, NULL, NULL))
		return g_strerror(errno);
	while (ptrace(PTRACE_GETEVENTMSG, thread, NULL, &unused)) {
		if (g_get_monotonic_time() > deadline)
			return "it does not stop";
		g_usleep(POLL_MICROSECONDS);
	}
	return NULL;
}

static char *thread_file(const char *tasks, const char *thread, const char *name)
{
	g_autofree char *path = g_build_filename(tasks, thread, name, NULL);
	char *text;

	return g_file_get_contents(path, &text, NULL, NULL) ? g_strchomp(text) : g_strdup("?");
}

static void report_thread(Dwfl *dwfl, const char *tasks, const char *thread)
{
	g_autofree char *name = thread_file(tasks, thread, "comm");
	g_autofree char *wait = thread_file(tasks, thread, "wchan");
	pid_t id = (pid_t)g_ascii_strtoll(thread, NULL, 10);
	const char *problem = stop_thread(id);
	struct walk walk = { dwfl, 0 };

	g_message("thread %s (%s)%s%s:", thread, name,
		  g_str_equal(wait, "0") ? "" : ", waiting in ",
		  g_str_equal(wait, "0") ? "" : wait);
	if (!problem && dwfl_getthread_frames(dwfl, id, report_frame, &walk) < 0 && !walk.frames)
		problem = dwfl_errmsg(-1);
	if (problem)
		g_message("  cannot trace it: %s", problem);
}

/* libdw's own would ask a debuginfod server, if the environment names one. */
static int find_no_debuginfo(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
			     const char *file, const char *link, GElf_Word crc, char **found)
{
	(void)module, (void)data, (void)name, (void)base, (void)file, (void)link, (void)crc;
	*found = NULL;
	return -1;
}

static void *trace(void *child)
{
	static const Dwfl_Callbacks callbacks = { .find_elf = dwfl_linux_proc_find_elf,
						  .find_debuginfo = find_no_debuginfo };
	pid_t pid = *(pid_t *)child;
	g_autofree char *tasks = g_strdup_printf("/proc/%d/task", pid);
	g_autoptr(GDir) threads = g_dir_open(tasks, 0, NULL);
	Dwfl *dwfl = dwfl_begin(&callbacks);
	const char *thread;

	if (!threads || !dwfl || dwfl_linux_proc_report(dwfl, pid) ||
	    dwfl_report_end(dwfl, NULL, NULL) || dwfl_linux_proc_attach(dwfl, pid, true))
		g_message("cannot read process %d's memory map, so there are no stacks", pid);
	else
		while ((thread = g_dir_read_name(threads)))
			report_thread(dwfl, tasks, thread);
	dwfl_end(dwfl);
	return NULL;
}

/* Only its tracer's end releases a thread that has not stopped. */
void report_stacks(pid_t child)
{
	g_thread_join(thread_without_signals("stacks", trace, &child));
}
