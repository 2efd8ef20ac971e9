// SPDX-License-Identifier: MIT
#include <elf.h>
#include "arch/x86/code.h"
#include "arch/x86/illegal.h"
#include "arch/x86/image.h"
#include "arch/x86/linux.h"
#include "arch/x86/tsc.h"

static const struct calling_convention convention_64 = {
	.word_size = 8,
	.general = 16,
	.encoding_of = (const uint8_t[]){ 0, 2, 1, 3, 6, 7, 5, 4, 8, 9, 10, 11, 12, 13, 14, 15 },
	.sp = 7,
	.fp = 6,
	.return_address = 16,
	.chain = CHAIN_OF_FRAME_POINTERS,
	.signal_context = { .ip = 168, .sp = 160, .fp = 120 },
};

static const struct calling_convention convention_32 = {
	.word_size = 4,
	.general = 8,
	.sp = 4,
	.fp = 5,
	.return_address = 8,
	.chain = CHAIN_OF_FRAME_POINTERS,
};

const struct architecture x86_architecture = {
	.id = VPMU_ARCHITECTURE_X86,
	.name = "x86",
	.machine = "x86_64",
	.debian_name = "amd64",
	.elf_machines = { EM_X86_64, EM_386 },

	.qemu = "vpmu-qemu-x86_64",
	.qemu_machine = "pc",
	/* QEMU's APIC timer never stops. A guest that knows so needs no other timer. */
	.cpu_properties = ",arat=on",
	.has_ticks_of_its_own = true,
	.memory_step_mib = 1,
	.exit_device = "isa-debug-exit,iobase=0xf4,iosize=4",
	.crash_device = "vpmu-crash-detector",

	.images = "a multiboot kernel or a bzImage",
	.linux_images = "a bzImage",
	.inspect_image = x86_inspect_image,

	.console = "ttyS0",
	/* These checks compare clocks, and misfire when the host is busy. */
	.kernel_args = "reboot=t tsc=reliable no_timer_check",
	.add_clock_args = x86_add_tsc_rate,
	.least_linux_mib = 128,
	.modules = (const char *const[]){ "msr", "cpuid", NULL },
	.has_bpf_security_hooks = true,
	.explain_illegal = x86_explain_illegal,

	.linux_port = &x86_linux_port,
	.convention = &convention_64,
	.convention_32 = &convention_32,
	.read_stub = x86_read_stub,
	.disassemble = x86_disassemble,
	.follows_goroutines = true,
	.redefined_events = VPMU_EVENT_BIT(VPMU_EVENT_LOADS) | VPMU_EVENT_BIT(VPMU_EVENT_FLOPS),
};
