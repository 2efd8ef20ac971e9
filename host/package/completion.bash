# shellcheck shell=bash
# SPDX-License-Identifier: MIT
# Completion for vpmu. It asks the command for every list, and so holds none.

# The first column of `vpmu list TOPIC`.
_vpmu_names() {
	"$1" list "$2" 2>/dev/null | awk 'NR > 1 && /^[a-z]/ { sub(/=.*/, "=", $1); print $1 }'
}

# _vpmu_offer WORD COMPGEN-ARG...
_vpmu_offer() {
	mapfile -t COMPREPLY < <(compgen "${@:2}" -- "$1")
}

# _vpmu_value PROGRAM WORD OPTION ARGUMENT, the last two as the help shows them.
_vpmu_value() {
	local choices
	choices=$(tr '|' '\n' <<<"$4" | grep -x '[a-z]*')
	case $3 in
	--pmu) choices+=" $(_vpmu_names "$1" pmus)" ;;
	--core) choices=$(_vpmu_names "$1" cores) ;;
	--quirk) choices=$(_vpmu_names "$1" quirks) ;;
	esac
	[ -z "$choices" ] || _vpmu_offer "$2" -W "$choices"
}

# Where this offers nothing, bash offers files.
_vpmu() {
	local program=${1/#\~\//$HOME/} word=$2 previous=$3 help option argument i
	COMPREPLY=()
	if ((COMP_CWORD == 1)); then
		_vpmu_offer "$word" -W "--help --version
			$("$program" --help | sed -n 's/^  \([a-z]\+\) .*/\1/p')"
		return
	fi
	help=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null) || return 0
	for ((i = 2; i < COMP_CWORD; i++)); do
		[ "${COMP_WORDS[i]}" = -- ] || continue
		[[ $i != $((COMP_CWORD - 1)) || $word == */* || $help != *'-- COMMAND'* ]] ||
			_vpmu_offer "$word" -c
		return 0
	done

	# Bash makes three words of --pmu=zen2.
	[ "$previous" != = ] || previous=${COMP_WORDS[COMP_CWORD - 2]}
	while read -r option argument i; do
		[[ $previous == "$option" || $previous == "${i:-$option}" ]] || continue
		_vpmu_value "$program" "$word" "$option" "$argument"
		return 0
	done < <(sed -nE 's/^  ((-.), )?(--[^ ]+) ([^ ]+) .*/\3 \4 \2/p' <<<"$help")

	if [[ $word == -* ]]; then
		_vpmu_offer "$word" -W "--help $(sed -nE 's/^  (-., )?(--[^ ]+) .*/\2/p' <<<"$help")"
	else
		# The usage line's own words, such as the topics of `vpmu list`.
		_vpmu_offer "$word" -W "$(sed -E '1!d; s/^Usage: vpmu [a-z]+//' <<<"$help" |
			tr -s '[]{}| ' '\n' | grep -x '[a-z]*')"
	fi
}

complete -o default -F _vpmu vpmu
