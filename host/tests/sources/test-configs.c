// SPDX-License-Identifier: MIT
/* libvpmu-host takes the configs of programs that were built with older or newer headers. */
#include <kselftest_harness.h>
#include <vpmu/host-source.h>
#include <vpmu/monitor.h>
#include <vpmu/smt.h>
#include <vpmu/tally.h>

/* An older program's struct ends before @member, and what follows it in memory is not its own. */
#define END_BEFORE(config, member)                         \
	((config).size = offsetof(typeof(config), member), \
	 memset((char *)&(config) + (config).size, 0xff, sizeof(config) - (config).size))

static void ignore_line(void *opaque, const char *line)
{
	(void)opaque;
	(void)line;
}

static struct vpmu_host_source_config clock_config(void)
{
	return (struct vpmu_host_source_config){
		.size = sizeof(struct vpmu_host_source_config),
		.kind = VPMU_HOST_SOURCE_CLOCK,
		.model = vpmu_model_find("skylake"),
		.kick_signal = SIGUSR1,
		.tsc_khz = 1000,
		.log = ignore_line,
	};
}

static bool makes_source(const struct vpmu_host_source_config *config, struct vpmu_error *error)
{
	struct vpmu_host_source *source = vpmu_host_source_new(config, error);
	bool made = source;

	vpmu_host_source_free(source);
	return made;
}

TEST(an_older_config_needs_only_what_is_required)
{
	struct vpmu_host_source_config config = clock_config();
	struct vpmu_error error;

	END_BEFORE(config, opaque);
	EXPECT_TRUE(makes_source(&config, &error));
	END_BEFORE(config, log);
	ASSERT_FALSE(makes_source(&config, &error));
	EXPECT_TRUE(strstr(error.message, "needs a kind, a log"));
}

TEST(a_size_that_no_struct_has_is_refused)
{
	struct vpmu_host_source_config config = clock_config();

	config.size--;
	EXPECT_FALSE(makes_source(&config, NULL));
	config.size = 0;
	EXPECT_FALSE(makes_source(&config, NULL));
}

TEST(a_newer_config_is_taken_unless_it_asks_for_something_new)
{
	struct {
		struct vpmu_host_source_config known;
		uint64_t unknown;
	} config = { clock_config(), 0 };

	config.known.size = sizeof(config);
	EXPECT_TRUE(makes_source(&config.known, NULL));
	config.unknown = 1;
	EXPECT_FALSE(makes_source(&config.known, NULL));
}

TEST(an_older_smt_config_gets_the_defaults)
{
	struct vpmu_smt_config config = { .policy = VPMU_SMT_PER_THREAD };
	struct vpmu_smt *smt;

	END_BEFORE(config, kick_signal);
	smt = vpmu_smt_new(&config, NULL);
	ASSERT_TRUE(smt);
	EXPECT_EQ(0, vpmu_smt_quota(smt));
	vpmu_smt_free(smt);
}

static uint64_t no_time(void *cpu)
{
	(void)cpu;
	return 0;
}

static bool no_registers(void *cpu, struct vpmu_x86_registers *registers)
{
	(void)cpu;
	(void)registers;
	return false;
}

static bool no_memory(void *cpu, uint64_t address, void *data, size_t size)
{
	(void)cpu;
	(void)address;
	(void)data;
	(void)size;
	return false;
}

static void no_update(void *cpu)
{
	(void)cpu;
}

TEST(a_monitor_and_its_vcpus_take_older_configs)
{
	struct vpmu_monitor_config config = { .now_ns = no_time,
					      .registers = no_registers,
					      .read_memory = no_memory,
					      .request_update = no_update };
	struct vpmu_monitor_cpu_config cpu_config = { .source_ops = vpmu_tally_ops(),
						      .source = vpmu_tally_new() };
	struct vpmu_monitor *monitor;
	struct vpmu_monitor_cpu *cpu;

	END_BEFORE(config, resume);
	END_BEFORE(cpu_config, probes);
	monitor = vpmu_monitor_new(&config, NULL);
	ASSERT_TRUE(monitor);
	cpu = vpmu_monitor_add_cpu(monitor, &cpu_config, NULL);
	ASSERT_TRUE(cpu);
	vpmu_monitor_free_cpu(cpu);
	vpmu_monitor_free(monitor);
	vpmu_tally_free(cpu_config.source);
}

TEST_HARNESS_MAIN
