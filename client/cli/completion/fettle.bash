# shellcheck shell=bash
# Completion for bash. `fettle complete` knows the commands; where it offers nothing, files follow.

_fettle() {
  local words
  # COMP_WORDS would cut HOST:PORT and NAME=X apart.
  read -r -a words <<<"${COMP_LINE:0:COMP_POINT}"
  [[ ${COMP_LINE:COMP_POINT-1:1} != ' ' ]] || words+=('')
  mapfile -t COMPREPLY < <("${1/#\~/$HOME}" complete "${words[@]:1}" 2>/dev/null | cut -f 1)
}
complete -o default -F _fettle fettle
