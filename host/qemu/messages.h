/* SPDX-License-Identifier: MIT */
/* Words in QEMU's lines on stderr that the vpmu command looks for. */
#ifndef VPMU_MESSAGES_H
#define VPMU_MESSAGES_H

#define CRASHED "the guest crashed: "
#define COUNTS_ZERO " is absent and counts 0"
#define SPOILT_COUNT "a count is wrong: "
#define SPOILT_RUN "the run has failed, as the guest may have been given wrong results"
/* After this line QEMU would stay paused for ever. */
#define KVM_FAILED "KVM cannot run the guest any further"
/* Then an address and the bytes there, in hexadecimal. */
#define ILLEGAL_AT "a guest's process met an illegal instruction at 0x"

#endif
