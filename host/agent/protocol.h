/* SPDX-License-Identifier: MIT */
/*
 * What the vpmu command and the guest's init agree on. They are built together, so nothing here
 * is versioned.
 */
#ifndef AGENT_PROTOCOL_H
#define AGENT_PROTOCOL_H

#include <stdint.h>
#include <sys/ioctl.h>
#include <time.h>
#include "agent/modes.h"

#define EXIT_VPMU_FAILED 125
#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127

/* The virtio-serial port that carries the link. */
#define AGENT_PORT "vpmu.agent"
/* Starts the console line in which init says why it gave up. */
#define AGENT_FAILURE "vpmu-init: "

/* KEY=VALUE records, each ending in NUL. A key may repeat. This file has those for the boot. */
#define JOB_FILE "/job"
#define JOB_MODULE "module" /* a file to load; after a '-', one that may fail to */
#define JOB_EVENT_HOOK "event-hook" /* on x86, the BTF id of where to refuse absent events */
#define JOB_HOOK_INSTRUCTION "bpf" /* of the program that does so, as one number */
#define JOB_COUNTING_CODE "counts" /* with no hook, VALUE MASK of codes that are not absent */
#define JOB_SYMBOLS "symbols" /* read the kernel's, for a hold */

/* The rest come from the file server: a uint64_t size, the records, and then any input. */
#define JOB_MOUNT "mount" /* an enum mount_kind, then the path; outermost first */
#define JOB_SOURCE "source" /* for each mount, its place among the file server's views */
#define JOB_VIEWS "views" /* how many there are */
#define JOB_PROGRAM_ROOT "program-root" /* on the host, for a guest of another architecture */
#define JOB_PROGRAMS "programs" /* a directory that comes from there */
#define JOB_HOME "home" /* an empty directory to make, in a neutral run */
#define JOB_SYSCTL "sysctl" /* NAME=VALUE */
#define JOB_HOSTNAME "hostname"
#define JOB_LAST_PID "last-pid" /* processes get the ids after it */
#define JOB_SEED "seed" /* random text, with 4 bits of entropy in each character */
#define JOB_ARG "arg"
#define JOB_ENV "env"
#define JOB_CWD "cwd"
#define JOB_UID "uid"
#define JOB_GID "gid"
#define JOB_GROUP "group"
#define JOB_UMASK "umask"
#define JOB_LIMIT "limit" /* RESOURCE SOFT HARD */
#define JOB_IGNORE "ignore" /* a signal */
#define JOB_STDIO "stdio" /* an enum stdio_kind for each of the three */
#define JOB_WARMUP "warmup" /* how often to run the command beforehand */
#define JOB_HOLD "hold" /* ring the doorbell before the exec */
#define JOB_RESULTS "results" /* a glob() pattern: the files to send at the end */
/* Send those. Each value is empty, or a variable with flags that vpmu has added for them. */
#define JOB_PERF_MAPS "perf-maps"
#define JOB_CLOCK \
	"clock" /* start at this time, and without waiting for the host to send anything */

#define DOORBELL_PORT 0x5f0
#define MAX_KALLSYMS (128u << 20)

/* The note of <vpmu/monitor.h>: its address is what init writes to the doorbell. */
struct hold_note {
	uint64_t pid;
	uint64_t symbols, symbols_size; /* the text of /proc/kallsyms */
	uint64_t monotonic_ns; /* after a read of the doorbell, at which QEMU notes its own clock */
};

/* After stdin, stdout and stderr: the kernel's symbols, if perf has cached them. */
#define KALLSYMS_STREAM 3
#define BUILD_ID_DIGITS 40

/* What was changed under each MOUNT_REPORTED_OVERLAY. Each name ends in NUL. */
#define THROWN_AWAY_STREAM 4
#define MAX_THROWN_AWAY (16u << 20)

/* What processes have written to /tmp/perf-PID.map, in parts. */
#define PERF_MAPS_STREAM 5
#define MAX_PERF_MAPS (128u << 20)

/* The contents of the files of JOB_RESULTS. */
#define RESULTS_STREAM 6
#define MAX_RESULTS (16u << 20)

struct perf_map_part {
	uint64_t monotonic_ns; /* none of it was written before */
	uint32_t pid;
	uint32_t size; /* of the whole lines that follow */
};

/* The most that Linux allows. */
#define MAX_PID 4194304

enum mount_kind {
	MOUNT_OVERLAY = 'o', /* the host's files; changes are thrown away */
	MOUNT_REPORTED_OVERLAY = 'O', /* the same, and the user is told which */
	MOUNT_READ_ONLY = 'r',
	MOUNT_PRIVATE = 'p', /* starts empty */
	MOUNT_SHARED = 's', /* the host's files, writable where the server allows */
};

enum stdio_kind {
	STDIO_PIPE = 'p',
	STDIO_SOCKET = 's',
	STDIO_NULL = 'n',
	STDIO_TERMINAL = 't',
	STDIO_FILE = 'f', /* stdin only */
	STDIO_OUTPUT_FILE = 'o', /* stdout only: a regular file that cannot seek */
	STDIO_AS_STDOUT = '1', /* stderr only: one channel for both keeps their order */
};

enum message_type {
	/* These four serve the streams, and are the link's own business. */
	MESSAGE_DATA,
	MESSAGE_WRITTEN, /* value: bytes that left the receiver's buffer */
	MESSAGE_END, /* no more data will come */
	MESSAGE_UNWANTED, /* the stream's reader has gone */

	/* To the guest. */
	MESSAGE_START, /* payload: struct start */
	MESSAGE_SIGNAL, /* value: its number, or 0 only to get an answer */
	MESSAGE_RESIZE, /* payload: struct winsize */

	/* To the host. */
	MESSAGE_READY,
	MESSAGE_ALIVE, /* answers MESSAGE_SIGNAL */
	MESSAGE_PROBLEM, /* value: an enum problem_kind; payload: struct problem */
	MESSAGE_NOT_EXECUTED, /* before MESSAGE_EXIT: the process never became the command */
	/* value: wait status; payload: struct end. Output may follow. */
	MESSAGE_EXIT,
};

struct message {
	uint8_t type;
	uint8_t stream;
	uint16_t length; /* of the payload that follows */
	uint32_t value;
};

/* Of each kind in a run, so that they cannot crowd other messages out of the link. */
#define MAX_PROBLEMS 32

/* What may go wrong for a process because it is in a guest. Init notices, and the host explains. */
enum problem_kind {
	PROBLEM_KILLED_FOR_MEMORY,
	PROBLEM_REFUSED_MEMORY,
	PROBLEM_FULL, /* a file system in memory */
	PROBLEM_SIGILL,
	PROBLEM_KINDS,
};

struct problem {
	char process[16];
	/* The directory that is full, or empty for the overlays' layers; the file with the code. */
	char path[64];

	/* For PROBLEM_SIGILL. */
	uint64_t address;
	uint8_t code[15], code_size; /* none if Linux could not read it */
	uint8_t trapped; /* else the signal may have been sent, or raised again by its handler */
	uint8_t is_32_bit;
};

struct end {
	uint64_t idle_ns; /* while the command ran; 0 without JOB_HOME */
	char build_id[BUILD_ID_DIGITS]; /* of KALLSYMS_STREAM */
};

struct start {
	struct timespec now;
	/* For the terminal, if there is one. */
	struct modes modes;
	struct winsize size;
};

#endif
