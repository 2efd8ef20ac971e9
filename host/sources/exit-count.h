/* SPDX-License-Identifier: MIT */
/* How often a vCPU has left its guest, the exits that never reach user space included. */
#ifndef VPMU_SOURCES_EXIT_COUNT_H
#define VPMU_SOURCES_EXIT_COUNT_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* All zeros is closed. */
struct exit_count {
	bool is_open;
	int fd;
	off_t position;
	uint64_t seen;
};

/* It stays closed if KVM keeps no such statistic. */
void exit_count_open(struct exit_count *count, int vcpu_fd);
void exit_count_close(struct exit_count *count);

/* The exits since the last call. */
uint64_t exit_count_take(struct exit_count *count);

#endif
