// SPDX-License-Identifier: MIT
#include "linux/goroutine.h"

/* The start of the runtime's struct g, which unlike its struct m is the same in all versions. */
struct g {
	uint64_t bottom, top;
	uint64_t guards[2], panic, defer;
	uint64_t m;
	uint64_t sp, pc, self;
};

/* An m begins with the g of its system stack, and has its goroutine's among so many words. */
#define M_WORDS 32

static bool read_g(const struct view *view, uint64_t address, struct g *g)
{
	return address >= GUEST_PAGE && address % 8 == 0 && !is_kernel_address(address) &&
	       view_read(view, address, g, sizeof(*g)) == sizeof(*g) && g->bottom < g->top;
}

struct goroutine linux_goroutine(const struct view *view, uint64_t task)
{
	uint64_t m[M_WORDS], running = view->ops->running_g ? view->ops->running_g(view, task) : 0;
	struct g g;
	uint64_t own_m;

	if (!read_g(view, running, &g) || view_read(view, g.m, m, sizeof(m)) != sizeof(m))
		return (struct goroutine){ 0 };
	own_m = g.m;
	if (!read_g(view, m[0], &g) || g.m != own_m)
		return (struct goroutine){ 0 };
	for (size_t i = 0; i < M_WORDS; i++) {
		uint64_t candidate = i ? m[i] : running;

		/* The g for signals is never switched to, and so does not point to itself. */
		if (candidate != m[0] && read_g(view, candidate, &g) && g.m == own_m &&
		    g.self == candidate)
			return (struct goroutine){ g.bottom, g.top, g.sp, g.pc, candidate };
	}
	return (struct goroutine){ 0 };
}
