// SPDX-License-Identifier: MIT
// Two cases for Google Benchmark.
#include <algorithm>
#include <benchmark/benchmark.h>
#include <vector>

static constexpr unsigned ROUNDS = 1000;

__attribute__((noinline)) static unsigned checksum(unsigned sum)
{
	for (unsigned i = 0; i < ROUNDS; i++) {
		sum = sum * 31 + (sum >> 7);
		asm volatile("" : "+r"(sum));
	}
	return sum;
}

static void sums(benchmark::State &state)
{
	while (state.KeepRunning())
		benchmark::DoNotOptimize(checksum(1));
}

static void sorts(benchmark::State &state)
{
	std::vector<unsigned> numbers(state.range(0));

	while (state.KeepRunning()) {
		for (unsigned i = 0; i < numbers.size(); i++)
			numbers[i] = i * 2654435761U;
		std::sort(numbers.begin(), numbers.end());
	}
}

BENCHMARK(sums);
BENCHMARK(sorts)->Arg(100);
BENCHMARK_MAIN();
