# SPDX-License-Identifier: MIT
# The library for bare-metal test kernels. Documentation/contributing/test-kernels.md describes it.

# Not CFLAGS: a sanitizer or a hardening option there has no run-time support here.
KERNEL_FLAGS := -std=gnu11 -O2 -g -ffreestanding -fno-pie -fno-stack-protector \
	-fno-asynchronous-unwind-tables -Iguest-tests/lib $(WARNINGS)
X86_KERNEL_FLAGS := $(KERNEL_FLAGS) -mno-red-zone -mgeneral-regs-only -fcf-protection=none
X86_KERNEL_LIB := $(wildcard guest-tests/lib/*.c guest-tests/lib/x86/*.[cS])
X86_KERNEL_SCRIPT := guest-tests/lib/x86/kernel.ld
X86_KERNEL_OBJ := $(B)/obj/x86-kernel

$(call tidy,$(filter %.c,$(X86_KERNEL_LIB)),$(X86_KERNEL_FLAGS))

# -fno-toplevel-reorder keeps a file's tests in the order in which they are written.
$(X86_KERNEL_OBJ)/%.o: guest-tests/%
	$(call step,CC)
	$(Q)$(CC) $(X86_KERNEL_FLAGS) -fno-toplevel-reorder -MMD -MP -c -o $@ $<

# Multiboot loaders take only 32-bit ELF files. The 64-bit one is kept for debuggers.
define x86_kernel_rules
TEST_INPUTS += $(B)/guest-tests/$(1)
$(B)/guest-tests/$(1): $(patsubst guest-tests/%,$(X86_KERNEL_OBJ)/%.o,$(X86_KERNEL_LIB) $(2)) \
		$(X86_KERNEL_SCRIPT)
	$$(call step,LD)
	$(Q)$(LD) -T $(X86_KERNEL_SCRIPT) -z noexecstack -o $$@.elf $$(filter %.o,$$^)
	$(Q)objcopy --strip-debug -O elf32-i386 $$@.elf $$@
endef

# $(call x86_kernel,DIR/NAME,SOURCES) builds $(B)/guest-tests/DIR/NAME from .c and .S files.
x86_kernel = $(eval $(call x86_kernel_rules,$(1),$(2)))$(call tidy,$(filter-out \
	$(TIDY:tidy/%=%),$(filter %.c,$(2))),$(X86_KERNEL_FLAGS))

POWERPC_CROSS ?= powerpc64le-linux-gnu-
POWERPC_KERNEL_FLAGS := $(KERNEL_FLAGS) -mcpu=power8 -msoft-float -mno-altivec -mno-vsx
POWERPC_KERNEL_LIB := $(wildcard guest-tests/lib/*.c guest-tests/lib/powerpc/*.[cS])
POWERPC_KERNEL_SCRIPT := guest-tests/lib/powerpc/kernel.ld
POWERPC_KERNEL_OBJ := $(B)/obj/powerpc-kernel

$(POWERPC_KERNEL_OBJ)/%.o: guest-tests/%
	$(call step,CC)
	$(Q)$(POWERPC_CROSS)gcc $(POWERPC_KERNEL_FLAGS) -fno-toplevel-reorder -MMD -MP -c -o $@ $<

define powerpc_kernel_rules
TEST_INPUTS += $(B)/guest-tests/$(1)
$(B)/guest-tests/$(1): $(patsubst guest-tests/%,$(POWERPC_KERNEL_OBJ)/%.o,$(POWERPC_KERNEL_LIB) $(2)) \
		$(POWERPC_KERNEL_SCRIPT)
	$$(call step,LD)
	$(Q)$(POWERPC_CROSS)ld -T $(POWERPC_KERNEL_SCRIPT) -z noexecstack -z max-page-size=4096 \
		-o $$@ $$(filter %.o,$$^)
endef

# As x86_kernel. The result is an ELF file for pseries.
powerpc_kernel = $(eval $(call powerpc_kernel_rules,$(1),$(2)))$(call tidy,$(filter-out \
	$(TIDY:tidy/%=%),$(filter %.c,$(POWERPC_KERNEL_LIB) $(2))), \
	--target=powerpc64le-linux-gnu $(POWERPC_KERNEL_FLAGS))
