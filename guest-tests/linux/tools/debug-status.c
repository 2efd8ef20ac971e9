// SPDX-License-Identifier: MIT
/*
 * Traces instructions that hit several watchpoints, as a debugger does. Prints a line for each
 * case: its name, and for each stop either the bits of DR6 or "fault". A real CPU can run it too.
 */
#include <err.h>
#include <signal.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#define PAGE 4096
#define DR6_CAUSES 0x400f
#define MAX_STOPS 8

/* DR7's fields for one breakpoint: the length above the kind. */
enum kind {
	NONE = -1,
	CODE = 0x0,
	WRITE_1 = 0x1,
	WRITE_8 = 0x9,
	ANY_1 = 0x3,
	ANY_8 = 0xb,
};

struct trial {
	const char *name;
	void (*run)(void);
	/* Offsets in the memory, or in the code. The list ends with NONE. */
	struct {
		enum kind kind;
		long offset;
	} watches[5];
	int steps; /* single ones, before it runs on */
};

/* The third page is absent. */
static _Alignas(PAGE) char memory[3 * PAGE];

/* Each starts with the memory in RDI, its offset 64 in RSI, 4 in RCX and 0 in RDX. */
#define TRIAL(name, code) \
	void name(void);  \
	__asm__(".text\n" #name ": " code "; ud2")

TRIAL(store_8, "mov %rax, (%rdi)");
TRIAL(store_16, "movups %xmm0, (%rdi)");
TRIAL(store_32, "vmovups %ymm0, (%rdi)");
TRIAL(load_32, "vmovups (%rdi), %ymm0");
TRIAL(store_across_pages, "mov %rax, 4092(%rdi)");
TRIAL(move, "movsq");
TRIAL(compare, "cmpsq");
TRIAL(push_memory, "lea 8(%rdi), %rsp; push (%rsi)");
TRIAL(add_locked, "lock addq $1, 12(%rdi)");
TRIAL(exchange_16, "lock cmpxchg16b (%rdi)");
TRIAL(repeat, "rep movsq");
TRIAL(save_legacy, "fxsave (%rdi)");
TRIAL(save_across_pages, "fxsave 3840(%rdi)");
TRIAL(save_extended, "mov $4, %eax; xsave (%rdi)");
TRIAL(load_environment, "fldenv (%rdi)");
TRIAL(two_stores, "mov %rax, 8(%rdi); nop; mov %rax, (%rdi); nop");
TRIAL(move_to_absent, "add $8192, %rdi; movsq");
TRIAL(store_into_absent, "mov %rax, 8188(%rdi)");

#define END             \
	{               \
		NONE, 0 \
	}
#define FOUR_WORDS(kind)                                                  \
	{                                                                 \
		{ kind, 0 }, { kind, 8 }, { kind, 16 }, { kind, 24 }, END \
	}

static const struct trial trials[] = {
	{ "overlapping",
	  store_8,
	  { { WRITE_8, 0 }, { WRITE_8, 8 }, { ANY_1, 3 }, { WRITE_8, 0 }, END },
	  0 },
	{ "16-bytes", store_16, FOUR_WORDS(WRITE_8), 0 },
	{ "32-bytes", store_32, FOUR_WORDS(WRITE_8), 0 },
	{ "load", load_32, { { ANY_8, 24 }, { WRITE_8, 16 }, { ANY_8, 0 }, END }, 0 },
	{ "two-pages", store_across_pages, { { WRITE_8, PAGE }, { WRITE_8, PAGE - 8 }, END }, 0 },
	{ "movs", move, { { WRITE_8, 0 }, { ANY_8, 64 }, { WRITE_8, 64 }, END }, 0 },
	{ "cmps", compare, { { ANY_8, 0 }, { ANY_8, 64 }, END }, 0 },
	{ "push", push_memory, { { WRITE_8, 0 }, { ANY_8, 64 }, END }, 0 },
	{ "unaligned-lock", add_locked, FOUR_WORDS(WRITE_8), 0 },
	{ "cmpxchg16b", exchange_16, FOUR_WORDS(WRITE_8), 0 },
	{ "rep",
	  repeat,
	  { { WRITE_8, 8 }, { ANY_8, 72 }, { WRITE_8, 24 }, { ANY_8, 88 }, END },
	  0 },
	{ "rep-with-breakpoint", repeat, { { CODE, 0 }, { WRITE_8, 8 }, END }, 0 },
	{ "breakpoint-next", store_8, { { CODE, 3 }, { WRITE_8, 0 }, END }, 0 },
	{ "fxsave", save_legacy, { { WRITE_8, 0 }, { WRITE_8, 160 }, { WRITE_8, 504 }, END }, 0 },
	{ "fxsave-two-pages", save_across_pages, { { WRITE_8, PAGE }, { WRITE_8, 3840 }, END }, 0 },
	{ "xsave",
	  save_extended,
	  { { WRITE_8, 512 }, { WRITE_8, 160 }, { WRITE_8, 576 }, END },
	  0 },
	{ "fldenv", load_environment, { { WRITE_8, 0 }, { ANY_8, 0 }, { ANY_8, 8 }, END }, 0 },
	{ "step", move, { { WRITE_8, 0 }, { ANY_8, 64 }, END }, 1 },
	{ "steps", two_stores, FOUR_WORDS(WRITE_8), 4 },
	{ "one-by-one", two_stores, FOUR_WORDS(WRITE_8), 0 },
	{ "fault", move_to_absent, { { ANY_8, 64 }, END }, 0 },
	{ "fault-in-second-page", store_into_absent, { { WRITE_8, 2 * PAGE - 8 }, END }, 0 },
};

static void *debug_register(int number)
{
	return (void *)(offsetof(struct user, u_debugreg) + number * sizeof(long));
}

static void order(enum __ptrace_request request, pid_t child, void *address, uintptr_t data)
{
	if (ptrace(request, child, address, data))
		err(1, "ptrace");
}

static int next_signal(pid_t child)
{
	int status;

	if (waitpid(child, &status, 0) != child || !WIFSTOPPED(status))
		errx(1, "the child has gone");
	return WSTOPSIG(status);
}

static pid_t start(const struct trial *trial)
{
	struct user_regs_struct registers;
	uintptr_t control = 0;
	pid_t child = fork();

	if (!child) {
		/* Page faults that Linux mends would hide behind the traps. */
		memory[0] = memory[PAGE] = 0x7f;
		munmap(memory + sizeof(memory) - PAGE, PAGE);
		order(PTRACE_TRACEME, 0, NULL, 0);
		__asm__ volatile("int3" : : : "memory");
	}
	next_signal(child);
	order(PTRACE_GETREGS, child, NULL, (uintptr_t)&registers);
	registers.rip = (uintptr_t)trial->run;
	registers.rdi = (uintptr_t)memory;
	registers.rsi = (uintptr_t)memory + 64;
	registers.rcx = 4;
	registers.rdx = 0;
	order(PTRACE_SETREGS, child, NULL, (uintptr_t)&registers);
	for (int i = 0; trial->watches[i].kind != NONE; i++) {
		enum kind kind = trial->watches[i].kind;
		uintptr_t base = kind == CODE ? registers.rip : registers.rdi;

		order(PTRACE_POKEUSER, child, debug_register(i), base + trial->watches[i].offset);
		control |= (uintptr_t)kind << (16 + 4 * i) | 1 << 2 * i;
	}
	order(PTRACE_POKEUSER, child, debug_register(7), control);
	return child;
}

static void try(const struct trial *trial)
{
	pid_t child = start(trial);
	int number = SIGTRAP;

	printf("%s", trial->name);
	for (int stops = 0; number == SIGTRAP && stops < MAX_STOPS; stops++) {
		order(PTRACE_POKEUSER, child, debug_register(6), 0);
		order(stops < trial->steps ? PTRACE_SINGLESTEP : PTRACE_CONT, child, NULL, 0);
		number = next_signal(child);
		if (number == SIGTRAP)
			printf(" %lx",
			       ptrace(PTRACE_PEEKUSER, child, debug_register(6), 0) & DR6_CAUSES);
	}
	puts(number == SIGSEGV ? " fault" : "");
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
}

int main(void)
{
	for (size_t i = 0; i < sizeof(trials) / sizeof(*trials); i++)
		try(&trials[i]);
	return 0;
}
