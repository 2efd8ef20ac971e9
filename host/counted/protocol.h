/* SPDX-License-Identifier: MIT */
/*
 * What the self-test's program prints in the guest. Each line is one of these words, and then
 * fields, all separated by tabs. The program only measures: host/selftest/ judges.
 */
#ifndef COUNTED_PROTOCOL_H
#define COUNTED_PROTOCOL_H

/* Its one argument, which is optional: this PMU's "branches" leaves system calls out. */
#define NEAR_BRANCHES_ONLY "near-branches-only"

#define LINE_KERNEL "kernel" /* its release */
#define LINE_DRIVER "driver" /* Linux's name for the PMU */
#define LINE_END "end"

/* The first two fields of these are the event, and what was tried with it. */
#define LINE_ABSENT "absent" /* why */
#define LINE_MULTIPLEXED "multiplexed"
#define LINE_COUNT "count" /* expected, counted */
#define LINE_GROWTH "growth" /* the counts of some work, and of GROWTH times as much */
#define LINE_SAMPLES "samples" /* expected by arithmetic, taken */
#define LINE_CYCLE_SAMPLES "cycle-samples" /* expected by the event's own count, taken */
#define LINE_SKID "skid" /* least, median, greatest */

#define GROWTH 10

#endif
