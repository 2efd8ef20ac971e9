/* SPDX-License-Identifier: MIT */
/* Judges what the self-test's program has measured. */
#ifndef SELFTEST_GRADES_H
#define SELFTEST_GRADES_H

#include <glib.h>
#include <stdbool.h>

/* In percent. Emulated counts must be exact. */
#define KVM_TOLERANCE 0.1

enum grade {
	GRADE_RIGHT,
	GRADE_WRONG,
	GRADE_ABSENT,
	GRADE_SHOWN, /* a figure that has no right value */
	GRADES
};

/* All text here is safe to print. */
struct check {
	enum grade grade;
	char *event, *trial, *result;
};

struct grades {
	char *kernel, *driver; /* the guest's, or NULL */
	GArray *list; /* struct check */
	unsigned int graded[GRADES];
	unsigned int known_counts; /* how many of the checks compare with arithmetic */
	bool complete;
	char *garbled; /* the first line that made no sense, or NULL */
};

/* @report is as in counted/protocol.h, or else any bytes. */
struct grades grade_report(const GString *report, bool kvm);
void grades_clear(struct grades *grades);

#endif
