// SPDX-License-Identifier: MIT
/* Leaves and changes its stack in each way that it can, and spins 200,003 instructions there. */
#include <csetjmp>
#include <csignal>
#include <map>
#include <string>
#include <sys/wait.h>
#include <thread>
#include <ucontext.h>
#include <unistd.h>
#include <vector>

#define APART extern "C" __attribute__((noinline))
/* So that the call before it is no tail call. */
#define STAY() __asm__ volatile("")

extern "C" void spin();
__asm__(".text; .type spin, @function; spin: .cfi_startproc; mov $100000, %eax\n"
	"1: dec %eax; jnz 1b; nop; ret; .cfi_endproc; .size spin, . - spin");

#define SPINNER(name)     \
	APART void name() \
	{                 \
		spin();   \
		STAY();   \
	}

SPINNER(after_throw)
SPINNER(after_longjmp)
SPINNER(in_coroutine)
SPINNER(between_coroutines)
SPINNER(after_signal)
SPINNER(in_thread)
SPINNER(in_child)
SPINNER(at_the_bottom)
SPINNER(in_large_frame)

static jmp_buf landing;
static ucontext_t scheduler, coroutine;
static char spare_stacks[2][65536];

APART void leaves(int depth, bool throws) // NOLINT(misc-no-recursion)
{
	if (depth > 0)
		leaves(depth - 1, throws);
	else if (throws)
		throw depth;
	else if (!depth)
		longjmp(landing, 1); // NOLINT(cert-err52-cpp)
	STAY();
}

APART void catches()
{
	for (int round = 0; round < 3; round++) {
		try {
			leaves(5, true);
		} catch (int) {
			after_throw();
		}
	}
	if (!setjmp(landing)) // NOLINT(cert-err52-cpp)
		leaves(5, false);
	after_longjmp();
	STAY();
}

APART void cooperates()
{
	for (;;) {
		in_coroutine();
		swapcontext(&coroutine, &scheduler);
	}
}

APART void schedules()
{
	getcontext(&coroutine);
	coroutine.uc_stack = { spare_stacks[0], 0, sizeof(spare_stacks[0]) };
	makecontext(&coroutine, cooperates, 0);
	for (int round = 0; round < 3; round++) {
		swapcontext(&scheduler, &coroutine);
		between_coroutines();
	}
}

APART void handles(int)
{
	spin();
	STAY();
}

APART void signals()
{
	stack_t stack = { spare_stacks[1], 0, sizeof(spare_stacks[1]) };
	struct sigaction action = {};

	action.sa_handler = handles;
	action.sa_flags = SA_ONSTACK;
	sigaltstack(&stack, nullptr);
	sigaction(SIGUSR1, &action, nullptr);
	kill(getpid(), SIGUSR1);
	after_signal();
	STAY();
}

APART void forks()
{
	if (!fork()) {
		in_child();
		_exit(0);
	}
	wait(nullptr);
	STAY();
}

APART void pong(int depth);

APART void ping(int depth) // NOLINT(misc-no-recursion)
{
	depth ? pong(depth - 1) : at_the_bottom();
	STAY();
}

APART void pong(int depth) // NOLINT(misc-no-recursion)
{
	ping(depth);
	STAY();
}

/* It touches none of the pages in between. */
APART void reserves()
{
	char room[300000];

	__asm__ volatile("" : : "r"(room) : "memory");
	in_large_frame();
	STAY();
}

using Words = std::map<std::string, std::vector<std::string>>;

template <typename Table> __attribute__((noinline)) void has_a_long_name(const Table &, Table *)
{
	for (volatile int i = 0; i < 50000; i = i + 1)
		continue;
}

/* NOLINTNEXTLINE(bugprone-exception-escape): the test would see it end so */
int main()
{
	std::map<Words, Words> table;

	catches();
	schedules();
	signals();
	std::thread([] {
		pthread_setname_np(pthread_self(), "worker");
		in_thread();
	}).join();
	forks();
	ping(50);
	reserves();
	has_a_long_name(table, &table);
}
