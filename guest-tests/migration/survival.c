// SPDX-License-Identifier: MIT
/*
 * What must outlast a migration. The host moves the machine to a new QEMU at each pause. Needs two
 * CPUs. skid=N says how late QEMU was told to deliver interrupts.
 */
#include "sled.h"
#include "test.h"
#include "x86/apic.h"
#include "x86/debug-store.h"
#include "x86/trap.h"

#define VECTOR_PMI 0x40
#define MAX_REGISTERS 40
#define NAP_NANOSECONDS 200000000

/* Cost model 1. Other instructions in the sled take one cycle. */
#define WRMSR_CYCLES 100
#define OUT_CYCLES 100

static struct counter watched;
static volatile uint64_t pmi_count, pmi_address;

static void record_pmi(struct trap_frame *frame)
{
	pmi_count++;
	pmi_address = frame->rip;
	if (frame->vector != VECTOR_NMI)
		apic_write(APIC_EOI, 0);
}

static void start_afresh(void)
{
	pmu_clear();
	watched = counter_of(0, INSTRUCTIONS);
	pmi_count = 0;
	set_trap_handler(VECTOR_NMI, record_pmi);
	set_trap_handler(VECTOR_PMI, record_pmi);
}

static void hop(void)
{
	announce_pause();
	pause_machine();
}

static void hop_in_sled(uint32_t control_msr, uint64_t value)
{
	announce_pause();
	run_sled(control_msr, value);
}

struct registers {
	unsigned int cpu, count;
	uint32_t lvtpc;
	struct {
		uint32_t msr;
		uint64_t value;
	} msrs[MAX_REGISTERS];
};

static struct registers first_cpu = { .cpu = 0 }, second_cpu = { .cpu = 1 };

static void remember(struct registers *registers, uint32_t msr)
{
	uint64_t value = rdmsr(msr);

	expect_between(value, 1, UINT64_MAX, "MSR %#x before the hop", msr);
	registers->msrs[registers->count].msr = msr;
	registers->msrs[registers->count++].value = value;
}

/* Leaves it with its status bit set, and a value that no sign-extending write could restore. */
static void use_counter(const struct counter *counter, unsigned int salt)
{
	counter_write(counter, -1);
	counter_start(counter, SELECT_OS);
	while (counter_read(counter) == counter_mask())
		cpu_relax();
	counter_write(counter, INT32_MAX);
	while (counter_read(counter) == INT32_MAX)
		cpu_relax();
	counter_stop(counter);

	if (counter->is_fixed || is_amd())
		counter_write(counter, (int64_t)(0xa5a5a5a5a500 + salt));
	else if (model->full_width_alias)
		wrmsr(IA32_A_PMC(counter->index), 0xa5a5a5a5a500 + salt);
}

static void use_msr(struct registers *registers, uint32_t msr, uint64_t value)
{
	wrmsr(msr, value + registers->cpu);
	remember(registers, msr);
}

static void use_recording_registers(struct registers *registers)
{
	use_msr(registers, IA32_DS_AREA, 1);
	use_msr(registers, IA32_PEBS_ENABLE, 2);
	use_msr(registers, MSR_PEBS_LD_LAT, 3);
	if (has_adaptive_pebs())
		use_msr(registers, MSR_PEBS_DATA_CFG, 4);
	if (!has_lbr_stack())
		return;
	use_msr(registers, MSR_LBR_SELECT, 5);
	use_msr(registers, MSR_LBR_TOS, 6);
	use_msr(registers, MSR_LBR_FROM(0), 7);
	use_msr(registers, MSR_LBR_TO(lbr_depth() - 1), 8);
}

/* Nothing here runs in ring 3, so the counters are on and yet stand still. */
static void use_registers(struct registers *registers)
{
	pmu_clear();
	for (unsigned int n = 0; n < counter_count(); n++) {
		struct counter counter = nth_counter(n);

		use_counter(&counter, 2 * n + registers->cpu);
		counter_start(&counter, SELECT_USR | ((n + registers->cpu) % 2 ? SELECT_INT : 0));
		remember(registers, counter.value_msr);
	}
	for (unsigned int n = 0; n < counter_count(); n++)
		remember(registers, nth_counter(n).control_msr);
	if (has_global_control()) {
		wrmsr(global_control_msr(), global_counter_bits() & ~BIT(registers->cpu));
		wrmsr(status_clear_msr(), BIT(!registers->cpu));
		remember(registers, global_control_msr());
		remember(registers, global_status_msr());
	}
	if (is_intel()) {
		wrmsr(IA32_DEBUGCTL, DEBUGCTL_FREEZE_COUNTERS | DEBUGCTL_FREEZE_LBRS);
		remember(registers, IA32_DEBUGCTL);
	}
	if (has_intel_v4())
		remember(registers, IA32_GLOBAL_INUSE);
	if (has_recording())
		use_recording_registers(registers);
	registers->lvtpc = registers->cpu ? APIC_NMI : VECTOR_PMI;
	apic_write(APIC_LVTPC, registers->lvtpc);
}

static void check_registers(const struct registers *registers)
{
	for (unsigned int i = 0; i < registers->count; i++)
		expect_eq(rdmsr(registers->msrs[i].msr), registers->msrs[i].value,
			  "MSR %#x of CPU %u", registers->msrs[i].msr, registers->cpu);
	expect_eq(apic_read(APIC_LVTPC), registers->lvtpc, "LVTPC of CPU %u", registers->cpu);
}

static void use_second_cpus_registers(void)
{
	use_registers(&second_cpu);
}

static void check_second_cpus_registers(void)
{
	check_registers(&second_cpu);
}

GUEST_TEST(every_register_of_both_cpus_survives)
{
	use_registers(&first_cpu);
	second_cpu_run(use_second_cpus_registers);
	hop();
	check_registers(&first_cpu);
	second_cpu_run(check_second_cpus_registers);
}

static uint64_t return_argument(uint64_t argument)
{
	return argument;
}

GUEST_TEST_IF(has_lbr_stack, pebs_and_the_lbr_stack_go_on_recording)
{
	static volatile struct debug_store store;
	static union {
		struct pebs_record fixed;
		struct adaptive_record adaptive;
	} record;
	const uint64_t only_far_branches = 0xfc;

	store.pebs = ds_buffer_at((uintptr_t)&record, sizeof(record));
	wrmsr(IA32_DS_AREA, (uintptr_t)&store);
	wrmsr(IA32_PMC(0), -2);
	wrmsr(IA32_PEBS_ENABLE, BIT(0));
	wrmsr(IA32_PERFEVTSEL(0), 0xc0 | SELECT_USR | SELECT_ENABLE);
	wrmsr(MSR_LBR_SELECT, only_far_branches | BIT(0));
	wrmsr(MSR_LBR_TOS, 0);
	wrmsr(IA32_DEBUGCTL, DEBUGCTL_LBR);
	hop();
	run_in_user_mode(return_argument, 0);
	expect_eq(has_adaptive_pebs() ? record.adaptive.cause : record.fixed.cause,
		  (uintptr_t)return_argument, "the instruction after ring 3's CALL");
	expect_eq(rdmsr(MSR_LBR_TOS), 1, "branches into ring 3");
}

GUEST_TEST(a_running_counter_neither_loses_nor_gains)
{
	struct counter cycles = counter_of(1, CYCLES);

	hop_in_sled(cycles.control_msr, counter_control(&cycles, SELECT_OS));
	expect_eq(counter_read(&cycles), SLED_INSTRUCTIONS - 2 + WRMSR_CYCLES + OUT_CYCLES,
		  "cycles");
}

/* The interrupt is to come straight after that step of the sled. */
static void check_arrival(unsigned int step, uint32_t lvtpc)
{
	int64_t period = SLED_LEAD + step - (int64_t)option_number("skid", 0);

	start_afresh();
	apic_write(APIC_LVTPC, lvtpc);
	counter_write(&watched, -period);
	enable_interrupts();
	hop_in_sled(watched.control_msr, counter_control(&watched, SELECT_OS | SELECT_INT));
	disable_interrupts();

	expect_eq(pmi_count, 1, "PMIs due after step %u, LVTPC %#x", step, lvtpc);
	expect_eq(pmi_address - (uintptr_t)sled, step, "steps before the PMI, LVTPC %#x", lvtpc);
	if (has_global_control())
		expect_eq(rdmsr(global_status_msr()), watched.global_bit, "status");
}

/* With a skid above 10, each overflow precedes the hop, and the interrupt is on its way. */
GUEST_TEST(an_interrupt_arrives_at_the_calculated_instruction)
{
	check_arrival(PAUSE_STEP, APIC_NMI);
	check_arrival(PAUSE_STEP, VECTOR_PMI);
	check_arrival(PAUSE_STEP + 1, APIC_NMI);
	check_arrival(PAUSE_STEP + 10, APIC_NMI);
}

/* Overflows, hops, and finds that the interrupt is still held back. */
static void hop_with_pmi_held_back(void)
{
	counter_write(&watched, -1);
	hop_in_sled(watched.control_msr, counter_control(&watched, SELECT_OS | SELECT_INT));
	expect_eq(counter_read(&watched), SLED_INSTRUCTIONS - 1, "the counter");
	expect_eq(pmi_count, 0, "PMIs while they are blocked");
	expect_eq(apic_read(APIC_LVTPC) & APIC_MASKED, is_intel() ? APIC_MASKED : 0, "LVTPC mask");
}

static volatile bool first_nmi_handled;

static void hop_in_nmi_handler(struct trap_frame *frame)
{
	(void)frame;
	set_trap_handler(VECTOR_NMI, record_pmi);
	hop_with_pmi_held_back();
	first_nmi_handled = true;
}

GUEST_TEST(an_nmi_latched_behind_another_survives)
{
	set_trap_handler(VECTOR_NMI, hop_in_nmi_handler);
	apic_send(0, APIC_NMI);
	while (!first_nmi_handled)
		cpu_relax();
	expect_eq(pmi_count, 1, "PMIs after the IRET");
}

GUEST_TEST(a_vector_held_back_by_the_interrupt_flag_survives)
{
	apic_write(APIC_LVTPC, VECTOR_PMI);
	hop_with_pmi_held_back();
	enable_interrupts();
	disable_interrupts();
	expect_eq(pmi_count, 1, "PMIs after the STI");
}

static bool has_reference_cycles(void)
{
	return find_event(REFERENCE_CYCLES);
}

struct reading {
	uint64_t tsc_before, count, tsc_after;
};

static struct reading second_cpus_reading;

static struct reading read_reference_cycles(void)
{
	struct reading reading = { .tsc_before = rdtsc() };

	reading.count = counter_read(&watched);
	reading.tsc_after = rdtsc();
	return reading;
}

static void start_reference_cycles(void)
{
	pmu_clear();
	counter_start(&watched, SELECT_OS);
}

static void read_on_second_cpu(void)
{
	second_cpus_reading = read_reference_cycles();
}

/* The TSC stands still while the machine does, so it tells how long the guest has run. */
GUEST_TEST_IF(has_reference_cycles, reference_cycles_keep_step_with_the_tsc)
{
	struct reading before, after;

	watched = counter_of(0, REFERENCE_CYCLES);
	start_reference_cycles();
	before = read_reference_cycles();
	hop();
	after = read_reference_cycles();
	expect_between(after.count - before.count, after.tsc_before - before.tsc_after,
		       after.tsc_after - before.tsc_before, "reference cycles");
}

/* Returns how many ticks of the TSC it took. */
static uint64_t nap(void)
{
	uint64_t start = rdtsc();

	apic_set_timer(VECTOR_PMI, NAP_NANOSECONDS);
	halt_until_interrupt();
	return rdtsc() - start;
}

GUEST_TEST_IF(has_reference_cycles, a_cpu_that_arrives_halted_counts_no_reference_cycles)
{
	uint64_t halted, elapsed;
	struct reading before;

	watched = counter_of(0, REFERENCE_CYCLES);
	second_cpu_run(start_reference_cycles);
	second_cpu_run(read_on_second_cpu);
	before = second_cpus_reading;
	hop();
	halted = nap();
	second_cpu_run(read_on_second_cpu);

	/* Nothing tells just when the second CPU halted, so insist on only half of the nap. */
	elapsed = second_cpus_reading.tsc_after - before.tsc_before;
	expect_between(second_cpus_reading.count - before.count, 1, elapsed - halted / 2,
		       "reference cycles");
}

int main(void)
{
	int status;

	choose_model();
	second_cpu_boot();
	status = run_tests(start_afresh);
	printf("# finished\n");
	return status;
}
