# shellcheck shell=sh
# What the command-line tests share. A script sources this, defines functions named test_NAME, and ends with
# `run_tests "$@"`. Each test runs under `set -e` in an empty folder of its own, with `imfilt` on the PATH.
#
#     IMFILT=build/imfilt sh tests/cli/options.sh [NAME]...
#
# `set -e` ignores a command after `!` or before `&&`, so assert with the functions below or a lone `[ ... ]`.

srcdir=$(cd "${srcdir:-$(dirname "$0")/../..}" && pwd) || exit 2
IMFILT=${IMFILT:-$srcdir/build/imfilt}
IMFILT=$(cd "$(dirname "$IMFILT")" && pwd)/$(basename "$IMFILT")
if [ ! -x "$IMFILT" ]; then
    echo "not ok $0: $IMFILT is not built"
    exit 2
fi

scratch=$(mktemp -d) || exit 2
trap 'chmod -R u+rwx "$scratch"; rm -rf "$scratch"' EXIT
trap 'exit 130' INT TERM
mkdir "$scratch/bin"
ln -s "$IMFILT" "$scratch/bin/imfilt"
PATH=$scratch/bin:$PATH
LC_ALL=C
export srcdir IMFILT PATH LC_ALL
unset MAKEFLAGS MFLAGS MAKELEVEL OMP_NUM_THREADS

# Where `expect` leaves a command's output: outside the test's folder, whose files `only_files` counts.
stdout=$scratch/stdout
stderr=$scratch/stderr

fail() {
    printf '%s\n' "$*" >&2
    exit 1
}

skip() {
    printf '%s\n' "$*" >"$scratch/skipped"
    exit 0
}

# need PROGRAM...
need() {
    for program; do
        command -v "$program" >/dev/null || skip "$program is not installed"
    done
}

need_format() {
    imfilt --version | grep -q "^formats:.* $1" || skip "this build has no $1"
}

need_plain_build() {
    [ -z "${IMFILT_SANITIZED:-}" ] || skip "not possible under a sanitizer"
}

# expect STATUS COMMAND...
expect() {
    wanted_status=$1
    shift
    got_status=0
    "$@" >"$stdout" 2>"$stderr" || got_status=$?
    [ "$got_status" = "$wanted_status" ] || fail "exit $got_status, not $wanted_status: $*: $(cat "$stderr")"
}

# holds FILE TEXT, lacks FILE TEXT
holds() {
    grep -qF -e "$2" "$1" || fail "no '$2' in: $(head -c 2000 "$1")"
}

lacks() {
    ! grep -qF -e "$2" "$1" || fail "'$2' in: $(head -c 2000 "$1")"
}

# said TEXT, printed TEXT: on the standard error, or output, of the last `expect`.
said() {
    holds "$stderr" "$1"
}

printed() {
    holds "$stdout" "$1"
}

silent() {
    equal "$(cat "$stdout" "$stderr")" ""
}

# refused TEXT ARGUMENT...: imfilt exits with 2 and says TEXT.
refused() {
    wanted_text=$1
    shift
    expect 2 imfilt "$@"
    said "$wanted_text"
}

# equal GOT WANTED
equal() {
    [ "$1" = "$2" ] || fail "got '$1', wanted '$2'"
}

same_bytes() {
    cmp -- "$1" "$2" >&2 || fail "$1 and $2 differ"
}

# only_files NAME...: all that the current folder holds at any depth, folders aside, in sorted order.
only_files() {
    equal "$(find . ! -type d | sed 's|^\./||' | sort)" "$(printf '%s\n' "$@")"
}

# pgm WIDTH HEIGHT SAMPLE..., ppm WIDTH HEIGHT SAMPLE...: an 8-bit image, on standard output.
pgm() {
    pnm P5 "$@"
}

ppm() {
    pnm P6 "$@"
}

pnm() {
    printf '%s\n%s %s\n255\n' "$1" "$2" "$3"
    shift 3
    echo "$@" | awk '{ for (i = 1; i <= NF; i++) printf "%c", $i + 0 }'
}

# noise WIDTH HEIGHT [CHANNELS [SEED]]: a PGM, or with 3 channels a PPM, on standard output.
noise() {
    awk -v width="$1" -v height="$2" -v channels="${3:-1}" -v state="${4:-1}" 'BEGIN {
        printf "P%d\n%d %d\n255\n", channels == 3 ? 6 : 5, width, height
        for (i = 0; i < width * height * channels; i++) {
            state = state * 16807 % 2147483647
            printf "%c", int(state / 64) % 256
        }
    }'
}

# samples FILE: the 8-bit samples of a one-page image, on one line.
samples() {
    imfilt copy -t pnm -o - -- "$1" | tail -n +4 | od -An -v -tu1 | xargs
}

# fact KEY FILE: one value from `--info --json`.
fact() {
    imfilt --info --json -- "$2" | sed -n "s/.*\"$1\": *\"\{0,1\}\([^,\"}]*\).*/\1/p"
}

# run_tests [NAME]...: every test in the script, or those named.
run_tests() {
    failures=0
    test_names=${*:-$(sed -n 's/^test_\([a-z0-9_]*\)().*/\1/p' "$0")}
    for test_name in $test_names; do
        rm -f "$scratch/skipped"
        mkdir "$scratch/test_$test_name"
        (
            set -e
            cd "$scratch/test_$test_name"
            "test_$test_name"
        ) >"$scratch/log" 2>&1 </dev/null
        test_status=$?
        if [ "$test_status" != 0 ]; then
            failures=$((failures + 1))
            echo "not ok $test_name"
            sed 's/^/#   /' "$scratch/log"
        elif [ -f "$scratch/skipped" ]; then
            echo "skip $test_name: $(cat "$scratch/skipped")"
        else
            echo "ok $test_name"
        fi
    done
    [ "$failures" = 0 ]
}
