// SPDX-License-Identifier: MIT
/* Weighted sums, and an event past the 64th. Linking puts a further row in the table of events. */
#include "models/x86/intel.h" /* first, or the harness would define ARRAY_SIZE */

#include <kselftest_harness.h>
#include <vpmu/patterns.h>

#include "context-rig.h"

#define FAR_EVENT ((enum vpmu_event)300)
#define NO_EVENT ((enum vpmu_event)301)
#define SLOTS_CODE 0x01a4
#define FAR_CODE 0x01e0
#define CMASK_1 BIT64(24)

const struct vpmu_base_event_info *
real_row(enum vpmu_event event) __asm__("__real_vpmu_base_event");
const struct vpmu_base_event_info *any_row(enum vpmu_event event) __asm__("__wrap_vpmu_base_event");

const struct vpmu_base_event_info *any_row(enum vpmu_event event)
{
	static const struct vpmu_base_event_info far = {
		"far", VPMU_FIDELITY_TIMED, VPMU_INSTRUMENT_BLOCKS, FAR_EVENT, true, false
	};

	return event == FAR_EVENT ? &far : real_row(event);
}

static const struct event_row rows[] = {
	EVENT_SUM(SLOTS_CODE, "SLOTS", NULL, "", TERM(4, VPMU_EVENT_CYCLES), TERM(3, FAR_EVENT)),
	UMASK_SUM(FAR_CODE, "FAR", "", TERM(1, FAR_EVENT)),
	UMASK_SUM(0x02e0, "FAR_TWICE", "", TERM(2, FAR_EVENT), TERM(5, VPMU_EVENT_LOADS)),
	UMASK(0x04e0, "MEMORY", LOADS | STORES, ""),
	END_OF_EVENTS,
};

static const struct vpmu_model model = {
	.info = { .name = "sums", .general_counters = 2, .fixed_counters = 4 },
	.family = &intel_family,
	.features = INTEL_V5 | TOP_DOWN,
	.general_width = 48,
	.fixed_width = 48,
	.events = EVENT_LISTS(rows),
};

static void start(struct rig *rig)
{
	rig_start(rig, &model);
	vpmu_tally_hear_event(rig->tally, FAR_EVENT);
}

/* As an emulator would. Returns how many happened before a deadline stopped them. */
static uint64_t run_to_deadline(struct vpmu_tally *tally, enum vpmu_event event, uint64_t most)
{
	struct vpmu_wide_budget budget = { .place = USER };
	uint64_t done = 0;

	while (done < most && !vpmu_tally_expire(tally)) {
		uint64_t count = most - done;

		vpmu_tally_wide_budget(tally, &budget, 1);
		if ((budget.wanted[event / 64] & BIT64(event % 64)) &&
		    budget.allowed[event] < count)
			count = budget.allowed[event] + 1;
		vpmu_tally_add(tally, USER, event, count);
		done += count;
	}
	return done;
}

TEST(a_weighted_code_overflows_at_the_very_event)
{
	struct rig rig;

	start(&rig);
	wrmsr(&rig, PMC0, -1000);
	wrmsr(&rig, EVTSEL0, SLOTS_CODE | USR | INT | EN);
	/* 4 x 100 leave 600, which 200 x 3 make up. */
	EXPECT_EQ(100, run_to_deadline(rig.tally, VPMU_EVENT_CYCLES, 100));
	EXPECT_EQ(0, rig.interrupts);
	EXPECT_EQ(200, run_to_deadline(rig.tally, FAR_EVENT, 1000));
	EXPECT_EQ(1, rig.interrupts);
	EXPECT_EQ(0, rdmsr(&rig, PMC0));

	/* The third cycle takes it from -2 to 2. */
	wrmsr(&rig, PMC0, -10);
	EXPECT_EQ(3, run_to_deadline(rig.tally, VPMU_EVENT_CYCLES, 1000));
	EXPECT_EQ(2, rig.interrupts);
	EXPECT_EQ(2, rdmsr(&rig, PMC0));
	rig_stop(&rig);
}

TEST(budgets_that_are_spent_in_full_stay_short_of_the_deadline)
{
	struct vpmu_wide_budget budgets[] = { { .place = USER }, { .place = KERNEL } };
	struct rig rig;

	start(&rig);
	wrmsr(&rig, EVTSEL0, SLOTS_CODE | USR | OS | INT | EN);
	for (uint64_t period = 1; period < 200; period++) {
		wrmsr(&rig, PMC0, -period);
		vpmu_tally_wide_budget(rig.tally, budgets, 2);
		for (int i = 0; i < 2; i++) {
			vpmu_tally_add(rig.tally, budgets[i].place, VPMU_EVENT_CYCLES,
				       budgets[i].allowed[VPMU_EVENT_CYCLES]);
			vpmu_tally_add(rig.tally, budgets[i].place, FAR_EVENT,
				       budgets[i].allowed[FAR_EVENT]);
		}
		ASSERT_FALSE(vpmu_tally_expire(rig.tally));
		/* Two places with a weight of 7 each. */
		EXPECT_EQ(BIT64(48) - 1 - (period - 1) % 14, rdmsr(&rig, PMC0));
	}
	rig_stop(&rig);
}

TEST(the_fourth_fixed_counter_has_its_own_control_status_and_event)
{
	struct rig rig;

	start(&rig);
	wrmsr(&rig, GLOBAL_CTRL, BIT64(35));
	wrmsr(&rig, FIXED_CTR0 + 3, BIT64(48) - 40);
	/* User mode and an interrupt, in the fourth field. */
	wrmsr(&rig, FIXED_CTRL, 0xa000);
	vpmu_tally_add(rig.tally, KERNEL, VPMU_EVENT_CYCLES, 1000);
	EXPECT_EQ(10, run_to_deadline(rig.tally, VPMU_EVENT_CYCLES, 1000));
	EXPECT_EQ(1, rig.interrupts);
	EXPECT_EQ(BIT64(35), rdmsr(&rig, GLOBAL_STATUS));
	wrmsr(&rig, OVF_CTRL, BIT64(35));
	EXPECT_EQ(0, rdmsr(&rig, GLOBAL_STATUS));
	run_to_deadline(rig.tally, FAR_EVENT, 5);
	wrmsr(&rig, GLOBAL_CTRL, 0);
	run_to_deadline(rig.tally, FAR_EVENT, 5);
	EXPECT_EQ(15, rdmsr(&rig, FIXED_CTR0 + 3));
	EXPECT_EQ(VPMU_ACCESS_FAULT, try_write(&rig, (struct write){ FIXED_CTRL, 0x10000 }));
	rig_stop(&rig);
}

static struct vpmu_sum decode(uint64_t code)
{
	struct vpmu_sum sum;

	require(vpmu_model_decode(&model, code, 0, &sum, NULL), "decode", code);
	return sum;
}

TEST(combined_unit_masks_count_an_event_once_at_its_greatest_weight)
{
	struct vpmu_sum sum = decode(0x07e0);

	EXPECT_EQ(2, vpmu_sum_weight(&sum, FAR_EVENT));
	EXPECT_EQ(5, vpmu_sum_weight(&sum, VPMU_EVENT_LOADS));
	EXPECT_EQ(1, vpmu_sum_weight(&sum, VPMU_EVENT_STORES));
}

TEST(thresholds_fidelity_and_siblings_follow_the_row)
{
	struct vpmu_sum once = decode(FAR_CODE | CMASK_1), weighted = decode(SLOTS_CODE | CMASK_1);
	struct vpmu_sum far = decode(FAR_CODE);
	struct rig rig;

	EXPECT_EQ(1, vpmu_sum_weight(&once, FAR_EVENT));
	EXPECT_TRUE(vpmu_sum_is_empty(&weighted));
	start(&rig);
	vpmu_tally_hear_siblings(rig.tally);
	EXPECT_EQ(VPMU_FIDELITY_TIMED, vpmu_sum_fidelity(vpmu_tally_ops(), rig.tally, &far));
	EXPECT_EQ(-ENOTSUP, vpmu_source_open(vpmu_tally_ops(), rig.tally, &far,
					     EVERYWHERE | VPMU_WITH_SIBLINGS, NULL, NULL));
	far.terms[0].event = NO_EVENT;
	EXPECT_EQ(VPMU_FIDELITY_ABSENT, vpmu_sum_fidelity(vpmu_tally_ops(), NULL, &far));
	rig_stop(&rig);
}

static void count_slots_pattern(void *found, const struct vpmu_event_pattern *pattern)
{
	*(unsigned int *)found +=
		pattern->code.value == SLOTS_CODE && vpmu_sum_weight(&pattern->sum, FAR_EVENT) == 3;
}

TEST(a_pattern_has_the_whole_sum)
{
	unsigned int found = 0;

	vpmu_model_each_pattern(&model, count_slots_pattern, &found);
	EXPECT_EQ(1, found);
}

TEST(whoever_knows_only_sets_finds_a_sum_absent)
{
	struct vpmu_source_ops older = *vpmu_tally_ops();

	older.size = offsetof(struct vpmu_source_ops, open_sum);
	EXPECT_EQ(0, vpmu_model_decode_event(&model, SLOTS_CODE));
	EXPECT_EQ(0, vpmu_model_event(&model, 0)->events);
	/* First a source that lacks the operation, then an emulator that lacks the event. */
	for (int i = 0; i < 2; i++) {
		struct rig rig;
		struct vpmu_config config = rig_config(&rig, &model);

		if (i == 0) {
			config.source_ops = &older;
			vpmu_tally_hear_event(rig.tally, FAR_EVENT);
		}
		rig_start_with(&rig, &config);
		wrmsr(&rig, EVTSEL0, SLOTS_CODE | USR | EN);
		retire(&rig, USER, VPMU_EVENT_CYCLES, 100);
		EXPECT_EQ(1, rig.absent_events);
		EXPECT_EQ(0, rdmsr(&rig, PMC0));
		rig_stop(&rig);
	}
}

TEST(adding_keeps_a_sum_a_set_where_it_can_and_refuses_what_does_not_fit)
{
	struct vpmu_sum sum = { 0 };

	EXPECT_TRUE(vpmu_sum_add(&sum, VPMU_EVENT_CYCLES, 1));
	EXPECT_EQ(BIT64(VPMU_EVENT_CYCLES), vpmu_sum_as_set(&sum));
	for (int event = 0; event < VPMU_MAX_TERMS; event++)
		EXPECT_TRUE(vpmu_sum_add(&sum, event, 2));
	EXPECT_FALSE(vpmu_sum_add(&sum, FAR_EVENT, 1));
	EXPECT_FALSE(vpmu_sum_add(&sum, NO_EVENT, 0));
	EXPECT_FALSE(vpmu_sum_add(&sum, VPMU_EVENT_CYCLES, UINT16_MAX - 2));
	EXPECT_EQ(3, vpmu_sum_weight(&sum, VPMU_EVENT_CYCLES));
	EXPECT_EQ(0, vpmu_sum_as_set(&sum));
}

static struct vpmu_tally *start_vm(struct vm *vm)
{
	vm_start(vm, VPMU_SAMPLE_VM);
	for (int i = 0; i < VM_CPUS; i++)
		vpmu_tally_hear_event(vm->cpus[i].rig.tally, FAR_EVENT);
	return vm->cpus[0].rig.tally;
}

TEST(a_context_keeps_its_sum_through_a_save_and_a_load)
{
	struct vpmu_pmc pmc = { .size = sizeof(pmc),
				.selector = { BIT64(VPMU_EVENT_INSTRUCTIONS), EVERYWHERE },
				.terms = { { FAR_EVENT, 3 } } };
	uint8_t blob[2048];
	struct vm vm;
	struct vpmu_tally *tally = start_vm(&vm);
	size_t size;

	ASSERT_TRUE(vpmu_context_write_pmc(vm.context, 0, 0, &pmc, NULL));
	vm_configure(&vm, 0, 0, (struct vpmu_pmd_config){ .short_reset = PERIOD(100) });
	vm_measure(&vm, 0, 0);
	vm_retire(&vm, 0, 10);
	EXPECT_EQ(20, run_to_deadline(tally, FAR_EVENT, 20));
	EXPECT_EQ(70, vm_count(&vm, 0, 0));
	size = vpmu_context_save(vm.context, blob, sizeof(blob));
	vm_stop(&vm);

	tally = start_vm(&vm);
	vpmu_context_unref(vm.context);
	vm.context = vpmu_context_load(&vm.config, blob, size, NULL);
	ASSERT_TRUE(vm.context);
	vm_measure(&vm, 0, VPMU_ATTACH_RESUME);
	EXPECT_EQ(10, run_to_deadline(tally, FAR_EVENT, 1000));
	EXPECT_EQ(1, vm.samples);
	EXPECT_EQ(100, vm_count(&vm, 0, 0));
	vm_stop(&vm);
}

TEST(an_older_pmc_has_no_terms)
{
	struct vpmu_pmc pmc = { .size = offsetof(struct vpmu_pmc, terms),
				.selector = { BIT64(VPMU_EVENT_INSTRUCTIONS), EVERYWHERE },
				.terms = { { VPMU_EVENT_INSTRUCTIONS, 3 } } };
	struct vm vm;

	vm_start(&vm, VPMU_COUNT_VM);
	ASSERT_TRUE(vpmu_context_write_pmc(vm.context, 0, 0, &pmc, NULL));
	vm_measure(&vm, 0, 0);
	vm_retire(&vm, 0, 10);
	EXPECT_EQ(10, vm_count(&vm, 0, 0));
	vm_stop(&vm);
}

TEST_HARNESS_MAIN
