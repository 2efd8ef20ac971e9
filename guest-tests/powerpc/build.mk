# SPDX-License-Identifier: MIT
# The POWER test kernels.

$(call powerpc_kernel,powerpc/conformance,$(sort $(wildcard guest-tests/powerpc/conformance/*.[cS])))
$(foreach name,reset random-writes give-up,$(call powerpc_kernel,powerpc/$(name),guest-tests/powerpc/$(name).c))
$(call powerpc_kernel,powerpc/shares,guest-tests/x86/shares.c)
