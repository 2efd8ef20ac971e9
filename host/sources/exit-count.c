// SPDX-License-Identifier: MIT
#include <linux/kvm.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "sources/exit-count.h"

#define NAME "exits"

static bool find_statistic(struct exit_count *count)
{
	struct kvm_stats_header header;
	union {
		struct kvm_stats_desc description;
		char room[sizeof(struct kvm_stats_desc) + sizeof(NAME)];
	} each;

	if (pread(count->fd, &header, sizeof(header), 0) != sizeof(header))
		return false;
	for (size_t i = 0; i < header.num_desc; i++) {
		size_t position =
			header.desc_offset + i * (sizeof(each.description) + header.name_size);

		if (pread(count->fd, &each, sizeof(each), (off_t)position) != sizeof(each))
			return false;
		if (!memcmp(each.description.name, NAME, sizeof(NAME))) {
			count->position = (off_t)header.data_offset + each.description.offset;
			return true;
		}
	}
	return false;
}

void exit_count_open(struct exit_count *count, int vcpu_fd)
{
	count->fd = ioctl(vcpu_fd, KVM_GET_STATS_FD, 0);
	count->is_open = count->fd >= 0;
	if (count->is_open && !find_statistic(count))
		exit_count_close(count);
}

void exit_count_close(struct exit_count *count)
{
	if (count->is_open)
		close(count->fd);
	*count = (struct exit_count){ 0 };
}

uint64_t exit_count_take(struct exit_count *count)
{
	uint64_t before = count->seen, now;

	if (pread(count->fd, &now, sizeof(now), count->position) == sizeof(now))
		count->seen = now;
	/* A write to its file in debugfs clears it. */
	return count->seen >= before ? count->seen - before : count->seen;
}
