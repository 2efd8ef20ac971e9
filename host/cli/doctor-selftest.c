// SPDX-License-Identifier: MIT
#include <signal.h>
#include <stdio.h>
#include "cli/doctor-selftest.h"
#include "cli/print.h"
#include "cli/version.h"
#include "selftest/grades.h"
#include "selftest/guest-run.h"
#include "selftest/host-facts.h"

/* Takes over @value. */
static void print_fact(const char *name, char *value)
{
	printf("%-19s  %s\n", name, value);
	g_free(value);
}

static void print_host(const struct vm_config *config, char **options)
{
	g_autofree char *words = g_strjoinv(" ", options);

	print_fact("vpmu", g_strdup(VERSION));
	print_fact("options", plain_text(words, ""));
	print_fact("host CPU", host_cpu_text());
	print_fact("host kernel", host_kernel_text());
	print_fact("perf_event_paranoid", host_paranoia_text());
	print_fact("accelerator", g_strdup(config->kvm ? "kvm" : "tcg"));
	print_fact("source", host_source_text(config));
}

static void print_guest(const struct vm_config *config, const struct grades *grades)
{
	const char *pmu = config->kvms_pmu ? "host" : "off";

	if (config->pmu)
		pmu = vpmu_model_info(config->pmu)->name;

	print_fact("guest PMU", grades->driver ? g_strdup_printf("%s, which Linux calls %s", pmu,
								 grades->driver) :
						 g_strdup(pmu));
	print_fact("guest kernel", g_strdup(grades->kernel ?: "unknown"));
}

static void print_checks(const struct grades *grades)
{
	static const char *const labels[GRADES] = { [GRADE_RIGHT] = "ok",
						    [GRADE_WRONG] = "FAIL",
						    [GRADE_ABSENT] = "absent",
						    [GRADE_SHOWN] = "note" };
	g_autoptr(GPtrArray) rows = strings_new();

	for (guint i = 0; i < grades->list->len; i++) {
		const struct check *check = &g_array_index(grades->list, struct check, i);

		strings_add(rows, "%s\t%s\t%s\t%s", labels[check->grade], check->event,
			    check->trial, check->result);
	}
	if (rows->len)
		putchar('\n');
	print_table(rows);
}

/* Marked, so that no line of the guest's can pass for a check. */
static void print_remarks_of(const struct guest_run *run)
{
	struct line_walk walk = line_walk_begin(run->remarks->str, run->remarks->len);

	while (line_walk_next(&walk)) {
		g_autofree char *raw = g_strndup(walk.line, walk.length);
		g_autofree char *text = plain_text(raw, "\t");

		printf("%s> %s\n", walk.number == 1 ? "\n" : "", text);
	}
}

/* NULL if the counts can be trusted. */
static char *failure_of(const struct vm_outcome *outcome, const struct grades *grades)
{
	unsigned int right = grades->graded[GRADE_RIGHT], wrong = grades->graded[GRADE_WRONG];

	if (outcome->error)
		return plain_text(outcome->error->message, "");
	if (WIFSIGNALED(outcome->status))
		return g_strdup_printf("the guest's program died (%s)",
				       g_strsignal(WTERMSIG(outcome->status)));
	if (outcome->status)
		return g_strdup_printf("the guest's run ended with status %d",
				       WEXITSTATUS(outcome->status));
	if (grades->garbled)
		return g_strdup_printf("the guest's report makes no sense at '%s'",
				       grades->garbled);
	if (!grades->complete)
		return g_strdup("the guest's report is cut short");
	if (wrong)
		return g_strdup_printf("%u of %u checks failed, so do not trust these counters",
				       wrong, right + wrong);
	return right ? NULL :
		       g_strdup("no event counts in this guest, so nothing could be checked");
}

static void print_pass(const struct vm_config *config, const struct grades *grades)
{
	if (!grades->known_counts)
		printf("PASS: cycles follow the work, but no event with a known count is here");
	else if (config->kvm)
		printf("PASS: every known count is right to within %g%%", KVM_TOLERANCE);
	else
		printf("PASS: every known count is exact");
	puts(grades->graded[GRADE_ABSENT] ? "; what is absent was not checked" : "");
}

/* As opposed to a fault of the guest's program. */
static bool was_interrupted(int status)
{
	int number = WIFSIGNALED(status) ? WTERMSIG(status) : 0;

	return number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT;
}

int doctor_selftest(const struct vm_config *config, char **options)
{
	g_autofree char *failure = NULL;
	struct grades grades;
	struct guest_run run;
	GError *error = NULL;

	print_host(config, options);
	if (fflush(stdout))
		return STATUS_FAILED;
	if (!guest_run(&run, config, &error))
		die_of(error);
	if (was_interrupted(run.outcome.status))
		return run.outcome.status;
	grades = grade_report(run.report, config->kvm);
	print_guest(config, &grades);
	print_checks(&grades);
	print_remarks_of(&run);
	failure = failure_of(&run.outcome, &grades);
	putchar('\n');
	if (failure)
		printf("FAIL: %s\n", failure);
	else
		print_pass(config, &grades);
	grades_clear(&grades);
	return W_EXITCODE(failure ? 1 : 0, 0);
}
