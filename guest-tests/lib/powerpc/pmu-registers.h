/* SPDX-License-Identifier: MIT */
/* The Book3S PMU's registers. For C and assembly. */
#ifndef LIB_POWERPC_PMU_REGISTERS_H
#define LIB_POWERPC_PMU_REGISTERS_H

#define SIER2 752
#define SIER3 753
#define MMCR3 754
#define SIER 784
#define MMCR2 785
#define MMCRA 786
#define PMC(n) (786 + (n)) /* from 1 */
#define MMCR0 795
#define SIAR 796
#define SDAR 797
#define MMCR1 798
#define USER_ALIAS(spr) ((spr)-16)

#define PMC_COUNT 6
#define PMC_NEGATIVE 0x80000000UL

#define CTRL_READ 136
#define CTRL_WRITE 152
#define CTRL_RUN 0x1

#define MMCR0_FC 0x80000000UL
#define MMCR0_FCS 0x40000000UL
#define MMCR0_FCP 0x20000000UL
#define MMCR0_FCM1 0x10000000UL
#define MMCR0_FCM0 0x08000000UL
#define MMCR0_PMAE 0x04000000UL
#define MMCR0_FCECE 0x02000000UL
#define MMCR0_EBE 0x00100000UL
#define MMCR0_PMCC(value) ((value)*0x40000UL)
#define MMCR0_PMC1CE 0x8000UL
#define MMCR0_PMCJCE 0x4000UL
#define MMCR0_TRIGGER 0x2000UL
#define MMCR0_PMCCEXT 0x200UL
#define MMCR0_C56RUN 0x100UL
#define MMCR0_PMAO 0x80UL
#define MMCR0_FC14 0x20UL
#define MMCR0_FC56 0x10UL
#define MMCR0_FCWAIT 0x2UL
#define MMCR0_FCH 0x1UL

/* Each counter has nine bits, PMC1 the highest. */
#define MMCR2_FIELD(n, bits) ((bits) << (64 - 9 * (n)))
#define MMCR2_FCS 0x100UL
#define MMCR2_FCP 0x80UL
#define MMCR2_FCM1 0x20UL
#define MMCR2_FCM0 0x10UL
#define MMCR2_FCWAIT 0x8UL
#define MMCR2_FCH 0x4UL

#define SIER_PROBLEM_STATE 0x2000000UL
#define SIER_HYPERVISOR 0x1000000UL
#define SIER_SIAR_VALID 0x400000UL
#define SIER_SDAR_VALID 0x200000UL

#define BESCRS 800
#define BESCRSU 801
#define BESCRR 802
#define BESCRRU 803
#define EBBHR 804
#define EBBRR 805
#define BESCR 806
#define BESCR_GE 0x8000000000000000UL
#define BESCR_PME 0x100000000UL
#define BESCR_PMEO 0x1UL

#define FSCR_CAUSE_PMU 3
#define FSCR_CAUSE_EBB 7

#endif
