// SPDX-License-Identifier: MIT
/* Any text is either refused or run, and what ran prints as a script that runs as it says. */
#include <assert.h>

#include "lab/player.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_message(const char *line)
{
	assert(*line);
}

/* Sets *@printed, which the caller frees. */
static enum play_result play_text(const void *text, size_t size, const struct vpmu_model *model,
				  char **printed, size_t *printed_size)
{
	struct play_options options = {
		.model = model,
		.out = open_memstream(printed, printed_size),
		.show_all = true,
		.findings_in_out = true,
		.tell = check_message,
		.name = "fuzz",
	};
	FILE *script = fmemopen((void *)text, size, "r");
	enum play_result result;

	assert(script && options.out);
	result = play(script, &options);
	fclose(script);
	fclose(options.out);
	return result;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct vpmu_model *model = vpmu_model_at(size % 17);
	char *once = NULL, *twice = NULL;
	size_t length;

	if (play_text(data, size, model, &once, &length) == PLAY_OK) {
		enum play_result result = play_text(once, length, model, &twice, &length);

		assert(result == PLAY_OK);
	}
	free(once);
	free(twice);
	return 0;
}
