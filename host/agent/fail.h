/* SPDX-License-Identifier: MIT */
/* These tell the host why init gives up, and stop the guest. */
#ifndef AGENT_FAIL_H
#define AGENT_FAIL_H

#define KERNEL_ADVICE \
	"it needs virtio_pci, virtio_console, virtiofs and overlay, built in or in lib/modules/RELEASE beside it"

_Noreturn void fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Fails with "cannot WHAT in the guest", and errno, if @result is negative. Else returns it. */
int must(long result, const char *what, ...) __attribute__((format(printf, 2, 3)));

#endif
