# SPDX-License-Identifier: GPL-2.0-or-later

specific_ss.add(files(
  'block.c',
  'choice.c',
  'clock.c',
  'core-model.c',
  'counting.c',
  'events.c',
  'exec.c',
  'frame.c',
  'gen.c',
  'irq-context.c',
  'log-queue.c',
  'log.c',
  'models.c',
  'plain-models.c',
  'probes.c',
  'shape.c',
  'siblings.c',
  'totals.c',
  'unwind.c',
  'visits.c',
))
