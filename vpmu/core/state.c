// SPDX-License-Identifier: MIT
/* Saved state, in the format of Documentation/embedding/saved-state.md. */
#include <inttypes.h>
#include <string.h>
#include <vpmu/state.h>

#include "core/blob.h"
#include "core/counter.h"
#include "core/interrupt.h"
#include "core/lifecycle.h"
#include "core/quirk.h"
#include "core/register-file.h"

#define NAME_SIZE 16
#define HEADER_SIZE (BLOB_HEADER_SIZE + NAME_SIZE + 4 + 4)
#define CONTROL_SIZE (4 + 4 + 8)
#define COUNTER_SIZE (8 + 8 + 4)

static const struct blob_format format = {
	.magic = "vpmustat",
	.title = "PMU state",
	.noun = "state",
	.version = 1,
	.oldest_version = 1,
	.least_size = HEADER_SIZE + BLOB_CHECKSUM_SIZE,
	.most_size = VPMU_MAX_STATE_SIZE,
};

struct saved_control {
	enum vpmu_space space;
	uint32_t address;
	unsigned int slot;
	uint64_t value;
};

struct saved_counter {
	uint64_t value;
	uint64_t until_overflow;
	uint32_t until_interrupt;
};

struct saved {
	bool is_of_replaced_model;
	unsigned int control_count, counter_count;
	struct saved_control controls[MAX_CONTROLS];
	struct saved_counter counters[MAX_COUNTERS];
};

static uint64_t blob_size(uint64_t controls, uint64_t counters)
{
	return HEADER_SIZE + controls * CONTROL_SIZE + counters * COUNTER_SIZE + BLOB_CHECKSUM_SIZE;
}

static bool is_control(const struct reg *row)
{
	return row->storage == STORAGE_CONTROL && reg_holds_value(row) && !row->hidden_bits;
}

/* Controls go by their addresses, so that a later release may number or add them as it likes. */
static void list_controls(const struct vpmu *pmu, struct saved *saved)
{
	const struct vpmu_model *model = pmu->config.model;
	bool listed[MAX_CONTROLS] = { false };

	for (size_t i = 0; i < model->family->reg_count; i++) {
		const struct reg *row = &model->family->regs[i];

		if (!is_control(row) || !pmu_has(pmu, row->needs))
			continue;
		for (unsigned int n = 0; n < reg_bank_length(model, row); n++) {
			unsigned int slot = reg_slot(model, (struct reg_ref){ row, n });

			if (!listed[slot])
				saved->controls[saved->control_count++] = (struct saved_control){
					row->info.space, row->info.address + n * row->info.stride,
					slot, pmu->controls[slot]
				};
			listed[slot] = true;
		}
	}
}

static size_t save(const struct vpmu *pmu, void *blob, size_t capacity)
{
	unsigned int counters = pmu->counter_count;
	struct saved saved = { 0 };
	uint8_t *next = blob;
	size_t size;

	list_controls(pmu, &saved);
	size = blob_size(saved.control_count, counters);
	if (size > capacity)
		return size;

	next += BLOB_HEADER_SIZE;
	blob_put_text(&next, pmu->config.model->info.name, NAME_SIZE);
	blob_put(&next, saved.control_count, 4);
	blob_put(&next, counters, 4);
	for (unsigned int i = 0; i < saved.control_count; i++) {
		blob_put(&next, saved.controls[i].space, 4);
		blob_put(&next, saved.controls[i].address, 4);
		blob_put(&next, saved.controls[i].value, 8);
	}
	for (unsigned int i = 0; i < counters; i++) {
		struct counter counter = counter_peek(pmu, i);

		blob_put(&next, counter.value, 8);
		blob_put(&next, counter.until_overflow, 8);
		blob_put(&next, delayed_interrupt_distance(pmu, i), 4);
	}
	blob_seal(&format, blob, size);
	return size;
}

size_t vpmu_save(const struct vpmu *pmu, void *blob, size_t capacity)
{
	size_t size;

	pmu_enter_stopped(pmu);
	size = save(pmu, blob, capacity);
	pmu_leave(pmu);
	return size;
}

/* A model that was replaced may since have gained what its successor lacks. */
static bool refuse_replaced(const struct vpmu_model *model, const char *what,
			    struct vpmu_error *error)
{
	return refuse(error, "the saved state is of %s, with %s that %s lacks; load it into %s",
		      model->info.replaces, what, model->info.name, model->info.replaces);
}

static bool read_control(const struct vpmu *pmu, unsigned int index, const uint8_t **next,
			 struct saved *saved, struct vpmu_error *error)
{
	const struct vpmu_model *model = pmu->config.model;
	struct saved_control *control = &saved->controls[index];
	struct reg_ref reg;

	control->space = (enum vpmu_space)blob_get(next, 4);
	control->address = (uint32_t)blob_get(next, 4);
	control->value = blob_get(next, 8);
	reg = model_find_saved_reg(model, control->space, control->address);
	if (!reg.row && saved->is_of_replaced_model)
		return refuse_replaced(model, "registers", error);
	/* A register that was never used may be left behind. */
	if (!reg.row || !is_control(reg.row) || (control->value && !pmu_has_reg(pmu, reg)))
		return refuse(error,
			      "the saved state has a register %#" PRIx32 ", which %s lacks here",
			      control->address, model->info.name);
	if ((control->value & ~reg_valid_bits(model, reg)) ||
	    !reg_accepts(pmu, reg.row, control->value))
		return refuse(error, "the saved state sets reserved bits of %s: %#" PRIx64,
			      reg.row->info.name, control->value);
	control->slot = reg_slot(model, reg);
	return true;
}

static void put_controls(struct vpmu *pmu, const struct saved *saved)
{
	for (unsigned int i = 0; i < saved->control_count; i++)
		pmu->controls[saved->controls[i].slot] = saved->controls[i].value;
}

/* The counter's width under the saved controls, which are not the PMU's yet. */
static unsigned int saved_width(const struct vpmu *pmu, const struct saved *saved,
				unsigned int index)
{
	const struct vpmu_model *model = pmu->config.model;
	uint64_t controls[MAX_CONTROLS] = { 0 };
	struct vpmu trial = { .config = pmu->config,
			      .features = pmu->features,
			      .controls = controls };
	unsigned int width;

	if (model->family->reset)
		model->family->reset(&trial);
	put_controls(&trial, saved);
	width = model->family->setup(&trial, index).width;
	return width ? width : model_counter_width(model, index);
}

static bool read_counter(const struct vpmu *pmu, unsigned int index, const uint8_t **next,
			 struct saved *saved, struct vpmu_error *error)
{
	struct saved_counter *counter = &saved->counters[index];
	unsigned int width = saved_width(pmu, saved, index);

	counter->value = blob_get(next, 8);
	counter->until_overflow = blob_get(next, 8);
	counter->until_interrupt = (uint32_t)blob_get(next, 4);
	if (counter->value > LOW_BITS(width) ||
	    counter->until_overflow - 1 >
		    events_to_overflow(pmu->config.model, width, counter->value) - 1 ||
	    counter->until_interrupt > MAX_SKID)
		return refuse(error, "the saved state is corrupt: counter %u is out of range",
			      index);
	return true;
}

static bool read_body(const struct vpmu *pmu, const uint8_t *blob, size_t size, struct saved *saved,
		      struct vpmu_error *error)
{
	const struct vpmu_model *model = pmu->config.model;
	const char *name = (const char *)blob + BLOB_HEADER_SIZE;
	const uint8_t *next = (const uint8_t *)name + NAME_SIZE;
	uint64_t controls = blob_get(&next, 4), counters = blob_get(&next, 4);

	saved->is_of_replaced_model =
		model->info.replaces && !strncmp(name, model->info.replaces, NAME_SIZE);
	if (strncmp(name, model->info.name, NAME_SIZE) != 0 && !saved->is_of_replaced_model)
		return refuse(error, "the saved state is of another model: %.*s, not %s", NAME_SIZE,
			      name, model->info.name);
	if (controls > MAX_CONTROLS || size != blob_size(controls, counters))
		return refuse(error, "the saved state is corrupt: its lists do not fit its size");
	if (counters != model_counters_with(model, 0) &&
	    counters != model_counters_with(model, TOP_DOWN)) {
		if (saved->is_of_replaced_model)
			return refuse_replaced(model, "a set of counters", error);
		return refuse(error,
			      "the saved state is corrupt: %s does not have %" PRIu64 " counters",
			      model->info.name, counters);
	}
	if (counters > pmu->counter_count)
		return refuse(error,
			      "the saved state has top-down counters, which %s lacks here, "
			      "as no core is timed",
			      model->info.name);

	saved->control_count = (unsigned int)controls;
	saved->counter_count = (unsigned int)counters;
	for (unsigned int i = 0; i < controls; i++) {
		if (!read_control(pmu, i, &next, saved, error))
			return false;
	}
	for (unsigned int i = 0; i < counters; i++) {
		if (!read_counter(pmu, i, &next, saved, error))
			return false;
	}
	return true;
}

static void quirks_after_load(struct vpmu *pmu)
{
	for_each_bit(i, pmu->quirks) {
		if (pmu->quirk_at[i]->after_load)
			pmu->quirk_at[i]->after_load(pmu);
	}
}

bool vpmu_load(struct vpmu *pmu, const void *blob, size_t size, struct vpmu_error *error)
{
	struct saved saved = { 0 };

	if (!blob_check(&format, blob, size, error) || !read_body(pmu, blob, size, &saved, error))
		return false;

	pmu_enter_stopped(pmu);
	pmu_enter_reset_state(pmu);
	put_controls(pmu, &saved);
	counters_follow_controls(pmu);
	for (unsigned int i = 0; i < saved.counter_count; i++) {
		const struct saved_counter *counter = &saved.counters[i];

		counter_write(pmu, i, counter->value);
		counter_overflow_after(pmu, i, counter->until_overflow);
		if (counter->until_interrupt)
			delayed_interrupt_add(pmu, i, counter->until_interrupt);
	}
	quirks_after_load(pmu);
	pmu_leave(pmu);
	return true;
}
