// SPDX-License-Identifier: MIT
/* The perf_event source, in the nested rig: six exact counters, and no others in use. */
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "checks.h"

#define HOST_COUNTERS 6
#define PMUS "/sys/bus/event_source/devices"
#define GLOBAL_CONTROL 0x38f
#define CONDITIONAL_BRANCHES 0x11c4
#define NEAR_CALLS 0x02c4
#define AMD_SELECT0 0xc0010200
#define AMD_COUNTER0 0xc0010201
#define GUEST_ONLY (UINT64_C(1) << 40)
#define HOST_ONLY (UINT64_C(1) << 41)

/* The host's shortest period is 2. */
#define SKID 1
#define ROUNDS UINT64_C(100000)
#define ALL_ROUNDS (2 * (uint64_t)UINT32_MAX)
#define LONGER_THAN_A_REVIEW_US 150000

static int open_event(struct perf_event_attr attr, pid_t pid, int cpu)
{
	attr.size = sizeof(attr);
	return (int)syscall(SYS_perf_event_open, &attr, pid, cpu, -1, 0);
}

/* Counts this thread's passes through a tracepoint. */
static int watch(const char *tracepoint)
{
	char path[128], id[16] = "";
	int fd;

	mount("tracefs", "/sys/kernel/tracing", "tracefs", 0, NULL);
	snprintf(path, sizeof(path), "/sys/kernel/tracing/events/%s/id", tracepoint);
	fd = open(path, O_RDONLY);
	if (read(fd, id, sizeof(id) - 1) <= 0)
		abort();
	return open_event((struct perf_event_attr){ .type = PERF_TYPE_TRACEPOINT,
						    .config = strtoul(id, NULL, 10) },
			  0, -1);
}

static uint64_t passes(int fd)
{
	uint64_t value;

	if (read(fd, &value, sizeof(value)) != sizeof(value))
		abort();
	return value;
}

static int stay_on_this_cpu(void)
{
	int cpu = sched_getcpu();
	cpu_set_t only = { 0 };

	CPU_SET(cpu, &only);
	sched_setaffinity(0, sizeof(only), &only);
	return cpu;
}

/* An event of a CPU's comes before any of a thread's. */
static void take_counters(int *fds, int number)
{
	int cpu = stay_on_this_cpu();

	for (int i = 0; i < number; i++)
		fds[i] = open_event((struct perf_event_attr){ .pinned = 1 }, -1, cpu);
}

SOURCE_TEST(events_are_translated_by_meaning)
{
	struct tiny_vm *vm = &self->vm;

	START("icelake");
	EXPECT_EQ(VPMU_HOST_SOURCE_PERF, vpmu_host_source_kind(vm->source));
	count(vm, 0, INSTRUCTIONS | KERNEL);
	count(vm, 1, INSTRUCTIONS | USER);
	count(vm, 2, CYCLES | USER | KERNEL);
	count(vm, 3, BRANCHES | KERNEL);
	count(vm, 4, CONDITIONAL_BRANCHES | KERNEL);
	tiny_vm_run(vm, ROUNDS);
	EXPECT_EQ(2 * ROUNDS, value_of(vm, 0));
	EXPECT_EQ(0, value_of(vm, 1));
	EXPECT_EQ(2 * ROUNDS, value_of(vm, 2));
	EXPECT_EQ(ROUNDS, value_of(vm, 3));
	EXPECT_EQ(ROUNDS, value_of(vm, 4));
	EXPECT_EQ(0, vm->absent_events);

	/* Zen 2 has neither. */
	count(vm, 5, NEAR_CALLS | KERNEL);
	count(vm, 6, REF_CYCLES | KERNEL);
	EXPECT_EQ(2, vm->absent_events);
	EXPECT_EQ(0x4, absent_in_cpuid(vm));
	EXPECT_STREQ("", vm->log);
}

SOURCE_TEST(mispredictions_need_the_hosts_own_meaning_and_caches_never_have_it)
{
	static const struct {
		const char *model;
		uint32_t select;
		uint32_t code;
		bool counts;
	} cases[] = {
		{ "zen2", AMD_SELECT0, 0xc3, true },
		{ "icelake", SELECT(0), 0x00c5, false }, /* Zen 2 would add its far branches */
		{ "icelake", SELECT(0), 0x11c5, true }, /* conditional ones */
		{ "icelake", SELECT(0), 0x4f2e, false }, /* L3's references, or L2's misses */
		{ "zen2", AMD_SELECT0, 0x0964, false },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		START(cases[i].model);
		tiny_vm_write(&self->vm, cases[i].select, cases[i].code | KERNEL | ENABLE);
		EXPECT_EQ(!cases[i].counts, self->vm.absent_events);
	}
}

SOURCE_TEST(a_guest_sees_neither_the_host_nor_another_vm)
{
	struct tiny_vm *vm = &self->vm;
	struct vpmu_selector both_threads = { VPMU_EVENT_BIT(VPMU_EVENT_INSTRUCTIONS), UINT32_MAX };
	uint64_t runs;
	pid_t other;
	int status;

	START("icelake");
	stay_on_this_cpu();
	count(vm, 0, INSTRUCTIONS | USER | KERNEL);
	tiny_vm_run(vm, ROUNDS);
	other = fork();
	if (!other) {
		tiny_vm_start(vm, "icelake", CONFIG(), NULL);
		count(vm, 0, INSTRUCTIONS | USER | KERNEL);
		tiny_vm_run(vm, 100 * ROUNDS);
		_exit(value_of(vm, 0) != 200 * ROUNDS);
	}
	for (runs = 1; !waitpid(other, &status, WNOHANG); runs++)
		tiny_vm_run(vm, ROUNDS);
	EXPECT_EQ(0, status);
	EXPECT_EQ(runs * 2 * ROUNDS, value_of(vm, 0));
	EXPECT_EQ(-ENOTSUP, vpmu_host_source_ops()->open(vm->source, &both_threads, free, NULL));
}

SOURCE_TEST(an_overflow_kicks_the_vcpu)
{
	struct tiny_vm *vm = &self->vm;

	START("icelake");
	for (uint64_t period = 1; period < 10000000; period = 3 * period + 1) {
		sample(vm, 0, INSTRUCTIONS | KERNEL, period);
		tiny_vm_run_until_interrupt(vm);
		EXPECT_GE(SKID, value_of(vm, 0));
		EXPECT_EQ(period + value_of(vm, 0), ALL_ROUNDS - vm->left_at_interrupt);
	}
	EXPECT_STREQ("", vm->log);
}

/* test_silicon.py runs it on a rig that is as awkward as real hosts, and says how late that is. */
SOURCE_TEST(short_periods_interrupt_soon_and_lose_no_count)
{
	const char *allowed = getenv("MOST_SKID");
	struct tiny_vm *vm = &self->vm;

	START("icelake");
	for (uint64_t period = 1; period < 100000; period = 2 * period + 1) {
		sample(vm, 0, INSTRUCTIONS | KERNEL | USER, period);
		tiny_vm_run_until_interrupt(vm);
		EXPECT_GE(allowed ? strtoull(allowed, NULL, 10) : SKID, value_of(vm, 0));
		EXPECT_EQ(period + value_of(vm, 0), ALL_ROUNDS - vm->left_at_interrupt);
	}
	EXPECT_STREQ("", vm->log);
}

SOURCE_TEST(a_credit_counts_and_can_overflow)
{
	struct tiny_vm *vm = &self->vm;

	START("icelake");
	sample(vm, 0, INSTRUCTIONS | KERNEL, 2);
	count(vm, 1, INSTRUCTIONS | USER);
	count(vm, 2, BRANCHES | KERNEL);
	vpmu_host_source_credit(vm->source, VPMU_IN_KERNEL);
	EXPECT_EQ(0, vm->interrupts);
	vpmu_host_source_credit(vm->source, VPMU_IN_KERNEL);
	EXPECT_EQ(1, vm->interrupts);
	EXPECT_EQ(0, value_of(vm, 1) + value_of(vm, 2));

	sample(vm, 0, INSTRUCTIONS | KERNEL, 1000);
	tiny_vm_run(vm, 1);
	vpmu_host_source_credit(vm->source, VPMU_IN_KERNEL);
	tiny_vm_run_until_interrupt(vm);
	EXPECT_EQ(1000 - 3 + value_of(vm, 0), ALL_ROUNDS - vm->left_at_interrupt);
	EXPECT_GE(SKID, value_of(vm, 0));
}

SOURCE_TEST(a_restart_reuses_the_perf_events)
{
	struct tiny_vm *vm = &self->vm;
	int opens = watch("syscalls/sys_enter_perf_event_open");
	uint64_t at_first;

	START("icelake");
	at_first = passes(opens);
	for (uint64_t i = 1; i <= 20; i++) {
		sample(vm, 0, INSTRUCTIONS | KERNEL, 10 * ROUNDS);
		tiny_vm_run(vm, ROUNDS);
		tiny_vm_write(vm, SELECT(0), 0);
		/* Now and then for so long that the host gets its counters back. */
		if (i % 10 == 0)
			usleep(LONGER_THAN_A_REVIEW_US);
		tiny_vm_run(vm, ROUNDS);
		EXPECT_EQ(-8 * ROUNDS & COUNTER_MASK, value_of(vm, 0));
	}
	EXPECT_FALSE(vpmu_host_source_in_use(vm->source));
	EXPECT_EQ(2, passes(opens) - at_first);
}

/* A context switch does cost a few, so one undisturbed batch is enough. */
SOURCE_TEST(reading_stopping_and_restarting_make_no_system_call)
{
	struct tiny_vm *vm = &self->vm;
	int calls = watch("raw_syscalls/sys_enter");
	uint64_t fewest = UINT64_MAX;

	START("icelake");
	sample(vm, 0, INSTRUCTIONS | KERNEL, ROUNDS);
	count(vm, 1, BRANCHES | KERNEL);
	tiny_vm_run(vm, 1);
	for (int batch = 0; batch < 200; batch++) {
		uint64_t before = passes(calls), made;

		for (int i = 0; i < 4; i++) {
			value_of(vm, 0);
			tiny_vm_write(vm, SELECT(1), BRANCHES | KERNEL | (i % 2 ? ENABLE : 0));
			vpmu_host_source_credit(vm->source, VPMU_IN_KERNEL);
			tiny_vm_exit_once(vm);
		}
		made = passes(calls) - before;
		fewest = made < fewest ? made : fewest;
	}
	/* KVM_RUN, and the read of the tracepoint's count. */
	EXPECT_EQ(4 + 1, fewest);
}

SOURCE_TEST(alarms_give_way_to_totals_and_a_shortage_is_said)
{
	static const uint64_t events[] = { BRANCHES, CONDITIONAL_BRANCHES, CYCLES };
	struct tiny_vm *vm = &self->vm;

	START("icelake");
	sample(vm, 0, INSTRUCTIONS | KERNEL, 10 * ROUNDS);
	tiny_vm_run(vm, 1);
	for (unsigned int i = 0; i < HOST_COUNTERS - 1; i++)
		count(vm, 1 + i, events[i % 3] | KERNEL | (i < 3 ? 0 : USER));
	tiny_vm_run_until_interrupt(vm);
	EXPECT_EQ(10 * ROUNDS - 2 + value_of(vm, 0), ALL_ROUNDS - vm->left_at_interrupt);
	EXPECT_EQ((ALL_ROUNDS - vm->left_at_interrupt) / 2, value_of(vm, HOST_COUNTERS - 1));
	EXPECT_HOLDS(vm->log, "for instructions:k, so its overflow interrupts are");
	EXPECT_EQ(0, vm->spoilt);

	count(vm, HOST_COUNTERS, CYCLES | KERNEL | USER);
	tiny_vm_run(vm, 1);
	EXPECT_EQ(1, vm->spoilt);
	EXPECT_HOLDS(vm->log, "no physical counter is free for cycles, so the guest's count");
	tiny_vm_write(vm, SELECT(0), 0);
	tiny_vm_run(vm, ROUNDS);
	EXPECT_EQ(2 * ROUNDS, value_of(vm, HOST_COUNTERS));
}

SOURCE_TEST(the_quota_is_kept)
{
	struct tiny_vm *vm = &self->vm;
	unsigned int present, available;

	START("icelake", .max_counters = 2);
	count(vm, 0, INSTRUCTIONS | KERNEL);
	count(vm, 1, INSTRUCTIONS | KERNEL);
	count(vm, 2, BRANCHES | KERNEL);
	count(vm, 3, CYCLES | KERNEL);
	tiny_vm_run(vm, ROUNDS);
	EXPECT_EQ(2 * ROUNDS, value_of(vm, 1));
	EXPECT_EQ(ROUNDS, value_of(vm, 2));
	EXPECT_EQ(0, value_of(vm, 3));
	EXPECT_HOLDS(vm->log, "cycles:k within this vCPU's quota of 2");

	ASSERT_TRUE(vpmu_host_survey_counters(&present, &available, NULL));
	EXPECT_EQ(HOST_COUNTERS, present);
	EXPECT_EQ(HOST_COUNTERS - 2, available);
}

SOURCE_TEST(a_counter_that_the_host_takes_is_reported_and_regained)
{
	struct tiny_vm *vm = &self->vm;
	int taken[HOST_COUNTERS];

	START("icelake");
	count(vm, 0, INSTRUCTIONS | KERNEL);
	tiny_vm_run(vm, ROUNDS);
	take_counters(taken, HOST_COUNTERS);
	tiny_vm_run(vm, ROUNDS);
	EXPECT_HOLDS(vm->log, "the host took a counter away from instructions:k");
	EXPECT_LE(1, vm->spoilt);
	EXPECT_EQ(2 * ROUNDS, value_of(vm, 0));

	close(taken[0]);
	usleep(LONGER_THAN_A_REVIEW_US);
	vpmu_host_source_after_run(vm->source);
	tiny_vm_run(vm, ROUNDS);
	EXPECT_EQ(4 * ROUNDS, value_of(vm, 0));
}

SOURCE_TEST(an_old_event_does_not_displace_a_newer_one)
{
	struct tiny_vm *vm = &self->vm;
	int taken[HOST_COUNTERS - 1];

	START("icelake");
	take_counters(taken, HOST_COUNTERS - 1);
	count(vm, 0, INSTRUCTIONS | KERNEL);
	tiny_vm_run(vm, 1);
	count(vm, 0, BRANCHES | KERNEL);
	count(vm, 1, INSTRUCTIONS | KERNEL);
	tiny_vm_run(vm, ROUNDS);
	EXPECT_EQ(2 + ROUNDS, value_of(vm, 0));
	EXPECT_HOLDS(vm->log, "no physical counter is free for instructions:k");
}

static int observe(struct tiny_vm *vm, enum vpmu_event event)
{
	struct vpmu_selector selector = { VPMU_EVENT_BIT(event),
					  VPMU_IN_KERNEL | VPMU_ANY_NESTING | VPMU_ANY_ACTIVITY };

	return vpmu_host_source_observer_ops()->open(vm->source, &selector, free, NULL);
}

SOURCE_TEST(an_observer_gives_way_to_the_guest_and_knows_it)
{
	const struct vpmu_source_ops *ops = vpmu_host_source_observer_ops();
	struct tiny_vm *vm = &self->vm;
	int channel;

	START("icelake", .max_counters = 1);
	channel = observe(vm, VPMU_EVENT_BRANCHES);
	tiny_vm_run(vm, ROUNDS);
	EXPECT_EQ(ROUNDS, ops->total(vm->source, channel));
	EXPECT_FALSE(ops->fell_short(vm->source, channel));

	count(vm, 0, INSTRUCTIONS | KERNEL);
	tiny_vm_run(vm, ROUNDS);
	EXPECT_EQ(2 * ROUNDS, value_of(vm, 0));
	EXPECT_TRUE(ops->fell_short(vm->source, channel));
	EXPECT_EQ(-EBUSY, observe(vm, VPMU_EVENT_CYCLES));
	EXPECT_EQ(0, vm->spoilt);
}

SOURCE_TEST(a_held_counter_misses_nothing)
{
	struct tiny_vm *vm = &self->vm;

	START("icelake", .max_counters = 1);
	tiny_vm_write(vm, GLOBAL_CONTROL, 1);
	count(vm, 0, INSTRUCTIONS | KERNEL);
	count(vm, 1, BRANCHES | KERNEL);
	tiny_vm_run(vm, ROUNDS);
	EXPECT_EQ(0, vm->spoilt);
	tiny_vm_write(vm, GLOBAL_CONTROL, 3);
	tiny_vm_run(vm, ROUNDS);
	EXPECT_EQ(1, vm->spoilt);
}

static void describe_kind(const char *name, int cpu)
{
	char path[128];

	snprintf(path, sizeof(path), PMUS "/%s", name);
	mkdir(path, 0755);
	for (int i = 0; i < 2; i++) {
		FILE *file;

		snprintf(path, sizeof(path), PMUS "/%s/%s", name, i ? "cpus" : "type");
		file = fopen(path, "w");
		if (!file || fprintf(file, "%d\n", i ? cpu : PERF_TYPE_RAW) < 0 || fclose(file))
			abort();
	}
}

/* Sets the affinity unless @mask is 0, and returns it. */
static unsigned long affinity(unsigned long mask)
{
	if (mask)
		syscall(SYS_sched_setaffinity, 0, sizeof(mask), &mask);
	syscall(SYS_sched_getaffinity, 0, sizeof(mask), &mask);
	return mask;
}

/* The rig has one PMU, so both kinds have its number. */
SOURCE_TEST(a_vcpu_is_kept_on_one_kind_of_core)
{
	const unsigned long fast = 2, slow = 1;
	struct tiny_vm *vm = &self->vm;

	ASSERT_EQ(0, unshare(CLONE_NEWNS) || mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) ||
			     mount("none", PMUS, "tmpfs", 0, NULL));
	describe_kind("cpu_core", 1);
	describe_kind("cpu_atom", 0);
	START("icelake");
	EXPECT_EQ(fast | slow, affinity(0));
	count(vm, 0, INSTRUCTIONS | KERNEL);
	tiny_vm_run(vm, ROUNDS);
	EXPECT_EQ(fast, affinity(0));
	EXPECT_EQ(2 * ROUNDS, value_of(vm, 0));
	EXPECT_EQ(0, vm->spoilt);

	affinity(slow);
	tiny_vm_run(vm, ROUNDS);
	EXPECT_HOLDS(vm->log, "another kind of core");
	EXPECT_EQ(1, vm->spoilt);
	tiny_vm_write(vm, COUNTER(0), 0);
	tiny_vm_run(vm, ROUNDS);
	EXPECT_EQ(slow, affinity(0));
	EXPECT_EQ(2 * ROUNDS, value_of(vm, 0));

	/* A move while nothing counts does no harm. */
	tiny_vm_write(vm, SELECT(0), 0);
	usleep(LONGER_THAN_A_REVIEW_US);
	tiny_vm_run(vm, 1);
	tiny_vm_run(vm, 1);
	affinity(fast | slow);
	count(vm, 1, BRANCHES | KERNEL);
	tiny_vm_run(vm, ROUNDS);
	EXPECT_EQ(fast, affinity(0));
	EXPECT_EQ(ROUNDS, value_of(vm, 1));
	EXPECT_EQ(1, vm->spoilt);
}

SOURCE_TEST(the_filter_denies_events)
{
	struct tiny_vm *vm = &self->vm;

	EXPECT_REFUSAL("unknown event 'cycle?'", "icelake", .events = "all,-cycle\n");
	EXPECT_REFUSAL("mean other events on this host", "icelake", .events = "raw");
	START("icelake", .events = "-all,cycles:instructions,branches,-cycles");
	EXPECT_EQ(0x5, absent_in_cpuid(vm));
	count(vm, 0, CYCLES | KERNEL);
	count(vm, 1, CONDITIONAL_BRANCHES | KERNEL);
	count(vm, 2, BRANCHES | KERNEL);
	tiny_vm_run(vm, ROUNDS);
	EXPECT_EQ(0, value_of(vm, 0) + value_of(vm, 1));
	EXPECT_EQ(2, vm->absent_events);
	EXPECT_EQ(ROUNDS, value_of(vm, 2));
}

SOURCE_TEST(raw_codes_pass_only_if_allowed)
{
	static const struct {
		const char *filter;
		bool passes;
	} cases[] = { { NULL, false },	     { "all", false }, { "r1a4", false },
		      { "r1A3", true },	     { "raw", true },  { "raw,-r1a3", false },
		      { "r1a3,-raw", false } };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		START("zen2", .events = cases[i].filter);
		tiny_vm_write(&self->vm, AMD_SELECT0, 0x1a3 | KERNEL | ENABLE);
		EXPECT_EQ(!cases[i].passes, self->vm.absent_events);
	}
}

SOURCE_TEST(what_an_emulator_lacks_is_no_0_on_a_physical_cpu)
{
	static const uint64_t rtm_aborts = 0x04c9, speculated_locks = 0x0825;

	START("icelake");
	count(&self->vm, 0, rtm_aborts | KERNEL);
	EXPECT_EQ(1, self->vm.absent_events);
	for (int passes = 0; passes <= 1; passes++) {
		START("zen2", .events = passes ? "r825" : NULL);
		tiny_vm_write(&self->vm, AMD_SELECT0, speculated_locks | KERNEL | ENABLE);
		EXPECT_EQ(!passes, self->vm.absent_events);
	}
}

/* The rig counts only what the zen2 model knows, so this goes round the engine. */
SOURCE_TEST(a_raw_code_reaches_the_host_as_it_is)
{
	const struct vpmu_source_ops *ops = vpmu_host_source_ops();
	int channel;

	START("zen2", .events = "rc4");
	channel = ops->open_raw(self->vm.source, 0xc4,
				VPMU_IN_KERNEL | VPMU_ANY_NESTING | VPMU_ANY_ACTIVITY, free, NULL);
	ASSERT_LE(0, channel);
	tiny_vm_run(&self->vm, ROUNDS);
	EXPECT_EQ(ROUNDS - 1, ops->total(self->vm.source, channel));
}

SOURCE_TEST(host_only_needs_a_guest_that_cannot_nest)
{
	struct tiny_vm *vm = &self->vm;

	START("zen2", .guest_may_nest = true);
	tiny_vm_write(vm, AMD_SELECT0, INSTRUCTIONS | KERNEL | ENABLE | HOST_ONLY);
	EXPECT_EQ(1, vm->absent_events);

	START("zen2");
	tiny_vm_write(vm, AMD_SELECT0, INSTRUCTIONS | KERNEL | ENABLE | HOST_ONLY);
	tiny_vm_run(vm, ROUNDS);
	tiny_vm_write(vm, AMD_SELECT0, INSTRUCTIONS | KERNEL | ENABLE | GUEST_ONLY);
	tiny_vm_run(vm, ROUNDS);
	EXPECT_EQ(2 * ROUNDS, tiny_vm_read(vm, AMD_COUNTER0));
	EXPECT_EQ(0, vm->absent_events);
}

TEST_HARNESS_MAIN
