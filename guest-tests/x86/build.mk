# SPDX-License-Identifier: MIT
# The x86 test kernels.

$(call x86_kernel,x86/conformance,$(sort $(wildcard guest-tests/x86/conformance/*.[cS])))
$(foreach name,reset random-writes period-one sloppy-driver siblings shares netburst ending, \
	$(call x86_kernel,x86/$(name),guest-tests/x86/$(name).c))
$(call x86_kernel,x86/count-for-ever, \
	$(addprefix guest-tests/x86/,count-for-ever.c conformance/workloads.S))
$(call x86_kernel,x86/races,$(sort $(wildcard guest-tests/x86/races/*.c)))

# For the KVM front end. Cycles are enough for them, so any source will do.
$(call x86_kernel,x86/kvm/front-end,\
	$(addprefix guest-tests/x86/kvm/,front-end.c front-end-code.S debug-registers.c))
$(foreach name,ring-3 runaway ticker,$(call x86_kernel,x86/kvm/$(name),guest-tests/x86/kvm/$(name).c))
