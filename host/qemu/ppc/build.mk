# SPDX-License-Identifier: MIT

$(call tidy_glue,host/qemu/ppc,ppc64)
