// SPDX-License-Identifier: MIT
#include "lab/repro-cases.h"
#include "lab/repro-narrow.h"

#define PERFMON_LIST "the perfmon2-devel mailing list, December 2009"

const struct repro_case repro_cases[] = {
	{
		.name = "write-readback",
		.pmu = "core2",
		.symptom = "A counter's high bits read back as ff",
		.why = "A write to IA32_PMCx takes 32 bits and copies bit 31 into the rest of the\n"
		       "counter. That is the architecture, which lets a driver load -period. Keep the\n"
		       "count in software and load at most 31 bits, or use IA32_A_PMCx where it exists.",
		.reported_in = PERFMON_LIST,
	},
	{
		.name = "write-retry-hang",
		.pmu = "core2",
		.symptom = "A loop that writes a counter until it reads back never ends",
		.why = "The write is not lost but sign-extended, in the same way each time. Without a\n"
		       "bound the kernel spins, and nothing faults to say where. Bound such a loop,\n"
		       "report its failure, and write only values that the register can hold.",
		.reported_in = PERFMON_LIST,
	},
	{
		.name = "nmi-after-restore",
		.pmu = "core2",
		.symptom = "After a context switch, a task gets an NMI that nobody expects",
		.why = "No bit of a data register stops a counter, and here sign extension even puts the\n"
		       "cleared bit back. And a counter runs from the moment its control is written, on\n"
		       "whatever count the last task left. So stop it by its control, restore the data,\n"
		       "and only then restore the control.",
		.reported_in = PERFMON_LIST,
	},
	{
		.name = "ds-restore-order",
		.pmu = "skylake",
		.symptom =
			"After a context switch, a task's samples land in the last task's buffer",
		.why = "A PEBS counter stores its record wherever IA32_DS_AREA leads at that moment, and\n"
		       "takes its next period from there too. One that is restored close to its overflow\n"
		       "gets there within the switch. Restore IA32_DS_AREA first, and the counters after.",
		.reported_in = PERFMON_LIST,
	},
	{
		.name = "narrow-counter-storm",
		.pmu = "cell",
		.without_guest = repro_narrow_counters,
		.symptom = "The same count takes 65,536 times as many interrupts",
		.why = "Each of the Cell's four counters can be split into two of 16 bits, which makes\n"
		       "room for eight events. A 64-bit count needs an interrupt at every wrap, so the\n"
		       "total is the same but the CPU does little else. Count four events at a time.",
		.reported_in = "the perfmon mailing list, on Cell",
	},
	{
		.name = "fixed-sign-extend",
		.pmu = "skylake",
		.is_quirk = true,
		.symptom = "A fixed counter loses the high bits of a write",
		.why = "A hypervisor treated fixed counters like IA32_PMCx, and sign-extended the low\n"
		       "32 bits of each write. A fixed counter takes its whole width.",
		.reported_in = "Linux commit 2924b52117b2",
	},
	{
		.name = "no-full-width-alias",
		.pmu = "skylake",
		.is_quirk = true,
		.symptom = "Full-width writes are advertised, but raise #GP",
		.why = "A hypervisor showed the capability bit without providing IA32_A_PMCx. A driver\n"
		       "believes the bit, faults in its first test of a counter, and gives up the PMU.",
		.reported_in = "Xen commit 330c2e4e94",
	},
	{
		.name = "negative-write-storm",
		.pmu = "haswell",
		.is_quirk = true,
		.symptom = "After a write of -period, every event raises a PMI",
		.why = "A hypervisor kept the sign-extended value in 64 bits. Adding an event cut it to\n"
		       "the counter's width, and the drop looked like a wrap. The handler's reload is\n"
		       "negative too, so the storm never ends.",
		.reported_in = "Linux commit b29a2acd36dd",
	},
	{
		.name = "short-period-stuck",
		.pmu = "haswell",
		.is_quirk = true,
		.symptom = "With a period of 1, the status bit cannot be cleared",
		.why = "When event 0x01c0 is reloaded close to its overflow, the status bit comes\n"
		       "straight back, and a handler that loops until the status is clear never returns.\n"
		       "Give this event a period of at least 128, and bound the loop.",
		.reported_in = "Linux commit 25dfc9e357af; Intel errata HSW11 and HSW143",
	},
	{
		.name = "extra-count-on-pmi",
		.pmu = "skylake",
		.is_quirk = true,
		.symptom = "500 branches count as 501",
		.why = "A hypervisor wrote 1 to any counter that read 0 at a PMI, which adds an event\n"
		       "that never happened. rr, which replays a program by its branch count, tests for\n"
		       "this and refuses to run.",
		.reported_in = "Xen commit 75a92f551a",
	},
	{
		.name = "lvtpc-not-masked",
		.pmu = "skylake",
		.is_quirk = true,
		.symptom = "A second NMI arrives before the driver has unmasked LVTPC",
		.why = "An Intel CPU masks LVTPC as it delivers a PMI, and drivers rely on getting no\n"
		       "other until they unmask it. A hypervisor left it unmasked, so guests got NMIs\n"
		       "that they could not account for. AMD's CPUs do not mask it.",
		.reported_in = "Linux commit a16eb25b09c0",
	},
	{
		.name = "late-nmi",
		.pmu = "zen2",
		.is_quirk = true,
		.symptom = "An NMI finds that its overflow has been handled already",
		.why = "Each overflow sends an NMI of its own, some instructions later. The first finds\n"
		       "both counters wrapped and reloads both, which leaves the second nothing to do.\n"
		       "A driver must expect such an NMI after it has handled several counters.",
		.reported_in = "Linux commit 6d3edaae16c6",
	},
	{
		.name = "survives-reset",
		.pmu = "zen2",
		.is_quirk = true,
		.reboots = true,
		.symptom = "A counter is still running after a reset of the VM",
		.why = "A hypervisor left the PMU's registers out of its reset. The next kernel finds a\n"
		       "counter enabled, and concludes that the firmware is using it.",
		.reported_in = "QEMU commit 4c7f05232c",
	},
	{
		.name = "restore-as-guest-write",
		.pmu = "skylake",
		.is_quirk = true,
		.symptom = "Restoring a VM corrupts a count and loses an overflow",
		.why = "A hypervisor loaded saved registers as if the guest had written them: counters\n"
		       "were sign-extended from 32 bits, and the read-only status was not set. The host\n"
		       "needs a path of its own, which stores each value as it is.",
		.reported_in = "Linux commit afd80d85aefa",
	},
	{
		.name = "sibling-leak",
		.pmu = "haswell",
		.is_quirk = true,
		.has_sibling = true,
		.symptom = "A counter counts some of the loads of its SMT sibling",
		.why = "The events on memory operations lose counts to the sibling's counter of the same\n"
		       "number, whatever that one measures. Keep the sibling's slot unused while such an\n"
		       "event runs. That protects the sibling, but the lost counts stay lost.",
		.reported_in = "Intel errata BJ122, BV98 and HSD29",
	},
	{
		.name = "pmao-lost",
		.pmu = "power8",
		.is_quirk = true,
		.symptom = "A restored alert never interrupts, and the counters stay frozen",
		.why = "The interrupt is pending for as long as MMCR0[PMAO] is set, whoever set it, and\n"
		       "a context switch relies on that. POWER8E ignored a PMAO that mtspr wrote, so no\n"
		       "handler came to unfreeze the counters. Linux provokes a real alert instead.",
		.reported_in = "Linux commit c2e37a2626a7",
	},
	{
		.name = "fcece-cleared",
		.pmu = "power9",
		.is_quirk = true,
		.symptom = "An alert clears MMCR0[FCECE]",
		.why = "An emulator cleared FCECE as it set FC. Only software changes that bit, so a\n"
		       "handler that keeps the rest of MMCR0 finds that the next alert freezes nothing.",
		.reported_in = "QEMU commit 82ce3d5614b2",
	},
	{
		.name = "pmc-rollback",
		.pmu = "power8",
		.is_quirk = true,
		.symptom = "An alert's counter is no longer negative in the handler",
		.why = "POWER7 counted speculative events and took them back, even after their alert. The\n"
		       "handler finds no overflow, and a 32-bit difference comes out near 2^32. Treat a\n"
		       "counter within 256 of negative as overflowed, and a small step back as 0.",
		.reported_in = "Linux commit 0837e3242c73",
	},
	{ 0 },
};

const struct repro_case *find_repro_case(const char *name)
{
	for (const struct repro_case *bug = repro_cases; bug->name; bug++)
		if (g_str_equal(bug->name, name))
			return bug;
	return NULL;
}
