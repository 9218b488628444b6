# shellcheck shell=bash
# Completes the fovea command. The steps and their parameters come from the daemon.

# Offers the ends of a word such as gray/gaussian:sig.
_fovea_steps() {
    local word=$1 step head=${1%"${1##*[/:,]}"} names suffix=
    step=${word##*/}
    if [[ $step == *:* ]]; then
        names=$(fovea ops --patience 0 --names -- "${step%%:*}" 2>/dev/null)
        suffix="="
    else
        names=$(fovea ops --patience 0 --names 2>/dev/null)
    fi
    local name typed=${word#"$head"} kept=${word%"${word##*["$COMP_WORDBREAKS"]}"}
    # Bash replaces only what follows the last of its word breaks.
    while read -r name; do
        [[ -z $name || $name != "$typed"* ]] || COMPREPLY+=("${head#"$kept"}$name$suffix")
    done <<<"$names"
    compopt -o nospace +o default 2>/dev/null || true
}

_fovea() {
    local line=${COMP_LINE:0:COMP_POINT} words choices=
    read -ra words <<<"$line"
    [[ $line != *[[:space:]] ]] || words+=("")
    local word=${words[-1]} previous=${words[-2]}
    COMPREPLY=()
    case $previous in
    -f | --format) choices="png jpeg webp avif gif tiff npy csv wav flac json" ;;
    --depth) choices="1 8 16 32" ;;
    --compression) choices="fast small" ;;
    --metadata) choices="none copyright" ;;
    --icc) choices="keep srgb" ;;
    --samples) choices="unit raw" ;;
    --has-alpha | --header) choices="true false" ;;
    graph) choices="bfs sssp components scc color pagerank mst" ;;
    run | ops) [[ $word == [-@]* ]] || _fovea_steps "${word#[\'\"]}" ;;
    esac
    if [[ $word == -* ]]; then
        choices=$(fovea --help | grep -oE -- '--[a-z-]+' | sort -u)
    elif ((${#words[@]} == 2)); then
        choices="run graph sign ops device"
    fi
    [[ -z $choices ]] || mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _fovea fovea
