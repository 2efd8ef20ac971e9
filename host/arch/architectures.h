/* SPDX-License-Identifier: MIT */
/* The one list of architectures. Each has a folder of that name beside this file. */
#ifndef ARCH_ARCHITECTURES_H
#define ARCH_ARCHITECTURES_H

#define FOR_EACH_ARCHITECTURE(X) X(x86) X(power)

#endif
