// SPDX-License-Identifier: MIT
// A parser that recurses and throws, on two threads.
#include <cstdio>
#include <map>
#include <stdexcept>
#include <string>
#include <thread>
#include <vpmu/region.h>

namespace calculator
{

// NOLINTBEGIN(misc-no-recursion,misc-non-private-member-variables-in-classes)
struct parser {
	const char *next;

	__attribute__((noinline)) long term()
	{
		if (*next >= '0' && *next <= '9')
			return *next++ - '0';
		if (*next++ != '(')
			throw std::invalid_argument("no term");
		long value = sum();

		next++;
		return value;
	}

	__attribute__((noinline)) long sum()
	{
		long value = term();

		while (*next == '+') {
			next++;
			value += term();
		}
		return value;
	}
};
// NOLINTEND(misc-no-recursion,misc-non-private-member-variables-in-classes)

__attribute__((noinline)) long evaluate(const std::string &text)
{
	return parser{ text.c_str() }.sum();
}

template <class Number> __attribute__((noinline)) Number tally(Number count)
{
	std::map<Number, Number> seen;

	for (Number i = 0; i < count; i++)
		seen[i * 7919 % 1009] += i;
	return seen.begin()->second;
}

} // namespace calculator

static void work(bool throws)
{
	std::string text = "1";
	long total = 0;

	for (int i = 0; i < 200; i++) {
		text.insert(0, "(2+").append(")+3");
		try {
			vpmu_region region("evaluate");

			total +=
				calculator::evaluate(throws && i % 50 == 0 ? text + "+(((x" : text);
		} catch (const std::invalid_argument &) {
			total += calculator::tally(2000L);
		}
	}
	printf("%ld\n", total);
}

int main(int argc, char **)
{
	std::thread other(work, argc > 1);

	work(argc > 1);
	other.join();
}
