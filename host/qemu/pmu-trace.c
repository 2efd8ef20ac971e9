// SPDX-License-Identifier: GPL-2.0-or-later
/* The trace file, and the events that go between its accesses. */
#include "qemu/osdep.h"
#include "cpu.h"
#include "qapi/error.h"

#include "qemu/pmu-trace.h"
#include "qemu/tcg/totals.h"
#include "qemu/tcg/words.h"

struct PMUTrace {
	CPUState *cpu;
	uint64_t written[MODES + SIBLING_MODES][EVENTS];
	bool deferred;
};

static FILE *file;
static GMutex access_lock; /* taken before the BQL */

static void write_out(const char *text)
{
	static bool failed;

	if (qatomic_read(&failed) || (fputs(text, file) >= 0 && !fflush(file)))
		return;
	if (!qatomic_xchg(&failed, true))
		fprintf(stderr, "vpmu: the trace ends here, since it cannot be written: %s\n",
			g_strerror(errno));
}

static void on_deadline(void *trace)
{
	pmu_trace_events(trace);
}

PMUTrace *pmu_trace_open(CPUState *cpu, const char *path, const char *header, Error **errp)
{
	PMUTrace *trace;

	if (!file) {
		file = fopen(path, "we");
		if (!file) {
			error_setg_file_open(errp, errno, path);
			return NULL;
		}
		write_out(header);
	}

	trace = g_new0(PMUTrace, 1);
	trace->cpu = cpu;
	/* The cheap events, so that the trace also replays with other programming. */
	cpu->vpmu->trace_instrumentation =
		INSTRUMENT_USER | INSTRUMENT_KERNEL | INSTRUMENT_BRANCH_KINDS;
	/* A replay must stop where the vCPU did, even if the deadline has no visible effect yet. */
	cpu->vpmu->after_deadline = on_deadline;
	cpu->vpmu->after_deadline_cookie = trace;
	tcg_vpmu_replan(cpu);
	return trace;
}

void pmu_trace_close(PMUTrace *trace)
{
	trace->cpu->vpmu->after_deadline = NULL;
	trace->cpu->vpmu->trace_instrumentation = 0;
	g_free(trace);
}

void pmu_trace_line(PMUTrace *trace, vaddr pc, const char *format, ...)
{
	g_autoptr(GString) line = g_string_new(NULL);
	va_list args;

	g_string_printf(line, "cpu%d ", trace->cpu->cpu_index);
	if (pc)
		g_string_append_printf(line, "@0x%" VADDR_PRIx " ", pc);
	va_start(args, format);
	g_string_append_vprintf(line, format, args);
	va_end(args);
	g_string_append_c(line, '\n');
	write_out(line->str);
}

static void append_mode(PMUTrace *trace, unsigned int mode, bool ahead, bool as_sibling,
			GString *text)
{
	uint64_t totals[EVENTS];
	bool named = false;

	memcpy(totals, trace->cpu->vpmu->totals[mode], sizeof(totals));
	if (ahead && mode < MODES)
		totals_add_unreported(trace->cpu, mode, totals);
	for (int event = 0; event < EVENTS; event++) {
		uint64_t total = totals[event], gained = total - trace->written[mode][event];

		if (total <= trace->written[mode][event])
			continue;
		if (!named)
			g_string_append_printf(text, " %s%s%s", as_sibling ? "sibling-" : "",
					       (mode & MODE_NESTED) && !as_sibling ? "nested-" : "",
					       mode & MODE_USER ? "user" : "kernel");
		named = true;
		g_string_append_printf(text, " %s=%" PRIu64, vpmu_event_name(event), gained);
		trace->written[mode][event] = total;
	}
}

static void write_events(PMUTrace *trace, bool ahead, PMUTrace *sibling)
{
	g_autoptr(GString) text = g_string_new(NULL);

	if (trace->deferred)
		return;
	for (unsigned int mode = 0; mode < MODES + SIBLING_MODES; mode++)
		append_mode(trace, mode, ahead, mode & MODE_SIBLING, text);
	for (unsigned int mode = 0; sibling && mode < MODES; mode++)
		append_mode(sibling, mode, false, true, text);
	if (text->len)
		pmu_trace_line(trace, 0, "events%s", text->str);
}

void pmu_trace_events(PMUTrace *trace)
{
	write_events(trace, false, NULL);
}

void pmu_trace_defer_events(PMUTrace *trace)
{
	trace->deferred = true;
}

void pmu_trace_core_events(PMUTrace *trace, PMUTrace *sibling)
{
	trace->deferred = false;
	if (sibling)
		sibling->deferred = false;
	write_events(trace, false, sibling);
}

/* While no budget is exceeded, these events reach no deadline, and so may be written early. */
void pmu_trace_events_so_far(PMUTrace *trace)
{
	CPUState *cpu = trace->cpu;
	unsigned int mode = cpu->vpmu->target->mode(cpu);
	uint64_t both = read_word(cpu, mode, WORD_MAIN) | read_word(cpu, mode, WORD_MEMORY);

	write_events(trace, !(both & WORD_EXCEEDED), NULL);
}

void pmu_trace_begin_access(PMUTrace *trace)
{
	pmu_trace_events(trace);
	g_mutex_lock(&access_lock);
}

void pmu_trace_end_access(void)
{
	g_mutex_unlock(&access_lock);
}
