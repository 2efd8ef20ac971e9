// SPDX-License-Identifier: MIT
/*
 * Benchmarks of the C++ library that time themselves, for `--clock model`. Each has a fixed number
 * of iterations, which takes about 10 ms on a real CPU.
 */
#include <algorithm>
#include <benchmark/benchmark.h>
#include <map>
#include <memory>
#include <numeric>
#include <random>
#include <regex>
#include <sstream>
#include <string>
#include <unordered_map>
#include <vector>

/* NOLINTBEGIN(clang-analyzer-deadcode.DeadStores): the library's loop has an unused variable. */

static void sort_vector(benchmark::State &state)
{
	std::vector<unsigned int> numbers(1000);
	std::mt19937 random;

	for (auto _ : state) {
		std::generate(numbers.begin(), numbers.end(), std::ref(random));
		std::sort(numbers.begin(), numbers.end());
		benchmark::DoNotOptimize(numbers.data());
	}
}
BENCHMARK(sort_vector)->Iterations(300);

static void grow_vector(benchmark::State &state)
{
	for (auto _ : state) {
		std::vector<int> numbers;

		while (numbers.size() < 1000)
			numbers.push_back(1);
		benchmark::DoNotOptimize(numbers.data());
	}
}
BENCHMARK(grow_vector)->Iterations(10000);

template <typename Map> static void count_keys(benchmark::State &state)
{
	std::mt19937 random;
	Map counts;

	for (auto _ : state)
		benchmark::DoNotOptimize(++counts[random() % 5000]);
}
BENCHMARK(count_keys<std::map<unsigned int, int>>)->Name("map")->Iterations(150000);
BENCHMARK(count_keys<std::unordered_map<unsigned int, int>>)
	->Name("unordered_map")
	->Iterations(1500000);

static void join_strings(benchmark::State &state)
{
	int number = 0;

	for (auto _ : state) {
		std::string path = "/var/spool/queue/" + std::to_string(number++) + ".message";

		benchmark::DoNotOptimize(path.data());
	}
}
BENCHMARK(join_strings)->Iterations(200000);

static void write_stream(benchmark::State &state)
{
	int number = 0;

	for (auto _ : state) {
		std::ostringstream out;

		number++;
		out << "sample " << number << ' ' << number / 7.0;
		benchmark::DoNotOptimize(out.str());
	}
}
BENCHMARK(write_stream)->Iterations(30000);

static void search_regex(benchmark::State &state)
{
	const std::regex address("[a-z]+@[a-z]+\\.(org|net)");
	const std::string text = "please send any replies to someone@example.org by Friday";

	for (auto _ : state)
		benchmark::DoNotOptimize(std::regex_search(text, address));
}
BENCHMARK(search_regex)->Iterations(5000);

static void share_pointer(benchmark::State &state)
{
	for (auto _ : state)
		benchmark::DoNotOptimize(std::make_shared<long>(1));
}
BENCHMARK(share_pointer)->Iterations(800000);

static void inner_product(benchmark::State &state)
{
	const std::vector<double> a(1000, 1.5), b(1000, 0.25);

	for (auto _ : state)
		benchmark::DoNotOptimize(std::inner_product(a.begin(), a.end(), b.begin(), 0.0));
}
BENCHMARK(inner_product)->Iterations(10000);

static void draw_normal(benchmark::State &state)
{
	std::normal_distribution<double> normal;
	std::mt19937_64 random;

	for (auto _ : state)
		benchmark::DoNotOptimize(normal(random));
}
BENCHMARK(draw_normal)->Iterations(600000);

/* NOLINTEND(clang-analyzer-deadcode.DeadStores) */

BENCHMARK_MAIN();
