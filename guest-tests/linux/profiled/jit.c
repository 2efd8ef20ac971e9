// SPDX-License-Identifier: MIT
/*
 * Puts one loop after another at the same address, and tells of them in a perf map, or with any
 * argument in a jitdump. Each runs for 2 instructions a round.
 */
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define PAGE 4096UL
#define ROUNDS 1000000L

static const uint8_t loop[] = { 0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3 }; /* dec %rdi; jnz; ret */
static FILE *file;

static void put_record(uint32_t kind, const uint64_t *words, size_t count, const char *name)
{
	size_t rest = name ? strlen(name) + 1 + sizeof(loop) : 0;
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	fwrite((uint32_t[]){ kind, 24 + 8 * count + rest }, 4, 2, file);
	fwrite((uint64_t[]){ now.tv_sec * 1000000000 + now.tv_nsec, getpid() }, 8, 2, file);
	fwrite(words, 8, count, file);
	if (name) {
		fwrite(name, 1, strlen(name) + 1, file);
		fwrite(loop, 1, sizeof(loop), file);
	}
}

/* No real code gives its place to other code at once. */
static void run(uint8_t *code, long rounds)
{
	fflush(file);
	memcpy(code, loop, sizeof(loop));
	((void (*)(long))code)(rounds);
	usleep(200000);
}

static void with_perf_map(uint8_t *code)
{
	fprintf(file, "%lx 6 first\n", (uintptr_t)code);
	run(code, ROUNDS);
	fprintf(file, "0x%lX\t0x6\t<b>second \033[1m@1;\r\n", (uintptr_t)code);
	run(code, 2 * ROUNDS);
}

static void with_jitdump(uint8_t *code)
{
	uint64_t old = (uintptr_t)code, new = old + 64;

	fwrite((uint32_t[]){ 0x4a695444, 1, 40, 62, 0, getpid(), 0, 0, 0, 0 }, 4, 10, file);
	fflush(file);
	if (mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(file), 0) == MAP_FAILED)
		return;
	put_record(0, (uint64_t[]){ old, old, sizeof(loop), 1 }, 4, "moves");
	run(code, ROUNDS);
	put_record(1, (uint64_t[]){ new, old, new, sizeof(loop), 1 }, 5, NULL);
	put_record(0, (uint64_t[]){ old, old, sizeof(loop), 2 }, 4, "takes its place");
	run(code, 2 * ROUNDS);
	run(code + 64, 3 * ROUNDS);
}

int main(int argc, char **argv)
{
	uint8_t *code = mmap(NULL, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC,
			     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char path[64];

	(void)argv;
	snprintf(path, sizeof(path), argc > 1 ? "jit-%d.dump" : "/tmp/perf-%d.map", getpid());
	file = fopen(path, "w+");
	if (!file || code == MAP_FAILED)
		return 1;
	(argc > 1 ? with_jitdump : with_perf_map)(code);
	return argc > 1 ? 0 : unlink(path);
}
