/* SPDX-License-Identifier: MIT */
/* The order of two numbers of any type, as a sort wants it: -1, 0 or 1. */
#ifndef BASE_COMPARE_H
#define BASE_COMPARE_H

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#endif
