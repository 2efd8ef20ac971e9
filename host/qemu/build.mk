# SPDX-License-Identifier: MIT
# The patched QEMU. One build also makes vpmu-qemu-ppc64.

QEMU := $(B)/bin/vpmu-qemu-x86_64

PRODUCT += $(QEMU)
PPC_GLUE := $(wildcard host/qemu/ppc-*.c)
glue_flags = -std=gnu11 -Iinclude -iquote host $(WARNINGS) -Wno-unused-parameter \
	$$(shell cat $(B)/obj/qemu/glue-flags-$(1))
$(call tidy,$(filter-out $(PPC_GLUE),$(wildcard host/qemu/*.c)),$(call glue_flags,x86_64))
$(call tidy,$(PPC_GLUE),$(call glue_flags,ppc64))

# The library is linked dynamically, so QEMU depends on its headers alone.
$(QEMU): $(wildcard host/qemu/*.[ch] host/qemu/meson.build host/qemu/patches/* include/vpmu/*) \
		$(wildcard host/events/code-names.[ch] host/events/library.[ch] host/files/*.[ch]) scripts/build-qemu | $(LIBVPMU) $(LIBVPMU_HOST)
	$(call step,QEMU)
	$(Q)scripts/build-qemu $(B)

# For the benchmarks. A copy of vpmu finds the QEMU that is beside it.
$(B)/unpatched/bin/vpmu: $(B)/bin/vpmu scripts/build-qemu
	$(call step,QEMU)
	$(Q)QEMU_UNPATCHED=1 QEMU_TARGETS=x86_64 scripts/build-qemu $(B)/unpatched
	$(Q)ln -sf ../lib ../share $(B)/unpatched
	$(Q)cp $< $@
