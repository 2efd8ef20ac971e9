# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Lets a program take its shared libraries along.

# The paths in what ldd has written to standard input, but for vpmu's own libraries.
listed_libraries() {
	sed -n 's|^\t.* => \(/.*\) (0x[0-9a-f]*)$|\1|p' | grep -v -e '/libvpmu[^/]*$' -e '/ld-linux[^/]*$' | sort -u
}

# glibc must match its loader, whose path is fixed, so it has to be the host's.
without_glibc() {
	grep -vE '/lib(c|m|dl|pthread|rt|resolv|util)\.so\.[0-9]+$'
}

# Unlike a RUNPATH, an RPATH also serves the libraries, and LD_LIBRARY_PATH cannot override it.
set_library_path() {
	patchelf --remove-rpath "$2"
	patchelf --force-rpath --set-rpath "$1" "$2"
}
