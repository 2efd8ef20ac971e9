// SPDX-License-Identifier: MIT
#include "base/embed.h"
#include "profile/views/embedded.h"

EMBED(flamegraph_script, "host/profile/views/flamegraph.js");
EMBED(page_script, "host/profile/views/page.js");
EMBED(page_style, "host/profile/views/page.css");
