# SPDX-License-Identifier: MIT
# The init of the guests that `vpmu run` starts. Static, as it runs before there are any files.

AGENT_SOURCES := $(wildcard host/agent/*.c)
AGENT_FLAGS := -std=c11 -D_GNU_SOURCE -iquote host $(WARNINGS)
AGENT := $(B)/share/vpmu/init

POWERPC_CROSS ?= powerpc64le-linux-gnu-
POWER_AGENT := $(B)/share/vpmu/ppc64el/init

PRODUCT += $(AGENT) $(POWER_AGENT)
$(call tidy,$(AGENT_SOURCES),$(AGENT_FLAGS))

$(B)/obj/host/agent/%.o: host/agent/%.c
	$(call step,CC)
	$(Q)$(CC) $(AGENT_FLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(AGENT): $(AGENT_SOURCES:%.c=$(B)/obj/%.o)
	$(call step,LD)
	$(Q)$(CC) $(LDFLAGS) -static -s -o $@ $^

# CFLAGS and LDFLAGS are for the host's compiler.
$(POWER_AGENT): $(wildcard host/agent/*.[ch]) host/files/protocol.h
	$(call step,CC)
	$(Q)$(POWERPC_CROSS)gcc $(AGENT_FLAGS) -O2 -static -s -o $@ $(AGENT_SOURCES)
