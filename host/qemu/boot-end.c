// SPDX-License-Identifier: GPL-2.0-or-later
#include "qemu/osdep.h"
#include "cpu.h"
#include "qemu/guest-random.h"

#include "qemu/boot-end.h"
#include "qemu/tcg/clock.h"
#include "qemu/tcg/frame.h"
#include "qemu/tcg/models.h"

void boot_end(CPUState *cpu, const AfterBoot *after)
{
	qemu_guest_random_restart_thread(cpu->random_seed);
	/* Loading a state tells the models of no switch of space. */
	tcg_vpmu_switch_space(cpu, 0);
	frame_set_skew(after->skew);
	clock_end_boot(after->clock_rate, after->clock_awaits_function);
}
