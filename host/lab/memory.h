/* SPDX-License-Identifier: MIT */
/* What a script has told a vCPU of its guest's memory, which is what the debug store needs. */
#ifndef LAB_MEMORY_H
#define LAB_MEMORY_H

#include "lab/script.h"

/* Only the latest words are kept, so that no guest can make its trace's reader grow. */
struct memory {
	uint64_t address;
	unsigned int count;
	uint64_t words[SCRIPT_MAX_WORDS];

	bool will_fault; /* once, for an access that starts here: */
	uint64_t fault_address;
};

void memory_learn(struct memory *memory, const struct statement *statement);

/* Fails for words that are not known. */
bool memory_read(struct memory *memory, uint64_t address, uint64_t *words, size_t count);
/* Changes the words that are known, and drops the others. */
bool memory_write(struct memory *memory, uint64_t address, const uint64_t *words, size_t count);

#endif
