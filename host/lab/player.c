// SPDX-License-Identifier: MIT
#include "lab/player.h"

#include <inttypes.h>
#include <vpmu/quirk.h>

#include "lab/checker.h"
#include "lab/registers.h"

/* A trace on the wrong model differs on most of its lines. */
#define MAX_SHOWN_SURPRISES 20
#define MAX_QUIRKS 64
/* On a narrow counter, one line could otherwise run for hours. */
#define MAX_STOPS 100000

#define MSR_PEBS_DATA_CFG 0x3f2

struct seat {
	struct vcpu *vcpu;
	struct checker *checker;
	uint64_t claimed_delivered, claimed_lost; /* interrupts that the script has mentioned */
};

struct player {
	const struct play_options *options;
	struct script script;
	unsigned int threads;
	GPtrArray *quirks;
	uint64_t version;
	enum costs costs;
	bool started;

	struct seat seats[SCRIPT_MAX_CPUS];
	struct findings findings;
	guint findings_shown;
	uint64_t surprises;
	GString *text;
};

static void G_GNUC_PRINTF(2, 3) tell(const struct player *p, const char *format, ...)
{
	g_autofree char *line = NULL;
	va_list args;

	va_start(args, format);
	line = g_strdup_vprintf(format, args);
	va_end(args);
	p->options->tell(line);
}

static void tell_at_line(const struct player *p, const char *text)
{
	tell(p, "%s:%" PRIu64 ": %s", p->options->name, p->script.line_number, text);
}

static void G_GNUC_PRINTF(2, 3) surprise(struct player *p, const char *format, ...)
{
	g_autofree char *text = NULL;
	va_list args;

	if (++p->surprises > MAX_SHOWN_SURPRISES)
		return;
	va_start(args, format);
	text = g_strdup_vprintf(format, args);
	va_end(args);
	tell_at_line(p, text);
}

static void show(struct player *p, const struct statement *statement)
{
	script_format(g_string_truncate(p->text, 0), p->script.model, statement);
	fputs(p->text->str, p->options->out);
}

static void announce(const struct player *p, char *line)
{
	if (p->options->findings_in_out)
		fprintf(p->options->out, "# %s\n", line);
	p->options->tell(line);
	g_free(line);
}

static void show_new_findings(struct player *p)
{
	for (; p->findings_shown < p->findings.all->len; p->findings_shown++) {
		const struct finding *finding = p->findings.all->pdata[p->findings_shown];
		char *line = finding_describe(finding);

		if (finding->is_mistake) {
			announce(p, line);
			continue;
		}
		if (p->options->show_all)
			fprintf(p->options->out, "# %s\n", line);
		g_free(line);
	}
}

static void summarise(struct player *p)
{
	unsigned int mistakes = 0;

	for (unsigned int cpu = 0; cpu < SCRIPT_MAX_CPUS; cpu++) {
		if (p->seats[cpu].vcpu)
			checker_finish(p->seats[cpu].checker);
	}
	show_new_findings(p);
	for (guint i = 0; i < p->findings.all->len; i++) {
		const struct finding *finding = p->findings.all->pdata[i];

		mistakes += finding->is_mistake;
		announce(p, finding_summarise(finding));
	}
	if (!mistakes && p->options->show_all)
		announce(p, g_strdup("no driver mistakes"));
	if (p->surprises > MAX_SHOWN_SURPRISES)
		tell(p, "%s: %" PRIu64 " more lines were not as expected", p->options->name,
		     p->surprises - MAX_SHOWN_SURPRISES);
}

static bool need_model(const struct player *p, GError **error)
{
	return p->script.model || fail_with(error, "no PMU is chosen yet; give --pmu NAME, "
						   "or start the script with 'pmu NAME'");
}

static bool add_quirk(struct player *p, const char *quirk, GError **error)
{
	struct vpmu_error reason;

	if (!vpmu_check_quirk(p->script.model, quirk, &reason))
		return fail_with(error, "%s; see 'vpmu list quirks'", reason.message);
	if (p->quirks->len == MAX_QUIRKS)
		return fail_with(error, "more than %d quirks", MAX_QUIRKS);
	g_ptr_array_add(p->quirks, g_strdup(quirk));
	return true;
}

static bool choose_model(struct player *p, struct statement *s, GError **error)
{
	if (!p->options->model && p->script.model)
		return fail_with(error, "the script has named its PMU already");
	if (!p->script.model)
		p->script.model = vpmu_model_find(s->word);
	if (!p->script.model)
		return fail_with(error, "unknown PMU '%.64s'; see 'vpmu list pmus'", s->word);
	s->word = vpmu_model_info(p->script.model)->name;
	return true;
}

static bool run_setting(struct player *p, struct statement *s, GError **error)
{
	g_autofree char *quirk = NULL;

	if (p->started)
		return fail_with(error, "'%s' must come before the first access or event",
				 script_verbs[s->verb]);
	if (s->verb == VERB_VERSION) {
		p->version = s->value;
		return s->value <= SCRIPT_VERSION ||
		       fail_with(error, "the script is newer than this vpmu; upgrade vpmu");
	}
	if (s->verb == VERB_PMU)
		return choose_model(p, s, error);
	if (s->verb == VERB_COSTS) {
		p->costs = (enum costs)s->value;
		return true;
	}
	if (s->verb == VERB_THREADS) {
		p->threads = (unsigned int)s->value;
		return true;
	}
	quirk = s->has_value ? g_strdup_printf("%s=%" PRIu64, s->word, s->value) :
			       g_strdup(s->word);
	return need_model(p, error) && add_quirk(p, quirk, error);
}

static bool start(struct player *p, GError **error)
{
	const GPtrArray *quirks = p->options->quirks;
	const struct vpmu_model_info *info;

	if (!need_model(p, error))
		return false;
	info = vpmu_model_info(p->script.model);
	if (info->sharing_threads && p->threads > info->sharing_threads)
		return fail_with(error, "a core with %s has at most %u threads; ask for fewer",
				 info->name, info->sharing_threads);
	for (guint i = 0; quirks && i < quirks->len; i++) {
		if (!add_quirk(p, quirks->pdata[i], error))
			return false;
		if (p->options->show_all)
			fprintf(p->options->out, "quirk %s\n", (char *)quirks->pdata[i]);
	}
	p->started = true;
	return true;
}

static char *describe_outcome(bool fault, bool is_write, uint64_t value)
{
	if (fault)
		return g_strdup("a fault");
	return is_write ? g_strdup("no fault") : g_strdup_printf("0x%" PRIx64, value);
}

/* Leaves the real outcome in the statement. */
static bool run_access(struct player *p, struct vcpu *vcpu, struct statement *s, GError **error)
{
	bool is_write = s->verb == VERB_WRITE, has_expectation = s->has_value || s->fault;
	uint64_t value = s->value;
	enum vpmu_access result =
		is_write ? vcpu_write(vcpu, s->reg, value) : vcpu_read(vcpu, s->reg, &value);
	bool fault = result == VPMU_ACCESS_FAULT;

	if (result == VPMU_ACCESS_UNCLAIMED)
		return fail_with(error,
				 "0x%" PRIx32 " (%" PRIu32 ") is not a PMU register; "
				 "see 'vpmu list registers', and write hexadecimal with 0x",
				 s->reg.address, s->reg.address);
	if (has_expectation && (fault != s->fault || value != s->value)) {
		g_autofree char *wanted = describe_outcome(s->fault, is_write, s->value);
		g_autofree char *got = describe_outcome(fault, is_write, value);

		append_register(g_string_truncate(p->text, 0), p->script.model, s->reg);
		surprise(p, "%s %s: expected %s, got %s", is_write ? "writing" : "reading",
			 p->text->str, wanted, got);
	}
	s->fault = fault;
	s->value = value;
	s->has_value = is_write || !fault;
	return true;
}

static void match_interrupt(struct player *p, struct seat *seat, const struct statement *s)
{
	uint64_t *claimed = s->masked ? &seat->claimed_lost : &seat->claimed_delivered;

	if (*claimed < (s->masked ? seat->vcpu->lost : seat->vcpu->delivered))
		++*claimed;
	else
		surprise(p, "expected an interrupt%s, got none",
			 s->masked ? " that finds LVTPC masked" : "");
}

/* The checker must see each overflow when it happens, however the script groups the events. */
static bool retire(struct seat *seat, const struct statement *s, GError **error)
{
	struct term left = s->terms[0];

	for (unsigned int stops = 0; left.count; stops++) {
		if (stops == MAX_STOPS)
			return fail_with(error, "these events overflow counters too often; "
						"retire fewer on one line");
		left.count -= vcpu_retire_some(seat->vcpu, &left);
		checker_observe(seat->checker, s);
	}
	return true;
}

static bool run_on_vcpu(struct player *p, struct seat *seat, struct statement *s, GError **error)
{
	struct vcpu *vcpu = seat->vcpu;

	switch (s->verb) {
	case VERB_RETIRE:
		return retire(seat, s, error);
	case VERB_BRANCH:
		return vcpu_trace_branch(vcpu, s, error) && retire(seat, s, error);
	case VERB_EVENTS:
		vcpu_add_events(vcpu, s->terms, s->term_count);
		return true;
	case VERB_INTERRUPT:
		match_interrupt(p, seat, s);
		return true;
	case VERB_EXPECT_INTERRUPTS:
		if (s->value != vcpu->delivered)
			surprise(p, "expected %" PRIu64 " interrupts, got %" PRIu64, s->value,
				 vcpu->delivered);
		s->value = vcpu->delivered;
		return true;
	case VERB_RESET:
		vpmu_reset(vcpu->pmu);
		return true;
	case VERB_LOAD:
		return vcpu_load(vcpu, s->word, error);
	case VERB_SET:
		return vpmu_host_write(vcpu->pmu, s->reg.space, s->reg.address, s->value) ==
			       VPMU_ACCESS_OK ||
		       fail_with(error, "the PMU has no such register, or it cannot hold that; "
					"see 'vpmu list registers'");
	case VERB_MEMORY:
		memory_learn(&vcpu->memory, s);
		return true;
	case VERB_BTS_THRESHOLD:
		if (!(vpmu_recording(vcpu->pmu) & VPMU_RECORDS_BTS))
			surprise(p, "expected BTS to be on");
		else
			vpmu_raise_bts_interrupt(vcpu->pmu);
		return true;
	default:
		return run_access(p, vcpu, s, error);
	}
}

/* An older trace's guest found no PEBS, BTS or LBRs. Where PEBS is adaptive, they came later. */
static bool has_recorder(const struct player *p)
{
	struct location data_cfg = { VPMU_SPACE_MSR, MSR_PEBS_DATA_CFG };

	return p->version >= (register_facts(p->script.model, data_cfg).info ? 3 : 2);
}

static void fill_seat(struct player *p, unsigned int cpu)
{
	unsigned int thread = p->threads ? cpu % p->threads : 0, first = cpu - thread;
	struct vcpu *vcpu = vcpu_new(p->script.model, thread, p->threads, p->quirks,
				     has_recorder(p), p->version < 3 ? COSTS_FLAT : p->costs);

	for (unsigned int other = first; other < MIN(first + p->threads, SCRIPT_MAX_CPUS);
	     other++) {
		if (p->seats[other].vcpu) {
			vpmu_join_core(vcpu->pmu, p->seats[other].vcpu->pmu);
			break;
		}
	}
	p->seats[cpu].vcpu = vcpu;
	p->seats[cpu].checker = checker_new(vcpu, &p->findings);
}

/* A thread that shares registers may be counted, or interrupted, before its first line. */
static void fill_seats(struct player *p, unsigned int cpu)
{
	fill_seat(p, cpu);
	if (p->threads < 2 || !vpmu_model_info(p->script.model)->sharing_threads)
		return;
	fill_seat(p, cpu ^ 1);
	p->seats[cpu].vcpu->sibling = p->seats[cpu ^ 1].vcpu;
	p->seats[cpu ^ 1].vcpu->sibling = p->seats[cpu].vcpu;
}

static bool run(struct player *p, struct statement *s, GError **error)
{
	struct seat *seat = &p->seats[s->cpu];
	uint64_t delivered;

	if (s->verb <= VERB_QUIRK) {
		if (!run_setting(p, s, error))
			return false;
		if (p->options->show_all)
			show(p, s);
		return true;
	}
	if (!p->started && !start(p, error))
		return false;
	if (!seat->vcpu)
		fill_seats(p, s->cpu);

	delivered = seat->vcpu->delivered;
	if (!run_on_vcpu(p, seat, s, error))
		return false;
	if (p->options->show_all || s->verb == VERB_READ)
		show(p, s);
	if ((s->verb == VERB_RETIRE || s->verb == VERB_BRANCH) &&
	    seat->vcpu->delivered != delivered)
		fprintf(p->options->out, "# cpu%u: %" PRIu64 " interrupt%s\n", s->cpu,
			seat->vcpu->delivered - delivered,
			seat->vcpu->delivered - delivered > 1 ? "s" : "");
	checker_observe(seat->checker, s);
	show_new_findings(p);
	return true;
}

static void free_player(struct player *p)
{
	for (unsigned int cpu = 0; cpu < SCRIPT_MAX_CPUS; cpu++) {
		g_clear_pointer(&p->seats[cpu].checker, checker_free);
		g_clear_pointer(&p->seats[cpu].vcpu, vcpu_free);
	}
	findings_clear(&p->findings);
	g_ptr_array_unref(p->quirks);
	g_string_free(p->text, TRUE);
	g_free(p);
}

enum play_result play(FILE *script, const struct play_options *options)
{
	struct player *p = g_new0(struct player, 1);
	g_autoptr(GError) error = NULL;
	struct statement statement;
	enum play_result result;

	p->options = options;
	p->version = SCRIPT_VERSION;
	p->script.file = script;
	p->script.model = options->model;
	p->quirks = g_ptr_array_new_with_free_func(g_free);
	p->text = g_string_new(NULL);
	findings_init(&p->findings);

	while (script_next(&p->script, &statement, &error) && run(p, &statement, &error))
		continue;
	if (error)
		tell_at_line(p, error->message);
	else if (p->started)
		summarise(p);
	if (error || !p->started)
		result = error ? PLAY_BAD_SCRIPT : PLAY_EMPTY;
	else
		result = p->surprises ? PLAY_UNEXPECTED : PLAY_OK;
	free_player(p);
	return result;
}
