# SPDX-License-Identifier: MIT
# Programs that the tests and the demo run in Linux guests.

LINUX_OUT := $(B)/guest-tests/linux
LINUX_C_SOURCES := $(wildcard guest-tests/linux/*.c guest-tests/linux/tools/*.c)
LINUX_C_FLAGS := -std=gnu11 $(WARNINGS)
LINUX_C_PROGRAMS := $(LINUX_C_SOURCES:%.c=$(B)/%)
LINUX_COUNTED := $(patsubst %.S,$(B)/%,$(wildcard guest-tests/linux/counted/*.S))
POWERPC_COUNTED := $(patsubst %.S,$(B)/%,$(wildcard guest-tests/linux/counted/powerpc/*.S))
LINUX_LOCKUPS := $(foreach series,6.1 6.12,$(foreach filler,nop pause, \
	$(LINUX_OUT)/$(series)/lockup-$(filler).ko))

DEMO_INPUTS += $(LINUX_OUT)/demo
TEST_INPUTS += $(LINUX_C_PROGRAMS) $(LINUX_COUNTED) $(POWERPC_COUNTED) $(LINUX_LOCKUPS)
$(call tidy,$(LINUX_C_SOURCES),$(LINUX_C_FLAGS))

# Without inlining, so that a profile shows each function.
$(LINUX_C_PROGRAMS): $(B)/%: %.c
	$(call step,CC)
	$(Q)$(CC) $(LINUX_C_FLAGS) -O1 -g -fno-inline -o $@ $< $(LINUX_LIBS)

$(LINUX_OUT)/tools/papi: LINUX_LIBS := -lpapi
# The C library's start-up would add misses of its own.
$(LINUX_OUT)/tools/misses $(LINUX_OUT)/tools/misses-powerpc: \
	LINUX_LIBS := -static -nostartfiles -Wl,--entry=main

TEST_INPUTS += $(LINUX_OUT)/tools/misses-powerpc
$(LINUX_OUT)/tools/misses-powerpc: guest-tests/linux/tools/misses.c
	$(call step,CC)
	$(Q)$(POWERPC_CROSS)gcc $(LINUX_C_FLAGS) -O1 -fno-inline -o $@ $< $(LINUX_LIBS)

$(LINUX_COUNTED): $(B)/%: %.S $(wildcard guest-tests/linux/counted/*.h)
	$(call step,AS)
	$(Q)$(CC) -nostdlib -static -o $@ $<

$(POWERPC_COUNTED): $(B)/%: %.S guest-tests/linux/counted/totals.h guest-tests/linux/counted/powerpc/program.h
	$(call step,AS)
	$(Q)$(POWERPC_CROSS)gcc -nostdlib -static -o $@ $<

# For profiles: as distributions build, without frame pointers.
PROFILED_FLAGS := $(LINUX_C_FLAGS) -O2 -fomit-frame-pointer -fPIC -iquote guest-tests/lib
PROFILED := $(LINUX_OUT)/profiled

$(call tidy,$(wildcard guest-tests/linux/profiled/*.c),$(PROFILED_FLAGS))
# The tests build some of them themselves, with many compilers and flags.
$(call tidy,$(wildcard guest-tests/linux/profiled/*.cc),-std=c++17 -Wall -Wextra -Werror)

$(call tidy,$(wildcard guest-tests/linux/scoped/*.c guest-tests/linux/gated/*.c), \
	$(LINUX_C_FLAGS) -Iinclude)
$(call tidy,$(wildcard guest-tests/linux/scoped/*.cc guest-tests/linux/gated/*.cc \
	guest-tests/linux/gated/*/*.cc),-std=c++17 -Wall -Wextra -Werror -Iinclude)

# $(call profiled_rules,DIRECTORY,COMPILER)
define profiled_rules
TEST_INPUTS += $(1)/shares $(1)/deep $(1)/rally

$(1)/libquarter.so: guest-tests/linux/profiled/quarter.c guest-tests/lib/shares.h
	$$(call step,CC)
	$(Q)$(2) $(PROFILED_FLAGS) -shared -o $$@ $$<

$(1)/shares: guest-tests/linux/profiled/shares.c $(1)/libquarter.so
	$$(call step,CC)
	$(Q)$(2) $(PROFILED_FLAGS) -pie -o $$@ $$< -L$(1) -lquarter -Wl,-rpath,'$$$$ORIGIN'

$(1)/deep $(1)/rally: $(1)/%: guest-tests/linux/profiled/%.c guest-tests/lib/shares.h
	$$(call step,CC)
	$(Q)$(2) $(PROFILED_FLAGS) -pie -pthread -o $$@ $$<
endef

$(eval $(call profiled_rules,$(PROFILED),$(CC)))
$(eval $(call profiled_rules,$(PROFILED)-powerpc,$(POWERPC_CROSS)gcc))

PATTERNS := guest-tests/linux/modelled/patterns
TEST_INPUTS += $(B)/$(PATTERNS) $(B)/$(PATTERNS)-powerpc
$(call tidy,$(PATTERNS).c,$(LINUX_C_FLAGS))

$(B)/$(PATTERNS) $(B)/$(PATTERNS)-powerpc: $(PATTERNS).c
	$(call step,CC)
	$(Q)$(if $(filter %-powerpc,$@),$(POWERPC_CROSS)gcc,$(CC)) $(LINUX_C_FLAGS) -O1 -static -o $@ $<

$(LINUX_OUT)/lockup-nop.o $(LINUX_OUT)/lockup-pause.o: $(LINUX_OUT)/lockup-%.o: guest-tests/linux/lockup.S
	$(call step,AS)
	$(Q)$(CC) -DFILLER=$* -c -o $@ $<

# Linux loads only modules that describe themselves as its own build would. Linking our
# init_module over that of Debian's msr module gets such a description with no kernel headers.
define link_lockup
$(call step,LD)
$(Q)xz -dcf $(dir $(word 2,$^))lib/modules/*/kernel/arch/x86/kernel/msr.ko* >$@.msr
$(Q)$(LD) -r --allow-multiple-definition -o $@ $< $@.msr
$(Q)rm $@.msr
endef

$(LINUX_OUT)/%/lockup-nop.ko: $(LINUX_OUT)/lockup-nop.o $(B)/share/vpmu/kernels/%/release
	$(link_lockup)

$(LINUX_OUT)/%/lockup-pause.ko: $(LINUX_OUT)/lockup-pause.o $(B)/share/vpmu/kernels/%/release
	$(link_lockup)

include guest-tests/linux/files/rules.mk
