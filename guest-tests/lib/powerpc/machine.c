// SPDX-License-Identifier: MIT
/* The pseries machine with x-vof=on: start-up, console, power-off and reset. */
#include "powerpc/trap.h"

/* The firmware's own entry points only make these calls, and would need big-endian mode. */
#define H_RTAS 0xf000
#define H_OPEN_FIRMWARE 0xf005

#define DEFAULT_CONSOLE 0
#define CELL(value) __builtin_bswap32((uintptr_t)(value))

static char boot_command_line[1024];

const char *command_line(void)
{
	return boot_command_line;
}

void console_put(char c)
{
	hypercall(H_PUT_TERM_CHAR, DEFAULT_CONSOLE, 1, (uint64_t)c << 56, 0);
}

/* A call's cells are the service, the numbers of arguments and results, and then those. */
static bool get_property(const char *path, const char *name, void *value, size_t size)
{
	uint32_t find[] = { CELL("finddevice"), CELL(1), CELL(1), CELL(path), 0 };
	uint32_t get[] = {
		CELL("getprop"), CELL(4), CELL(1), 0, CELL(name), CELL(value), CELL(size), 0,
	};

	if (hypercall(H_OPEN_FIRMWARE, (uintptr_t)find, 0, 0, 0))
		return false;
	get[3] = find[4];
	return !hypercall(H_OPEN_FIRMWARE, (uintptr_t)get, 0, 0, 0);
}

/* For a service that does not return. Any further arguments are 0. */
static _Noreturn void end_with(const char *service, unsigned int arguments, const void *first)
{
	uint32_t call[] = { 0, CELL(arguments), CELL(1), CELL(first), 0, 0 };

	if (get_property("/rtas", service, &call[0], sizeof(call[0])))
		hypercall(H_RTAS, (uintptr_t)call, 0, 0, 0);
	for (;;)
		hypercall(H_CEDE, 0, 0, 0, 0);
}

/* The machine has no way to pass the status on. */
void kernel_exit(int status)
{
	(void)status;
	end_with("power-off", 2, NULL);
}

void system_reset(void)
{
	end_with("system-reboot", 0, NULL);
}

void system_panic(const char *message)
{
	end_with("ibm,os-term", 1, message);
}

void first_cpu_main(void)
{
	if (!get_property("/chosen", "bootargs", boot_command_line, sizeof(boot_command_line) - 1))
		bail_out("the firmware does not answer: use -machine pseries,x-vof=on");
	traps_init();
	mmu_init();
	kernel_exit(main());
}
