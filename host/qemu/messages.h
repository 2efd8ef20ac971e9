/* SPDX-License-Identifier: MIT */
/* Words in QEMU's lines on stderr by which the vpmu command knows that a count is wrong. */
#ifndef VPMU_MESSAGES_H
#define VPMU_MESSAGES_H

#define COUNTS_ZERO " is absent and counts 0"
#define SPOILT_COUNT "a count is wrong: "

#endif
