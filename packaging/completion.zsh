# _warrant_table WORDS, which the build puts above, sets the choices and flags that may follow WORDS.

_warrant_after() {
    local curcontext=$curcontext state state_descr line
    local -a choices flags
    local -A opt_args
    local -i dashes=$words[(i)--]
    _warrant_table "$1" || return
    if (( $#choices )); then
        _arguments -C : $flags '(-): :->choice' '(-)*:: :->rest' && return
        case $state in
        choice) _describe command choices ;;
        rest) _warrant_after "${1:+$1 }$line[1]" ;;
        *) return 1 ;;
        esac
    elif (( dashes < CURRENT )); then
        shift dashes words
        (( CURRENT -= dashes ))
        _normal
    else
        _arguments : $flags '*: :_files'
    fi
}

_warrant_after ''
