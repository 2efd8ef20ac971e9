// SPDX-License-Identifier: MIT
#include <sched.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>
#include "base/paths.h"
#include "cli/doctor-selftest.h"
#include "cli/print.h"
#include "cli/vm-options.h"
#include "vm/guest-parts.h"
#include "vm/job.h"
#include "vm/kernel.h"
#include "vm/kvm-counting.h"
#include "vm/kvm-host.h"
#include "vm/lent-perf.h"

enum verdict {
	FINE,
	NOTE, /* something that vpmu can do without */
	BROKEN,
};

/* Returns whether all is well enough. */
static bool G_GNUC_PRINTF(3, 4)
	report(enum verdict verdict, const char *topic, const char *format, ...)
{
	static const char *const labels[] = { [FINE] = "ok", [NOTE] = "note", [BROKEN] = "FAIL" };
	va_list args;

	printf("%-4s  %-13s  ", labels[verdict], topic);
	va_start(args, format);
	vprintf(format, args);
	va_end(args);
	putchar('\n');
	fflush(stdout);
	return verdict != BROKEN;
}

/* Returns the program's stdout and stderr. */
static char *output_of(const char *const *argv, bool *succeeded)
{
	g_autofree char *out = NULL, *err = NULL;
	g_autoptr(GError) error = NULL;
	int status;

	*succeeded = false;
	if (!g_spawn_sync(NULL, (char **)argv, NULL, G_SPAWN_DEFAULT, NULL, NULL, &out, &err,
			  &status, &error))
		return g_strdup(error->message);
	*succeeded = !status;
	return g_strstrip(g_strconcat(out, err, NULL));
}

static bool check_qemu(const struct architecture *architecture)
{
	g_autofree char *qemu = qemu_path(architecture);
	bool runs;
	g_autofree char *version = output_of((const char *[]){ qemu, "--version", NULL }, &runs);

	version[strcspn(version, "\n")] = '\0';
	if (!runs)
		return report(BROKEN, "QEMU", "%s; %s", version,
			      cure_for_missing_part(architecture));
	return report(FINE, "QEMU", "%s", version);
}

static bool check_init(const struct architecture *architecture)
{
	g_autofree char *init = built_guest_part(architecture, "init");
	const char *problem = file_problem(init);

	if (problem)
		return report(BROKEN, "init", "%s: %s; %s", init, problem,
			      cure_for_missing_part(architecture));
	return report(FINE, "init", "%s", init);
}

static bool check_kernel(const struct architecture *architecture, const char *name)
{
	g_autofree char *topic = g_strconcat("kernel ", name, NULL);
	g_autofree char *part = g_build_filename("kernels", name, NULL);
	g_autofree char *built = built_guest_part(architecture, part);
	g_autoptr(GError) error = NULL;
	g_auto(Kernel) kernel = { 0 };

	if (!architecture->foreign && !g_str_equal(name, DEFAULT_KERNEL) &&
	    !g_file_test(built, G_FILE_TEST_EXISTS))
		return report(NOTE, topic, "is fetched from Debian on first use, which needs apt");
	if (!kernel_find(&kernel, architecture, name, &error))
		return report(BROKEN, topic, "%s", error->message);
	return report(FINE, topic, "%s", kernel.release ?: kernel.image);
}

static bool check_root(const struct architecture *architecture)
{
	g_autoptr(GError) error = NULL;
	g_autofree char *root = guest_root(architecture, &error);

	return report(root ? FINE : BROKEN, "programs", "%s", root ?: error->message);
}

static void check_perf(const struct vm_config *config)
{
	g_autofree char *own = lent_perf_directory(config),
			*hosts = job_find_program(config, "perf");

	if (own)
		report(FINE, "perf", "%s/perf, as PATH has %s", own,
		       hosts ? "only a script" : "none");
	else if (hosts)
		report(FINE, "perf", "%s", hosts);
	else
		report(NOTE, "perf", "not in PATH; guests use the host's, so install linux-perf");
}

static void check_kvm(void)
{
	g_autoptr(GError) problem = NULL, no_pmu = NULL;

	if (!check_kvm_access(&problem) || !check_kvm_for_linux(&problem)) {
		report(NOTE, "KVM", "%s", problem->message);
		return;
	}
	if (check_kvm_for_our_pmus(&problem))
		report(FINE, "KVM",
		       "/dev/kvm is open to you, can run Linux, and lets vpmu answer RDPMC");
	else
		report(NOTE, "KVM", "%s", problem->message);
	if (check_kvms_own_pmu(&no_pmu))
		report(FINE, "KVM's PMU", "--pmu host gives it to a guest");
	else
		report(NOTE, "KVM's PMU", "%s", no_pmu->message);
}

/* Counters are pinned to a CPU, so this visits each. */
static void check_free_counters(void)
{
	unsigned int most_taken = 0, of = 0, fullest_cpu = 0;
	cpu_set_t allowed;

	must(sched_getaffinity(0, sizeof(allowed), &allowed), "list the CPUs");
	for (unsigned int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		unsigned int present, available;
		cpu_set_t only = { 0 };

		CPU_SET(cpu, &only);
		if (CPU_ISSET(cpu, &allowed) && !sched_setaffinity(0, sizeof(only), &only) &&
		    vpmu_host_survey_counters(&present, &available, NULL) &&
		    (!of || present > available + most_taken)) {
			most_taken = present - MIN(available, present);
			of = present;
			fullest_cpu = cpu;
		}
	}
	sched_setaffinity(0, sizeof(allowed), &allowed);

	if (!most_taken)
		report(FINE, "host counters", "all %u are free", of);
	else
		report(NOTE, "host counters",
		       "the host has taken %u of %u on CPU %u, and a KVM guest that needs them fails; set kernel.nmi_watchdog=0, and stop what pins perf events",
		       most_taken, of, fullest_cpu);
}

static void check_source(const struct vm_config *config)
{
	g_autoptr(GString) notice = g_string_new(NULL);
	struct vpmu_host_source *source = trial_source(config, notice);

	if (notice->len) {
		report(NOTE, "KVM source", "%s", notice->str);
	} else if (vpmu_host_source_kind(source) == VPMU_HOST_SOURCE_CLOCK) {
		report(NOTE, "KVM source",
		       "clock, as this host has no counters: only cycles, on Intel PMUs, with user and kernel time not split");
	} else {
		report(FINE, "KVM source", "perf: KVM guests count on the host's counters");
		check_free_counters();
	}
	vpmu_host_source_free(source);
}

/* The proof: a guest boots, and its kernel recognises the PMU. */
static bool check_guest(const char *pmu)
{
	static const char name_file[] = "/sys/bus/event_source/devices/cpu/caps/pmu_name";
	const char *const argv[] = { "/proc/self/exe", "run", "--pmu", pmu, "--", "cat",
				     name_file,	       NULL };
	bool ran;
	g_autofree char *said = output_of(argv, &ran);
	const char *last_line = strrchr(said, '\n');

	if (ran)
		return report(FINE, "guest", "Linux boots and loads its %s PMU driver", said);
	return report(BROKEN, "guest", "%s (to see more: vpmu run --pmu %s -v -- true)",
		      last_line ? last_line + 1 : said, pmu);
}

static int check_host(const struct vm_config *config)
{
	const struct vpmu_model *pmu = config->pmu;
	GError *error = NULL;
	const struct architecture *architecture = architecture_require(pmu, &error);
	bool well;

	if (!architecture)
		die_of(error);
	well = check_qemu(architecture);
	well &= check_init(architecture);
	for (const char *const *name = bundled_kernels; *name; name++)
		well &= check_kernel(architecture, *name);
	if (architecture->foreign) {
		well &= check_root(architecture);
		report(NOTE, "KVM", "%s guests run under emulation only", architecture->name);
	} else {
		check_perf(config);
		check_kvm();
		check_source(config);
	}
	return W_EXITCODE(well && check_guest(vpmu_model_info(pmu)->name) ? 0 : 1, 0);
}

static void set_selftest(void *target, const char *value G_GNUC_UNUSED)
{
	*(bool *)target = true;
}

static GArray *new_options(void)
{
	return g_array_new(TRUE, TRUE, sizeof(struct cli_option));
}

/* Only --pmu means something without --selftest, and of a command's options only --kernel with. */
static void share_out_options(GArray *for_both, GArray *for_selftest)
{
	for (const struct cli_option *option = vm_options; option->name; option++)
		g_array_append_vals(g_str_equal(option->name, "pmu") ? for_both : for_selftest,
				    option, 1);
	for (const struct cli_option *option = linux_options; option->name; option++)
		if (g_str_equal(option->name, "kernel"))
			g_array_append_vals(for_selftest, option, 1);
}

static int doctor_main(const struct subcommand *self, char **argv)
{
	static const struct cli_option options[] = {
		{ "selftest", NULL, set_selftest, "check a guest's counts against known ones", 0 },
		{ 0 },
	};
	static struct vm_config config;
	g_autoptr(GArray) for_both = new_options(), for_selftest = new_options();
	const char *needs_selftest = NULL;
	bool selftest = false;
	char **words;

	vm_config_init(&config);
	share_out_options(for_both, for_selftest);
	words = parse_options(
		self,
		(const struct option_group[]){
			{ "Options", options, &selftest, NULL },
			{ "The guest", (void *)for_both->data, &config, NULL },
			{ "With --selftest", (void *)for_selftest->data, &config, &needs_selftest },
			{ 0 } },
		argv);
	if (*words)
		die("unexpected argument '%s'; 'vpmu doctor' takes none", *words);
	if (selftest) {
		vm_options_check(&config, words);
		return doctor_selftest(&config, argv + 1);
	}
	if (needs_selftest)
		die("--%s is for the self-test; add --selftest", needs_selftest);
	if (!config.pmu)
		die("this --pmu is none of vpmu's; name one that 'vpmu list' shows, or add --selftest");
	return check_host(&config);
}

const struct subcommand doctor_subcommand = {
	.name = "doctor",
	.usage = "[--pmu NAME] [--selftest [OPTION]...]",
	.summary = "Check what this host can do, and say how to mend what it cannot",
	.main = doctor_main,
};
