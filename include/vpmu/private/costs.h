/* SPDX-License-Identifier: MIT */
/* The cycles that each kind of instruction is said to take, on any architecture. */
#ifndef VPMU_PRIVATE_COSTS_H
#define VPMU_PRIVATE_COSTS_H

/* Raise the version with any change to these, or to which instruction gets which. */
#define COST_MODEL_VERSION 1

enum {
	SIMPLE = 1,
	MULTIPLY = 3,
	FLOAT_DIVIDE = 15,
	ATOMIC = 20,
	REPEAT_SETUP = 20,
	DIVIDE = 25,
	READ_COUNTER = 25,
	FAR_TRANSFER = 50,
	MICROCODED = 100,
	PAUSE = 150,
};

#endif
