/* SPDX-License-Identifier: MIT */
/* Watches one vCPU's statements for the mistakes that PMU drivers make. */
#ifndef LAB_CHECKER_H
#define LAB_CHECKER_H

#include "lab/findings.h"
#include "lab/vcpu.h"

struct checker;

struct checker *checker_new(struct vcpu *vcpu, struct findings *findings);
void checker_free(struct checker *checker);

/* Call this after each statement has run, with what really came of it filled in. */
void checker_observe(struct checker *checker, const struct statement *statement);

/* The guest has ended: whatever it left undone stays undone. */
void checker_finish(struct checker *checker);

#endif
