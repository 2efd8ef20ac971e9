# SPDX-License-Identifier: MIT
# The patched QEMU. One build also makes vpmu-qemu-ppc64.

QEMU := $(B)/bin/vpmu-qemu-x86_64

PRODUCT += $(QEMU)
PPC_GLUE := $(wildcard host/qemu/ppc-*.c)
glue_flags = -std=gnu11 -Iinclude $(WARNINGS) -Wno-unused-parameter \
	$$(shell cat $(B)/obj/qemu/glue-flags-$(1))
$(call tidy,$(filter-out $(PPC_GLUE),$(wildcard host/qemu/*.c)),$(call glue_flags,x86_64))
$(call tidy,$(PPC_GLUE),$(call glue_flags,ppc64))

# The library is linked dynamically, so QEMU depends on its headers alone.
$(QEMU): $(wildcard host/qemu/*.[ch] host/qemu/meson.build host/qemu/patches/* include/vpmu/*) \
		scripts/build-qemu | $(LIBVPMU) $(LIBVPMU_HOST)
	$(call step,QEMU)
	$(Q)scripts/build-qemu $(B)
