// SPDX-License-Identifier: MIT
// The same small job as its neighbours: it counts words, sums, and walks a table.
#include <algorithm>
#include <cstdio>
#include <string>
#include <unordered_map>
#include <vector>

// Unrelated code goes here.

static constexpr unsigned ROUNDS = 400000;
static constexpr unsigned REACH = 0x3ff;

__attribute__((noinline)) static size_t count_words()
{
	std::unordered_map<std::string, unsigned> counts;
	std::vector<std::string> words;

	for (unsigned i = 0; i < 10000; i++)
		counts["word" + std::to_string(i * 7919 % 1009)]++;
	words.reserve(counts.size());
	for (const auto &entry : counts)
		words.push_back(entry.first);
	std::sort(words.begin(), words.end());
	return words.back().size();
}

__attribute__((noinline)) static unsigned checksum(unsigned sum)
{
	for (unsigned i = 0; i < ROUNDS; i++)
		sum = sum * 31 + (sum >> 7);
	return sum;
}

__attribute__((noinline)) static unsigned walk(const std::vector<unsigned> &table, unsigned at)
{
	for (unsigned i = 0; i < 20000; i++)
		at = at * 1664525 + table[(at >> 8) & REACH];
	return at;
}

int main()
{
	std::vector<unsigned> table(1 << 18, 1013904223);

	printf("%u\n", walk(table, checksum(count_words())));
}
