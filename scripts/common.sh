# shellcheck shell=bash
# What the scripts share: installing what is missing, building, and running stages.
# Sourcing it changes to the repository's root.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

say() {
    printf '==> %s\n' "$*" >&2
}

die() {
    printf '%s: %s\n' "${0##*/}" "$*" >&2
    exit 2
}

has() {
    command -v "$1" >/dev/null
}

# Prints the comment at the top of the calling script.
usage() {
    sed -n '2,/^[^#]/s/^# \{0,1\}//p' "scripts/${0##*/}"
}

is_installed() {
    [[ $(dpkg-query -W -f '${Status}' "$1" 2>/dev/null) == *"ok installed"* ]]
}

is_offered() {
    [[ $(LC_ALL=C apt-cache policy "$1") == *"Candidate: "[0-9]* ]]
}

# missing_packages SECTION...: prints what those sections of scripts/packages.txt still call for.
missing_packages() {
    local section name fallback
    for section; do
        sed -n "/^\[$section\]/,/^$/{/^[a-z]/p}" scripts/packages.txt
    done | while read -r name _ fallback; do
        [[ -z $fallback ]] || is_installed "$name" || is_offered "$name" || name=$fallback
        is_installed "$name" || printf '%s ' "$name"
    done
}

# install_packages SECTION...
install_packages() {
    local missing root=()
    if ! has apt-get; then
        say "There is no apt here. If the build fails, install what scripts/packages.txt lists."
        return
    fi
    read -ra missing <<<"$(missing_packages "$@")"
    ((${#missing[@]})) || return 0
    if ((EUID != 0)); then
        has sudo || die "packages are missing, and so is sudo. As root: apt-get install ${missing[*]}"
        root=(sudo)
    fi
    say "Some packages are missing; updating apt's lists"
    "${root[@]}" apt-get update -qq || say "Going on with the lists that are here."
    read -ra missing <<<"$(missing_packages "$@")"
    say "Installing with apt: ${missing[*]}"
    "${root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq -y --no-install-recommends "${missing[@]}" >/dev/null
}

# Sets $python to $FOVEA_PYTHON, or else to that of .venv, which it brings up to date.
prepare_python() {
    python=${FOVEA_PYTHON:-$PWD/.venv/bin/python}
    if [[ -z ${FOVEA_PYTHON:-} ]] && ! cmp -s requirements-dev.txt .venv/installed.txt; then
        say "Installing requirements-dev.txt into .venv"
        python3 -m venv .venv
        "$python" -m pip install --quiet --disable-pip-version-check -r requirements-dev.txt
        cp requirements-dev.txt .venv/installed.txt
    fi
}

has_gpu() {
    has nvidia-smi && nvidia-smi --list-gpus >/dev/null 2>&1
}

# Prints the path of one of the CUDA toolkit's programs.
cuda_program() {
    PATH=$PATH:/usr/local/cuda/bin command -v "$1"
}

# Fails, and says why, unless the CUDA back end can be compiled.
has_toolkit() {
    local nvcc version oldest=12.4
    if ! nvcc=$(cuda_program "${CUDACXX:-nvcc}"); then
        say "There is no CUDA toolkit (nvcc), so this build is for the CPU only."
        return 1
    fi
    version=$("$nvcc" --version | sed -n 's/.*release \([0-9.]*\).*/\1/p')
    if ! printf '%s\n' "$oldest" "$version" | sort --check=quiet --version-sort; then
        say "CUDA $version is older than $oldest, so this build is for the CPU only."
        return 1
    fi
}

# configure FOLDER CMAKE-OPTION...
configure() {
    local options=()
    [[ -e $1/CMakeCache.txt ]] || options+=(-G Ninja)
    if has ccache; then
        options+=(-DCMAKE_{C,CXX,CUDA}_COMPILER_LAUNCHER=ccache)
    fi
    cmake --no-warn-unused-cli --log-level=WARNING "${options[@]}" -B "$@" >/dev/null
}

# build FOLDER CMAKE-OPTION...
build() {
    say "Building in $1"
    configure "$@"
    cmake --build "$1" --parallel "$(nproc)"
}

# run_stage NAME FOLDER: calls stage_NAME, and leaves its outcome in FOLDER/NAME.
run_stage() {
    local start=$SECONDS status
    say "Stage: $1"
    # In an `if` or before `||`, the stage would run on past a failing command.
    set +e
    (
        set -e
        "stage_$1"
    )
    status=$?
    set -e
    ((status == 0)) && status=ok || status=FAILED
    printf '%-7s %-11s %4d s\n' "$status" "$1" $((SECONDS - start)) >"$2/$1"
}

# For the start of a background job, which Ctrl-C would otherwise leave running.
heed_interrupts() {
    trap - INT QUIT
}

# run_stages "DEFAULT STAGES" [CHOSEN...]: runs each, and goes on after a failure. Stages named in
# $in_spare_time run beside the others at the lowest priority, and their output comes last.
run_stages() {
    local chosen name outcomes first=() spare=() table
    read -ra chosen <<<"$1"
    shift
    (($# == 0)) || chosen=("$@")
    for name in "${chosen[@]}"; do
        [[ " ${in_spare_time:-} " == *" $name "* ]] && spare+=("$name") || first+=("$name")
    done
    ((${#first[@]})) || first=("${spare[@]}") spare=()
    outcomes=$(mktemp -d)
    (
        heed_interrupts
        renice -n 19 -p "$BASHPID" >/dev/null
        for name in "${spare[@]}"; do
            run_stage "$name" "$outcomes"
        done
    ) >"$outcomes/log" 2>&1 &
    for name in "${first[@]}"; do
        run_stage "$name" "$outcomes"
    done
    ((${#spare[@]} == 0)) || say "Waiting for: ${spare[*]}"
    wait $!
    cat "$outcomes/log"
    table=$(cd "$outcomes" && cat "${chosen[@]}")
    rm -r "$outcomes"
    printf '%s\n' "$table"
    [[ $table != *FAILED* ]]
}

# check_stages "ALL STAGES" [CHOSEN...]: ends the script unless each choice is a stage.
check_stages() {
    local name
    for name in "${@:2}"; do
        if [[ $name == --help || $name == -h ]]; then
            usage
            exit
        fi
        [[ " $1 " == *" $name "* ]] || die "there is no stage '$name'; choose from: $1"
    done
}
