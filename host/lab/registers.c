// SPDX-License-Identifier: MIT
#include "lab/registers.h"

#include <inttypes.h>

static const struct vpmu_field lvtpc_fields[] = {
	{ "vector", 0, 8 },
	{ "mode", 8, 3 },
	{ "masked", 16, 1 },
	{ 0 },
};

struct vpmu_register_facts register_facts(const struct vpmu_model *model, struct location reg)
{
	struct vpmu_register_facts facts = { .size = sizeof(facts), .counter = -1 };

	vpmu_inspect_register(model, reg.space, reg.address, &facts);
	return facts;
}

static const char *skip(const char *name, const char *prefix)
{
	return g_ascii_strncasecmp(name, prefix, strlen(prefix)) ? name : name + strlen(prefix);
}

static const char *without_prefix(const char *name)
{
	return skip(skip(name, "IA32_"), "PERF_");
}

static bool is_named(const struct vpmu_register_info *info, unsigned int count, const char *name,
		     struct location *reg)
{
	const char *stem = without_prefix(info->name);
	size_t length = strlen(stem);
	guint64 first = info->first_index, index = first;

	if (g_ascii_strncasecmp(name, stem, length))
		return false;
	if (info->stride ? !g_ascii_string_to_unsigned(name + length, 10, first, first + count - 1,
						       &index, NULL) :
			   name[length] != '\0')
		return false;
	*reg = (struct location){ info->space,
				  info->address + (uint32_t)(index - first) * info->stride };
	return true;
}

static bool is_in_model(const struct vpmu_model *model, const char *name, struct location *reg)
{
	const struct vpmu_register_info *info;
	unsigned int count;

	for (size_t i = 0; (info = vpmu_model_register(model, i, &count)); i++) {
		if (is_named(info, count, without_prefix(name), reg))
			return true;
	}
	return false;
}

enum vpmu_space main_space(const struct vpmu_model *model)
{
	unsigned int count;

	return model ? vpmu_model_register(model, 0, &count)->space : VPMU_SPACE_MSR;
}

bool register_by_name(const struct vpmu_model *model, const char *name, struct location *reg)
{
	const struct vpmu_model *other;

	if (!g_ascii_strcasecmp(name, "LVTPC") && has_lvtpc(model)) {
		*reg = (struct location){ VPMU_SPACE_MSR, MSR_LVTPC };
		return true;
	}
	if (model && is_in_model(model, name, reg))
		return true;
	for (size_t m = 0; (other = vpmu_model_at(m)); m++) {
		if ((!model || main_space(other) == main_space(model)) &&
		    is_in_model(other, name, reg))
			return true;
	}
	return false;
}

void append_register(GString *out, const struct vpmu_model *model, struct location reg)
{
	struct vpmu_register_facts facts = register_facts(model, reg);

	if (is_lvtpc(reg))
		g_string_append(out, "LVTPC");
	else if (!facts.info)
		g_string_append_printf(out, "%s0x%" PRIx32,
				       reg.space == VPMU_SPACE_RDPMC ? "rdpmc:" : "", reg.address);
	else if (facts.info->stride)
		g_string_append_printf(out, "%s%u", facts.info->name,
				       facts.info->first_index + facts.index);
	else
		g_string_append(out, facts.info->name);
}

/* Drivers load the negative of a period. */
static void append_count(GString *out, uint64_t value, uint64_t highest, bool wraps)
{
	value &= highest;
	if (value > highest / 2 && wraps)
		g_string_append_printf(out, " -%" PRIu64, highest - value + 1);
	else if (value)
		g_string_append_printf(out, " %" PRIu64, value);
}

void append_fields(GString *out, const struct vpmu_model *model, struct location reg,
		   uint64_t value)
{
	struct vpmu_register_facts facts = register_facts(model, reg);
	const struct vpmu_field *field = facts.info ? facts.info->fields : NULL;

	if (facts.counter >= 0)
		append_count(out, value, facts.valid_bits, reg.space != VPMU_SPACE_SPR);
	if (is_lvtpc(reg))
		field = lvtpc_fields;
	for (; field && field->name; field++) {
		uint64_t bits = value >> field->shift & ((UINT64_C(1) << field->width) - 1);

		if (bits && field->width == 1)
			g_string_append_printf(out, " %s", field->name);
		else if (bits)
			g_string_append_printf(out, " %s=0x%" PRIx64, field->name, bits);
	}
}
