# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Bash completion for dwunwind. Commands and options come from --help, so they
# are always those of the installed tool.

_dwunwind()
{
	local tool=$1 word=$2 command=${COMP_WORDS[1]} option=$3 words

	# Bash splits --option=value in three.
	if [[ ${COMP_WORDS[COMP_CWORD]} == = ]]; then
		option=${COMP_WORDS[COMP_CWORD - 1]} word=
	elif [[ $option == = ]]; then
		option=${COMP_WORDS[COMP_CWORD - 2]}
	fi

	if ((COMP_CWORD == 1)); then
		words="--help --version $("$tool" --help 2>/dev/null |
			sed -n 's/^  \([a-z]\+\)  .*/\1/p')"
	elif [[ $option == --module ]]; then
		words=$(cut -d ' ' -f 1 /proc/modules 2>/dev/null)
	elif [[ $word == -* ]]; then
		words=$("$tool" help "$command" 2>/dev/null |
			sed -n 's/^  \(-., \)\?\(--[a-z-]\+=\?\).*/\2/p')" --help"
	else
		# The shell goes on to complete a file name.
		COMPREPLY=()
		return
	fi

	mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
	if [[ ${COMPREPLY[*]} == *= ]]; then
		compopt -o nospace 2>/dev/null
	fi
	return 0
}

complete -o default -F _dwunwind dwunwind
