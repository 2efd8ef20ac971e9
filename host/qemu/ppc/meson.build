# SPDX-License-Identifier: GPL-2.0-or-later

specific_ss.add(when: 'TARGET_PPC64', if_true: files(
  'alert.c',
  'insn.c',
  'interrupts.c',
  'monitor.c',
  'realize.c',
  'spr.c',
  'target.c',
))
