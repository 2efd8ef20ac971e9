// SPDX-License-Identifier: MIT
#include <elf.h>
#include "arch/power/illegal.h"
#include "arch/power/linux.h"

#define DWARF_LINK_REGISTER 65

static const struct calling_convention convention = {
	.word_size = 8,
	.general = 32,
	.sp = 1,
	.fp = 1,
	.return_address = DWARF_LINK_REGISTER,
	.has_link_register = true,
	.chain = CHAIN_OF_STACK_POINTERS,
};

/* Zydis knows only x86, so this gives what an assembler would take. */
static struct disassembly show_word(const uint8_t *code, size_t size,
				    uint64_t address G_GNUC_UNUSED, bool is_32_bit G_GNUC_UNUSED)
{
	struct disassembly line = { .length = size < sizeof(uint32_t) ? 0 : sizeof(uint32_t) };
	uint32_t word = 0;

	memcpy(&word, code, line.length);
	g_snprintf(line.text, sizeof(line.text), ".long 0x%08x", word);
	return line;
}

const struct architecture power_architecture = {
	.id = VPMU_ARCHITECTURE_POWER,
	.name = "POWER",
	.machine = "ppc64le",
	.elf_machines = { EM_PPC64 },
	.debian_name = "ppc64el",
	.foreign = true,

	.qemu = "vpmu-qemu-ppc64",
	/* SLOF takes seconds to start. TCG lacks the defences that are turned off here. */
	.qemu_machine = "pseries,x-vof=on,cap-cfpc=broken,cap-sbbc=broken,cap-ibs=broken,"
			"cap-ccf-assist=off",
	.cpu_properties = "",
	.memory_step_mib = 256,
	.most_threads = 8,
	.last_words = "OS terminated: ",
	.last_act = "it called ibm,os-term",

	.images = "a 64-bit POWER ELF file",
	.linux_images = "a ppc64le vmlinux",

	.console = "hvc0",
	.kernel_args = "",
	.least_linux_mib = 512,
	.modules = (const char *const[]){ NULL },
	.explain_illegal = power_explain_illegal,

	.skipped_by_local_call = power_skipped_by_local_call,
	.linux_port = &power_linux_port,
	.convention = &convention,
	.disassemble = show_word,
};
