// SPDX-License-Identifier: MIT
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#include "counted/counter.h"
#include "counted/counts.h"
#include "counted/protocol.h"

static const struct trial {
	const char *name;
	const struct program *program;
	uint64_t rounds;
} trials[] = {
	{ "loop", &loop_program, 1000000 },
	{ "calls", &calls_program, 200000 },
	{ "system calls", &system_calls_program, 500 },
	{ "counter reads", &reads_program, 1000 },
	{ "context switches", &switches_program, 50 },
};

/* A process that answers each byte. It shares our CPU, so each answer takes two switches. */
struct peer {
	pid_t pid;
	int to, from;
};

static struct peer start_peer(void)
{
	int there[2], back[2];
	pid_t pid;
	char byte;

	must(pipe(there), "make a pipe");
	must(pipe(back), "make a pipe");
	pid = (pid_t)must(fork(), "start a process");
	if (!pid) {
		close(there[1]);
		/* It works too, so that it shows if its events pass for ours. */
		while (read(there[0], &byte, 1) == 1) {
			loop_program.run(SWITCH_TURNS, 0, 0);
			must(write(back[1], &byte, 1), "answer");
		}
		_exit(0);
	}
	close(there[0]);
	close(back[1]);
	return (struct peer){ pid, there[1], back[0] };
}

static void stop_peer(struct peer peer)
{
	close(peer.to);
	close(peer.from);
	waitpid(peer.pid, NULL, 0);
}

static uint64_t in_a_round(const struct program *program, enum counted counted)
{
	if (counted == INSTRUCTIONS)
		return program->instructions;
	return program->branches - (counted == NEAR_BRANCHES ? program->system_calls : 0);
}

static void run_trial(struct counter *counter, enum counted counted, const struct trial *trial,
		      struct peer peer)
{
	const struct program *program = trial->program;
	/* The first takes the page faults. The other two differ by just the rounds. */
	const uint64_t lengths[] = { 1, 1, 1 + trial->rounds };
	int64_t counts[3];

	for (int i = 0; i < 3; i++)
		counts[i] = counter_measure(counter, program, lengths[i], peer.to, peer.from);
	if (!report_multiplexed(counter, trial->name))
		printf(LINE_COUNT "\t%s\t%s\t%" PRIu64 "\t%" PRId64 "\n", counter->event->name,
		       trial->name, in_a_round(program, counted) * trial->rounds,
		       counts[2] - counts[1]);
}

void try_counts(enum counted counted)
{
	const struct event *event = counted == INSTRUCTIONS ? &user_instructions : &user_branches;
	struct peer peer = start_peer();

	for (size_t i = 0; i < sizeof(trials) / sizeof(*trials); i++) {
		const struct trial *trial = &trials[i];
		struct counter counter;

		if (!trial->program->run)
			continue;
		if (!counter_open(&counter, event, 0)) {
			report_absent(event, "counting", strerror(errno));
			break;
		}
		if (trial->program == &reads_program && !counter.page->cap_user_rdpmc)
			report_absent(event, trial->name, "Linux forbids them in user mode");
		else
			run_trial(&counter, counted, trial, peer);
		counter_close(&counter);
	}
	stop_peer(peer);
}
