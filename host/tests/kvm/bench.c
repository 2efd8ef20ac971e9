// SPDX-License-Identifier: MIT
/*
 * Times accesses to a PMU's register against those to an MSR that the VMM answers with no call to
 * the front end. The guest, guest-tests/x86/kvm/accesses.c, asks which to do next with a port read.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "kvm/example/pmu.h"

#define ACCESSES 200
#define ROUNDS 1001
#define TARGET 1.15
#define TEXT(number) #number
#define OPTION(name, number) name "=" TEXT(number)

/* The bits of the guest's orders. */
enum {
	TO_PMU = 1,
	WRITE = 2,
	ORDERS = 4
};

static double now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static void run_bare(struct machine *machine)
{
	for (;;) {
		if (!machine_run(machine))
			continue;
		if (machine->run->exit_reason == KVM_EXIT_IO)
			return;
		machine_handle_exit(machine);
	}
}

static double time_access(struct machine *machine, struct vpmu_kvm_vcpu *vcpu, uint8_t order)
{
	struct kvm_run *run = machine->run;
	double start = now_ns();

	if (run->exit_reason != KVM_EXIT_IO || run->io.direction != KVM_EXIT_IO_IN)
		errx(EXIT_FAILURE, "the guest is not asking for orders");
	((uint8_t *)run)[run->io.data_offset] = order;
	if (order & TO_PMU)
		run_with_pmu(machine, vcpu);
	else
		run_bare(machine);
	return (now_ns() - start) / ACCESSES;
}

static int compare(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

static double median(double samples[ROUNDS])
{
	qsort(samples, ROUNDS, sizeof(*samples), compare);
	return samples[ROUNDS / 2];
}

static bool report(const char *name, double bare[ROUNDS], double trapped[ROUNDS])
{
	double ratios[ROUNDS], ratio;

	for (int i = 0; i < ROUNDS; i++)
		ratios[i] = trapped[i] / bare[i];
	ratio = median(ratios);
	printf("KVM %s: %.0f ns bare, %.0f ns to the PMU, %.3f times (quartiles %.3f, %.3f); "
	       "target %.2f %s\n",
	       name, median(bare), median(trapped), ratio, ratios[ROUNDS / 4],
	       ratios[ROUNDS * 3 / 4], TARGET, ratio <= TARGET ? "met" : "MISSED");
	return ratio <= TARGET;
}

int main(int argc, char **argv)
{
	static double ns[ORDERS][ROUNDS];
	struct vpmu_kvm_vcpu *vcpu;
	struct machine machine;
	bool met;

	if (argc != 2)
		errx(EXIT_FAILURE, "usage: %s KERNEL", argv[0]);
	if (access("/dev/kvm", R_OK | W_OK)) {
		warn("skipped: /dev/kvm");
		return EXIT_SUCCESS;
	}
	machine_create(&machine);
	vcpu = add_vcpu_with_pmu(&machine, "skylake");
	machine_load(&machine, argv[1], "pmu=skylake " OPTION("accesses", ACCESSES));
	run_with_pmu(&machine, vcpu);

	for (int round = 0; round < ROUNDS; round++) {
		for (int i = 0; i < ORDERS; i++) {
			int order = i ^ (round & TO_PMU);

			ns[order][round] = time_access(&machine, vcpu, order);
		}
	}
	met = report("RDMSR", ns[0], ns[TO_PMU]);
	return report("WRMSR", ns[WRITE], ns[WRITE | TO_PMU]) && met ? EXIT_SUCCESS : EXIT_FAILURE;
}
