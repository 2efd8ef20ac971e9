// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include "arch/advice.h"
#include "arch/power/illegal.h"

/* The models are listed from the oldest to the newest. */
static const struct vpmu_model *newest_model(void)
{
	const struct vpmu_model *model, *newest = NULL;

	for (size_t i = 0; (model = vpmu_model_at(i)); i++)
		if (vpmu_model_info(model)->architecture == VPMU_ARCHITECTURE_POWER)
			newest = model;
	return newest;
}

bool power_explain_illegal(GString *text, const struct illegal_instruction *illegal)
{
	uint32_t word = 0;

	memcpy(&word, illegal->code, MIN(illegal->size, sizeof(word)));
	g_string_append_printf(text, " 0x%08" PRIx32, word);
	/* The architecture keeps 0 illegal for ever. */
	if (word && illegal->model != newest_model()) {
		advise_older_cpu(text, illegal->model);
		g_string_append_printf(text, ", or give --pmu %s",
				       vpmu_model_info(newest_model())->name);
	}
	return false;
}
