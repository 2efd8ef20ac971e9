# SPDX-License-Identifier: MIT
# Kernels that test the fixes to QEMU. They need no PMU of ours, so they run on any QEMU.

$(call x86_kernel,qemu/x86/fixes,$(sort $(wildcard guest-tests/x86/races/*.c)) \
	guest-tests/x86/conformance/watchpoints.c \
	$(addprefix guest-tests/qemu/x86/,debug.c memory-map.c paging.c sse.c svm.c translation.c x87.c))
$(call x86_kernel,qemu/x86/power-off,guest-tests/qemu/x86/power-off.c)
$(foreach name,fixes second-cpu, \
	$(call powerpc_kernel,qemu/powerpc/$(name),guest-tests/qemu/powerpc/$(name).c))
