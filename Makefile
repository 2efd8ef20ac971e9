# SPDX-License-Identifier: MIT
# Each directory's build.mk adds to these lists:
#   PRODUCT      what x86 guests need; `make demo` and `make dist` build no more
#   EXTRAS       what `make` builds besides, such as all that is for POWER
#   TEST_INPUTS  what the tests need besides
#   TIDY         one target for each source file, which runs clang-tidy on it

B := build
PYTHON := /usr/bin/python3
RELEASE := 7028e37
JOBS ?= $(shell nproc)
PREFIX ?= /usr/local
CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Werror -Wshadow -Wstrict-prototypes -Wmissing-prototypes

MAKEFLAGS += --no-builtin-rules --no-print-directory
.DELETE_ON_ERROR:
.DEFAULT_GOAL := all

# `make V=1` shows whole commands.
Q := $(if $(V),,@)
# $(call step,WHAT) starts a recipe: it names the step and makes the target's directory.
step = @printf '  %-7s %s\n' $(1) $@; mkdir -p $(@D)
# $(call tidy,SOURCES,FLAGS) has `make lint` check the sources as compiled with the flags.
tidy = $(eval TIDY += $(addprefix tidy/,$(1)))$(eval $(addprefix tidy/,$(1)): TIDY_FLAGS = $(2))

# The test kernels' library comes before its users: make calls an unknown function silently.
FIRST := vpmu/build.mk vpmu/tests/build.mk guest-tests/lib/build.mk
include $(FIRST) $(filter-out $(FIRST),$(sort $(wildcard host/*/build.mk guest-tests/*/build.mk)))
-include $(shell find $(B) -path $(B)/release -prune -o -name '*.d' -type f -print 2>/dev/null)

.PHONY: product all test-inputs demo check check-rr bench bench-accuracy bench-gate bench-kvm fuzz \
	soak install deb dist dist-power abi-check abi-baseline lint lint-layers clean $(TIDY)

product: $(PRODUCT)

all: product $(EXTRAS)

test-inputs: all $(TEST_INPUTS)

# With the libraries done, the rest is compiled while QEMU is fetched and configured.
demo:
	$(Q)scripts/install-packages x86
	$(Q)$(MAKE) -j$(JOBS) $(LIBVPMU) $(LIBVPMU_HOST)
	$(Q)$(MAKE) -j$(JOBS) product $(DEMO_INPUTS)
	$(Q)scripts/demo

# `make check T='-k zen2'` passes options to pytest.
check:
	$(Q)scripts/install-packages build test package
	$(Q)$(MAKE) -j$(JOBS) test-inputs
	$(Q)$(PYTHON) -B -m pytest -n $(JOBS) --dist loadgroup host/tests $(T)

# rr's own test suite, which takes hours. `T=--help` lists the options.
check-rr:
	$(Q)scripts/install-packages build rr-suite
	$(Q)$(MAKE) -j$(JOBS) all
	$(Q)$(PYTHON) -B scripts/rr_suite.py $(T)

bench:
	$(Q)scripts/install-packages build test
	$(Q)$(MAKE) -j$(JOBS) test-inputs
	$(Q)$(MAKE) $(B)/release/bin/vpmu
	$(Q)$(PYTHON) -B scripts/bench_speed.py
	$(Q)$(PYTHON) -B scripts/bench_start.py
	$(Q)$(PYTHON) -B scripts/bench_files.py
	$(Q)$(PYTHON) -B scripts/bench.py $(T)
	$(Q)$(PYTHON) -B scripts/bench_report.py

# The last release, from git's history. In the shared cache, it would undo our QEMU's build.
$(B)/release/bin/vpmu:
	$(call step,BUILD)
	$(Q)rm -rf $(B)/release && mkdir -p $(B)/release/source
	$(Q)git archive $(RELEASE) | tar -x -C $(B)/release/source
	$(Q)VPMU_CACHE=$(abspath $(B))/release/cache QEMU_TARGETS=x86_64 \
		$(MAKE) -j$(JOBS) -C $(B)/release/source all
	$(Q)ln -s source/build/bin $(B)/release/bin

# What a KVM guest's PMU costs its host, in instructions. `T=--help` lists the options.
bench-kvm:
	$(Q)scripts/install-packages build test
	$(Q)$(MAKE) -j$(JOBS) test-inputs
	$(Q)$(PYTHON) -B scripts/bench_kvm.py $(T)

# How well modelled cycles predict this machine. `T=--help` lists the options.
bench-accuracy:
	$(Q)scripts/install-packages build accuracy
	$(Q)$(MAKE) -j$(JOBS) all accuracy-inputs
	$(Q)$(PYTHON) -B scripts/bench_accuracy.py $(T)

# Whether `vpmu bench` gives the right verdicts. `T` names the languages.
bench-gate:
	$(Q)scripts/install-packages build test
	$(Q)$(MAKE) -j$(JOBS) all
	$(Q)$(PYTHON) -B scripts/bench_gate.py $(T)

fuzz:
	$(Q)scripts/install-packages build test
	$(Q)$(MAKE) -j$(JOBS) $(FUZZERS:%=fuzz-%)

soak:
	$(Q)scripts/install-packages build test
	$(Q)$(MAKE) -j$(JOBS) test-inputs
	$(Q)$(PYTHON) -B -m pytest -s host/tests/qemu/soak.py

install: all
	$(Q)scripts/install $(B) "$(PREFIX)" "$(DESTDIR)"

deb:
	$(Q)scripts/install-packages build package
	$(Q)$(MAKE) -j$(JOBS) all
	$(Q)scripts/build-deb $(B) $(B)

dist:
	$(Q)scripts/install-packages x86
	$(Q)$(MAKE) -j$(JOBS) product
	$(Q)scripts/build-archive $(B) $(B) x86_64 --optimise

dist-power:
	$(Q)scripts/install-packages build
	$(Q)$(MAKE) -j$(JOBS) all
	$(Q)scripts/build-archive $(B) $(B) power

abi-check abi-baseline: abi-%: $(LIBVPMU) $(LIBVPMU_HOST)
	$(Q)$(PYTHON) -B scripts/abi.py $* host/package/abi.txt include/vpmu $^

SOURCES = $(shell find .ci include vpmu host guest-tests scripts -type f ! -name '*.pyc' | sort)
SHELL_SOURCES = $(shell grep -lE '^(#!/bin/(ba)?sh|# shellcheck shell=)' $(SOURCES))
PYTHON_SOURCES = $(filter %.py,$(SOURCES))
UNTIDIED = $(filter-out $(TIDY:tidy/%=%),$(filter %.c %.cc,$(SOURCES)))

lint-layers:
	$(Q)$(PYTHON) -B scripts/layers.py .

lint: lint-layers
	$(Q)scripts/install-packages build test lint
	$(Q)$(MAKE) -j$(JOBS) test-inputs
	$(Q)clang-format --dry-run --Werror $(filter %.c %.cc %.h,$(SOURCES))
	$(Q)shellcheck -x $(SHELL_SOURCES)
	$(Q)$(PYTHON) -m flake8 $(PYTHON_SOURCES)
	$(Q)$(PYTHON) -m mypy --strict --cache-dir $(B)/mypy $(filter-out host/tests/%,$(PYTHON_SOURCES))
	$(if $(UNTIDIED),$(error no build.mk calls tidy on $(UNTIDIED)))
	$(Q)$(MAKE) -j$(JOBS) $(TIDY)

$(TIDY): tidy/%:
	@printf '  %-7s %s\n' TIDY $*
	$(Q)out=$$(clang-tidy --quiet $* -- $(TIDY_FLAGS) 2>&1) || { printf '%s\n' "$$out"; exit 1; }

clean:
	rm -rf $(B)
