// SPDX-License-Identifier: MIT
/*
 * Reads its own counters with RDPMC, through perf's mapped page. For each event it prints the name,
 * then four totals in the order taken: from read(), from RDPMC before and after a loop of as many
 * rounds as the argument says, and from read() again.
 */
#include <err.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

struct readings {
	uint64_t before;
	uint64_t after;
};

/*
 * RDPMC does not see itself, so the second reading adds the first RDPMC, two moves, and two
 * instructions a round.
 */
static struct readings rdpmc_around_loop(uint32_t counter, uint64_t rounds)
{
	uint32_t low[2], high[2];

	asm volatile("rdpmc\n"
		     "mov %%eax, %0\n"
		     "mov %%edx, %1\n"
		     "1: dec %4\n"
		     "jnz 1b\n"
		     "rdpmc"
		     : "=&r"(low[0]), "=&r"(high[0]), "=&a"(low[1]), "=&d"(high[1]), "+r"(rounds)
		     : "c"(counter)
		     : "cc", "memory");
	return (struct readings){ (uint64_t)high[0] << 32 | low[0],
				  (uint64_t)high[1] << 32 | low[1] };
}

static uint64_t to_total(const volatile struct perf_event_mmap_page *page, uint64_t raw)
{
	unsigned int unused_bits = 64 - page->pmc_width;

	return page->offset + ((int64_t)(raw << unused_bits) >> unused_bits);
}

static struct readings measure(const volatile struct perf_event_mmap_page *page, uint64_t rounds)
{
	struct readings raw, totals;
	uint32_t sequence;

	/* The kernel changes the sequence number whenever it reloads the counter. */
	do {
		sequence = page->lock;
		if (!page->cap_user_rdpmc || !page->index)
			errx(1, "the kernel offers no RDPMC");
		raw = rdpmc_around_loop(page->index - 1, rounds);
		totals.before = to_total(page, raw.before);
		totals.after = to_total(page, raw.after);
	} while (page->lock != sequence);
	return totals;
}

static uint64_t read_total(int event)
{
	uint64_t total;

	if (read(event, &total, sizeof(total)) != sizeof(total))
		err(1, "read");
	return total;
}

static void report(const char *name, uint64_t config, uint64_t rounds)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_HARDWARE,
		.size = sizeof(attr),
		.config = config,
		.exclude_kernel = 1,
	};
	int event = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
	struct perf_event_mmap_page *page;
	struct readings totals;
	uint64_t first;

	if (event < 0)
		err(1, "perf_event_open of %s", name);
	page = mmap(NULL, sizeof(*page), PROT_READ, MAP_SHARED, event, 0);
	if (page == MAP_FAILED)
		err(1, "mmap");
	first = read_total(event);
	totals = measure(page, rounds);
	printf("%s %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 "\n", name, first, totals.before,
	       totals.after, read_total(event));
	munmap(page, sizeof(*page));
	close(event);
}

int main(int argc, char **argv)
{
	uint64_t rounds = argc == 2 ? strtoull(argv[1], NULL, 10) : 0;

	if (!rounds)
		errx(2, "usage: rdpmc ROUNDS");
	report("instructions", PERF_COUNT_HW_INSTRUCTIONS, rounds);
	report("branches", PERF_COUNT_HW_BRANCH_INSTRUCTIONS, rounds);
	report("cycles", PERF_COUNT_HW_CPU_CYCLES, rounds);
	return 0;
}
