/* SPDX-License-Identifier: MIT */
/*
 * What goes over the control socket. Both ends are on one host, and refuse any other version, so
 * the structs go as they are. Each message is a header and its payload. A client makes one request
 * at a time, which gets a reply of the same type or CONTROL_ERROR.
 */
#ifndef MONITOR_PROTOCOL_H
#define MONITOR_PROTOCOL_H

#include <vpmu/private/emulator.h>

#include "linux/files.h"
#include "linux/goroutine.h"
#include "linux/maps.h"

#define CONTROL_MAGIC 0x756d7076u
#define CONTROL_VERSION 7

#define CONTROL_MAX_EVENTS 32
#define CONTROL_MAX_READ (1u << 20)
#define CONTROL_MAX_PAYLOAD (8u << 20)
#define CONTROL_STACKS 3 /* a signal's, the thread's and a goroutine's */
#define CONTROL_MAX_STACK (1u << 20)
#define CONTROL_MAX_CALLS (1u << 24)
#define CONTROL_MAX_FILE (256u << 20)
#define CONTROL_LEAST_PERIOD 1000
#define CONTROL_MOST_PERIOD (UINT64_C(1) << 62)
#define TASK_NAME_SIZE 16

struct control_header {
	uint32_t type;
	uint32_t size; /* of the payload */
};

enum control_type {
	/* Requests. The reply is empty unless it is named. */
	CONTROL_HELLO = 1, /* struct control_hello -> struct control_welcome. Comes first. */
	CONTROL_READ, /* struct control_read -> the guest's memory */
	CONTROL_DESCRIBE, /* struct linux_layout */
	CONTROL_START, /* struct control_start */
	CONTROL_RESUME, /* ends a hold */
	CONTROL_COUNT, /* -> struct control_counts */
	CONTROL_STOP, /* -> struct control_counts, after the last sample */

	/* From the monitor, at any time. */
	CONTROL_ERROR, /* struct control_error; then the monitor hangs up */
	CONTROL_HELD, /* the note's address, as a uint64_t */
	CONTROL_END, /* the VM is going: struct control_counts, or nothing if none was started */
	CONTROL_SAMPLE, /* struct control_sample */
	CONTROL_MAPS, /* struct control_maps */
	CONTROL_FILE, /* struct control_file, before the maps that name it */
	CONTROL_FILE_PAGE, /* struct control_file_page */
	CONTROL_CODE_PAGE, /* the same, of the kernel's code, with its address for an offset */
	CONTROL_TAG, /* struct control_tag, after the maps that go with it */
	CONTROL_CALLS, /* rows of CALL_FIELDS, as base/rows.h packs them */
	CONTROL_RUNS, /* rows of RUN_FIELDS and then control_amounts(), after their calls */
	CONTROL_NEW_CODE, /* a file's id, as a uint64_t. A hold follows, for its CONTROL_ENTRIES */
	CONTROL_PART, /* struct control_part */

	CONTROL_ENTRIES, /* a request: struct control_entries, in a hold */
};

_Static_assert(CONTROL_ERROR == 8, "a client of another version must understand its refusal");

static inline bool control_is_request(uint32_t type)
{
	return (type >= CONTROL_HELLO && type <= CONTROL_STOP) || type == CONTROL_ENTRIES;
}

enum control_error_code {
	CONTROL_FAILED, /* for a reason that only the text gives */
	CONTROL_WRONG_VERSION,
	CONTROL_BAD_REQUEST,
	CONTROL_TOO_MANY_CLIENTS,

	/* These concern one event, which the text calls "this event". */
	CONTROL_CANNOT_COUNT,
	CONTROL_CANNOT_SPLIT, /* into the parts that START_SPLIT asks for */
	CONTROL_NO_COUNTER_LEFT,
};

#define CONTROL_NO_EVENT UINT32_MAX

/*
 * In every version an error begins with its text, which ends at a NUL or with the payload. That is
 * how a client of another version learns why it was refused.
 */
struct control_error {
	struct vpmu_error text;
	uint32_t code; /* an enum control_error_code */
	uint32_t event; /* an index into the events of struct control_start, or CONTROL_NO_EVENT */
};

#define CONTROL_ERROR_INIT                                        \
	{                                                         \
		.code = CONTROL_FAILED, .event = CONTROL_NO_EVENT \
	}

struct control_hello {
	uint32_t magic, version;
};

struct control_welcome {
	char model[16]; /* empty for none */
	uint64_t architecture; /* an enum vpmu_architecture */
	/* As in struct view. */
	uint64_t anchor;
	uint64_t takes_terms; /* or else a sum that has any is absent */
	uint64_t marked_ns; /* the guest's clock as it read the doorbell, before a hold */
	uint64_t cpus; /* one more than the highest index so far */
	uint32_t is_emulated; /* and so has culprits, and can take a census */
	uint32_t cycle_ticks; /* the unit of the reasons' amounts; 0 if there are no reasons */
	uint8_t fidelity[VPMU_EVENT_LIMIT]; /* of each event, and of each mark by its bit */
};

struct control_read {
	uint64_t address, size;
};

#define START_SPLIT (1u << 0)
#define START_CHAINS (1u << 1)
/* With no period: counts how often each block runs on each path of calls. */
#define START_CENSUS (1u << 2)
#define START_AMOUNTS (1u << 3) /* and what each instruction adds to each event */
#define START_REASONS (1u << 4) /* and why it takes its time */
/* With a process: measures only a scope of it, which is made of parts. */
#define START_FUNCTION (1u << 5)
#define START_REGIONS (1u << 6)
#define START_AT_ENTRY (1u << 7) /* of the function. Until then no model runs */
#define START_INTO_CALLER (1u << 8) /* each call lasts until its caller returns */
#define START_SCOPED (START_FUNCTION | START_REGIONS)

struct control_event {
	struct vpmu_sum sum;
	uint32_t filter;
};

static inline bool control_counts_cycles(const struct control_event *event)
{
	return vpmu_sum_as_set(&event->sum) == VPMU_EVENT_BIT(VPMU_EVENT_CYCLES);
}

struct control_start {
	uint32_t flags;
	uint32_t pid; /* measured with its children, from its exec; 0 for the whole VM */
	uint64_t period; /* 0 to count; otherwise there is one event */
	uint64_t random_mask;
	uint32_t events_at_once; /* more take turns */
	uint32_t event_count;
	struct control_event events[CONTROL_MAX_EVENTS];
};

struct control_count {
	uint32_t event;
	int32_t cpu; /* or VPMU_ALL_CPUS */
	uint64_t count, user, kernel, interrupt;
	uint64_t running_ns, enabled_ns;
};

struct control_counts {
	uint64_t elapsed_ns; /* on the guest's clock */
	uint64_t lost; /* samples; of a census, 1 if paths have lost their outer calls */
	uint64_t period; /* as raised */
	struct control_count rows[]; /* for each event, the total and then each vCPU */
};

#define CONTROL_MAX_ENTRIES 256 /* in one file */
#define CONTROL_MAX_REGIONS 4096
#define REGION_NAME_SIZE 256

/* Where the function begins in a file. There may be no such place. */
struct control_entries {
	uint64_t file;
	uint32_t count;
	uint32_t is_go;
	struct control_entry {
		uint64_t offset;
		uint64_t size; /* from there to the function's end */
		uint8_t code[sizeof(((struct vpmu_stop *)0)->bytes)]; /* as much as there is */
	} entries[CONTROL_MAX_ENTRIES];
};

/*
 * What a sample, a tag or a count belongs to. Parts are numbered from 1. A function is one part,
 * and so is each region within each path of outer ones. Those are told of when they are new, and
 * again with their counts. The rest are a process's *stretches* between Valgrind's requests. Only
 * its end shows whether such a part is wanted, and what its name is.
 */
struct control_part {
	uint32_t number;
	uint32_t outer; /* or 0 */
	enum part_kind {
		PART_REGION,
		PART_DUMPED,
		PART_UNDUMPED,
		PART_UNWANTED,
	} kind;
	uint32_t event_count; /* 0 while it has no counts */
	uint64_t entries, running_ns;
	char name[REGION_NAME_SIZE];
	uint64_t name_file, name_offset; /* where the name is, if the guest has not read that */
	struct part_count {
		uint64_t count, user, kernel, interrupt;
	} counts[CONTROL_MAX_EVENTS]; /* without those of inner parts */
};

static inline unsigned int control_amounts(const struct control_start *start)
{
	return (start->flags & START_AMOUNTS ? start->event_count : 0) +
	       (start->flags & START_REASONS ? VPMU_REASONS : 0);
}

/*
 * A thread, for as long as it has this name, this part and the files that its process has mapped
 * now. Tags are numbered from 1, and so are calls.
 */
struct control_tag {
	uint32_t pid, tid;
	char name[TASK_NAME_SIZE];
	uint32_t part; /* 0 outside any */
};

enum census_field {
	FIELD_PATH, /* the number of the call that led here, or 0 */
	FIELD_TAG,
	FIELD_TIME_MS, /* when it was first seen */
	FIELD_ADDRESS,
	FIELD_SHAPE, /* as a visit's. A call has only VPMU_SHAPE_USER */
	CALL_FIELDS,
	FIELD_COUNT = CALL_FIELDS,
	RUN_FIELDS
};

/* Most of a census is sent as the VM ends, which waits so much longer for it. */
#define CENSUS_END_SECONDS 300

#define RUN_WAS_CALLED (UINT64_C(1) << 60) /* in its shape */
#define CONTROL_MAX_ROW (RUN_FIELDS + CONTROL_MAX_EVENTS + VPMU_REASONS)

#define SAMPLE_IN_USER (1u << 0)
#define SAMPLE_HAS_REGISTERS (1u << 1)
#define SAMPLE_32_BIT (1u << 2)
#define SAMPLE_USER_REGISTERS (1u << 3)
#define SAMPLE_OF_KERNEL_THREAD (1u << 4)

/*
 * The monitor unwinds Linux's kernel, and leaves the rest to the client, which has the files: it
 * gets the registers from which to go on, and copies of their stacks.
 */
struct control_sample {
	uint64_t time_ns, period, ip;
	uint64_t lost; /* before this one, in all */
	uint32_t cpu, flags;
	uint32_t pid, tid; /* 0 without a description */
	char name[TASK_NAME_SIZE];
	uint64_t culprit_ip; /* these two as in struct vpmu_culprit */
	uint32_t reason;
	uint32_t frame_count;
	uint64_t part;
	uint64_t resume_ip, general[GUEST_REGISTERS];
	struct control_stack {
		uint64_t address, size;
	} stacks[CONTROL_STACKS];
	struct goroutine goroutine;
	uint64_t frames[]; /* from the sample's own address outward; then the stacks' bytes */
};

/* All of a process's code, in ascending order. It replaces any earlier list. */
struct control_maps {
	uint64_t pid;
	struct code_map maps[];
};

struct control_file {
	uint64_t id, size;
	/*
	 * An enum file_origin. All the pages of a FILE_IN_MEMORY follow, and otherwise the first,
	 * if that is in memory.
	 */
	uint64_t origin;
	char paths[]; /* two, ended by NULs: from the root, and from its file system's top */
};

struct control_file_page {
	uint64_t offset;
	uint8_t bytes[GUEST_PAGE];
};

#endif
