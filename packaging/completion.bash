# shellcheck shell=bash
# _warrant_table WORDS, which the build puts above, sets the choices and flags that may follow WORDS.
# Where this offers nothing, bash completes the names of files.

_warrant() {
    local current=$2 name='' word i choices flags
    _warrant_table ''
    for ((i = 1; i < COMP_CWORD; i++)); do
        word=${COMP_WORDS[i]}
        if [[ $word == -- ]]; then
            if ((i + 1 == COMP_CWORD)); then mapfile -t COMPREPLY < <(compgen -c -- "$current"); fi
            return
        elif [[ " ${flags[*]} " == *" $word= "* ]]; then
            # Bash makes three words of --name=value.
            if [[ ${COMP_WORDS[i + 1]} == = ]]; then ((i++)); fi
            ((++i < COMP_CWORD)) || return 0
        elif [[ " ${choices[*]} " == *" $word "* ]]; then
            name+=${name:+ }$word
            _warrant_table "$name"
        fi
    done
    if [[ $current == -* ]]; then choices=("${flags[@]%=}"); fi
    mapfile -t COMPREPLY < <(compgen -W "${choices[*]}" -- "$current")
}

complete -o default -F _warrant warrant
