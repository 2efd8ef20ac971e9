# SPDX-License-Identifier: MIT
# The x86 test kernels.

$(call x86_kernel,x86/conformance,$(sort $(wildcard guest-tests/x86/conformance/*.[cS])))
$(foreach name,reset random-writes period-one sloppy-driver siblings, \
	$(call x86_kernel,x86/$(name),guest-tests/x86/$(name).c))
$(call x86_kernel,x86/count-for-ever, \
	$(addprefix guest-tests/x86/,count-for-ever.c conformance/workloads.S))
