# SPDX-License-Identifier: GPL-2.0-or-later

specific_ss.add(files(
  'counting.c',
  'events.c',
  'exec.c',
  'gen.c',
  'irq-context.c',
  'log.c',
  'models.c',
  'probes.c',
  'siblings.c',
  'totals.c',
  'unwind.c',
))
