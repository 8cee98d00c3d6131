#!/bin/sh
# -u notices another command, by the digest that each output bears.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"

# in/a.pgm and in/b.pgm, of one size and long unchanged.
set_scene() {
    mkdir in
    noise 8 8 1 1 >in/a.pgm
    noise 8 8 1 2 >in/b.pgm
    touch -t 200001010000 in/*
    imfilt copy in/a.pgm -o probe.pgm
    expect 0 imfilt -u copy in/a.pgm -o probe.pgm
    [ ! -s "$stderr" ] || skip "this file system has no extended attributes"
    rm probe.pgm
}

# skips ARGUMENT..., redoes ARGUMENT...: what `imfilt -u` does. After redoing, it must skip.
skips() {
    expect 0 imfilt -u -v "$@"
    said 'up to date'
    lacks "$stderr" 'ms in all'
}

redoes() {
    expect 0 imfilt -u -v "$@"
    lacks "$stderr" 'up to date'
    skips "$@"
}

test_another_pipeline_or_option() {
    set_scene
    imfilt 'gaussian 1 | invert' in/a.pgm -o out/a.png
    printf '# soft\ngaussian sigma=1\ninvert\n' >s.pipe
    touch -t 200001010000 s.pipe
    skips -f s.pipe -j 1 --quiet --shard 0/1 --max-memory 1G --depfile deps in/a.pgm -O 'out/{/.}.png'
    redoes 'gaussian 2 | invert' in/a.pgm -o out/a.png
    for option in -d8 -d16 --linear --strip '--cpu=generic'; do
        redoes copy "$option" in/a.pgm -o out/a.png
    done
}

test_other_inputs() {
    set_scene
    redoes copy in/a.pgm -o out.tif
    redoes copy in/b.pgm -o out.tif
    noise 9 9 >in/b.pgm
    touch -t 200001010000 in/b.pgm
    redoes copy in/b.pgm -o out.tif
    redoes --stack copy in/a.pgm in/b.pgm -o out.tif
    redoes --stack copy in/b.pgm in/a.pgm -o out.tif
    redoes stats in/a.pgm in/b.pgm -o out.csv
    redoes stats in/a.pgm -o out.csv
    redoes stats ./in/a.pgm -o out.csv
}

test_other_files_of_a_batch_do_not_count() {
    set_scene
    imfilt copy in/a.pgm in/b.pgm -o out/
    imfilt stats in/a.pgm in/b.pgm -O 'out/{/.}.csv'
    skips copy in/b.pgm -o out/
    skips stats in/b.pgm -O 'out/{/.}.csv'
}

test_a_file_is_the_same_from_anywhere() {
    mkdir tree
    (cd tree && set_scene && imfilt copy in/a.pgm -o out/)
    [ -d tree/out ] || return 0
    mv tree moved
    skips copy "$PWD/moved/in/a.pgm" -o moved/out/
    cp -pR moved/in in
    cd moved
    skips copy in/a.pgm -o out/
    cd ..
    redoes copy in/a.pgm -o moved/out/
}

test_saves_and_pages_bear_it_too() {
    set_scene
    set -- --stack 'save out/{page}.pgm | save out/all.tif' in/a.pgm in/b.pgm
    redoes "$@"
    for file in out/0000.pgm out/0001.pgm out/all.tif; do
        imfilt invert "$file" --in-place
        redoes "$@"
    done
}

test_a_file_without_one_is_judged_by_time() {
    set_scene
    cat in/a.pgm >out.pgm
    skips invert in/a.pgm -o out.pgm
}

test_a_table_of_a_failure_is_never_up_to_date() {
    set_scene
    for update in --quiet -u -u; do
        expect 1 imfilt "$update" 'compare in/b.pgm max=0' in/a.pgm -o report.csv
    done
}

# shellcheck disable=SC2016 # the dollars are imfilt's
test_a_variable_counts_by_its_value() {
    set_scene
    redoes -D n=1 'add ${n}' in/a.pgm -o out.pgm
    skips 'add ${n:-1}' in/a.pgm -o out.pgm
    redoes -D n=2 'add ${n}' in/a.pgm -o out.pgm
}

run_tests "$@"
