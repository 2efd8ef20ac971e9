// SPDX-License-Identifier: MIT
/* The local APIC, through memory or through MSRs. */
#include "x86/apic.h"

#define BASE_X2APIC BIT(10)
#define BASE_ENABLED BIT(11)
#define SOFTWARE_ENABLED 0x100
#define LEVEL_ASSERT 0x4000
#define DIVIDE_BY_1 0xb
#define X2APIC_MSR(offset) (0x800 + (offset) / 16)

static volatile uint32_t *const registers = (volatile uint32_t *)APIC_BASE;

static bool in_x2apic_mode(void)
{
	return rdmsr(MSR_APIC_BASE) & BASE_X2APIC;
}

uint32_t apic_read(unsigned int offset)
{
	return in_x2apic_mode() ? rdmsr(X2APIC_MSR(offset)) : registers[offset / 4];
}

void apic_write(unsigned int offset, uint32_t value)
{
	if (in_x2apic_mode())
		wrmsr(X2APIC_MSR(offset), value);
	else
		registers[offset / 4] = value;
}

void apic_enable(enum apic_mode mode)
{
	uint64_t base = rdmsr(MSR_APIC_BASE) & ~(BASE_ENABLED | BASE_X2APIC);

	/* The only way from x2APIC to xAPIC leads through off. */
	if (in_x2apic_mode())
		wrmsr(MSR_APIC_BASE, base);
	wrmsr(MSR_APIC_BASE, base | BASE_ENABLED);
	if (mode == X2APIC)
		wrmsr(MSR_APIC_BASE, base | BASE_ENABLED | BASE_X2APIC);

	apic_write(APIC_SPURIOUS, SOFTWARE_ENABLED | 0xff);
	/* The firmware leaves the PC's timer ticking on this pin. */
	apic_write(APIC_LVT0, APIC_MASKED);
}

void apic_send(unsigned int apic_id, uint32_t command)
{
	if (in_x2apic_mode()) {
		wrmsr(X2APIC_MSR(APIC_ICR), (uint64_t)apic_id << 32 | LEVEL_ASSERT | command);
	} else {
		apic_write(APIC_ICR_HIGH, apic_id << 24);
		apic_write(APIC_ICR, LEVEL_ASSERT | command);
	}
}

void apic_set_timer(uint32_t lvt, uint32_t ticks)
{
	apic_write(APIC_TIMER_DIVIDE, DIVIDE_BY_1);
	apic_write(APIC_LVT_TIMER, lvt);
	apic_write(APIC_TIMER_START, ticks);
}
