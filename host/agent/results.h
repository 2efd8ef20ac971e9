/* SPDX-License-Identifier: MIT */
/* The files in which the command has left its results, though its writes may be thrown away. */
#ifndef AGENT_RESULTS_H
#define AGENT_RESULTS_H

/* Returns a file with the contents of all those that the job names, one after another. */
int gather_results(void);

#endif
