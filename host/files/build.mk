# SPDX-License-Identifier: MIT
# The server of the host's files. QEMU's build compiles it, and so does its fuzzer's.

FILES_SOURCES := $(wildcard host/files/*.c)

$(call tidy,$(FILES_SOURCES),$(CLI_FLAGS) $(CLI_INCLUDES))
