// SPDX-License-Identifier: MIT
/* PEBS, BTS and the LBR stack. */
#include "memory-work.h"
#include "test.h"
#include "workloads.h"
#include "x86/apic.h"
#include "x86/debug-store.h"
#include "x86/trap.h"

#define BUFFER (SCRATCH + 0x200000)
#define OTHER_PAGE (BUFFER + PAGE_SIZE)
#define BIOS_ROM 0xfffff000
#define PAGE_WRITABLE 0x2
#define ALL_LOADS 0x81d0
#define ALL_STORES 0x82d0
#define NO_KERNEL_BRANCHES BIT(0)

uint64_t copy_word(uint64_t address), load_twice(uint64_t address), step_load(uint64_t address),
	tour(uint64_t unused);
extern const char copy_load[], copy_store[], load_unseen[], tour_call[], tour_indirect_call[],
	tour_indirect_jump[], tour_conditional[], tour_jnz[], tour_jump[], tour_leaf[], tour_int3[],
	tour_end[];

static volatile struct debug_store store;
static volatile uint64_t nmis, nmi_address;

static void note_nmi(struct trap_frame *frame)
{
	nmis++;
	nmi_address = frame->rip;
}

static void load_precise(uint64_t code, uint64_t first, uint64_t period)
{
	store.pebs = ds_buffer_at(BUFFER, PAGE_SIZE);
	store.reload[1] = -period & counter_mask();
	nmis = 0;
	set_trap_handler(VECTOR_NMI, note_nmi);
	wrmsr(IA32_DS_AREA, (uintptr_t)&store);
	wrmsr(IA32_PMC(1), -first);
	wrmsr(IA32_PEBS_ENABLE, BIT(1));
	if (has_adaptive_pebs()) {
		wrmsr(MSR_PEBS_DATA_CFG, DATA_CFG_MEMORY | DATA_CFG_GPRS);
		code |= SELECT_ADAPTIVE;
	}
	wrmsr(IA32_PERFEVTSEL(1), code | SELECT_USR | SELECT_ENABLE);
}

static size_t record_size(void)
{
	return has_adaptive_pebs() ? sizeof(struct adaptive_record) : pebs_record_size();
}

/* An adaptive one comes as a copy in the older layout, which lasts until the next call. */
static const struct pebs_record *pebs_record(unsigned int n)
{
	const struct adaptive_record *adaptive = (const struct adaptive_record *)BUFFER + n;
	static struct pebs_record copy;

	if (!has_adaptive_pebs())
		return (const struct pebs_record *)(BUFFER + n * record_size());
	copy.cause = adaptive->cause;
	copy.status = adaptive->status;
	copy.address = adaptive->address;
	copy.source = adaptive->source;
	copy.ip = adaptive->ip;
	copy.ax = adaptive->ax;
	copy.cx = adaptive->cx;
	copy.dx = adaptive->dx;
	copy.si = adaptive->si;
	copy.di = adaptive->di;
	return &copy;
}

static uint64_t pebs_records(void)
{
	return (store.pebs.index - store.pebs.base) / record_size();
}

GUEST_TEST_IF(has_recording, pebs_records_the_instruction_that_overflows_and_reloads)
{
	/* CALL and MOV come first, so instructions 3, 6, 9 and so on are DEC and JNZ in turn. */
	load_precise(0xc0, 3, 3);
	run_in_user_mode(count_down, 15);
	expect_eq(pebs_records(), 11, "records of 34 instructions");
	for (unsigned int n = 0; n < 10; n++) {
		const struct pebs_record *record = pebs_record(n);

		expect_eq(record->cause, (uintptr_t)(n % 2 ? count_down_jnz : count_down_dec),
			  "instruction of record %u", n);
		expect_eq(record->ip, (uintptr_t)(n % 2 ? count_down_dec : count_down_jnz),
			  "next instruction of record %u", n);
		expect_eq(record->cx, 14 - 3 * n / 2, "RCX of record %u", n);
		expect_eq(record->status, BIT(1), "counters of record %u", n);
	}
	expect_eq(rdmsr(IA32_PMC(1)), -2 & counter_mask(), "the counter");
	expect_eq(rdmsr(IA32_GLOBAL_STATUS), 0, "status");
	expect_eq(nmis, 0, "NMIs");
}

GUEST_TEST_IF(has_recording, pebs_interrupts_at_its_threshold)
{
	load_precise(0xc0, 3, 4);
	store.pebs.threshold = BUFFER + 2 * record_size();
	run_in_user_mode(count_down, 3);
	expect_eq(nmis, 1, "NMIs");
	expect_eq(nmi_address, (uintptr_t)count_down_jnz, "the instruction after the seventh");
	expect_eq(rdmsr(IA32_GLOBAL_STATUS), STATUS_DS_BUFFER, "status");
}

GUEST_TEST_IF(has_recording, pebs_gives_the_addresses_of_loads_and_stores)
{
	const struct pebs_record *record;

	*(volatile uint64_t *)OTHER_PAGE = 0xaa;
	load_precise(ALL_LOADS, 1, 1000);
	run_in_user_mode(copy_word, OTHER_PAGE);
	record = pebs_record(0);
	expect_eq(record->cause, (uintptr_t)copy_load, "the load");
	expect_eq(record->address, OTHER_PAGE, "its address");
	expect_eq(record->ax << 16 | record->dx << 8 | record->si, 0xaadd51, "RAX, RDX and RSI");
	expect_eq(record->di, OTHER_PAGE, "RDI");

	/* The CALL stores first. */
	pmu_clear();
	load_precise(ALL_STORES, 2, 1000);
	run_in_user_mode(copy_word, OTHER_PAGE);
	record = pebs_record(0);
	expect_eq(record->cause, (uintptr_t)copy_store, "the store");
	expect_eq(record->address, OTHER_PAGE + 8, "its address");
	expect_eq(record->source, 1, "it hits the line that was loaded");
}

GUEST_TEST_IF(has_recording, pebs_records_a_rep_once_unless_it_counts_micro_operations)
{
	const uint64_t bytes = 5, of_rep = model->intel_version == 3 ? bytes : 1;

	for (int stores = 0; stores <= 1; stores++) {
		/* The CALL's store comes before the REP, and the RET's load after it. */
		pmu_clear();
		load_precise(stores ? ALL_STORES : ALL_LOADS, 1 + stores, 1);
		run_in_user_mode(copy_bytes, bytes);
		expect_eq(pebs_records(), of_rep + !stores, "records");
		for (unsigned int n = 0; n < of_rep; n++) {
			const struct pebs_record *record = pebs_record(n);
			uint64_t left = of_rep - 1 - n;

			expect_eq(record->cause, (uintptr_t)copy_bytes_rep, "the instruction");
			expect_eq(record->ip, (uintptr_t)(left ? copy_bytes_rep : copy_bytes_end),
				  "the next instruction");
			expect_eq(record->cx, left, "RCX");
			expect_eq(record->address,
				  (stores ? COPIED_TO : COPIED_FROM) + bytes - 1 - left, "address");
		}
	}
}

GUEST_TEST_IF(has_recording, pebs_never_gives_another_instructions_address)
{
	const struct pebs_record *record;

	load_precise(ALL_LOADS, 2, 1000);
	run_in_user_mode(load_twice, OTHER_PAGE);
	record = pebs_record(0);
	expect_eq(record->cause, (uintptr_t)load_unseen, "the load");
	expect_eq(record->address == OTHER_PAGE, false, "it has the address of the load before");
}

static void stop_stepping(struct trap_frame *frame)
{
	frame->rflags &= ~FLAGS_TF;
}

GUEST_TEST_IF(has_recording, pebs_gives_the_address_of_a_load_that_is_single_stepped)
{
	set_trap_handler(VECTOR_DB, stop_stepping);
	load_precise(ALL_LOADS, 2, 1000);
	run_in_user_mode(step_load, OTHER_PAGE);
	expect_eq(pebs_records(), 1, "records");
	expect_eq(pebs_record(0)->address, OTHER_PAGE, "its address");
}

static void expect_no_record(uint64_t area, struct ds_buffer buffer, const char *what)
{
	pmu_clear();
	load_precise(0xc0, 3, 3);
	store.pebs = store.bts = buffer;
	wrmsr(IA32_DS_AREA, area);
	wrmsr(IA32_DEBUGCTL, DEBUGCTL_TR | DEBUGCTL_BTS | DEBUGCTL_BTINT);
	run_in_user_mode(count_down, 15);
	wrmsr(IA32_DEBUGCTL, 0);
	expect_eq(store.pebs.index, buffer.index, "PEBS's index with %s", what);
	expect_eq(store.bts.index, buffer.index, "BTS's index with %s", what);
	expect_eq(rdmsr(IA32_PMC(1)), 34 - 3, "the counter with %s", what);
	expect_eq(rdmsr(IA32_GLOBAL_STATUS), BIT(1), "status with %s", what);
}

GUEST_TEST_IF(has_recording, a_debug_store_that_is_not_in_writable_ram_records_nothing)
{
	const uint64_t area = (uintptr_t)&store, lvtpc = APIC_BASE + 0x340;
	uint64_t *entry = &page_table[OTHER_PAGE / PAGE_SIZE], usual = *entry;
	struct ds_buffer other = ds_buffer_at(OTHER_PAGE, PAGE_SIZE);

	*(volatile uint64_t *)OTHER_PAGE = 0xaa;
	expect_no_record(MAPPED_SIZE, other, "an unmapped area");
	expect_no_record(-16UL, other, "an area at the end of the addresses");
	expect_no_record(APIC_BASE, other, "an area in a device");
	expect_no_record(area, ds_buffer_at(MAPPED_SIZE, PAGE_SIZE), "an unmapped buffer");
	expect_no_record(area, ds_buffer_at(BIT(62) + OTHER_PAGE, PAGE_SIZE), "a wild buffer");
	expect_no_record(area, ds_buffer_at(OTHER_PAGE, 23), "too small a buffer");
	expect_no_record(area, ds_buffer_at(OTHER_PAGE, -8UL), "bounds in the wrong order");
	expect_no_record(area, ds_buffer_at(lvtpc, PAGE_SIZE), "a buffer in a device");
	expect_eq(apic_read(APIC_LVTPC), APIC_NMI, "that device's register");
	*entry = BIOS_ROM | PAGE_FOR_ALL;
	set_page_present(OTHER_PAGE, true);
	expect_no_record(area, other, "a buffer in ROM");
	*entry = usual & ~PAGE_WRITABLE;
	set_page_present(OTHER_PAGE, true);
	expect_no_record(area, other, "a read-only buffer");
	*entry = usual;
	set_page_present(OTHER_PAGE, true);
	expect_eq(*(volatile uint64_t *)OTHER_PAGE, 0xaa, "that buffer's first word");
}

/* The handler's own branches are in ring 0, and its IRET is far. */
static void skip_breakpoint(struct trap_frame *frame)
{
	(void)frame;
}

static void take_tour(uint64_t debugctl)
{
	set_trap_handler(VECTOR_BP, skip_breakpoint);
	set_gate(VECTOR_BP, trap_stubs[VECTOR_BP], 3);
	wrmsr(IA32_DEBUGCTL, debugctl);
	run_in_user_mode(tour, 0);
	wrmsr(IA32_DEBUGCTL, 0);
	restore_gate(VECTOR_BP);
}

/* NULL stands for an address in the library. */
static const struct {
	const void *from, *to;
	unsigned int select_bit;
} branches[] = {
	{ NULL, tour, 4 },
	{ tour_call, tour_leaf, 3 },
	{ tour_leaf, tour_indirect_call, 5 },
	{ tour_indirect_call, tour_leaf, 4 },
	{ tour_leaf, tour_indirect_jump, 5 },
	{ tour_indirect_jump, tour_conditional, 6 },
	{ tour_jnz, tour_jump, 2 },
	{ tour_jump, tour_int3, 7 },
	{ tour_int3, trap_stubs[VECTOR_BP], 0 },
	{ NULL, tour_end, 8 },
	{ tour_end, NULL, 5 },
};

static void expect_branch(size_t n, uint64_t from, uint64_t to)
{
	if (branches[n].from)
		expect_eq(from, (uintptr_t)branches[n].from, "source of branch %lu", n);
	if (branches[n].to)
		expect_eq(to, (uintptr_t)branches[n].to, "target of branch %lu", n);
}

GUEST_TEST_IF(has_lbr_stack, the_lbr_stack_has_the_branches_that_its_filter_admits)
{
	for (unsigned int bit = 2; bit <= 8; bit++) {
		uint64_t select = NO_KERNEL_BRANCHES | BIT(bit), top;

		wrmsr(MSR_LBR_SELECT, select);
		take_tour(DEBUGCTL_LBR);
		top = rdmsr(MSR_LBR_TOS);
		for (size_t n = ARRAY_SIZE(branches); n--;) {
			if (select & BIT(branches[n].select_bit))
				continue;
			expect_branch(n, rdmsr(MSR_LBR_FROM(top)) & LOW_BITS(48),
				      rdmsr(MSR_LBR_TO(top)));
			top = (top - 1) % lbr_depth();
		}
	}
}

GUEST_TEST_IF(has_lbr_stack, an_interrupt_freezes_the_lbr_stack_before_its_own_branch)
{
	for (int freezes = 0; freezes <= 1; freezes++) {
		pmu_clear();
		load_precise(0xc0, 4, 1000);
		store.pebs.threshold = BUFFER;
		wrmsr(MSR_LBR_SELECT, LOW_BITS(8) & ~LOW_BITS(2));
		wrmsr(MSR_LBR_TOS, 0);
		wrmsr(IA32_DEBUGCTL, DEBUGCTL_LBR | (freezes ? DEBUGCTL_FREEZE_LBRS : 0));
		run_in_user_mode(count_down, 10);
		wrmsr(IA32_DEBUGCTL, 0);
		/* Into ring 3; and then the NMI, its IRET and the SYSCALL. */
		expect_eq(rdmsr(MSR_LBR_TOS), freezes ? 1 : 4, "far branches");
		if (!freezes)
			expect_eq(rdmsr(MSR_LBR_FROM(2)), (uintptr_t)count_down_dec, "the NMI's");
	}
}

GUEST_TEST_IF(has_recording, bts_stores_each_taken_branch_of_its_rings)
{
	/* The way into ring 3 comes first, and the way out last. */
	const struct bts_record *records = (const struct bts_record *)BUFFER + 1;

	store.bts = ds_buffer_at(BUFFER, PAGE_SIZE);
	wrmsr(IA32_DS_AREA, (uintptr_t)&store);
	take_tour(DEBUGCTL_TR | DEBUGCTL_BTS | DEBUGCTL_BTS_OFF_OS);
	expect_eq(store.bts.index - BUFFER, (ARRAY_SIZE(branches) + 2) * sizeof(*records), "bytes");
	for (size_t n = 0; n < ARRAY_SIZE(branches); n++)
		expect_branch(n, records[n].from, records[n].to);
}

GUEST_TEST_IF(has_recording, bts_interrupts_at_its_threshold_with_no_skid)
{
	load_precise(0xc0, 1000, 1000);
	store.bts = ds_buffer_at(BUFFER, 5 * sizeof(struct bts_record));
	store.bts.threshold = store.bts.maximum;
	take_tour(DEBUGCTL_TR | DEBUGCTL_BTS | DEBUGCTL_BTS_OFF_OS | DEBUGCTL_BTINT);
	expect_eq(nmis, 1, "NMIs");
	expect_eq(nmi_address, (uintptr_t)tour_leaf, "the fifth branch's target");
	expect_eq(store.bts.index, store.bts.maximum, "index");
}
