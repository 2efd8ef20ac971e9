// SPDX-License-Identifier: MIT
#include "bench/benchmark.h"

struct benchmark *benchmark_add(GPtrArray *benchmarks, char *name, enum benchmark_state state)
{
	struct benchmark *benchmark = g_new(struct benchmark, 1);

	*benchmark = (struct benchmark){ name, state, .remarks = strings_new(),
					 .comparisons = g_array_new(FALSE, FALSE,
								    sizeof(struct comparison)) };
	g_ptr_array_add(benchmarks, benchmark);
	return benchmark;
}

void benchmark_remark(struct benchmark *benchmark, const char *format, ...)
{
	g_autofree char *text = NULL;
	va_list args;

	va_start(args, format);
	text = g_strdup_vprintf(format, args);
	va_end(args);
	g_ptr_array_add(benchmark->remarks, plain_text(text, "\n\t"));
}

void benchmark_give_up(struct benchmark *benchmark, enum benchmark_state state, int status,
		       const char *why)
{
	benchmark->state = state;
	benchmark->status = status;
	g_clear_pointer(&benchmark->entry, json_object_put);
	g_array_set_size(benchmark->comparisons, 0);
	benchmark_remark(benchmark, "%s", why);
}

const char *benchmark_state_name(enum benchmark_state state)
{
	static const char *const names[BENCHMARK_STATES] = {
		[BENCHMARK_MEASURED] = "measured", [BENCHMARK_OK] = "ok",
		[BENCHMARK_IMPROVED] = "improved", [BENCHMARK_NEW] = "new",
		[BENCHMARK_MISSING] = "missing",   [BENCHMARK_REGRESSED] = "regressed",
		[BENCHMARK_REFUSED] = "refused",   [BENCHMARK_FAILED] = "failed",
	};

	return names[state];
}

bool benchmark_is_per_iteration(const struct benchmark *benchmark)
{
	return json_member(json_member(benchmark->entry, "setup"), "harness");
}
