# SPDX-License-Identifier: GPL-2.0-or-later
# scripts/build-qemu copies this directory into QEMU's tree as vpmu/qemu/, with libvpmu and its
# headers beside it. It also has Meson enter each folder here that has a meson.build.

libvpmu = declare_dependency(
  include_directories: include_directories('..', '../include'),
  link_args: ['-L' + meson.project_source_root() / 'vpmu/lib', '-lvpmu-host', '-lvpmu',
              '-Wl,-rpath,$ORIGIN/../lib'])

specific_ss.add(libvpmu, cc.find_library('pfm'), files(
  'boot-end.c',
  'guest-pmu.c',
  'machine-hooks.c',
  'monitor-object.c',
  'pmu-exclusive.c',
  'pmu-lifecycle.c',
  'pmu-migration.c',
  'pmu-trace.c',
  'target.c',
  'vcpu-report.c',
  'virtio-files.c',
  'vm-pause.c',
  'warnings.c',
))
