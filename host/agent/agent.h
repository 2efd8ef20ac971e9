/* SPDX-License-Identifier: MIT */
/* The init of the guests that `vpmu run` starts. */
#ifndef AGENT_AGENT_H
#define AGENT_AGENT_H

#include <pthread.h>
#include <stdbool.h>
#include <sys/types.h>
#include "mishaps.h"
#include "protocol.h"

#define KERNEL_ADVICE \
	"it needs virtio_pci, virtio_console, virtiofs and overlay, built in or in lib/modules/RELEASE beside it"

/* fail.c: these tell the host why, and stop the guest. */
_Noreturn void fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Fails with "cannot WHAT in the guest", and errno, if @result is negative. Else returns it. */
int must(long result, const char *what, ...) __attribute__((format(printf, 2, 3)));

/* job.c */
void job_load(void);
/* Replaces it with the one that the host sends. A snapshot of the guest waits here. */
void job_receive(int port);
/* The key's first value, or the one after @previous. NULL if there is none. */
char *job_next(const char *key, const char *previous);
char *job_text(const char *key);
unsigned long job_number(const char *key);
/* All of the key's values, then NULL. */
char **job_list(const char *key);
/* Of the command's environment. NULL if it is not set. */
const char *job_variable(const char *name);

/* chores.c: keeps the guest's caches in step with the host, as files/protocol.h describes. */
void adopt_view(unsigned int view, const char *path);
void start_chores(void);
void catch_up_with_host(void);

/* event-hook.c and event-watch.c: each refuses absent events, if the job asks for its way. */
void attach_event_hook(void);
void watch_event_opens(void);

/* thrown-away.c */
/* In the directory of an overlay's layers. */
void watch_overlay(const char *path);
/* Returns a file for THROWN_AWAY_STREAM. */
int list_thrown_away(void);

/* mishaps.c */
struct link;
/* @path is what the user calls it, and must last. */
void watch_tmpfs(const char *mount_point, const char *path);
void report_full_tmpfs(struct link *link);
/* Returns -1 for a kernel that has none. */
int open_kernel_log(void);
void report_from_kernel_log(struct link *link, int log);

/* network.c */
void join_network(void);

/* mounts.c */
void mount_kernel_filesystems(void);
void enter_host_filesystem(void);

/* system.c */
#define STATUS_SIZE 256
void load_modules(void);
int open_host_port(void);
/* NAME=VALUE. After a '-', it may fail. */
void apply_sysctl(const char *setting);
void configure_system(void);
/* It takes no signals. */
pthread_t start_thread(void *(*function)(void *), void *argument);
/* What follows the name in /proc/PID/stat, from a descriptor of /proc. Empty if it has gone. */
const char *process_status(int proc, pid_t pid, char text[STATUS_SIZE]);

/* command.c */
struct command {
	pid_t pid;
	int stdio[3]; /* our ends, non-blocking; -1 for one that needs no relay */
	int master, slave; /* of the terminal, or -1 */
	int input; /* for STDIO_FILE */
	int theirs[3]; /* the command's ends, until it has them */
};

void prepare_command(struct command *command, const struct start *start);
/* A rehearsal is not measured, and its output is dropped. */
void rehearse_command(struct command *command);
void start_command(struct command *command);
/* Closes the command's ends. start_command() does so itself. */
void release_streams(struct command *command);
/* For one that has ended, but is not yet reaped. */
bool was_executed(const struct command *command);

/* output-file.c: returns the file, whose contents go to @pipe. */
int open_output_file(int pipe);
/* Closes the pipe, if there is one, when nobody is left to write. */
void end_output_file(void);

/* hold.c: for the command's process, while it is root. */
void hold_for_host(void);

/* spool.c */
struct spool {
	int pipe; /* -1 at its end */
	int file;
};

void spool_open(struct spool *spool, int pipe);
void spool_take(struct spool *spool);
/* Returns a file with all the output. */
int spool_finish(struct spool *spool);

/* perf-cache.c: returns -1 unless perf has cached them since that time. */
int open_cached_kallsyms(time_t since, char build_id[BUILD_ID_DIGITS]);

#endif
