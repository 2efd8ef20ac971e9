// SPDX-License-Identifier: MIT
/* Any accesses and events, on any model with any quirks, leave a state that saves and loads. */
#include <assert.h>
#include <vpmu/inspect.h>
#include <vpmu/quirk.h>

#include "blob.h"

/* A counter may overflow at every event. */
#define MAX_STOPS 20

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

struct input {
	const uint8_t *next;
	size_t left;
};

static uint64_t take(struct input *input, size_t bytes)
{
	uint64_t value = 0;

	for (; bytes && input->left; bytes--, input->left--)
		value = value << 8 | *input->next++;
	return value;
}

static void start(struct rig *rig, struct input *input)
{
	const struct vpmu_model *model = vpmu_model_at(take(input, 1) % 16);
	struct vpmu_config config = rig_config(rig, model ? model : vpmu_model_at(0));
	const struct vpmu_quirk_info *quirk;
	uint64_t quirks = take(input, 2);

	config.threads_per_core = take(input, 1) % 3;
	rig_start_with(rig, &config);
	for (size_t i = 0; (quirk = vpmu_quirk_at(i)); i++) {
		if (quirks & BIT64(i))
			vpmu_enable_quirk(rig->pmu, quirk->max_value ? "skid=9" : quirk->name,
					  NULL);
	}
}

static struct address take_address(const struct rig *rig, struct input *input)
{
	struct address all[MAX_ADDRESSES];
	size_t count = list_addresses(rig->model, all), index = take(input, 1);

	return index < 0xf0 ? all[index % count] : (struct address){ index % 6, take(input, 4) };
}

static void write_register(struct rig *rig, struct input *input, bool as_host)
{
	struct address at = take_address(rig, input);
	uint64_t form = take(input, 1), value = take(input, 1 + form % 8), read = 0;
	struct blob before = save(rig), after;
	struct vpmu_register_facts facts = { .size = sizeof(facts) };
	enum vpmu_access result;

	value = form & 8 ? -value : value;
	result = (as_host ? vpmu_host_write : vpmu_guest_write)(rig->pmu, at.space, at.address,
								value);
	after = save(rig);
	assert((result != VPMU_ACCESS_UNCLAIMED) == vpmu_claims(rig->pmu, at.space, at.address));
	assert(result == VPMU_ACCESS_OK || same_blob(&before, &after));
	vpmu_inspect_register(rig->model, at.space, at.address, &facts);
	if (vpmu_guest_read(rig->pmu, at.space, at.address, &read) == VPMU_ACCESS_OK)
		assert(!as_host || result != VPMU_ACCESS_OK ||
		       read == (facts.info->write_only ? 0 : value));
}

static void retire_any(struct rig *rig, struct input *input)
{
	uint64_t form = take(input, 1), left = take(input, 1 + (form >> 5) % 5);

	for (int stops = 0; left && stops < MAX_STOPS; stops++)
		left -= retire_some(rig, form & 16 ? USER : KERNEL, form % 16, left);
}

static void reload(struct rig *rig)
{
	struct blob blob = save(rig);
	bool loaded = vpmu_load(rig->pmu, blob.bytes, blob.size, NULL);

	assert(loaded);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct input input = { data, size };
	struct rig rig;

	start(&rig, &input);
	while (input.left) {
		uint64_t operation = take(&input, 1) % 16;

		if (operation < 10)
			write_register(&rig, &input, operation == 9);
		else if (operation < 14)
			retire_any(&rig, &input);
		else if (operation == 14)
			reload(&rig);
		else
			vpmu_reset(rig.pmu);
	}
	reload(&rig);
	rig_stop(&rig);
	return 0;
}
