# SPDX-License-Identifier: MIT
# The programs of `make bench-accuracy`, which the tests do not need.

ACCURACY_OUT := $(B)/guest-tests/accuracy
ACCURACY_SOURCES := $(wildcard guest-tests/accuracy/*.c guest-tests/accuracy/held-out/*.c)
ACCURACY_HEADERS := $(wildcard guest-tests/accuracy/*.h guest-tests/accuracy/held-out/*.h)
ACCURACY_OBJECTS := $(ACCURACY_SOURCES:%.c=$(B)/%.o)
# Not CFLAGS: the flags are part of the benchmark.
ACCURACY_TARGET := -O2 -march=x86-64-v3
ACCURACY_C_FLAGS := -std=gnu11 $(WARNINGS) $(ACCURACY_TARGET)
ACCURACY_CXX_FLAGS := -std=gnu++17 -Wall -Wextra -Werror $(ACCURACY_TARGET)

ACCURACY_INPUTS := $(addprefix $(ACCURACY_OUT)/,programs containers structures.i)
$(call tidy,$(ACCURACY_SOURCES),$(ACCURACY_C_FLAGS))
$(call tidy,guest-tests/accuracy/containers.cc,$(ACCURACY_CXX_FLAGS))

$(ACCURACY_OBJECTS): $(B)/%.o: %.c $(ACCURACY_HEADERS)
	$(call step,CC)
	$(Q)$(CC) $(ACCURACY_C_FLAGS) -c -o $@ $<

$(ACCURACY_OUT)/programs: $(ACCURACY_OBJECTS)
	$(call step,LD)
	$(Q)$(CC) -o $@ $^ -lm

$(ACCURACY_OUT)/containers: guest-tests/accuracy/containers.cc
	$(call step,CXX)
	$(Q)$(CXX) $(ACCURACY_CXX_FLAGS) -o $@ $< -lbenchmark

# The input of the C compiler, as one of the real programs.
$(ACCURACY_OUT)/structures.i: guest-tests/accuracy/structures.c guest-tests/accuracy/programs.h
	$(call step,CPP)
	$(Q)$(CC) -E -P -o $@ $<

.PHONY: accuracy-inputs
accuracy-inputs: $(ACCURACY_INPUTS)
