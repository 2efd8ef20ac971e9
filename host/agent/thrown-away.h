/* SPDX-License-Identifier: MIT */
/* Lists what the command changed in directories whose changes the user may expect to be kept. */
#ifndef AGENT_THROWN_AWAY_H
#define AGENT_THROWN_AWAY_H

/* In the directory of an overlay's layers. */
void watch_overlay(const char *path);
/* Returns a file for THROWN_AWAY_STREAM. */
int list_thrown_away(void);

#endif
