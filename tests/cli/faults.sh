#!/bin/sh
# Each fault must give a clear error and the right status, keep the old file and leave nothing behind.
# shellcheck source=tests/cli/lib.sh
# shellcheck disable=SC2016 # dollars in single quotes are for the inner shell
. "$(dirname "$0")/lib.sh"

formats='jpg png ppm tif'

# in.ppm, and out.EXTENSION holding "old" for each format.
set_scene() {
    noise 300 300 3 >in.ppm
    for extension in $formats; do
        echo old >"out.$extension"
    done
}

nothing_changed() {
    equal "$(cat out.* | xargs)" "old old old old"
    only_files in.ppm out.jpg out.png out.ppm out.tif
}

test_truncated_input() {
    set_scene
    for extension in $formats; do
        imfilt copy in.ppm -o "whole.$extension"
        for bytes in 0 9 $(($(wc -c <"whole.$extension") / 2)); do
            head -c "$bytes" "whole.$extension" >short
            expect 1 imfilt 'gaussian 1' short -o out.png
            said 'imfilt: short: '
            expect 1 sh -c 'cat short | imfilt copy - -o out.png'
            said 'imfilt: standard input: '
        done
        rm short "whole.$extension"
    done
    nothing_changed
}

test_salvage_accepts_truncation() {
    noise 300 300 3 | imfilt copy - -o whole.jpg
    head -c 30000 whole.jpg >short.jpg
    expect 0 imfilt --salvage copy short.jpg -o out.png
    said 'imfilt: short.jpg: '
    equal "$(fact height out.png)" 300
}

test_corrupt_input() {
    set_scene
    imfilt copy in.ppm -o bad.png
    printf 'damage' | dd of=bad.png bs=1 seek=5000 conv=notrunc 2>/dev/null
    expect 1 imfilt copy bad.png -o out.png
    said 'imfilt: bad.png: '
    expect 1 imfilt copy . -o out.png
    said 'Is a directory'
    rm bad.png
    nothing_changed
}

test_full_disk() {
    mkdir small
    unshare -rm mount -t tmpfs tmpfs small 2>/dev/null || skip "this user cannot mount a small file system"
    noise 300 300 3 >in.ppm
    for extension in $formats; do
        expect 0 unshare -rm sh -ec 'mount -t tmpfs -o size=32k tmpfs small; cd small; echo old >"$1"
            imfilt copy ../in.ppm -o "$1" || echo $? $(ls -A) $(cat "$1")' sh "out.$extension"
        said "out.$extension: No space left on device"
        equal "$(cat "$stdout")" "1 out.$extension old"
    done
}

test_full_device() {
    [ -c /dev/full ] || skip "there is no /dev/full"
    pgm 1 1 0 >in.pgm
    for command in 'copy in.pgm -o -' 'copy in.pgm -t tiff -o -' '--info in.pgm' --help; do
        expect 1 sh -c "imfilt $command >/dev/full"
        said 'standard output: No space left on device'
    done
}

test_file_size_limit() {
    set_scene
    for extension in $formats; do
        expect 1 sh -c 'ulimit -f 20 && exec imfilt copy in.ppm -o "$1"' sh "out.$extension"
        said "out.$extension: File too large"
    done
    nothing_changed
}

test_closed_pipe() {
    noise 300 300 3 >in.ppm
    for type in png tiff pnm; do
        { imfilt 'resize 300%' in.ppm -t "$type" -o - 2>"$stderr" || echo $? >status; } | head -c 1 >/dev/null
        equal "$(cat status)" 1
        said 'standard output: Broken pipe'
        rm status
    done
}

test_closed_standard_error() {
    noise 300 300 3 >in.ppm
    imfilt copy in.ppm -o wanted.png
    imfilt --progress copy - -o out.png <in.ppm 2>&-
    same_bytes out.png wanted.png
}

# The input stalls after more than a pipe holds, so imfilt is at work when the signal comes.
test_signals() {
    env --default-signal=INT true 2>/dev/null || skip "env cannot restore SIGINT"
    set_scene
    mkfifo "$scratch/stalled"
    for signal in INT TERM HUP KILL; do
        for extension in png tif; do
            env --default-signal imfilt 'gaussian 1' - -o "out.$extension" <"$scratch/stalled" &
            exec 7>"$scratch/stalled"
            printf 'P5 1000 100000 255\n' >&7
            head -c 20000000 /dev/zero >&7
            kill -s "$signal" $!
            status=0
            wait $! || status=$?
            exec 7>&-
            equal "$(kill -l "$status")" "$signal"
            nothing_changed
        done
    done
}

test_ignored_signal_stays_ignored() {
    mkfifo slow.pgm
    nohup imfilt copy slow.pgm -o out.pgm &
    exec 7>slow.pgm
    kill -s HUP $!
    pgm 1 1 9 >&7
    exec 7>&-
    wait $!
    equal "$(samples out.pgm)" 9
}

test_read_only_folder() {
    set_scene
    chmod 555 .
    if [ "$(id -u)" = 0 ]; then
        set -- setpriv --bounding-set=-dac_override --inh-caps=-dac_override
        "$@" true || skip "root cannot give up its right to write"
    fi
    for output in out.png new.png new/out.png; do
        expect 1 "$@" imfilt copy in.ppm -o "$output"
        said 'Permission denied'
    done
    nothing_changed
}

# The file is 97 MB, so loading it would run out of memory.
test_oversized_kernel_is_refused_unloaded() {
    need_plain_build
    set_scene
    yes '[0.125, 0.25, 0.5, 1],' | head -n 4200000 >"$scratch/large.txt"
    expect 2 sh -c 'ulimit -v 65536 && exec imfilt "kernel $1" in.ppm -o out.png' sh "$scratch/large.txt"
    said 'over the limit of 4096x4096 cells'
    nothing_changed
}

# 200 rows of a million RGB pixels cannot fit in 200 MB.
test_failed_allocation() {
    need_plain_build
    set_scene
    expect 1 sh -c 'ulimit -v 200000 && exec imfilt -j 1 --max-memory 100G "$1" in.ppm -o out.png' sh \
        'resize 1000000x300 | erode 1x201'
    said 'imfilt: in.ppm: '
    said 'out of memory'
    nothing_changed
}

test_output_onto_the_input() {
    noise 300 300 3 >in.ppm
    imfilt 'gaussian 2' in.ppm -o wanted.ppm
    chmod 640 in.ppm
    ln -s in.ppm link.ppm
    expect 0 imfilt 'gaussian 2' in.ppm -o link.ppm
    same_bytes in.ppm wanted.ppm
    [ -L link.ppm ]
    equal "$(find in.ppm -perm 640)" in.ppm
    expect 1 sh -c 'ulimit -f 20 && exec imfilt --in-place "gaussian 2" in.ppm'
    same_bytes in.ppm wanted.ppm
    only_files in.ppm link.ppm wanted.ppm
}

test_fifo_is_written_directly() {
    noise 30 30 >in.pgm
    mkfifo out.pgm
    cat out.pgm >received &
    imfilt copy in.pgm -o out.pgm
    wait $!
    same_bytes received in.pgm
    [ -p out.pgm ]
}

run_tests "$@"
