/* SPDX-License-Identifier: MIT */
/* Copies the stacks that a sample's chain of calls runs through. */
#ifndef MONITOR_STACK_COPIES_H
#define MONITOR_STACK_COPIES_H

#include "monitor/protocol.h"

#define MAX_STACK_BYTES (CONTROL_STACKS * CONTROL_MAX_STACK)

/*
 * Fills in the stacks and the goroutine of a sample that has its registers. @task is 0 unless
 * those are a known task's in user mode. Returns how many bytes it wrote.
 */
size_t copy_stacks(const struct view *view, uint64_t task, struct control_sample *sample,
		   uint8_t bytes[MAX_STACK_BYTES]);

#endif
