# SPDX-License-Identifier: MIT
# The kernels of `vpmu repro`: one for each .c file here. Documentation/repro.md describes them.

REPRO_CASES := $(basename $(notdir $(wildcard guest-tests/repro/*.c)))
REPRO_LAB := $(sort $(wildcard guest-tests/repro/lab/*.[cS]))
REPRO_KERNELS := $(REPRO_CASES:%=$(B)/share/vpmu/repro/%)

PRODUCT += $(REPRO_KERNELS)
$(foreach name,$(REPRO_CASES), \
	$(call x86_kernel,repro/$(name),guest-tests/repro/$(name).c $(REPRO_LAB)))

$(REPRO_KERNELS): $(B)/share/vpmu/repro/%: $(B)/guest-tests/repro/%
	$(call step,COPY)
	$(Q)install -m 644 $< $@
