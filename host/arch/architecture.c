// SPDX-License-Identifier: MIT
#include <elf.h>
#include "arch/architecture.h"
#include "arch/architectures.h"
#include "base/error.h"
#include "base/paths.h"

#define DECLARE(name) extern const struct architecture name##_architecture;
#define LIST(name) &name##_architecture,

FOR_EACH_ARCHITECTURE(DECLARE)
static const struct architecture *const architectures[] = { FOR_EACH_ARCHITECTURE(LIST) };

const struct architecture *architecture_at(size_t index)
{
	return index < G_N_ELEMENTS(architectures) ? architectures[index] : NULL;
}

const struct architecture *architecture_with_id(uint64_t id)
{
	for (size_t i = 0; i < G_N_ELEMENTS(architectures); i++)
		if (architectures[i]->id == id)
			return architectures[i];
	return NULL;
}

const struct architecture *architecture_with_elf_machine(uint16_t machine)
{
	for (size_t i = 0; machine != EM_NONE && i < G_N_ELEMENTS(architectures); i++)
		for (int n = 0; n < MAX_ELF_MACHINES; n++)
			if (architectures[i]->elf_machines[n] == machine)
				return architectures[i];
	return NULL;
}

const struct architecture *architecture_of(const struct vpmu_model *pmu)
{
	for (size_t i = 0; i < G_N_ELEMENTS(architectures); i++)
		if (pmu ? architectures[i]->id == vpmu_model_info(pmu)->architecture :
			  !architectures[i]->foreign)
			return architectures[i];
	return NULL;
}

const struct architecture *architecture_require(const struct vpmu_model *pmu, GError **error)
{
	const struct architecture *architecture = architecture_of(pmu);

	if (!architecture)
		fail_with(
			error,
			"QEMU has no CPU for the PMU '%s'; use it with 'vpmu replay', or choose another",
			vpmu_model_info(pmu)->name);
	return architecture;
}

const struct architecture *architecture_of_elf(const void *bytes, size_t size)
{
	const Elf32_Ehdr *header = bytes;
	uint16_t machine;

	if (!header || size < sizeof(*header) || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0)
		return NULL;
	machine = header->e_ident[EI_DATA] == ELFDATA2MSB ? GUINT16_FROM_BE(header->e_machine) :
							    GUINT16_FROM_LE(header->e_machine);
	return architecture_with_elf_machine(machine);
}

const struct architecture *architecture_of_file(const char *path)
{
	g_autoptr(GMappedFile) file =
		file_problem(path) ? NULL : g_mapped_file_new(path, FALSE, NULL);

	return file ? architecture_of_elf(g_mapped_file_get_contents(file),
					  g_mapped_file_get_length(file)) :
		      NULL;
}
