// SPDX-License-Identifier: MIT
#include "program.h"

volatile struct alert alerts[MAX_ALERTS];
volatile unsigned int alert_count;

static void (*response)(void);

static unsigned int number_for(const struct alert *alert, unsigned int spr)
{
	return alert->is_branch ? USER_ALIAS(spr) : spr;
}

static void record(struct alert *alert)
{
	for_each_pmc(pmc)
		alert->pmc[pmc] = mfspr(number_for(alert, PMC(pmc)));
	alert->mmcr0 = mfspr(number_for(alert, MMCR0));
	alert->siar = mfspr(number_for(alert, SIAR));
	alert->sier = mfspr(number_for(alert, SIER));
	if (alert_count == MAX_ALERTS)
		bail_out("a storm of alerts, at %#lx", alert->return_address);
	alerts[alert_count++] = *alert;

	if (response) {
		response();
		return;
	}
	mtspr(number_for(alert, MMCR0), alert->mmcr0 & ~MMCR0_PMAO);
	mtspr(BESCRR, BESCR_PMEO);
}

static void record_interrupt(struct trap_frame *frame)
{
	record(&(struct alert){ .return_address = frame->srr0, .srr1 = frame->srr1 });
}

static void record_branch(void)
{
	record(&(struct alert){
		.is_branch = true,
		.return_address = mfspr(EBBRR),
		.bescr = mfspr(BESCR),
	});
}

void record_alerts(void (*respond)(void))
{
	alert_count = 0;
	response = respond;
	set_trap_handler(VECTOR_PERFORMANCE_MONITOR, record_interrupt);
	set_event_branch_handler(record_branch);
}
