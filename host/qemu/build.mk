# SPDX-License-Identifier: MIT
# The patched QEMU. One build also makes vpmu-qemu-ppc64.

QEMU := $(B)/bin/vpmu-qemu-x86_64

PRODUCT += $(QEMU)
glue_flags = -std=gnu11 -Iinclude -iquote host $(WARNINGS) -Wno-unused-parameter \
	$$(shell cat $(B)/obj/qemu/glue-flags-$(1))
# $(call tidy_glue,FOLDER,TARGET) checks a folder's files as they are compiled for QEMU's TARGET.
tidy_glue = $(call tidy,$(wildcard $(1)/*.c),$(call glue_flags,$(2)))
$(call tidy_glue,host/qemu,x86_64)
$(call tidy_glue,host/qemu/tcg,x86_64)
include $(wildcard host/qemu/*/build.mk)

# The library is linked dynamically, so QEMU depends on its headers and symbol versions alone.
$(QEMU): $(wildcard host/qemu/*.[ch] host/qemu/meson.build host/qemu/*/*) \
		$(wildcard include/vpmu/*.h include/vpmu/*/*.h) vpmu/libvpmu.map \
		$(wildcard host/events/code-names.[ch] host/events/library.[ch] host/files/*.[ch]) \
		$(wildcard host/arch/*/decode/*.[ch] host/base/read.[ch]) \
		scripts/build-qemu scripts/lib/common.sh | $(LIBVPMU) $(LIBVPMU_HOST)
	$(call step,QEMU)
	$(Q)scripts/build-qemu $(B)
