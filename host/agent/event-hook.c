// SPDX-License-Identifier: MIT
#include <errno.h>
#include <linux/bpf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>
#include "agent/event-hook.h"
#include "agent/fail.h"
#include "agent/job.h"
#include "agent/protocol.h"

static int bpf(enum bpf_cmd command, union bpf_attr *request)
{
	long fd = syscall(SYS_bpf, command, request, sizeof(*request));

	if (fd < 0)
		fail("the guest's kernel cannot refuse absent events: %s; check --append, or give --zero-absent-events",
		     strerror(errno));
	return (int)fd;
}

void attach_event_hook(void)
{
	static uint64_t program[BPF_MAXINSNS];
	/* Static, since the kernel wants all the bytes that a command does not use to be 0. */
	static union bpf_attr load = { .prog_type = BPF_PROG_TYPE_LSM,
				       .prog_name = "vpmu_absent",
				       .expected_attach_type = BPF_LSM_MAC };
	static union bpf_attr attach;

	if (!job_next(JOB_EVENT_HOOK, NULL))
		return;
	for (char *text = NULL;
	     load.insn_cnt < BPF_MAXINSNS && (text = job_next(JOB_HOOK_INSTRUCTION, text));)
		program[load.insn_cnt++] = strtoull(text, NULL, 0);
	load.insns = (uintptr_t)program;
	load.license = (uintptr_t) "Dual MIT/GPL";
	load.attach_btf_id = job_number(JOB_EVENT_HOOK);
	attach.raw_tracepoint.prog_fd = bpf(BPF_PROG_LOAD, &load);
	/* It stays attached for as long as this descriptor is open. */
	bpf(BPF_RAW_TRACEPOINT_OPEN, &attach);
}
