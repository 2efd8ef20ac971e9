// SPDX-License-Identifier: MIT
#include <vpmu/cost.h>

#include "uarch/costs.h"

unsigned int vpmu_cost_model_version(void)
{
	return COST_MODEL_VERSION;
}
