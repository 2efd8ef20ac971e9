/* SPDX-License-Identifier: MIT */
/* Adds a profile's samples or runs to its calls. */
#ifndef PROFILE_VIEWS_ADDER_H
#define PROFILE_VIEWS_ADDER_H

#include "profile/views/calls.h"

/* The calls must be new, and can have no other. */
struct adder *adder_new(struct calls *calls);
void adder_free(struct adder *adder);

struct profile_sink adder_sink(struct adder *adder);
/* Before any view. More may be added afterwards. */
void adder_finish(struct adder *adder);
/* Starts again from no samples. */
void adder_forget(struct adder *adder);

#endif
