// SPDX-License-Identifier: MIT
/* The case that needs no guest: 64-bit counts on a model's narrow counters, through the driver. */
#include <inttypes.h>
#include <vpmu/driver.h>
#include "base/error.h"
#include "base/text.h"
#include "lab/repro-guest.h"
#include "lab/repro-narrow.h"
#include "lab/vcpu.h"

#define BRANCHES ((UINT64_C(1) << 32) + 1000)
#define WHOLE_COUNTERS 4

struct bench {
	struct vcpu *vcpu;
	struct vpmu_driver *driver;
	GPtrArray *transcript;
};

static uint64_t read_register(void *bench, unsigned int thread G_GNUC_UNUSED, enum vpmu_space space,
			      uint32_t address)
{
	uint64_t value = 0;

	vcpu_read(((struct bench *)bench)->vcpu, (struct location){ space, address }, &value);
	return value;
}

static void write_register(void *bench, unsigned int thread G_GNUC_UNUSED, enum vpmu_space space,
			   uint32_t address, uint64_t value)
{
	vcpu_write(((struct bench *)bench)->vcpu, (struct location){ space, address }, value);
}

/* With one thread, nobody waits. */
static uint64_t no_time(void *bench G_GNUC_UNUSED)
{
	return 0;
}

static void warn(void *bench, const char *line)
{
	strings_add(((struct bench *)bench)->transcript, "  warning: %s", line);
}

static bool count(struct bench *bench, unsigned int channels, GError **error)
{
	static const struct vpmu_selector branches = {
		VPMU_EVENT_BIT(VPMU_EVENT_BRANCHES),
		VPMU_IN_USER | VPMU_ANY_NESTING | VPMU_ANY_ACTIVITY,
	};
	struct term left = { script_places[0].place, VPMU_EVENT_BRANCHES, BRANCHES };
	void *source = vpmu_driver_source(bench->driver, 0);
	const char *verdict = "unexpected: ";
	uint64_t total;
	int channel = 0;

	for (unsigned int i = 0; i < channels && channel >= 0; i++)
		channel = vpmu_driver_ops()->open(source, &branches, NULL, NULL);
	if (channel < 0)
		return fail_with(error, "this PMU has no room for %u events; leave out --pmu",
				 channels);
	while (left.count) {
		left.count -= vcpu_retire_some(bench->vcpu, &left);
		vpmu_driver_interrupt(bench->driver, 0);
	}
	total = vpmu_driver_ops()->total(source, channel);
	if (total == BRANCHES && bench->vcpu->delivered == BRANCHES >> 16)
		verdict = SAW_BUG;
	else if (total == BRANCHES && bench->vcpu->delivered == BRANCHES >> 32)
		verdict = SAW_RIGHT;
	strings_add(bench->transcript, "%sthe total is %" PRIu64 "; interrupts: %" PRIu64, verdict,
		    total, bench->vcpu->delivered);
	return true;
}

bool repro_narrow_counters(const struct vm_config *config, bool wrong, GPtrArray *transcript,
			   GError **error)
{
	struct bench bench = { vcpu_new(config->pmu, 0, 1, config->quirks, false, COSTS_FLAT), NULL,
			       transcript };
	struct vpmu_driver_config driver = {
		.size = sizeof(driver),
		.model = config->pmu,
		.opaque = &bench,
		.read = read_register,
		.write = write_register,
		.now_ns = no_time,
		.notice = warn,
	};
	unsigned int channels = wrong ? 2 * WHOLE_COUNTERS : WHOLE_COUNTERS;
	struct vpmu_error cause;
	bool finished;

	strings_add(transcript, "Count %" PRIu64 " branches in 64 bits, as one of %u events.",
		    BRANCHES, channels);
	bench.driver = vpmu_driver_new(&driver, &cause);
	if (!bench.driver)
		fail_with(error, "%s; leave out --pmu", cause.message);
	finished = bench.driver && count(&bench, channels, error);
	vpmu_driver_free(bench.driver);
	vcpu_free(bench.vcpu);
	return finished;
}
