# shellcheck shell=bash
# Completion for bash. The commands and options come from plumb's own --help=words.

_plumb_words() {
	mapfile -t COMPREPLY < <(compgen -P "$2" -W "$1" -- "${cur#"$2"}")
}

# _plumb_value PLUMB NAME_OF_VALUE
_plumb_value() {
	case $2 in
	FILE | BASE | *.so) _filedir ;;
	DIR) _filedir -d ;;
	PIDS) _pids ;;
	USER) _allowed_users ;;
	EVENTS)
		_plumb_words "$("$1" list --raw-dump 2>/dev/null)" "${cur%"${cur##*,}"}"
		__ltrim_colon_completions "$cur"
		;;
	esac
}

_plumb() {
	local cur words cword
	# shellcheck disable=SC2034 # bash-completion sets them
	local prev split
	_init_completion -s -n : || return

	local plumb=${words[0]/#\~/$HOME} command=() table value='' index word
	table=$("$plumb" --help=words 2>/dev/null) || return
	for ((index = 1; index < cword; index++)); do
		word=${words[index]}
		if [[ $value ]]; then
			value=
		elif [[ $word == -[!-]* || $word == --?* ]]; then
			value=$(awk -F '\t' -v word="$word" '$1 == word { print $2 }' <<<"$table")
		elif [[ ${command[*]} == @(|sched|lock|mem|c2c) || "${command[*]} $word" == "trace record" ]]; then
			[[ $word == help ]] && continue
			command+=("$word")
			table=$("$plumb" "${command[@]}" --help=words 2>/dev/null) || return
		elif [[ ${command[-1]} == @(record|stat|trace) ]]; then
			# The rest is the profiled command. bash splits words at more places than these are.
			local before=0 offset=0
			[[ $word == -- ]] && ((index++))
			word=$(printf %s "${words[@]:0:index}")
			while ((before < ${#word})); do ((before += ${#COMP_WORDS[offset++]})); done
			_command_offset "$offset"
			return
		fi
	done
	if [[ $split == true ]]; then
		value=$(awk -F '\t' -v word="$prev" '$1 == word { print $2 }' <<<"$table")
	fi

	if [[ $value || $split == true ]]; then
		_plumb_value "$plumb" "$value"
	elif [[ $cur == -* ]]; then
		_plumb_words "$(cut -f 1 <<<"$table" | grep '^-')"
	else
		case ${command[*]} in
		'') _plumb_words "$(cut -f 1 <<<"$table" | grep -v '^-') help version" ;;
		sched | lock | mem | c2c) _plumb_words "$(cut -f 1 <<<"$table" | grep -v '^-')" ;;
		*record | stat | trace) _command_offset "$COMP_CWORD" ;;
		diff | archive) _filedir ;;
		esac
	fi
}

complete -F _plumb plumb
