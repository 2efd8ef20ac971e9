// SPDX-License-Identifier: GPL-2.0-or-later
/* What PEBS, BTS and the LBR stack need from TCG: instructions, branches and memory. */
#include "qemu/osdep.h"
#include "cpu.h"
#include "hw/i386/x86.h"

#include "tcg-models.h"
#include "x86-linear.h"
#include "x86-pmu.h"
#include "x86-recording.h"

/* What a replay cannot work out. It has no branches, so BTS's accesses are of no use to it. */
static void trace_memory(const GuestPMU *guest, uint64_t address, const uint64_t *words,
			 size_t count)
{
	g_autoptr(GString) text = NULL;

	if (!guest->trace || guest->recording.in_branches)
		return;
	text = g_string_new(count ? "" : " fault");
	for (size_t i = 0; i < count; i++)
		g_string_append_printf(text, " 0x%" PRIx64, words[i]);
	pmu_trace_line(guest->trace, 0, "memory 0x%" PRIx64 "%s", address, text->str);
}

static bool read_words(void *opaque, uint64_t address, uint64_t *words, size_t count)
{
	const GuestPMU *guest = opaque;
	bool done = x86_linear_access(guest->cpu, address, words, count * sizeof(*words), false);

	for (size_t i = 0; done && i < count; i++)
		le64_to_cpus(&words[i]);
	trace_memory(guest, address, words, done ? count : 0);
	return done;
}

static bool write_words(void *opaque, uint64_t address, const uint64_t *words, size_t count)
{
	const GuestPMU *guest = opaque;
	g_autofree uint64_t *ordered = g_new(uint64_t, count);

	for (size_t i = 0; i < count; i++)
		ordered[i] = cpu_to_le64(words[i]);
	if (x86_linear_access(guest->cpu, address, ordered, count * sizeof(*words), true))
		return true;
	trace_memory(guest, address, NULL, 0);
	return false;
}

static uint64_t linear_ip(const CPUX86State *env)
{
	return env->hflags & HF_CS64_MASK ? env->eip : (uint32_t)(env->segs[R_CS].base + env->eip);
}

static void describe(void *opaque, struct vpmu_moment *moment)
{
	const GuestPMU *guest = opaque;
	const VPMUCounting *c = guest->cpu->vpmu;
	CPUX86State *env = cpu_env(guest->cpu);

	moment->cause = c->running_ip;
	moment->ip = linear_ip(env);
	moment->flags = cpu_compute_eflags(env);
	memcpy(moment->general, env->regs, sizeof(moment->general));
	moment->tsc = cpu_get_tsc(env) + env->tsc_offset;
	if (!(guest->recording.wanted & VPMU_RECORDS_DATA) || !c->uarch)
		return;
	moment->load = models_running_outcome(guest->cpu, VPMU_USE_LOAD);
	moment->store = models_running_outcome(guest->cpu, VPMU_USE_STORE);
}

const struct vpmu_recorder x86_recorder = {
	.size = sizeof(x86_recorder),
	.read = read_words,
	.write = write_words,
	.describe = describe,
};

static unsigned int place_of(CPUState *cpu)
{
	return cpu->vpmu->target->place(cpu);
}

/* Only a far branch changes the privilege, and it then holds until the next branch. */
static void take_branches(void *cookie, const struct vpmu_branch *branches, size_t count)
{
	GuestPMU *guest = cookie;

	guest->recording.in_branches = true;
	for (size_t i = 0; i < count; i++) {
		unsigned int from = branches[i].account, to = from;

		if (branches[i].kind == VPMU_EVENT_FAR_BRANCHES)
			to = i + 1 < count ? branches[i + 1].account : place_of(guest->cpu);
		guest->recording.bts_due |= vpmu_record_branch(guest->pmu, &branches[i],
							       from & PLACE_USER, to & PLACE_USER);
	}
	guest->recording.in_branches = false;
}

void x86_recording_after_sync(CPUState *cpu)
{
	GuestPMU *guest = X86_CPU(cpu)->vpmu;

	if (!guest || !guest->recording.bts_due)
		return;
	guest->recording.bts_due = false;
	if (guest->trace) {
		pmu_trace_events(guest->trace);
		pmu_trace_line(guest->trace, 0, "bts-threshold");
	}
	vpmu_raise_bts_interrupt(guest->pmu);
}

/* The guest can see BTS's memory at any time. A deadline at each taken branch empties the log. */
static void await_branch(void *cookie)
{
	const GuestPMU *guest = cookie;
	struct vpmu_tally *tally = guest->cpu->vpmu->tally;
	int channel = guest->recording.bts_channel;

	vpmu_tally_ops()->arm(tally, channel, vpmu_tally_ops()->total(tally, channel) + 1);
}

static void follow_each_branch(GuestPMU *guest, bool on)
{
	static const struct vpmu_selector taken = {
		.events = VPMU_EVENT_RANGE(VPMU_EVENT_COND_TAKEN, VPMU_EVENT_FAR_BRANCHES) &
			  ~VPMU_EVENT_BIT(VPMU_EVENT_COND_NOT_TAKEN),
		.filter = VPMU_ANY_PRIVILEGE | VPMU_ANY_NESTING | VPMU_ANY_ACTIVITY,
	};
	struct vpmu_tally *tally = guest->cpu->vpmu->tally;

	if (!on) {
		vpmu_tally_ops()->close(tally, guest->recording.bts_channel);
		return;
	}
	guest->recording.bts_channel = vpmu_tally_ops()->open(tally, &taken, await_branch, guest);
	if (guest->recording.bts_channel < 0)
		g_error("out of memory");
	await_branch(guest);
}

void x86_recording_follow(GuestPMU *guest)
{
	uint32_t wanted = vpmu_recording(guest->pmu), changed = wanted ^ guest->recording.wanted;
	bool branches = wanted & (VPMU_RECORDS_LBR | VPMU_RECORDS_BTS);
	VPMUCounting *c = guest->cpu->vpmu;

	/* The WRMSR that starts a counter can overflow it, in a block that kept no address. */
	c->running_ip = linear_ip(cpu_env(guest->cpu));
	if (!changed)
		return;
	guest->recording.wanted = wanted;
	if (changed & VPMU_RECORDS_BTS)
		follow_each_branch(guest, wanted & VPMU_RECORDS_BTS);
	c->on_branches = branches ? take_branches : NULL;
	c->on_branches_cookie = guest;
	c->recording_level = (branches ? LEVEL_PREDICTOR : 0) |
			     (wanted & VPMU_RECORDS_MOMENTS ? LEVEL_PRECISE : 0) |
			     (wanted & VPMU_RECORDS_DATA ? LEVEL_CACHES : 0);
	tcg_vpmu_replan(guest->cpu);
}

static bool logs_branches(const CPUState *cpu)
{
	return cpu->vpmu && cpu->vpmu->on_branches && cpu->vpmu->logs;
}

X86Interrupted x86_vpmu_before_interrupt(X86CPU *cpu)
{
	x86_vpmu_log_illegal(cpu);
	if (!logs_branches(CPU(cpu)))
		return (X86Interrupted){ 0 };
	/* The last branch in the log led to this privilege, and not to the handler's. */
	models_catch_up(CPU(cpu));
	return (X86Interrupted){ linear_ip(&cpu->env), place_of(CPU(cpu)) };
}

void x86_vpmu_after_interrupt(X86CPU *cpu, X86Interrupted interrupted)
{
	struct vpmu_branch branch = {
		.from = interrupted.ip,
		.to = linear_ip(&cpu->env),
		.kind = VPMU_EVENT_FAR_BRANCHES,
		.account = interrupted.place,
	};

	if (!logs_branches(CPU(cpu)))
		return;
	tcg_vpmu_log_branch(CPU(cpu), &branch);
	if (cpu->vpmu->recording.bts_due)
		tcg_vpmu_replan(CPU(cpu));
}
