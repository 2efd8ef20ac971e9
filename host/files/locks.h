/* SPDX-License-Identifier: MIT */
/*
 * Taking, awaiting and giving up locks. A lock orders the holders' use of files, so the guest drops
 * what is old in its caches on gaining one, and writes back its mappings before it lets go.
 */
#ifndef FILES_LOCKS_H
#define FILES_LOCKS_H

#include "files/state.h"

operation serve_getlk, serve_setlk;
/* Before a close. As await_notifications(). */
int give_up_locks(struct request *request, const uint64_t *owner);
int interrupt_wait(struct file_server *server, uint64_t id);
void locks_tick(struct file_server *server);

#endif
