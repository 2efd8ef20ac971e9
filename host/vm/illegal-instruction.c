// SPDX-License-Identifier: MIT
#include "arch/advice.h"
#include "vm/illegal-instruction.h"

char *explain_illegal_instruction(const struct vm_config *config, const struct mishap *mishap)
{
	const struct illegal_instruction illegal = { vm_cpu_model(config), config->kvm,
						     mishap->is_32_bit, mishap->code,
						     mishap->code_size };
	GString *text = g_string_new(NULL);
	bool to_blame = mishap->trapped;

	g_string_printf(text, "'%s' died", mishap->process);
	if (*mishap->place && !g_str_has_prefix(mishap->place, mishap->process))
		g_string_append_printf(text, " in %s", mishap->place);
	g_string_append(text, mishap->code_size ? " of the illegal instruction" :
						  " of an illegal instruction");
	if (!mishap->code_size)
		advise_older_cpu(text, illegal.model);
	else
		to_blame |= architecture_of(config->pmu)->explain_illegal(text, &illegal);
	return g_string_free(text, !to_blame);
}
