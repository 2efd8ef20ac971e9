/* SPDX-License-Identifier: MIT */
/* Counts each program whose counts are known. */
#ifndef COUNTED_COUNTS_H
#define COUNTED_COUNTS_H

enum counted {
	INSTRUCTIONS,
	ALL_BRANCHES,
	NEAR_BRANCHES,
};

void try_counts(enum counted counted);

#endif
