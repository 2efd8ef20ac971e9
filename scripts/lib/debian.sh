# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Downloads from Debian with private package lists: needs no root, and leaves the machine's own
# apt set-up alone. Source common.sh first.
# A SUITE is a name such as bookworm or trixie-backports, or bookworm:ppc64el for another
# architecture's packages.

: "${cache:?}"

# Ubuntu's package of that name puts it in the same place.
debian_keyring=${DEBIAN_KEYRING:-/usr/share/keyrings/debian-archive-keyring.gpg}

# For dpkg: a package's sources, as in "gcc-12 (= 12.2.0-14), linux (= 6.1.187-1)".
# shellcheck disable=SC2016
package_sources='${source:Package} (= ${source:Version}), ${Built-Using}'

# The address of one of Debian's archives, as this machine's apt knows it.
debian_mirror() {
	# shellcheck disable=SC2016 # apt expands this, not the shell
	apt-get indextargets --format '$(REPO_URI)' "Label: $1" | sed -n 1p
}

require_debian_mirror() {
	command -v apt-get >/dev/null || die "fetching from Debian needs apt, which this system lacks"
	[ -n "${DEBIAN_MIRROR:-$(debian_mirror Debian)}" ] || die "apt knows no Debian mirror, \
and vpmu's QEMU and kernels come from one.
On Debian, run 'apt-get update'. Elsewhere, as on Ubuntu, choose a mirror from
https://www.debian.org/mirror/list, and name it with 'export DEBIAN_MIRROR=URL'.
If it has no security archive beside it, set DEBIAN_SECURITY_MIRROR too."
}

debian_sources() {
	local suite=${1%:*} key="[signed-by=$debian_keyring]" main security
	local release=${suite%-backports}
	main=${DEBIAN_MIRROR:-$(debian_mirror Debian)}
	security=${DEBIAN_SECURITY_MIRROR:-$(debian_mirror Debian-Security)}
	# Debian 12 has Linux 6.12 in its security archive alone, which mirrors keep beside the main one.
	printf '%s\n' {deb,deb-src}" $key $main $release main" \
		{deb,deb-src}" $key ${security:-${main%/}-security} $release-security main"
	[ "$suite" = "$release" ] || echo "deb $key $main $suite main"
}

# debian_apt SUITE TOOL ARGS...: runs apt-get or apt-cache on that suite's lists.
debian_apt() {
	local state=$cache/apt/$1 tool=$2 choices=()
	[[ $1 != *:* ]] || choices+=(-oAPT::Architecture{,s}"=${1#*:}")
	[[ $1 != *-backports ]] || choices+=(-oAPT::Default-Release="$1")
	shift 2
	"$tool" -q "${choices[@]}" -oDir::Etc::SourceList="$state/sources.list" -oDir::Etc::SourceParts=/dev/null \
		-oDir::Etc::Preferences=/dev/null -oDir::Etc::PreferencesParts="$state/none" \
		-oDir::State::Lists="$state/lists" -oDir::State::status=/dev/null \
		-oDir::Cache="$state/cache" -oAPT::Sandbox::User="$(id -un)" \
		-oAcquire::Languages=none -oAcquire::Retries=3 "$@"
}

refresh_debian_lists() {
	local state=$cache/apt/$1
	# Mirrors drop superseded files, so old lists name downloads that no longer exist.
	[ -z "$(find "$state/updated" -mmin -60 2>/dev/null)" ] || return 0
	require_debian_mirror
	[ -s "$debian_keyring" ] ||
		die "Debian's signatures cannot be checked without $debian_keyring; install debian-archive-keyring"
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

# debian_closure SUITE PACKAGE...: names the packages, and all that they depend on.
debian_closure() {
	local suite=$1
	shift
	debian_update "$suite"
	debian_apt "$suite" apt-get install --simulate --no-install-recommends "$@" |
		awk '$1 == "Inst" { print $2 }'
}

# debian_unpack SUITE PACKAGE...: unpacks the packages into the working directory. For
# licences.sh, .packages/ keeps the list of each one's files and the sources that it came from.
debian_unpack() {
	local deb
	debian_download "$@"
	mkdir -p .packages
	for deb in *.deb; do
		dpkg-deb --vextract "$deb" . >".packages/${deb%%_*}.files"
		dpkg-deb --show --showformat="$package_sources" "$deb" >".packages/${deb%%_*}.sources"
		rm "$deb"
	done
}

# debian_unpack_system SUITE PACKAGE...: the same with their dependencies, and with the links of
# a merged /usr, which installing them would make.
debian_unpack_system() {
	local packages directory
	packages=$(debian_closure "$@")
	for directory in bin sbin lib lib64; do
		mkdir -p "usr/$directory"
	done
	# shellcheck disable=SC2086 # a word for each package
	debian_unpack "$1" $packages
	for directory in bin sbin lib lib64; do
		[ ! -L "$directory" ] || continue
		[ ! -d "$directory" ] || cp -a --link "$directory/." "usr/$directory"
		rm -rf "$directory"
		ln -s "usr/$directory" "$directory"
	done
}
