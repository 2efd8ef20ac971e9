# SPDX-License-Identifier: MIT
# The patched QEMU.

QEMU_TARGETS ?= x86_64 ppc64
QEMU := $(B)/bin/vpmu-qemu-x86_64
QEMU_POWER := $(B)/bin/vpmu-qemu-ppc64

# First, so that the rest is compiled while QEMU is fetched and configured.
PRODUCT := $(QEMU) $(PRODUCT)
EXTRAS += $(filter $(QEMU_POWER),$(QEMU_TARGETS:%=$(B)/bin/vpmu-qemu-%))
glue_flags = -std=gnu11 -Iinclude -iquote host $(WARNINGS) -Wno-unused-parameter \
	$$(shell cat $(B)/obj/qemu/glue-flags-$(1))
# $(call tidy_glue,FOLDER,TARGET) checks a folder's files as they are compiled for QEMU's TARGET.
tidy_glue = $(call tidy,$(wildcard $(1)/*.c),$(call glue_flags,$(2)))
$(call tidy_glue,host/qemu,x86_64)
$(call tidy_glue,host/qemu/tcg,x86_64)
include $(wildcard host/qemu/*/build.mk)

# The library is linked dynamically, so QEMU depends on its headers and symbol versions alone.
$(QEMU) $(QEMU_POWER): $(B)/bin/vpmu-qemu-%: \
		$(wildcard host/qemu/*.[ch] host/qemu/meson.build host/qemu/*/*) \
		$(wildcard include/vpmu/*.h include/vpmu/*/*.h) vpmu/libvpmu.map \
		$(wildcard host/events/code-names.[ch] host/events/library.[ch] host/files/*.[ch]) \
		$(wildcard host/arch/*/decode/*.[ch] host/base/array.h host/base/read.[ch]) \
		scripts/build-qemu scripts/lib/common.sh | $(LIBVPMU) $(LIBVPMU_HOST)
	$(call step,QEMU)
	$(Q)scripts/build-qemu $(B) $*
