// SPDX-License-Identifier: MIT
#include <vpmu/cost.h>
#include <vpmu/private/costs.h>

unsigned int vpmu_cost_model_version(void)
{
	return COST_MODEL_VERSION;
}
