# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Downloads from Debian with private package lists: needs no root, and leaves the machine's own
# apt set-up alone. Source common.sh first.
# A SUITE is a name such as bookworm, or bookworm-ppc64el for another architecture's packages.

: "${cache:?}"

# The address of one of Debian's archives, as this machine's apt knows it.
debian_mirror() {
	# shellcheck disable=SC2016 # apt expands this, not the shell
	apt-get indextargets --format '$(REPO_URI)' "Label: $1" | sed -n 1p
}

debian_sources() {
	local suite=${1%-*} key='[signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]' main security
	main=${DEBIAN_MIRROR:-$(debian_mirror Debian)}
	security=${DEBIAN_SECURITY_MIRROR:-$(debian_mirror Debian-Security)}
	[ -n "$main" ] ||
		die "apt knows no Debian mirror: run 'apt-get update', or set DEBIAN_MIRROR"
	# Debian 12 has Linux 6.12 in its security archive alone, which mirrors keep beside the main one.
	printf '%s\n' {deb,deb-src}" $key $main $suite main" \
		{deb,deb-src}" $key ${security:-${main%/}-security} $suite-security main"
}

# debian_apt SUITE TOOL ARGS...: runs apt-get or apt-cache on that suite's lists.
debian_apt() {
	local state=$cache/apt/$1 tool=$2 foreign=()
	[[ $1 != *-* ]] || foreign=(-oAPT::Architecture{,s}"=${1#*-}")
	shift 2
	"$tool" -q "${foreign[@]}" -oDir::Etc::SourceList="$state/sources.list" -oDir::Etc::SourceParts=/dev/null \
		-oDir::Etc::Preferences=/dev/null -oDir::Etc::PreferencesParts="$state/none" \
		-oDir::State::Lists="$state/lists" -oDir::State::status=/dev/null \
		-oDir::Cache="$state/cache" -oAPT::Sandbox::User="$(id -un)" \
		-oAcquire::Languages=none -oAcquire::Retries=3 "$@"
}

refresh_debian_lists() {
	local state=$cache/apt/$1
	# Mirrors drop superseded files, so old lists name downloads that no longer exist.
	[ -z "$(find "$state/updated" -mmin -60 2>/dev/null)" ] || return 0
	say APT "package lists of Debian $1"
	mkdir -p "$state"/{lists/partial,cache/archives/partial,none}
	debian_sources "$1" >"$state/sources.list"
	quietly "$state/log" debian_apt "$1" apt-get update --error-on=any
	touch "$state/updated"
}

# debian_update SUITE: call before debian_apt.
debian_update() {
	locked "apt-$1" refresh_debian_lists "$1"
}

# debian_download SUITE PACKAGE...: puts the .deb files in the working directory.
debian_download() {
	local suite=$1
	shift
	debian_update "$suite"
	if [ $# -gt 5 ]; then say FETCH "$# packages of Debian $suite"; else say FETCH "$*"; fi
	quietly download.log debian_apt "$suite" apt-get download "$@"
	rm download.log
}

# debian_unpack SUITE PACKAGE...: unpacks the packages into the working directory.
debian_unpack() {
	local deb
	debian_download "$@"
	for deb in ./*.deb; do
		dpkg-deb --extract "$deb" .
		rm "$deb"
	done
}
