// SPDX-License-Identifier: MIT
#include <elf.h>
#include <errno.h>
#include "arch/architecture.h"

static const struct architecture architectures[] = {
	[VPMU_ARCHITECTURE_X86] = {
		.id = VPMU_ARCHITECTURE_X86,
		.name = "x86",
		.machine = "x86_64",
		.qemu = "vpmu-qemu-x86_64",
		.qemu_machine = "pc",
		/* QEMU's APIC timer never stops. A guest that knows so needs no other timer. */
		.cpu_properties = ",arat=on",
		.memory_step_mib = 1,
		.exit_port = 0xf4,
		.images = "a multiboot kernel or a bzImage",
		.linux_images = "a bzImage",
		.elf_machine = EM_X86_64,
		.console = "ttyS0",
		/* These checks compare clocks, and misfire when the host is busy. */
		.kernel_args = "reboot=t tsc=reliable no_timer_check",
		.least_linux_mib = 128,
	},
	[VPMU_ARCHITECTURE_POWER] = {
		.id = VPMU_ARCHITECTURE_POWER,
		.name = "POWER",
		.machine = "ppc64le",
		.qemu = "vpmu-qemu-ppc64",
		/* SLOF takes seconds to start. TCG lacks the defences that are turned off here. */
		.qemu_machine = "pseries,x-vof=on,cap-cfpc=broken,cap-sbbc=broken,cap-ibs=broken,"
				"cap-ccf-assist=off",
		.cpu_properties = "",
		.memory_step_mib = 256,
		.most_threads = 8,
		.images = "a 64-bit POWER ELF file",
		.linux_images = "a ppc64le vmlinux",
		.elf_machine = EM_PPC64,
		.console = "hvc0",
		.kernel_args = "",
		.least_linux_mib = 512,
		.foreign = "ppc64el",
	},
};

/* Linux chooses its PMU driver by the CPU's family and model. */
static const struct cpu {
	const char *pmu;
	const char *cpu;
	const char *compiler_option; /* TCG has no AVX-512, so some are for an older CPU */
} cpus[] = {
	{ "core2", "Penryn", "-march=core2" },
	{ "haswell", "Haswell-noTSX", "-march=haswell" },
	{ "skylake", "Skylake-Client-noTSX-IBRS", "-march=skylake" },
	/* Icelake-Server-noTSX has the model number of an Atom. */
	{ "icelake", "Icelake-Server-v4,hle=off,rtm=off", "-march=skylake" },
	/* Family 15, model 6: the last Pentium 4. */
	{ "p4", "kvm64", "-march=nocona" },
	{ "k8", "Opteron_G2", "-march=x86-64" },
	{ "zen2", "EPYC-Rome", "-march=znver2" },
	{ "zen4", "EPYC-Genoa", "-march=znver3" },
	{ "power8", "power8", "-mcpu=power8" },
	{ "power9", "power9", "-mcpu=power9" },
	{ "power10", "power10", "-mcpu=power10" },
};

static _Noreturn void refuse_pmu(const struct vpmu_model *pmu)
{
	die("QEMU has no CPU for the PMU '%s'; use it with 'vpmu replay', or choose another",
	    vpmu_model_info(pmu)->name);
}

const struct architecture *architecture_of(const struct vpmu_model *pmu)
{
	size_t index = pmu ? vpmu_model_info(pmu)->architecture : VPMU_ARCHITECTURE_X86;

	if (index >= G_N_ELEMENTS(architectures))
		refuse_pmu(pmu);
	return &architectures[index];
}

static const struct cpu *find_cpu(const struct vpmu_model *pmu)
{
	for (size_t i = 0; i < G_N_ELEMENTS(cpus); i++)
		if (g_str_equal(cpus[i].pmu, vpmu_model_info(pmu)->name))
			return &cpus[i];
	refuse_pmu(pmu);
}

const char *cpu_for(const struct vpmu_model *pmu)
{
	return find_cpu(pmu)->cpu;
}

const char *compiler_option_for(const struct vpmu_model *pmu)
{
	return find_cpu(pmu)->compiler_option;
}

char *qemu_path(const struct architecture *architecture)
{
	g_autofree char *relative = g_build_filename("bin", architecture->qemu, NULL);

	return installed_path(relative);
}

char *built_guest_part(const struct architecture *architecture, const char *part)
{
	g_autofree char *relative =
		g_build_filename("share/vpmu", architecture->foreign ?: "", part, NULL);

	return installed_path(relative);
}

char *guest_part(const struct architecture *architecture, const char *part)
{
	g_autofree char *built = built_guest_part(architecture, part);
	g_autofree char *script = installed_path("share/vpmu/scripts/fetch-guest");
	const char *argv[] = { script, architecture->foreign, part, NULL };
	g_autoptr(GError) error = NULL;
	char *cached;
	int status;

	if (!architecture->foreign || g_file_test(built, G_FILE_TEST_EXISTS))
		return g_steal_pointer(&built);
	/* If our parent left it ignored, there would be no status to wait for. */
	signal(SIGCHLD, SIG_DFL);
	if (!g_spawn_sync(NULL, (char **)argv, NULL, G_SPAWN_DEFAULT, NULL, NULL, &cached, NULL,
			  &status, &error))
		die("%s; run make to build it", error->message);
	if (status)
		die("cannot fetch the %s guest's %s from Debian; check apt's mirror, and that the cache (VPMU_CACHE) is writable",
		    architecture->name, part);
	return g_strchomp(cached);
}

char *guest_root(const struct architecture *architecture)
{
	g_autofree char *root = guest_part(architecture, "root");
	char *real = realpath(root, NULL);

	if (!real)
		die("cannot reach %s: %s; check its permissions", root, g_strerror(errno));
	return real;
}

const struct architecture *architecture_of_file(const char *path)
{
	g_autoptr(GMappedFile) file =
		file_problem(path) ? NULL : g_mapped_file_new(path, FALSE, NULL);
	const Elf32_Ehdr *header = file && g_mapped_file_get_length(file) >= sizeof(*header) ?
					   (void *)g_mapped_file_get_contents(file) :
					   NULL;
	uint16_t machine;

	if (!header || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0)
		return NULL;
	machine = header->e_ident[EI_DATA] == ELFDATA2MSB ? GUINT16_FROM_BE(header->e_machine) :
							    GUINT16_FROM_LE(header->e_machine);
	for (size_t i = 0; i < G_N_ELEMENTS(architectures); i++)
		if (architectures[i].elf_machine == (machine == EM_386 ? EM_X86_64 : machine))
			return &architectures[i];
	return NULL;
}
