// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Prints each vCPU's registers on a signal. Unlike the monitor, this has a thread of its own and
 * never takes the BQL, so it works when the main loop is stuck.
 */
#include "qemu/osdep.h"
#include "exec/cpu-common.h"
#include "hw/core/cpu.h"
#include "qemu/main-loop.h"
#include "qemu/module.h"
#include "qemu/rcu.h"
#include "system/system.h"

#include "qemu/vcpu-report.h"

#define POLL_MICROSECONDS 10000

/* Counted, since a vCPU may answer long after the report. */
struct answer {
	CPUState *cpu;
	char *text;
};

static char *describe(CPUState *cpu, const char *remark, int flags)
{
	char *text = NULL;
	size_t size;
	FILE *stream = open_memstream(&text, &size);

	if (!stream)
		g_error("out of memory");
	fprintf(stream, "vCPU %d (thread %d)%s: %s, interrupt requests %#x\n", cpu->cpu_index,
		cpu->thread_id, remark, cpu->halted ? "halted" : "not halted",
		qatomic_read(&cpu->interrupt_request));
	/* To fetch registers from KVM, cpu_dump_state() would wait for the vCPU's thread. */
	if (qemu_cpu_is_self(cpu))
		cpu_dump_state(cpu, stream, flags);
	else
		cpu->cc->dump_state(cpu, stream, flags);
	fclose(stream);
	return text;
}

static void clear_answer(void *opaque)
{
	struct answer *answer = opaque;

	/* If the vCPU was unplugged meanwhile, this frees it, which needs the BQL. */
	aio_bh_schedule_oneshot(qemu_get_aio_context(), object_unref, answer->cpu);
	free(answer->text);
}

static void release_answer(void *answer)
{
	g_atomic_rc_box_release_full(answer, clear_answer);
}

static void give_answer(CPUState *cpu, run_on_cpu_data data)
{
	struct answer *answer = data.host_ptr;

	qatomic_store_release(&answer->text, describe(cpu, "", CPU_DUMP_CODE));
	release_answer(answer);
}

/* A stuck thread may hold the lock of stdio's stderr. */
static void print(const char *text)
{
	(void)!qemu_write_full(STDERR_FILENO, text, strlen(text));
}

static void print_answer(struct answer *answer, gint64 deadline)
{
	g_auto(GStrv) lines = NULL;
	char *text, *guess = NULL;

	while (!(text = qatomic_load_acquire(&answer->text)) && g_get_monotonic_time() < deadline) {
		/* Without the BQL, a kick can come just before the vCPU sleeps. */
		if (answer->cpu->created)
			qemu_cpu_kick(answer->cpu);
		g_usleep(POLL_MICROSECONDS);
	}
	if (!text)
		text = guess = describe(answer->cpu, " does not answer, so this may be stale", 0);
	lines = g_strsplit(text, "\n", 0);
	for (char **line = lines; *line; line++) {
		g_autofree char *marked =
			g_strdup_printf("vpmu: %s%s\n", line == lines ? "" : "  ", *line);

		if (**line)
			print(marked);
	}
	free(guess);
}

static struct answer *ask(CPUState *cpu)
{
	struct answer *answer = g_atomic_rc_box_new0(struct answer);

	answer->cpu = CPU(object_ref(cpu));
	async_run_on_cpu(cpu, give_answer, RUN_ON_CPU_HOST_PTR(g_atomic_rc_box_acquire(answer)));
	return answer;
}

static void report(void)
{
	gint64 deadline = g_get_monotonic_time() + VCPU_REPORT_SECONDS * G_TIME_SPAN_SECOND;
	g_autoptr(GPtrArray) answers = g_ptr_array_new_with_free_func(release_answer);
	CPUState *cpu;

	cpu_list_lock();
	for (cpu = first_cpu; cpu; cpu = CPU_NEXT(cpu)) {
		if (cpu->created)
			g_ptr_array_add(answers, ask(cpu));
	}
	cpu_list_unlock();
	for (guint i = 0; i < answers->len; i++)
		print_answer(answers->pdata[i], deadline);
	print(VCPU_REPORT_END "\n");
}

static void *serve(void *signals)
{
	int number;

	rcu_register_thread();
	while (!sigwait(signals, &number))
		report();
	return NULL;
}

/* By now QEMU has forked, if it is to be a daemon. Its other threads block every signal. */
static void start_thread(Notifier *notifier, void *data)
{
	static sigset_t signals;
	QemuThread thread;

	sigemptyset(&signals);
	sigaddset(&signals, VCPU_REPORT_SIGNAL);
	pthread_sigmask(SIG_BLOCK, &signals, NULL);
	qemu_thread_create(&thread, "vcpu-report", serve, &signals, QEMU_THREAD_DETACHED);
}

static void await_machine(void)
{
	static Notifier notifier = { .notify = start_thread };

	qemu_add_machine_init_done_notifier(&notifier);
}

type_init(await_machine)
