// SPDX-License-Identifier: MIT
/* Saved contexts. */
#include <kselftest_harness.h>

#include "blob.h"
#include "context-rig.h"

/* A parent is 10 instructions from its third sample, and its child 70 from its first. */
static struct blob save_busy(void)
{
	struct blob blob = { 0 };
	struct vm vm;

	vm_start(&vm, VPMU_SAMPLE_TASK);
	vm_add_set(&vm, 0, (struct vpmu_set_config){ 0, VPMU_SWITCH_ON_OVERFLOW, 0, true, 5 });
	vm_add_set(&vm, 5, (struct vpmu_set_config){ 0 });
	vm_program(&vm, 0, 1, VPMU_EVENT_INSTRUCTIONS);
	vm_program(&vm, 5, 2, VPMU_EVENT_INSTRUCTIONS);
	vm_configure(&vm, 0, 1,
		     (struct vpmu_pmd_config){
			     .short_reset = PERIOD(100), .event_id = 42, .switch_after = 3 });
	vm_switch(&vm, 0, 10, 10);
	vm_measure(&vm, 10, VPMU_ATTACH_CHILDREN);
	vm_retire(&vm, 0, 290);
	vm_fork(&vm, 0, 20, 20);
	vm_switch(&vm, 0, 20, 20);
	vm_retire(&vm, 0, 30);
	vm_update(&vm);
	blob.size = vpmu_context_save(vm.context, blob.bytes, sizeof(blob.bytes));
	vm_stop(&vm);
	return blob;
}

static void expect_busy(struct __test_metadata *_metadata, const struct blob *blob)
{
	struct vm vm;

	vm_start(&vm, VPMU_SAMPLE_TASK);
	vpmu_context_unref(vm.context);
	vm.context = vpmu_context_load(&vm.config, blob->bytes, blob->size, NULL);
	ASSERT_TRUE(vm.context);
	EXPECT_EQ(320, vm_count(&vm, 0, 1));
	vm_switch(&vm, 0, 10, 10);
	vm_switch(&vm, 1, 20, 20);
	vm_measure(&vm, 10, VPMU_ATTACH_CHILDREN | VPMU_ATTACH_RESUME);
	vm_retire(&vm, 0, 9);
	vm_retire(&vm, 1, 69);
	EXPECT_EQ(0, vm.samples);
	vm_retire(&vm, 0, 1001);
	vm_retire(&vm, 1, 1);
	EXPECT_EQ(2, vm.samples);
	EXPECT_EQ(42, vm.kept[1].overflow.event_id);
	EXPECT_EQ(400, vm_count(&vm, 0, 1));
	EXPECT_EQ(1000, vm_count(&vm, 5, 2));
	vm_stop(&vm);
}

TEST(a_loaded_context_goes_on_where_it_was)
{
	struct blob blob = save_busy();

	expect_busy(_metadata, &blob);
}

/* Those files are save_busy() in each format that vpmu has written. Never change one. */
TEST(the_stored_blobs_still_load)
{
	struct blob second = read_blob("vpmu/tests/contexts/busy.2");
	struct blob third = read_blob("vpmu/tests/contexts/busy.3");

	expect_busy(_metadata, &second);
	expect_busy(_metadata, &third);
}

static bool is_refused(struct blob blob, enum vpmu_context_mode mode, const char *cause)
{
	struct vpmu_error error = { "" };
	struct vpmu_context *context;
	struct vm vm;

	vm_start(&vm, mode);
	context = vpmu_context_load(&vm.config, blob.bytes, blob.size, &error);
	vpmu_context_unref(context);
	vm_stop(&vm);
	return !context && *error.message && strstr(error.message, cause);
}

TEST(a_bad_blob_is_refused_with_the_reason)
{
	struct blob good = save_busy(), bad;

	for (size_t i = 0; i < good.size; i++) {
		bad = good;
		bad.bytes[i] ^= 0x10;
		EXPECT_TRUE(is_refused(bad, VPMU_SAMPLE_TASK, ""));
		bad = good;
		bad.size = i;
		EXPECT_TRUE(is_refused(bad, VPMU_SAMPLE_TASK, "truncated"));
	}
	EXPECT_TRUE(is_refused(good, VPMU_COUNT_VM, "mode 3, not 0"));
	bad = good;
	bad.bytes[8] = 4;
	seal(&bad);
	EXPECT_TRUE(is_refused(bad, VPMU_SAMPLE_TASK, "newer"));
	bad.bytes[8] = 1;
	seal(&bad);
	EXPECT_TRUE(is_refused(bad, VPMU_SAMPLE_TASK, "no release wrote"));
}

TEST_HARNESS_MAIN
