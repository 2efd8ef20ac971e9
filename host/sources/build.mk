# SPDX-License-Identifier: MIT
# libvpmu-host: the KVM front end, the sources that count on the host, and the monitor.

MONITOR_SOURCES := $(wildcard host/monitor/*.c host/linux/*.c \
	$(patsubst %,host/arch/*/%.c,view unwind frame))
HOST_LIB_SOURCES := $(wildcard host/sources/*.c host/kvm/*.c) $(MONITOR_SOURCES)
HOST_LIB_FLAGS := -std=c11 -D_GNU_SOURCE -Iinclude -iquote host $(WARNINGS)

PRODUCT += $(LIBVPMU_HOST) $(LIBVPMU_HOST:.so=.a)
$(call tidy,$(HOST_LIB_SOURCES),$(HOST_LIB_FLAGS))

$(HOST_LIB_SOURCES:%.c=$(B)/obj/%.o): $(B)/obj/%.o: %.c
	$(call step,CC)
	$(Q)$(CC) $(HOST_LIB_FLAGS) $(CFLAGS) -fPIC -fno-semantic-interposition -MMD -MP -c -o $@ $<

$(LIBVPMU_HOST).0: $(HOST_LIB_SOURCES:%.c=$(B)/obj/%.o) vpmu/libvpmu.map $(LIBVPMU)
	$(call step,LD)
	$(Q)$(CC) $(LDFLAGS) -shared -Wl,-soname,$(@F),--version-script=vpmu/libvpmu.map,-z,defs \
		-o $@ $(filter %.o,$^) $(LIBVPMU_LIBS)

$(LIBVPMU_HOST): $(LIBVPMU_HOST).0
	$(Q)ln -sf $(<F) $@

$(LIBVPMU_HOST:.so=.a): $(HOST_LIB_SOURCES:%.c=$(B)/obj/%.o)

# Their tests, which run in the nested rig.
SOURCE_TESTS := $(wildcard host/tests/sources/test-*.c)
SOURCE_TEST_FLAGS := $(UNIT_FLAGS) -D_GNU_SOURCE -Wno-missing-prototypes

TEST_INPUTS += $(SOURCE_TESTS:host/%.c=$(B)/%)
$(call tidy,$(SOURCE_TESTS) host/tests/sources/tiny-vm.c,$(SOURCE_TEST_FLAGS))

$(B)/tests/sources/%: host/tests/sources/%.c $(wildcard host/tests/sources/*.h) \
		host/tests/sources/tiny-vm.c $(HARNESS) $(LIBVPMU_HOST)
	$(call step,CC)
	$(Q)$(CC) $(SOURCE_TEST_FLAGS) $(CFLAGS) -o $@ $(filter %.c,$^) $(LIBVPMU_HOST_LIBS) \
		-Wl,-rpath,'$$ORIGIN/../../lib'

TEST_INPUTS += $(addprefix $(B)/tests/sources/,host-facts strict-host.so)
$(call tidy,$(addprefix host/tests/sources/,host-facts.c strict-host.c),$(HOST_LIB_FLAGS))

$(B)/tests/sources/host-facts: host/tests/sources/host-facts.c \
		$(filter $(B)/obj/host/sources/%,$(HOST_LIB_SOURCES:%.c=$(B)/obj/%.o)) $(LIBVPMU:.so=.a)
	$(call step,CC)
	$(Q)$(CC) $(HOST_LIB_FLAGS) $(CFLAGS) -o $@ $^

$(B)/tests/sources/strict-host.so: host/tests/sources/strict-host.c
	$(call step,CC)
	$(Q)$(CC) $(HOST_LIB_FLAGS) $(CFLAGS) -fPIC -shared -o $@ $<
