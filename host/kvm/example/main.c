// SPDX-License-Identifier: MIT
/* An example VMM: one vCPU, a serial port and a PMU. What concerns the PMU is in pmu.c. */
#include <err.h>
#include <stdio.h>

#include "pmu.h"

int main(int argc, char **argv)
{
	struct vpmu_kvm_vcpu *vcpu;
	struct machine machine;

	if (argc != 4)
		errx(EXIT_VMM_FAILED, "usage: %s PMU KERNEL COMMAND-LINE", argv[0]);
	setlinebuf(stdout);
	machine_create(&machine);
	vcpu = add_vcpu_with_pmu(&machine, argv[1]);
	machine_load(&machine, argv[2], argv[3]);
	for (;;) {
		run_with_pmu(&machine, vcpu);
		machine_handle_exit(&machine);
	}
}
