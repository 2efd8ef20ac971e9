/* SPDX-License-Identifier: MIT */
/* Files that go into a page as they are. */
#ifndef PROFILE_VIEWS_EMBEDDED_H
#define PROFILE_VIEWS_EMBEDDED_H

extern const char flamegraph_script[], page_script[], page_style[];

#endif
