# SPDX-License-Identifier: GPL-2.0-or-later

specific_ss.add(when: 'CONFIG_I386', if_true: [cc.find_library('Zydis'), files(
  'apic.c',
  'caches.c',
  'cpuid.c',
  'crash-detector.c',
  'free-counters.c',
  'illegal.c',
  'insn.c',
  'interrupts.c',
  'kvm-failure.c',
  'kvm.c',
  'page-cache.c',
  'memory.c',
  'monitor.c',
  'msr.c',
  'realize.c',
  'recording.c',
  'target.c',
)])
