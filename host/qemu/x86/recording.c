// SPDX-License-Identifier: GPL-2.0-or-later
#include "qemu/osdep.h"
#include "cpu.h"
#include "hw/i386/x86.h"

#include "qemu/tcg/models.h"
#include "qemu/x86/memory.h"
#include "qemu/x86/recording.h"
#include "qemu/x86/state.h"

/* What a replay cannot work out. It has no branches, so BTS's accesses are of no use to it. */
static void trace_memory(const GuestPMU *guest, uint64_t address, const uint64_t *words,
			 size_t count)
{
	g_autoptr(GString) text = NULL;

	if (!guest->trace || x86_pmu(guest)->recording.in_branches)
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

static void describe_vectors(const CPUX86State *env, struct vpmu_moment *moment)
{
	for (size_t i = 0; i < ARRAY_SIZE(moment->vectors); i++)
		moment->vectors[i] = env->xmm_regs[i / 2].ZMM_Q(i % 2);
}

static void describe(void *opaque, struct vpmu_moment *moment)
{
	const GuestPMU *guest = opaque;
	const VPMUCounting *c = guest->cpu->vpmu;
	CPUX86State *env = cpu_env(guest->cpu);
	struct vpmu_accesses accesses;

	moment->cause = c->running_ip;
	moment->ip = x86_linear_ip(env);
	moment->flags = cpu_compute_eflags(env);
	memcpy(moment->general, env->regs, sizeof(moment->general));
	moment->tsc = cpu_get_tsc(env) + env->tsc_offset;
	if (x86_pmu(guest)->recording.wanted & VPMU_RECORDS_VECTORS)
		describe_vectors(env, moment);
	if (!(x86_pmu(guest)->recording.wanted & VPMU_RECORDS_DATA))
		return;
	accesses = models_running_accesses(guest->cpu);
	moment->load = accesses.load;
	moment->store = accesses.store;
	moment->load_latency = accesses.load_latency;
}

const struct vpmu_recorder x86_recorder = {
	.size = sizeof(x86_recorder),
	.read = read_words,
	.write = write_words,
	.describe = describe,
};

/* Only a far branch changes the privilege, and it then holds until the next branch. */
static void take_branches(void *cookie, const struct vpmu_branch *branches, size_t count)
{
	GuestPMU *guest = cookie;

	x86_pmu(guest)->recording.in_branches = true;
	for (size_t i = 0; i < count; i++) {
		unsigned int from = branches[i].account, to = from;

		if (branches[i].kind == VPMU_EVENT_FAR_BRANCHES)
			to = i + 1 < count ? branches[i + 1].account : x86_mode(guest->cpu);
		x86_pmu(guest)->recording.bts_due |= vpmu_record_branch(
			guest->pmu, &branches[i], from & MODE_USER, to & MODE_USER);
	}
	x86_pmu(guest)->recording.in_branches = false;
}

void x86_recording_after_sync(CPUState *cpu)
{
	GuestPMU *guest = X86_CPU(cpu)->vpmu;

	if (!guest || !x86_pmu(guest)->recording.bts_due)
		return;
	x86_pmu(guest)->recording.bts_due = false;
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
	int channel = x86_pmu(guest)->recording.bts_channel;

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
		vpmu_tally_ops()->close(tally, x86_pmu(guest)->recording.bts_channel);
		return;
	}
	x86_pmu(guest)->recording.bts_channel =
		vpmu_tally_ops()->open(tally, &taken, await_branch, guest);
	if (x86_pmu(guest)->recording.bts_channel < 0)
		g_error("out of memory");
	await_branch(guest);
}

void x86_recording_follow(GuestPMU *guest)
{
	uint32_t wanted = vpmu_recording(guest->pmu),
		 changed = wanted ^ x86_pmu(guest)->recording.wanted;
	bool branches = wanted & (VPMU_RECORDS_LBR | VPMU_RECORDS_BTS);
	VPMUCounting *c = guest->cpu->vpmu;

	/* The WRMSR that starts a counter can overflow it, in a block that kept no address. */
	c->running_ip = x86_linear_ip(cpu_env(guest->cpu));
	if (!changed)
		return;
	x86_pmu(guest)->recording.wanted = wanted;
	if (changed & VPMU_RECORDS_BTS)
		follow_each_branch(guest, wanted & VPMU_RECORDS_BTS);
	c->on_branches = branches ? take_branches : NULL;
	c->on_branches_cookie = guest;
	c->recording_instrumentation = (branches ? INSTRUMENT_PREDICTOR : 0) |
				       (wanted & VPMU_RECORDS_MOMENTS ? INSTRUMENT_PRECISE : 0) |
				       (wanted & VPMU_RECORDS_DATA ? INSTRUMENT_CACHES : 0);
	tcg_vpmu_replan(guest->cpu);
}
