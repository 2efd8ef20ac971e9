// SPDX-License-Identifier: GPL-2.0-or-later
/* The trace file, and the events that go between its accesses. */
#include "qemu/osdep.h"
#include "cpu.h"
#include "qapi/error.h"

#include "pmu-trace.h"

struct PMUTrace {
	CPUState *cpu;
	uint64_t written[PLACES + SIBLING_PLACES][EVENTS];
	bool awaits_meeting;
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
	cpu->vpmu->least_level = LEVEL_USER | LEVEL_KERNEL | LEVEL_BRANCH_KINDS;
	/* A replay must stop where the vCPU did, even if the deadline has no visible effect yet. */
	cpu->vpmu->after_deadline = on_deadline;
	cpu->vpmu->after_deadline_cookie = trace;
	tcg_vpmu_replan(cpu);
	return trace;
}

void pmu_trace_close(PMUTrace *trace)
{
	trace->cpu->vpmu->after_deadline = NULL;
	trace->cpu->vpmu->least_level = 0;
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

static void append_place(PMUTrace *trace, unsigned int place, bool ahead, bool as_sibling,
			 GString *text)
{
	uint64_t totals[EVENTS];
	bool named = false;

	memcpy(totals, trace->cpu->vpmu->totals[place], sizeof(totals));
	if (ahead && place < PLACES)
		tcg_vpmu_untold(trace->cpu, place, 0, totals);
	for (int event = 0; event < EVENTS; event++) {
		uint64_t total = totals[event], gained = total - trace->written[place][event];

		if (total <= trace->written[place][event])
			continue;
		if (!named)
			g_string_append_printf(text, " %s%s%s", as_sibling ? "sibling-" : "",
					       (place & PLACE_NESTED) && !as_sibling ? "nested-" :
										       "",
					       place & PLACE_USER ? "user" : "kernel");
		named = true;
		g_string_append_printf(text, " %s=%" PRIu64, vpmu_event_name(event), gained);
		trace->written[place][event] = total;
	}
}

static void write_events(PMUTrace *trace, bool ahead, PMUTrace *partner)
{
	g_autoptr(GString) text = g_string_new(NULL);

	if (trace->awaits_meeting)
		return;
	for (unsigned int place = 0; place < PLACES + SIBLING_PLACES; place++)
		append_place(trace, place, ahead, place & PLACE_SIBLING, text);
	for (unsigned int place = 0; partner && place < PLACES; place++)
		append_place(partner, place, false, true, text);
	if (text->len)
		pmu_trace_line(trace, 0, "events%s", text->str);
}

void pmu_trace_events(PMUTrace *trace)
{
	write_events(trace, false, NULL);
}

void pmu_trace_await_meeting(PMUTrace *trace)
{
	trace->awaits_meeting = true;
}

void pmu_trace_meeting(PMUTrace *trace, PMUTrace *partner)
{
	trace->awaits_meeting = false;
	if (partner)
		partner->awaits_meeting = false;
	write_events(trace, false, partner);
}

/* While no budget is exceeded, these events reach no deadline, and so may be written early. */
void pmu_trace_events_so_far(PMUTrace *trace)
{
	CPUState *cpu = trace->cpu;
	const uint64_t *words = cpu->neg.vpmu_words[cpu->vpmu->target->place(cpu)];

	write_events(trace, !((words[WORD_MAIN] | words[WORD_MEMORY]) & WORD_EXCEEDED), NULL);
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
