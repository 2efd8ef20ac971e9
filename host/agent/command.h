/* SPDX-License-Identifier: MIT */
/* Starts the user's command in the circumstances that vpmu itself was started in. */
#ifndef AGENT_COMMAND_H
#define AGENT_COMMAND_H

#include <stdbool.h>
#include <sys/types.h>

#include "agent/protocol.h"

struct command {
	pid_t pid;
	int stdio[3]; /* our ends, non-blocking; -1 for one that needs no relay */
	int master, slave; /* of the terminal, or -1 */
	int input; /* for STDIO_FILE */
	int theirs[3]; /* the command's ends, until it has them */
};

void prepare_command(struct command *command, const struct start *start);
/* A warm-up run is not measured, and its output is dropped. */
void start_warmup(struct command *command);
void start_command(struct command *command);
/* Closes the command's ends. start_command() does so itself. */
void release_streams(struct command *command);
/* For one that has ended, but is not yet reaped. */
bool was_executed(const struct command *command);

#endif
