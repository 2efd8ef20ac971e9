# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Says where the files that vpmu takes from Debian came from. A licences/ directory has a file for
# each source package, which is called NAME_VERSION and holds its copyright and licences.
# Source debian.sh first.

: "${package_sources:?}"

# put_licence DIRECTORY COPYRIGHT-FILE: for each of the sources on standard input.
put_licence() {
	local source sources
	sources=$(sed -E 's/ \(= ([^)]*)\)/_\1/g; s/,/ /g')
	for source in $sources; do
		install -D -m 644 "$2" "$1/$source"
	done
}

# unpacked_licences UNPACKED DIRECTORY [NAME...]: of the packages that debian_unpack put there,
# or only of those that have a file of one of the names.
unpacked_licences() {
	local unpacked=$1 directory=$2 list package copyright
	shift 2
	for list in "$unpacked"/.packages/*.files; do
		package=$(basename "$list" .files)
		copyright=$unpacked/usr/share/doc/$package/copyright
		if [ $# = 0 ] || grep -qxF "${@/#/-e}" <(sed 's|.*/||' "$list"); then
			put_licence "$directory" "$copyright" <"${list%.files}.sources"
		fi
	done
}

# installed_licences DIRECTORY FILE...: of this machine's packages that have those files.
installed_licences() {
	local directory=$1 file owner
	shift
	for file; do
		file=$(realpath "$file")
		# Debian 12 lists some files of /usr/lib as being in /lib.
		owner=$(dpkg-query --search "$file" 2>/dev/null || dpkg-query --search "${file#/usr}") ||
			die "$file is from no package, so its source and licence are unknown"
		owner=${owner%%: *}
		dpkg-query --show --showformat="$package_sources" "$owner" |
			put_licence "$directory" "/usr/share/doc/${owner%:*}/copyright"
	done
}
