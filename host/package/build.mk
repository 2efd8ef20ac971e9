# SPDX-License-Identifier: MIT
# What the tests of the archive and of the GitHub Action need.

MINIMAL_SYSTEMS := $(addprefix $(B)/tests/systems/,bookworm trixie)

TEST_INPUTS += $(MINIMAL_SYSTEMS)

# The script runs each time, as the links' targets may be old.
.PHONY: $(MINIMAL_SYSTEMS)
$(MINIMAL_SYSTEMS): $(B)/tests/systems/%:
	$(Q)mkdir -p $(@D) && system=$$(scripts/fetch-minimal-system $*) && ln -sfn "$$system" $@

TEST_INPUTS += $(B)/tests/actionlint

# Debian has none. Without micromamba, its test is skipped.
$(B)/tests/actionlint:
	$(Q)! command -v micromamba >/dev/null || micromamba create --quiet --yes --prefix $(abspath $@) \
		--override-channels --channel conda-forge actionlint >/dev/null
