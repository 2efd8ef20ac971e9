/* SPDX-License-Identifier: MIT */
/* What an x86 embedder needs beside the PMU's own registers. */
#ifndef VPMU_X86_H
#define VPMU_X86_H

#include <vpmu/pmu.h>

/* The model that goes with a CPU, by its displayed family and model; NULL if none does. */
const struct vpmu_model *vpmu_x86_model_for_cpu(enum vpmu_vendor vendor, unsigned int family,
						unsigned int model);

/* Whether it is that CPU's very PMU, and not merely the nearest. */
bool vpmu_x86_model_is_of_cpu(const struct vpmu_model *pmu, enum vpmu_vendor vendor,
			      unsigned int family, unsigned int model);

struct vpmu_cpuid {
	uint32_t eax, ebx, ecx, edx;
};

/* Sets or clears every PMU-related bit in one leaf, and leaves the rest alone. */
void vpmu_x86_amend_cpuid(const struct vpmu *pmu, uint32_t leaf, struct vpmu_cpuid *regs);

/* The highest leaf, basic or extended, that the guest must be able to reach. */
uint32_t vpmu_x86_last_cpuid_leaf(const struct vpmu *pmu);

struct vpmu_msr_range {
	uint32_t first, last;
};

/*
 * Lists the MSRs that a PMU of this model claims, for an embedder that must ask for their
 * accesses in advance. Ranges may overlap. Returns false past the last one.
 */
bool vpmu_x86_claimed_msrs(const struct vpmu_model *model, size_t index,
			   struct vpmu_msr_range *range);

/* The read-only bits of IA32_MISC_ENABLE: 1 without a recorder. The register is never claimed. */
uint64_t vpmu_x86_misc_enable_bits(const struct vpmu_model *model);

/* Returns IA32_MISC_ENABLE with its read-only PMU bits put right. */
uint64_t vpmu_x86_amend_misc_enable(const struct vpmu *pmu, uint64_t value);

/* Whether delivering an interrupt sets LVTPC's mask bit. While it is set, interrupts are lost. */
bool vpmu_x86_masks_lvtpc(const struct vpmu *pmu);

/* Whether a quirk has VMRUN count in the guest that it enters, as an instruction and a far branch.
 */
bool vpmu_x86_counts_vmrun_in_guest(const struct vpmu *pmu);

/* Whether the PMU still asks for an interrupt, which unmasking LVTPC must then deliver. */
bool vpmu_x86_interrupt_asserted(const struct vpmu *pmu);

#endif
