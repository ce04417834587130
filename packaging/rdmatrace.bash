# Bash completion for rdmatrace. It reads commands, options and rules from the program itself.

# The words that fit an argument as the help shows it: a|b|c, RULE, FILE.
_rdmatrace_argument() {
	local program=$1 choice choices
	IFS='|' read -ra choices <<<"${2//[][]/}"
	for choice in "${choices[@]}"; do
		case $choice in
		RULE*) words+=" $("$program" rules 2>/dev/null | awk '{ print $1 }')" ;;
		FILE* | OUT* | DIR* | PATH* | GOOD | BAD) compopt -o default ;;
		[a-z]*) words+=" $choice" ;;
		esac
	done
}

# One line for each spelling of each option in a help text: "NAME [ARGUMENT]".
_rdmatrace_options() {
	awk '/^[^ ]/ { inside = $0 == "Options:" }
	inside && /^ +-/ {
		sub(/^ +/, ""); sub(/  .*/, ""); gsub(/, /, " ")
		for (i = 1; i <= NF && $i ~ /^-/; i++)
			print $i, ($NF ~ /^-/ ? "" : $NF)
	}' <<<"$1"
}

# The words that fit after a command.
_rdmatrace_command() {
	local program=$1 current=$2 help name argument word pending='' operands=0 usage
	local -A takes=()
	help=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null) || return
	while read -r name argument; do
		[[ -z $name ]] || takes[$name]=$argument
	done < <(_rdmatrace_options "$help")

	for word in "${COMP_WORDS[@]:2:COMP_CWORD-2}"; do
		if [[ $word == = ]]; then # Bash splits --name=value in three.
			continue
		elif [[ -n $pending ]]; then
			pending=
		elif [[ $word == -?* ]]; then
			pending=${takes[$word]-}
		else
			operands=$((operands + 1))
		fi
	done

	if [[ -n $pending ]]; then
		_rdmatrace_argument "$program" "$pending"
	elif [[ $current == -* ]]; then
		words=${!takes[*]}
	else
		# The usage line's operands, without its options. The last one may repeat.
		read -ra usage < <(sed -E '1!d; s/^Usage: [^ ]+ [^ ]+//; s/\[(-|OPTION|option)[^]]*\]//g
			s/ -[^ ]+( [A-Z][^ ]*)?//g; s/ \|//g' <<<"$help")
		if [[ $operands -lt ${#usage[@]} ]]; then
			_rdmatrace_argument "$program" "${usage[operands]}"
		elif [[ ${usage[*]} == *...* ]]; then
			_rdmatrace_argument "$program" "${usage[-1]}"
		fi
	fi
}

_rdmatrace() {
	local program=${1/#\~/$HOME} current=$2 words='' IFS=$' \t\n'
	if [[ $COMP_CWORD -gt 1 ]]; then
		_rdmatrace_command "$program" "$current"
	elif [[ $current == -* ]]; then
		words=$(_rdmatrace_options "$("$program" --help 2>/dev/null)" | awk '{ print $1 }')
	else
		words=$("$program" --help 2>/dev/null |
			awk '/^[^ ]/ { inside = $0 == "Commands:" } inside && /^  [^ ]/ { print $1 }')
	fi
	mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}

complete -F _rdmatrace rdmatrace
