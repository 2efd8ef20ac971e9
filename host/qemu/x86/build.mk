# SPDX-License-Identifier: MIT

$(call tidy_glue,host/qemu/x86,x86_64)
