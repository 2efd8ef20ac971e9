# SPDX-License-Identifier: GPL-2.0-or-later
# scripts/build-qemu copies this directory into QEMU's tree as vpmu/, with libvpmu and its headers.

libvpmu = declare_dependency(
  include_directories: include_directories('include'),
  link_args: ['-L' + meson.current_source_dir() / 'lib', '-lvpmu-host', '-lvpmu',
              '-Wl,-rpath,$ORIGIN/../lib'])

specific_ss.add(libvpmu, files('tcg-count.c', 'tcg-gen.c', 'tcg-log.c', 'tcg-models.c',
                               'tcg-siblings.c', 'guest-pmu.c',
                               'monitor-object.c', 'pmu-meeting.c', 'pmu-migration.c',
                               'pmu-trace.c', 'crash-detector.c', 'tcg-code-writes.c',
                               'vcpu-report.c'))
specific_ss.add(cc.find_library('pfm'), files('events/code-names.c', 'events/library.c'))
specific_ss.add(files('virtio-files.c', 'files/attributes.c', 'files/chores.c',
                      'files/contents.c', 'files/leases.c', 'files/listing.c', 'files/locks.c', 'files/names.c',
                      'files/nodes.c', 'files/opening.c', 'files/record-locks.c',
                      'files/refresh.c', 'files/request.c', 'files/server.c', 'files/session.c',
                      'files/watches.c', 'files/zones.c'))
specific_ss.add(when: 'CONFIG_I386', if_true: files('kvm-failure.c', 'kvm-pmu.c', 'x86-apic.c',
                                                    'x86-cpu.c', 'x86-linear.c', 'x86-monitor.c',
                                                    'x86-recording.c', 'x86-tcg.c',
                                                    'x86-free-counters.c', 'x86-illegal.c'))
specific_ss.add(when: 'TARGET_PPC64', if_true: files('ppc-alert.c', 'ppc-cpu.c', 'ppc-monitor.c',
                                                     'ppc-tcg.c'))
