// SPDX-License-Identifier: MIT
/* Which models there are. */
#include "core/model.h"

/* A row NAME stands for NAME_model, which the file NAME.c defines. */
#define FOR_EACH_MODEL(ROW) \
	ROW(core2)          \
	ROW(haswell)        \
	ROW(broadwell)      \
	ROW(skylake)        \
	ROW(icelake)        \
	ROW(sapphirerapids) \
	ROW(k8)             \
	ROW(zen2)           \
	ROW(zen4)           \
	ROW(power8)         \
	ROW(power9)         \
	ROW(power10)        \
	ROW(p4)             \
	ROW(cell)           \
	ROW(itanium2)

#define DECLARE(name) extern const struct vpmu_model name##_model;
#define LIST(name) &name##_model,

FOR_EACH_MODEL(DECLARE)
static const struct vpmu_model *const models[] = { FOR_EACH_MODEL(LIST) };

const struct vpmu_model *vpmu_model_at(size_t index)
{
	return index < ARRAY_SIZE(models) ? models[index] : NULL;
}

const struct vpmu_model *vpmu_model_find(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(models); i++) {
		if (same_name(models[i]->info.name, name))
			return models[i];
	}
	return NULL;
}

struct vpmu_geometry vpmu_model_geometry(const struct vpmu_model *model)
{
	return *(model && model->geometry ? model : &skylake_model)->geometry;
}
