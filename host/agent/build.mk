# SPDX-License-Identifier: MIT
# The init of the guests that `vpmu run` starts. Static, as it runs before there are any files.

AGENT_SOURCES := $(wildcard host/agent/*.c)
AGENT_FLAGS := -std=c11 -D_GNU_SOURCE -iquote host $(WARNINGS)
AGENT := $(B)/share/vpmu/init
AGENT_OBJECTS := $(patsubst %.c,$(B)/obj/%.o,$(AGENT_SOURCES) host/arch/x86/agent.c)

POWERPC_CROSS ?= powerpc64le-linux-gnu-
POWER_AGENT := $(B)/share/vpmu/ppc64el/init

PRODUCT += $(AGENT)
EXTRAS += $(POWER_AGENT)
$(call tidy,$(AGENT_SOURCES) $(wildcard host/arch/*/agent.c),$(AGENT_FLAGS))

$(AGENT_OBJECTS): $(B)/obj/%.o: %.c
	$(call step,CC)
	$(Q)$(CC) $(AGENT_FLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(AGENT): $(AGENT_OBJECTS)
	$(call step,LD)
	$(Q)$(CC) $(LDFLAGS) -static -s -o $@ $^

# CFLAGS and LDFLAGS are for the host's compiler.
$(POWER_AGENT): $(wildcard host/agent/*.[ch]) host/arch/power/agent.c host/files/protocol.h
	$(call step,CC)
	$(Q)$(POWERPC_CROSS)gcc $(AGENT_FLAGS) -O2 -static -s -o $@ $(filter %.c,$^)
