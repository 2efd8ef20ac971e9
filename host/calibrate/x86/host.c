// SPDX-License-Identifier: MIT
#include "calibrate/host.h"
#include "calibrate/x86/code.h"
#include "calibrate/x86/cpu.h"
#include "calibrate/x86/experiments.h"

#define YARDSTICK_STEPS 128

const struct experiment *const host_experiments[] = {
	operation_experiments, mix_experiments,	      cache_experiments,
	set_experiments,       tlb_experiments,	      window_experiments,
	front_end_experiments, predictor_experiments, NULL,
};

void host_describe_cpu(struct host_cpu *cpu)
{
	cpu_describe(cpu);
}

static kernel_fn *yardstick(struct bench *bench, const char *step, unsigned int lanes)
{
	struct code code = code_begin();

	code_begin_loop(&code);
	emit_lanes(&code, step, lanes);
	code_repeat(&code, code.loop, YARDSTICK_STEPS / lanes);
	return code_finish(&code, bench);
}

bool host_make_yardsticks(struct bench *bench, struct yardsticks *yardsticks)
{
	*yardsticks = (struct yardsticks){
		.additions = yardstick(bench, "add $r, r14", 1),
		.multiplications = yardstick(bench, "imul $r, r14", 1),
		.least_multiply_latency = 3,
		.full_width = yardstick(bench, "xor $r, $r", 8),
		.steps = YARDSTICK_STEPS,
	};
	return yardsticks->additions && yardsticks->multiplications && yardsticks->full_width;
}
