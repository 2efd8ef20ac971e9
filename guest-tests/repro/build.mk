# SPDX-License-Identifier: MIT
# The kernels of `vpmu repro`: one for each .c file here and in powerpc/. Documentation/drivers/repro.md
# describes them.

REPRO_X86 := $(basename $(notdir $(wildcard guest-tests/repro/*.c)))
REPRO_POWERPC := $(basename $(notdir $(wildcard guest-tests/repro/powerpc/*.c)))
REPRO_KERNELS := $(addprefix $(B)/share/vpmu/repro/,$(REPRO_X86) $(REPRO_POWERPC))
repro_lab = $(sort $(wildcard guest-tests/repro/lab/*.c guest-tests/repro/lab/$(1)/*.[cS]))

PRODUCT += $(REPRO_X86:%=$(B)/share/vpmu/repro/%)
EXTRAS += $(REPRO_POWERPC:%=$(B)/share/vpmu/repro/%)
$(foreach name,$(REPRO_X86), \
	$(call x86_kernel,repro/$(name),guest-tests/repro/$(name).c $(call repro_lab,x86)))
$(foreach name,$(REPRO_POWERPC),$(call powerpc_kernel,repro/$(name), \
	guest-tests/repro/powerpc/$(name).c $(call repro_lab,powerpc)))

$(REPRO_KERNELS): $(B)/share/vpmu/repro/%: $(B)/guest-tests/repro/%
	$(call step,COPY)
	$(Q)install -m 644 $< $@
