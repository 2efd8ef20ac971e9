// SPDX-License-Identifier: MIT
#include "arch/advice.h"
#include "vm/illegal-instruction.h"

char *explain_illegal_instruction(const struct vm_config *config, const struct problem *problem)
{
	const struct illegal_instruction illegal = { vm_cpu_model(config), config->kvm,
						     problem->is_32_bit, problem->code,
						     problem->code_size };
	GString *text = g_string_new(NULL);
	bool to_blame = problem->trapped;

	g_string_printf(text, "'%s' died", problem->process);
	if (*problem->path && !g_str_has_prefix(problem->path, problem->process))
		g_string_append_printf(text, " in %s", problem->path);
	g_string_append(text, problem->code_size ? " of the illegal instruction" :
						   " of an illegal instruction");
	if (!problem->code_size)
		advise_older_cpu(text, illegal.model);
	else
		to_blame |= architecture_of(config->pmu)->explain_illegal(text, &illegal);
	return g_string_free(text, !to_blame);
}
