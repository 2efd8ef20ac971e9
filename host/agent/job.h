/* SPDX-License-Identifier: MIT */
/* Reads the description of what to run, first for the boot and then for the command. */
#ifndef AGENT_JOB_H
#define AGENT_JOB_H

#include "agent/protocol.h"

void job_load(void);
/* Replaces it with the one that the file server has. Returns the command's input, as a file. */
int job_receive(int view);
/* The key's first value, or the one after @previous. NULL if there is none. */
char *job_next(const char *key, const char *previous);
char *job_text(const char *key);
unsigned long job_number(const char *key);
/* All of the key's values, then NULL. */
char **job_list(const char *key);
/* Of the command's environment. NULL if it is not set. */
const char *job_variable(const char *name);

#endif
