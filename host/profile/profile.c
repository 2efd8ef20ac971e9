// SPDX-License-Identifier: MIT
#include "profile/profile.h"

bool profile_has_reasons(const struct profile_info *info)
{
	for (unsigned int i = 0; i < info->event_count; i++)
		if (info->events[i].has_reasons)
			return true;
	return false;
}

unsigned int profile_amounts(const struct profile_info *info)
{
	return info->event_count + (profile_has_reasons(info) ? VPMU_REASONS : 0);
}

const char *task_name_from(const char *name, size_t size)
{
	g_autofree char *ended = g_strndup(name, size), *plain = plain_text(ended, "");

	return g_intern_string(*plain ? plain : "guest");
}

struct sample *sample_new(void)
{
	return g_malloc0(sizeof(struct sample) + MAX_DEPTH * sizeof(uint64_t));
}

struct code_location sample_locate(const struct code *code, const struct sample *sample,
				   bool in_kernel, uint64_t address)
{
	return in_kernel ? (struct code_location){ .object = code->kernel, .offset = address } :
			   code_locate(code, sample->task.pid, address);
}
