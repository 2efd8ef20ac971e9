/* SPDX-License-Identifier: MIT */
/* Runs a script against a model. Decoding a live trace is the same job. */
#ifndef LAB_PLAYER_H
#define LAB_PLAYER_H

#include <glib.h>
#include <stdio.h>
#include <vpmu/model.h>

struct play_options {
	const struct vpmu_model *model; /* NULL for the one that the script names */
	const GPtrArray *quirks; /* beside the script's own */

	FILE *out;
	bool show_all; /* or else only reads and interrupts */
	bool findings_in_out; /* as comments */

	/* Gets findings and failed expectations, a line at a time. They may quote the script. */
	void (*tell)(const char *line);
	const char *name; /* the script's, for messages */
};

enum play_result {
	PLAY_OK,
	PLAY_UNEXPECTED, /* it ran to its end, but not as it said it would */
	PLAY_BAD_SCRIPT,
	PLAY_EMPTY, /* it has no access and no event */
};

enum play_result play(FILE *script, const struct play_options *options);

#endif
