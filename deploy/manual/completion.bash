# Completion of sreport-eff for bash. The build adds _sreport_eff_words, from the command table.

_sreport_eff() {
    local options with_values subcommands terms dimensions columns
    local word=${COMP_WORDS[COMP_CWORD]} option='' command='' operands=() choices='' head='' each

    _sreport_eff_words ''
    for each in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        if [[ $option ]]; then
            # Bash splits --by=user into three words.
            [[ $each == = ]] || option=
        elif [[ $with_values == *" $each "* ]]; then
            option=$each
        elif [[ ! $command && $subcommands == *" $each "* ]]; then
            command=$each
            _sreport_eff_words "$command"
        elif [[ $each != -* ]]; then
            operands+=("$each")
        fi
    done
    [[ $word != = ]] || word=
    # Only the last item of a comma list is completed.
    [[ ! $option || ! $word =~ ^(.*,)?[+-]? ]] || head=${BASH_REMATCH[0]}
    word=${word#"$head"}

    case $option in
    --by) choices=$dimensions ;;
    -o | --format | --sort) choices=$columns ;;
    --finding) _sreport_eff_words findings && choices=$terms ;;
    --week | --month | --quarter | --year) choices='last this' ;;
    -u | --user | --exclude-user)
        mapfile -t COMPREPLY < <(compgen -u -P "$head" -- "$word")
        return
        ;;
    '')
        if [[ $word == -* ]]; then
            choices=$options
            [[ $command ]] || choices+=--version
        elif ((${#operands[@]} == 0)); then
            choices=$subcommands
        elif [[ $command == db && ${operands[*]} == set ]]; then
            choices=$terms
        fi
        ;;
    esac
    mapfile -t COMPREPLY < <(compgen -W "$choices" -P "$head" -- "$word")
}

complete -o default -F _sreport_eff sreport-eff
