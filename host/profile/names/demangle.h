/* SPDX-License-Identifier: MIT */
#ifndef PROFILE_NAMES_DEMANGLE_H
#define PROFILE_NAMES_DEMANGLE_H

#define PLT_SUFFIX "@plt"

/* A function's name as its source has it, from that of its symbol. It is plain. */
char *demangle(const char *symbol);

#endif
