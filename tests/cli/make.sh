#!/bin/sh
# --depfile, and GNU make's jobserver.
# shellcheck source=tests/cli/lib.sh
# shellcheck disable=SC2016 # dollars in single quotes are for make
. "$(dirname "$0")/lib.sh"

need_gnu_make() {
    make --version 2>/dev/null | grep -q GNU || skip "GNU make is not installed"
}

# A FIFO named `tokens` that holds TEXT, open as descriptor 8.
offer_tokens() {
    mkfifo tokens
    exec 8<>tokens
    printf %s "$1" >&8
}

# What the FIFO holds, sorted. It is put back.
free_tokens() {
    echo >&8
    read -r found <&8
    printf %s "$found" >&8
    printf %s "$found" | fold -w 1 | sort | tr -d '\n'
}

test_depfile_lists_every_source() {
    pgm 1 1 0 | tee a.pgm >b.pgm
    echo 1 >k.txt
    echo 'kernel k.txt | kernel k.txt' >s.pipe
    touch -t 200001010000 ./*
    imfilt -f s.pipe a.pgm -o out/
    imfilt -u -f s.pipe a.pgm b.pgm -o out/ --depfile deps
    equal "$(cat deps)" "out/a.pgm: a.pgm s.pipe k.txt
out/b.pgm: b.pgm s.pipe k.txt

s.pipe:

k.txt:"
}

test_depfile_keeps_names_as_names() {
    need_gnu_make
    pgm 1 1 0 >in.pgm
    printf '%s\n\t@true\n%s\n' '%.png:' 'include deps' >Makefile
    for name in 'a b' '$(error x)k' '#k' 'a:b' 'a;b' 'a=b' 'a|b' '50%' 'k[0]' 'k*' 'k?' '~' 'a&' 'a\b' 'a\ b' \
        'a\#b' 'a\b*' 'a\;b' 'k (1).txt' "$(printf 'a\tb')" define é; do
        echo 1 >"$name"
        imfilt "kernel \"$name\"" in.pgm -o out.png --depfile deps
        touch -t 200001010000 in.pgm "./$name"
        touch -t 200101010000 out.png
        touch k0 kx
        expect 0 make -q out.png
        touch "./$name"
        expect 1 make -q out.png
        rm "./$name"
        expect 1 make -q out.png
    done
}

test_depfile_refuses_what_make_cannot_spell() {
    for name in "$(printf 'a\nb')" 'a(b)' 'a '; do
        pgm 1 1 0 >"$name"
        refused 'Make cannot spell' copy "$name" -o out.png --depfile deps
        rm "$name"
    done
    equal "$(ls)" ""
}

test_depfile_is_whole_or_absent() {
    pgm 1 1 0 >in.pgm
    seq 400 | sed 's/$/.pgm/' | tee list | xargs -n 1 ln in.pgm
    echo old >deps
    # LLVM's OpenMP needs room for a file of 1 KB.
    expect 1 sh -c 'ulimit -f 4 && imfilt copy --files-from list -o out/ --depfile deps'
    said 'deps: File too large'
    equal "$(cat deps)" old
}

test_make_bounds_the_threads() {
    need_gnu_make
    pgm 1 1 0 >in.pgm
    printf 'offered:\n\t+imfilt -v "resize 2000x4000" in.pgm -o out.png\n' >Makefile
    expect 0 env OMP_NUM_THREADS=8 make -j3
    said 'with 3 threads'
    lacks "$stderr" 'make:'
    expect 0 env OMP_NUM_THREADS=2 make -j5
    said 'with 2 threads'
}

test_withheld_jobserver_means_one_thread() {
    pgm 1 1 0 >in.pgm
    export OMP_NUM_THREADS=4 MAKEFLAGS=' -j4 --jobserver-auth=6,7'
    echo data >unrelated
    expect 0 imfilt -v 'resize 2000x4000' in.pgm -o out.png 6<>unrelated 7>&6
    said 'with 1 thread;'
    equal "$(cat unrelated)" data
    expect 0 imfilt -v -j 2 'resize 2000x4000' in.pgm -o out.png
    said 'with 2 threads'
}

test_tokens_come_back_in_both_styles() {
    noise 9 9 | tee 1.pgm 2.pgm 3.pgm 4.pgm >5.pgm
    offer_tokens abc
    for address in "fifo:$PWD/tokens" 8,8; do
        export MAKEFLAGS="-j4 --jobserver-auth=$address"
        expect 0 imfilt -v -j 8 'resize 2000x4000' 1.pgm -o out/
        said 'with 4 threads'
        expect 1 imfilt -v -j 3 copy ./*.pgm gone.pgm -o out/
        said 'with 3 threads'
        equal "$(free_tokens)" abc
    done
}

# Opening a FIFO for writing returns once imfilt has opened it, and so has taken its tokens.
test_tokens_come_back_after_a_signal() {
    env --default-signal=INT true 2>/dev/null || skip "env cannot restore SIGINT"
    offer_tokens abc
    mkfifo slow.pgm
    for signal in INT TERM HUP; do
        MAKEFLAGS="--jobserver-auth=fifo:$PWD/tokens" env --default-signal imfilt -j 3 copy slow.pgm -o out.png &
        exec 7>slow.pgm
        equal "$(free_tokens | wc -c)" 1
        kill -s "$signal" $!
        wait $! || equal "$(kill -l $?)" "$signal"
        exec 7>&-
        equal "$(free_tokens)" abc
    done
}

test_a_batch_takes_tokens_freed_later() {
    noise 9 9 | tee 1.pgm 2.pgm 3.pgm 4.pgm >5.pgm
    offer_tokens ''
    mkfifo slow.pgm
    {
        exec >slow.pgm
        printf ab >&8
        cat 1.pgm
    } &
    expect 0 env MAKEFLAGS="--jobserver-auth=fifo:$PWD/tokens" imfilt -v -j 8 copy slow.pgm ./?.pgm -o out/
    said 'with 3 threads'
    equal "$(free_tokens)" ab
}

run_tests "$@"
