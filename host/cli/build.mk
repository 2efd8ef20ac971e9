# SPDX-License-Identifier: MIT
# The vpmu command, and the kernels that it runs.

KERNELS := $(B)/share/vpmu/kernels
PRODUCT += $(KERNELS)/6.1/release $(KERNELS)/6.12/release

$(KERNELS)/%/release: scripts/fetch-kernel
	$(call step,KERNEL)
	$(Q)scripts/fetch-kernel $* $(@D)
