/* SPDX-License-Identifier: MIT */
/* What is kept while a guest is profiled. */
#ifndef MEASURE_SAMPLING_STATE_H
#define MEASURE_SAMPLING_STATE_H

#include "measure/given-symbols.h"
#include "measure/jit-sources.h"
#include "measure/target.h"
#include "profile/profile.h"

struct sampling {
	struct target target;
	uint64_t asked_period; /* 0 for the default */
	GPtrArray *symbol_files;
	bool varies_period; /* even if one was asked for */

	struct code *code;
	struct profile_info info;
	struct profile_sink sink;
	struct control_start start;
	uint64_t samples;
	uint64_t final_period;
	bool started;
	bool complete; /* the VM has said that it sent all */

	struct guest_files files;
	struct given_symbols given;
	bool awaits_linux; /* which has yet to boot */
	struct jit_sources jit;
	struct sample *sample;
	struct census_client *census; /* for an exact profile */
};

#endif
