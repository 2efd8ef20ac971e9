// SPDX-License-Identifier: MIT
#include "cli/guest-outcome.h"
#include "cli/print.h"
#include "cli/vm-options.h"
#include "vm/boot.h"

static int boot_main(const struct subcommand *self, char **argv)
{
	static struct vm_config config;
	const struct option_group groups[] = { { "VM options", vm_options, &config, NULL }, { 0 } };
	struct vm_outcome outcome;
	char **image, **rest;

	vm_config_init(&config);
	image = parse_options(self, groups, argv);
	if (!*image) {
		vm_options_check(&config, NULL);
		die("no image to boot; name %s", architecture_of(config.pmu)->images);
	}
	rest = parse_options(self, groups, image);
	if (*rest && !g_str_equal(rest[-1], "--"))
		die("unexpected argument '%s'; put QEMU's arguments after '--'", *rest);
	for (; *rest; rest++)
		strings_add(config.qemu_args, "%s", *rest);
	vm_options_check(&config, NULL);
	outcome = vm_boot(&config, *image);
	return report_outcome(&outcome);
}

const struct subcommand boot_subcommand = {
	.name = "boot",
	.usage = "[OPTION]... IMAGE [-- QEMU-ARG...]",
	.summary =
		"Boot a multiboot kernel, a bzImage or a POWER ELF file, with its serial port on stdio",
	.main = boot_main,
};
