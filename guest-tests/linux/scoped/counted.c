// SPDX-License-Identifier: MIT
/* Functions and regions whose instructions can be counted by eye. The argument says which run. */
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#include <valgrind/callgrind.h>
#include <vpmu/region.h>

/* Debian's header is too old for these. */
#define CACHEGRIND(request) \
	VALGRIND_DO_CLIENT_REQUEST_STMT(VG_USERREQ_TOOL_BASE('C', 'G') + (request), 0, 0, 0, 0, 0)

#define FUNCTION(name, code)                                                            \
	__asm__(".text; .globl " #name "; .type " #name ", @function; " #name ": " code \
		"; .size " #name ", . - " #name)

/* A loop takes 2n + 1 instructions, as does spin(n). descend(n) takes 5n + 3 or 13n + 2. */
#ifdef __powerpc64__
#define LOOP(n) \
	__asm__ volatile("li 9, %0; 1: addic. 9, 9, -1; bne 1b" : : "i"(n) : "r9", "cr0", "xer")
FUNCTION(spin, "1: addic. 3, 3, -1; bne 1b; blr");
FUNCTION(descend, "cmpdi 3, 0; beqlr; mflr 0; std 0, 16(1); stdu 1, -32(1); addi 3, 3, -1;"
		  "bl descend; nop; addi 1, 1, 32; ld 0, 16(1); mtlr 0; nop; blr");
FUNCTION(hand_on, "addi 3, 3, 1; b spin");
#else
#define LOOP(n) __asm__ volatile("mov %0, %%ecx; 1: dec %%ecx; jnz 1b" : : "i"(n) : "ecx", "cc")
FUNCTION(spin, "1: dec %edi; jnz 1b; ret");
FUNCTION(descend, "test %edi, %edi; jz 1f; dec %edi; call descend; 1: ret");
FUNCTION(hand_on, "inc %edi; jmp spin");
#endif

void spin(long rounds);
void descend(long depth);
void hand_on(long rounds);

static jmp_buf way_out;

static void *in_thread(void *unused)
{
	spin(3000000);
	LOOP(30000);
	vpmu_region_begin("loop");
	LOOP(20000);
	vpmu_region_end();
	return unused;
}

static void everywhere(void)
{
	pthread_t threads[2];

	for (int i = 0; i < 2; i++)
		pthread_create(&threads[i], NULL, in_thread, NULL);
	if (!fork()) {
		in_thread(NULL);
		_exit(0);
	}
	in_thread(NULL);
	wait(NULL);
	for (int i = 0; i < 2; i++)
		pthread_join(threads[i], NULL);
}

static void on_signal(int number)
{
	spin(100000L * number / SIGUSR1);
}

static __attribute__((noinline)) void jump_out(void)
{
	raise(SIGUSR1);
	spin(100000);
	longjmp(way_out, 1);
}

static void awkwardly(void)
{
	char stack[65536];

	sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) }, NULL);
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = on_signal, .sa_flags = SA_ONSTACK },
		  NULL);
	if (!setjmp(way_out))
		jump_out();
	spin(500000);
	descend(1000);
	descend(10);
	hand_on(99);
	spin(1);
}

static void nested(void)
{
	char name[16];

	vpmu_region_begin("outer");
	LOOP(10000);
	for (int i = 0; i < 4; i++) {
		snprintf(name, sizeof(name), "in\033%d", i % 2);
		vpmu_region_begin(name);
		LOOP(20000);
		vpmu_region_end();
	}
	vpmu_region_end();
	vpmu_region_end();
}

/* On a page that nothing reads. */
static const struct {
	char before[1 << 17], text[8], after[1 << 17];
} unread = { .text = "second" };

static void request(char letter)
{
	if (letter == 'S')
		CALLGRIND_START_INSTRUMENTATION;
	else if (letter == 'E')
		CALLGRIND_STOP_INSTRUMENTATION;
	else if (letter == 's' || letter == 'e')
		CACHEGRIND(letter == 'e');
	else if (letter == 'T')
		CALLGRIND_TOGGLE_COLLECT;
	else if (letter == 'Z')
		CALLGRIND_ZERO_STATS;
	else if (letter == 'D')
		CALLGRIND_DUMP_STATS;
	else if (letter == '1' || letter == '2')
		CALLGRIND_DUMP_STATS_AT(letter == '1' ? "first" : unread.text);
	else
		spin(500000);
}

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	if (!strcmp(argv[1], "everywhere"))
		everywhere();
	else if (!strcmp(argv[1], "awkwardly"))
		awkwardly();
	else if (!strcmp(argv[1], "nested"))
		nested();
	else
		for (const char *letter = argv[1]; *letter; letter++)
			request(*letter);
	return 0;
}
