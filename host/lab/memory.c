// SPDX-License-Identifier: MIT
#include "lab/memory.h"

void memory_learn(struct memory *memory, const struct statement *statement)
{
	if (statement->fault) {
		memory->will_fault = true;
		memory->fault_address = statement->value;
		return;
	}
	memory->address = statement->value;
	memory->count = statement->word_count;
	memcpy(memory->words, statement->words, sizeof(memory->words));
}

static bool faults(struct memory *memory, uint64_t address)
{
	bool fault = memory->will_fault && address == memory->fault_address;

	memory->will_fault &= !fault;
	return fault;
}

static uint64_t *word_at(struct memory *memory, uint64_t address)
{
	uint64_t offset = address - memory->address, index = offset / sizeof(uint64_t);

	return offset % sizeof(uint64_t) || index >= memory->count ? NULL : &memory->words[index];
}

bool memory_read(struct memory *memory, uint64_t address, uint64_t *words, size_t count)
{
	if (faults(memory, address))
		return false;
	for (size_t i = 0; i < count; i++) {
		const uint64_t *word = word_at(memory, address + i * sizeof(*word));

		if (!word)
			return false;
		words[i] = *word;
	}
	return true;
}

bool memory_write(struct memory *memory, uint64_t address, const uint64_t *words, size_t count)
{
	if (faults(memory, address))
		return false;
	for (size_t i = 0; i < count; i++) {
		uint64_t *word = word_at(memory, address + i * sizeof(*word));

		if (word)
			*word = words[i];
	}
	return true;
}
