/* SPDX-License-Identifier: MIT */
/* The tables of the programs in this directory. Each ends with an empty entry. */
#ifndef ACCURACY_HELD_OUT_TABLES_H
#define ACCURACY_HELD_OUT_TABLES_H

#include "../programs.h"

extern const struct program integer_programs[];
extern const struct program float_programs[];
extern const struct program vector_programs[];
extern const struct program image_programs[];
extern const struct program control_programs[];
extern const struct program sorting_programs[];
extern const struct program codec_programs[];
extern const struct program graph_programs[];
extern const struct program array_programs[];
extern const struct program index_programs[];
extern const struct program large_code_programs[];
extern const struct program libc_programs[];
extern const struct pair loop_pairs[];
extern const struct pair layout_pairs[];
extern const struct pair algorithm_pairs[];

#endif
