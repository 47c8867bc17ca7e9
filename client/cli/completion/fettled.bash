# shellcheck shell=bash
# Completion of the daemon's flags and commands for bash, from its help.

_fettled() {
  local command=() pattern='^  \K[a-z][a-z-]*(?=  )'
  [[ $COMP_CWORD == 1 || ${COMP_WORDS[1]} == -* ]] || command=("${COMP_WORDS[1]}")
  [[ $2 != -* ]] || pattern='^  (-h,)?\K--[a-z-]+'
  [[ $2 == -* || $COMP_CWORD == 1 ]] || return 0
  mapfile -t COMPREPLY < <(compgen -W "$("${1/#\~/$HOME}" "${command[@]}" --help | grep -oP "$pattern")" -- "$2")
}
complete -o default -F _fettled fettled
