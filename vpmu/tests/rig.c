// SPDX-License-Identifier: MIT
#include "rig.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void require(bool done, const char *what, uint64_t subject)
{
	if (done)
		return;
	fprintf(stderr, "# cannot %s %#" PRIx64 "\n", what, subject);
	abort();
}

const struct vpmu_model *next_x86_model(const struct vpmu_model *model)
{
	size_t index = 0;

	while (vpmu_model_at(index) != model)
		index++;
	do
		model = vpmu_model_at(++index);
	while (model && (vpmu_model_info(model)->architecture != VPMU_ARCHITECTURE_X86 ||
			 vpmu_model_info(model)->sharing_threads));
	return model;
}

static void count_interrupt(void *opaque)
{
	((struct rig *)opaque)->interrupts++;
}

static void note_absent_event(void *opaque, const char *event)
{
	struct rig *rig = opaque;

	rig->absent_events++;
	snprintf(rig->last_absent, sizeof(rig->last_absent), "%s", event);
}

static uint64_t *words_at(struct rig *rig, uint64_t address, size_t count)
{
	uint64_t first = (address - RIG_MEMORY) / 8;

	return address % 8 || first + count > ARRAY_LENGTH(rig->memory) ? NULL :
									  &rig->memory[first];
}

static bool read_words(void *rig, uint64_t address, uint64_t *words, size_t count)
{
	const uint64_t *there = words_at(rig, address, count);

	return there && memcpy(words, there, 8 * count);
}

static bool write_words(void *rig, uint64_t address, const uint64_t *words, size_t count)
{
	uint64_t *there = words_at(rig, address, count);

	return there && memcpy(there, words, 8 * count);
}

static void describe(void *rig, struct vpmu_moment *moment)
{
	*moment = ((struct rig *)rig)->moment;
}

static const struct vpmu_recorder recorder = { sizeof(recorder), read_words, write_words,
					       describe };

struct vpmu_config rig_config(struct rig *rig, const struct vpmu_model *model)
{
	*rig = (struct rig){ .model = model, .tally = vpmu_tally_new() };
	for (enum vpmu_event event = VPMU_EVENT_UOPS; event <= VPMU_EVENT_MEMORY_STALLS; event++)
		vpmu_tally_hear_event(rig->tally, event);
	return (struct vpmu_config){
		.size = sizeof(struct vpmu_config),
		.model = model,
		.source_ops = vpmu_tally_ops(),
		.source = rig->tally,
		.opaque = rig,
		.interrupt = count_interrupt,
		.absent_event = note_absent_event,
		.recorder = &recorder,
	};
}

void rig_start_with(struct rig *rig, const struct vpmu_config *config)
{
	require(vpmu_new(config, &rig->pmu) == 0, "make a PMU from a config of size", config->size);
}

void rig_start(struct rig *rig, const struct vpmu_model *model)
{
	struct vpmu_config config = rig_config(rig, model);

	rig_start_with(rig, &config);
}

void rig_start_flat(struct rig *rig, const struct vpmu_model *model)
{
	struct vpmu_config config = rig_config(rig, model);

	vpmu_tally_free(rig->tally);
	config.source = rig->tally = vpmu_tally_new();
	rig_start_with(rig, &config);
}

void rig_stop(struct rig *rig)
{
	vpmu_free(rig->pmu);
	vpmu_tally_free(rig->tally);
}

uint64_t rdmsr(struct rig *rig, uint32_t msr)
{
	uint64_t value = 0;

	require(vpmu_guest_read(rig->pmu, VPMU_SPACE_MSR, msr, &value) == VPMU_ACCESS_OK, "read",
		msr);
	return value;
}

void wrmsr(struct rig *rig, uint32_t msr, uint64_t value)
{
	require(vpmu_guest_write(rig->pmu, VPMU_SPACE_MSR, msr, value) == VPMU_ACCESS_OK, "write",
		msr);
}

uint32_t select_msr(const struct rig *rig)
{
	return vpmu_model_info(rig->model)->vendor == VPMU_VENDOR_INTEL ? EVTSEL0 : AMD_CTL0;
}

uint32_t counter_msr(const struct rig *rig)
{
	return vpmu_model_info(rig->model)->vendor == VPMU_VENDOR_INTEL ? PMC0 : AMD_CTR0;
}

uint64_t retire_some(struct rig *rig, uint32_t place, enum vpmu_event event, uint64_t count)
{
	struct vpmu_budget budget;

	budget.place = place;
	vpmu_tally_budget(rig->tally, &budget, 1);
	if ((budget.wanted & VPMU_EVENT_BIT(event)) && budget.allowed[event] < count)
		count = budget.allowed[event] + 1;
	vpmu_tally_add(rig->tally, place, event, count);
	vpmu_tally_expire(rig->tally);
	return count;
}

void retire_sliced(struct rig *rig, uint32_t place, enum vpmu_event event, uint64_t count,
		   uint64_t slice)
{
	while (count)
		count -= retire_some(rig, place, event, count < slice ? count : slice);
}

void retire(struct rig *rig, uint32_t place, enum vpmu_event event, uint64_t count)
{
	retire_sliced(rig, place, event, count, INT64_MAX);
}

uint64_t next_random(uint64_t *state)
{
	uint64_t mixed = *state += 0x9e3779b97f4a7c15;

	mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
	mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
	return mixed ^ mixed >> 31;
}

size_t list_addresses(const struct vpmu_model *model, struct address *addresses)
{
	const struct vpmu_register_info *reg;
	unsigned int length;
	size_t count = 0;

	for (size_t i = 0; (reg = vpmu_model_register(model, i, &length)); i++) {
		for (unsigned int n = 0; n < length; n++) {
			require(count < MAX_ADDRESSES, "list register", reg->address);
			addresses[count++] =
				(struct address){ reg->space, reg->address + n * reg->stride };
		}
	}
	require(count, "find a register among", count);
	return count;
}

struct snapshot take_snapshot(struct rig *rig)
{
	struct address addresses[MAX_ADDRESSES];
	size_t count = list_addresses(rig->model, addresses);
	struct snapshot snapshot = { 0 };

	for (size_t i = 0; i < count; i++)
		require(vpmu_guest_read(rig->pmu, addresses[i].space, addresses[i].address,
					&snapshot.values[i]) == VPMU_ACCESS_OK,
			"read", addresses[i].address);
	return snapshot;
}

bool same_snapshot(const struct snapshot *a, const struct snapshot *b)
{
	return !memcmp(a->values, b->values, sizeof(a->values));
}

static uint64_t random_value(const struct vpmu_model *model, uint64_t *seed)
{
	uint64_t bits = next_random(seed);

	switch (next_random(seed) % 8) {
	case 0:
		return bits;
	case 1:
		return BIT64(bits % 64);
	case 2: /* a global or fixed control, or freezing */
		return bits & (bits >> 63 ? 0x700000003 : bits >> 62 ? 0xbbb : 0x1800);
	case 3:
	case 4:
		return -(bits % 300) & (BIT64(vpmu_model_counter_width(model, 0)) - 1);
	default:
		return vpmu_model_event(model, bits % 9)->code | EN | (bits & (USR | OS | INT));
	}
}

struct write random_write(const struct vpmu_model *model, uint64_t *seed)
{
	struct address addresses[MAX_ADDRESSES];
	size_t count = list_addresses(model, addresses);
	uint32_t msr = addresses[next_random(seed) % count].address;

	/* Now and then, a neighbour that may not exist. */
	if (next_random(seed) % 16 == 0)
		msr += (uint32_t)(next_random(seed) % 9) - 4;
	return (struct write){ msr, random_value(model, seed) };
}

struct burst random_burst(uint64_t *seed)
{
	struct burst burst;

	burst.place = next_random(seed) % 2 ? USER : KERNEL;
	burst.event = next_random(seed) % (next_random(seed) % 2 ? 4 : VPMU_EVENT_FAR_BRANCHES + 1);
	burst.count = next_random(seed) % 400;
	return burst;
}

enum vpmu_access try_write(struct rig *rig, struct write write)
{
	return vpmu_guest_write(rig->pmu, VPMU_SPACE_MSR, write.msr, write.value);
}

void random_step(struct rig *rig, uint64_t *seed)
{
	struct burst burst = random_burst(seed);

	try_write(rig, random_write(rig->model, seed));
	retire(rig, burst.place, burst.event, burst.count);
}
