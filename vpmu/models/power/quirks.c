// SPDX-License-Identifier: MIT
/* How POWER silicon misbehaved. Documentation/drivers/repro.md has the stories. */
#include "core/counter.h"
#include "models/power/book3s.h"
#include "models/power/quirks.h"

#define ROLLBACK 16

static bool is_power(const struct vpmu_model *model)
{
	return model->family == &power_family;
}

static uint64_t lose_written_alert(struct vpmu *pmu, struct reg_ref reg, uint64_t value)
{
	if (reg.row->storage == STORAGE_CONTROL && reg.row->slot == POWER_MMCR0 &&
	    !(pmu->controls[POWER_MMCR0] & MMCR0_PMAO))
		pmu->interrupt_lost = value & MMCR0_PMAO;
	return value;
}

static void keep_real_alert(struct vpmu *pmu, uint32_t counters)
{
	(void)counters;
	pmu->interrupt_lost = false;
}

static void clear_fcece(struct vpmu *pmu, uint32_t counters)
{
	(void)counters;
	pmu->controls[POWER_MMCR0] &= ~MMCR0_FCECE;
}

static void roll_back(struct vpmu *pmu, uint32_t counters)
{
	for_each_bit(counter, counters)
		counter_write(pmu, counter,
			      (counter_read(pmu, counter) - ROLLBACK) &
				      counter_highest(pmu, counter));
}

/* clang-format off */
const struct quirk power_quirks[] = {
	{ { "pmao-lost", "Setting PMAO with mtspr raises no interrupt", 0 },
	  .fits = is_power, .before_write = lose_written_alert, .on_interrupt = keep_real_alert },
	{ { "fcece-cleared", "An alert clears FCECE", 0 },
	  .fits = is_power, .on_interrupt = clear_fcece },
	{ { "pmc-rollback", "A counter steps back by 16 after its alert", 0 },
	  .fits = is_power, .on_interrupt = roll_back },
	{ .info = { 0 } },
};
/* clang-format on */
