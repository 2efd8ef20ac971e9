// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "sources/error.h"
#include "sources/offsets.h"
#include "sources/trial-vm.h"

/* An interrupt or a first touch of memory can only add, so the least of these is taken. */
#define TRIES 6
#define NOP 0x90
#define NO_SUCH_COUNTER 0x3fff

#define FAR VPMU_EVENT_BIT(VPMU_EVENT_FAR_BRANCHES)

static const uint32_t privileges[2] = { VPMU_IN_KERNEL, VPMU_IN_USER };

/* The events that can count a VMRUN or a fault, with their offsets in each privilege. */
static struct {
	uint64_t events;
	struct offsets in[2];
} table[] = {
	{ .events = VPMU_EVENT_BIT(VPMU_EVENT_INSTRUCTIONS) },
	{ .events = VPMU_EVENT_BIT(VPMU_EVENT_BRANCHES) },
	{ .events = FAR },
	{ .events = FAR | VPMU_PREDICTOR_EVENTS },
	{ .events = VPMU_EVENT_BIT(VPMU_EVENT_COND_TAKEN) |
		    VPMU_EVENT_RANGE(VPMU_EVENT_DIRECT_JUMPS, VPMU_EVENT_FAR_BRANCHES) },
};

#define ROWS (sizeof(table) / sizeof(*table))

struct trial {
	const struct host_pmu *host;
	struct trial_vm vm;
	struct perf_counter counter;
	struct vpmu_error *error;
};

static bool poll_counter(struct trial *trial)
{
	return perf_counter_poll(&trial->counter, false) ||
	       host_refuse(
		       trial->error,
		       "the host has no counter free; stop what pins them, and see 'vpmu doctor'");
}

static bool count(struct trial *trial, const struct trial_code *code, bool user, uint32_t *least)
{
	*least = UINT32_MAX;
	for (int i = 0; i < TRIES; i++) {
		uint64_t before = trial->counter.count;

		if (!trial_vm_load(&trial->vm, code, user ? 3 : 0) || !trial_vm_run(&trial->vm))
			return host_refuse(trial->error, "cannot run a guest to try KVM: %s",
					   strerror(errno));
		if (trial->vm.run->exit_reason != KVM_EXIT_IO)
			return host_refuse(trial->error, "a guest to try KVM stopped with exit %u",
					   trial->vm.run->exit_reason);
		if (!poll_counter(trial))
			return false;
		if (trial->counter.count - before < *least)
			*least = (uint32_t)(trial->counter.count - before);
	}
	return true;
}

static bool check_that_it_counts(struct trial *trial)
{
	struct trial_code nops = { .size = TRIAL_MAX_CODE };
	uint32_t seen;

	memset(nops.bytes, NOP, nops.size);
	return count(trial, &nops, true, &seen) &&
	       (seen >= nops.size ||
		host_refuse(
			trial->error,
			"this host's counters saw %u of a guest's %zu instructions; choose the clock source, or emulate with TCG",
			seen, nops.size));
}

/* The OUT that ends each run is KVM's to finish, so neither piece of code retires anything. */
static bool count_offsets(struct trial *trial, struct offsets *offsets)
{
	static const struct trial_code nothing, rdpmc = { { 0x0f, 0x33 }, 2, NO_SUCH_COUNTER };

	for (int user = 0; user < 2; user++) {
		uint32_t both;

		if (!count(trial, &nothing, user, &offsets->entry[user]) ||
		    !count(trial, &rdpmc, user, &both))
			return false;
		offsets->fault[user] =
			both > offsets->entry[user] ? both - offsets->entry[user] : 0;
	}
	return true;
}

static bool measure_event(struct trial *trial, size_t row, bool user)
{
	struct host_event event = { .privilege = privileges[user] };
	bool measured;
	int result;

	if (!(event.privilege & trial->host->privileges) ||
	    !host_pmu_translate(trial->host, table[row].events, &event))
		return true;
	result = perf_counter_open(&trial->counter, &event, trial->host->kind.pmu, 0, 0);
	if (result)
		return host_pmu_refuse(-result, trial->error);
	perf_counter_enable(&trial->counter);
	measured = count_offsets(trial, &table[row].in[user]) &&
		   (row || !user || check_that_it_counts(trial));
	perf_counter_close(&trial->counter);
	return measured;
}

static bool measure_table(const struct host_pmu *host, int kvm_fd, struct vpmu_error *error)
{
	struct trial trial = { .host = host, .error = error };
	bool measured = trial_vm_open(&trial.vm, kvm_fd, error);

	for (size_t row = 0; measured && row < ROWS; row++)
		measured = measure_event(&trial, row, false) && measure_event(&trial, row, true);
	trial_vm_close(&trial.vm);
	return measured;
}

bool offsets_measure(const struct host_pmu *host, int kvm_fd, struct vpmu_error *error)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	static bool done;
	int fd = kvm_fd ? kvm_fd : open("/dev/kvm", O_RDWR | O_CLOEXEC);
	bool measured;

	if (fd < 0)
		return true;
	pthread_mutex_lock(&lock);
	measured = done = done || measure_table(host, fd, error);
	pthread_mutex_unlock(&lock);
	if (!kvm_fd)
		close(fd);
	return measured;
}

struct offsets offsets_of(uint64_t events, uint32_t privilege)
{
	struct offsets sum = { 0 };

	for (size_t row = 0; row < ROWS; row++) {
		for (int seen = 0; seen < 2 && table[row].events == events; seen++) {
			for (int user = 0; user < 2 && (privilege & privileges[seen]); user++) {
				sum.entry[user] += table[row].in[seen].entry[user];
				sum.fault[user] += table[row].in[seen].fault[user];
			}
		}
	}
	return sum;
}
