/* SPDX-License-Identifier: MIT */
/* What to tell the user of a program that was built for another CPU than the model's. */
#ifndef ARCH_ADVICE_H
#define ARCH_ADVICE_H

#include <glib.h>
#include <vpmu/model.h>

static inline void advise_older_cpu(GString *text, const struct vpmu_model *model)
{
	g_string_append_printf(text, "; if it was built for a newer CPU, build with %s",
			       vpmu_model_info(model)->compiler_option);
}

#endif
