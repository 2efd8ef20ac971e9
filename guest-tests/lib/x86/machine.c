// SPDX-License-Identifier: MIT
/* The PC: start-up, serial port, exit and reset. */
#include "x86/apic.h"
#include "x86/trap.h"

#define SERIAL_DATA 0x3f8
#define SERIAL_STATUS 0x3fd
#define SERIAL_HAS_ROOM 0x20
#define PIC_MASK 0x21
#define DEBUG_EXIT 0xf4
#define RESET_CONTROL 0xcf9
#define FULL_RESET 0x6
#define MULTIBOOT_HAS_COMMAND_LINE BIT(2)

struct multiboot_info {
	uint32_t flags, memory_low, memory_high, boot_device, command_line;
};

static const char *boot_command_line = "";

const char *command_line(void)
{
	return boot_command_line;
}

void console_put(char c)
{
	while (!(inb(SERIAL_STATUS) & SERIAL_HAS_ROOM))
		cpu_relax();
	outb(SERIAL_DATA, c);
}

static _Noreturn void end_with(uint16_t port, uint8_t value)
{
	outb(port, value);
	for (;;)
		asm volatile("cli; hlt");
}

void kernel_exit(int status)
{
	end_with(DEBUG_EXIT, status);
}

void system_reset(void)
{
	end_with(RESET_CONTROL, FULL_RESET);
}

static struct cpuid raw_cpuid(uint32_t leaf)
{
	struct cpuid id;

	asm volatile("cpuid"
		     : "=a"(id.eax), "=b"(id.ebx), "=c"(id.ecx), "=d"(id.edx)
		     : "a"(leaf), "c"(0));
	return id;
}

struct cpuid cpuid(uint32_t leaf)
{
	return leaf <= raw_cpuid(leaf & BIT(31)).eax ? raw_cpuid(leaf) : (struct cpuid){ 0 };
}

void first_cpu_main(const struct multiboot_info *info)
{
	if (info->flags & MULTIBOOT_HAS_COMMAND_LINE)
		boot_command_line = (const char *)(uintptr_t)info->command_line;
	traps_init(0);
	/* Withdraw any timer tick: once LVT0 is masked, QEMU would deliver it as a #GP. */
	outb(PIC_MASK, 0xff);
	apic_enable(XAPIC);
	kernel_exit(main());
}
