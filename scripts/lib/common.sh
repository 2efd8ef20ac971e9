# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Helpers for the build scripts: messages, and the cache that outlives a checkout.

cache=${VPMU_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/vpmu}
# The Debian release whose QEMU is built, and the cache's entry for its source.
qemu_suite=trixie
# shellcheck disable=SC2034
qemu_source_entry=qemu-source-$qemu_suite
# Where the tests get a kernel and a perf that are as new as Debian has any.
# shellcheck disable=SC2034
newest_suite=trixie-backports

say() {
	printf '  %-7s %s\n' "$1" "$2" >&2
}

die() {
	printf '%s: %s\n' "${0##*/}" "$*" >&2
	exit 1
}

# A short key for whatever is on standard input.
digest() {
	sha256sum | cut -c1-16
}

# locked NAME COMMAND...: runs the command while no other build holds NAME.
locked() {
	local name=$1
	shift
	mkdir -p "$cache/locks"
	(
		flock 9
		"$@"
	) 9>"$cache/locks/${name//\//-}"
}

fill_cache_entry() {
	local entry=$1
	shift
	[ ! -d "$entry" ] || return 0
	rm -rf "$entry.partial"
	mkdir -p "$entry.partial"
	(
		cd "$entry.partial" || exit
		"$@"
	)
	mv "$entry.partial" "$entry"
}

# cached NAME COMMAND...: makes sure that $cache/NAME exists. If it does not, the command fills
# its working directory, which takes that name only on success. Needs `set -e`.
cached() {
	local name=$1
	shift
	[ -d "$cache/$name" ] || locked "$name" fill_cache_entry "$cache/$name" "$@"
}

# quietly LOG COMMAND...: shows the command's output only if it fails.
quietly() {
	local log=$1
	shift
	"$@" >"$log" 2>&1 && return
	tail -n 40 "$log" >&2
	die "$1 failed; the whole output is in $log"
}
