/* SPDX-License-Identifier: MIT */
/* Sets up what a distribution's boot would: drivers, settings, the loopback interface. */
#ifndef AGENT_SYSTEM_H
#define AGENT_SYSTEM_H

#include <stdint.h>

#include <pthread.h>
#include <sys/types.h>

#define STATUS_SIZE 256
void load_modules(void);
int open_host_port(void);
void configure_system(void);
/* It takes no signals. */
pthread_t start_thread(void *(*function)(void *), void *argument);
/* What follows the name in /proc/PID/stat, from a descriptor of /proc. Empty if it has gone. */
const char *process_status(int proc, pid_t pid, char text[STATUS_SIZE]);

uint64_t monotonic_ns(void);
/* For how long the CPU of a neutral run has slept. 0 in any other run. */
uint64_t idle_ns(void);

#endif
