#!/bin/sh
# Names, variables, substitutions in placeholders, and --show.
# shellcheck source=tests/cli/lib.sh
# shellcheck disable=SC2016 # dollars in single quotes are imfilt's
. "$(dirname "$0")/lib.sh"

# gives SAMPLES ARGUMENT...: of in.pgm, which holds 10 20 30.
gives() {
    wanted=$1
    shift
    pgm 3 1 10 20 30 >in.pgm
    expect 0 imfilt "$@" in.pgm -o out.pgm
    equal "$(samples out.pgm)" "$wanted"
}

test_a_name_serves_later_stages() {
    gives "40 40 40" 'as raw | flip horizontal | add @raw'
    gives "10 20 30" 'as raw | invert | load @raw'
    gives "31 41 51" 'as a | add 1 | as b | expr "v + p" p=(load @a | add 20 | subtract @b | add 1)'
    gives "22 42 62" 'as a | add 1 | as a | add @a'
    gives "50 50 50" 'add (flip horizontal | as back | multiply 0) | add @back | add 10'
    expect 0 imfilt -n 'median 3 | as m | add @m | subtract (load @m | invert)' in.pgm
    equal "$(grep -c 'algorithm:.*\(median\|rank\|sort\|select\)' "$stdout")" 1
}

test_unknown_names_are_refused() {
    pgm 1 1 5 >in.pgm
    refused 'did you mean soft' 'as soft | add @sfot' in.pgm -o out.pgm
    refused 'no earlier stage' 'add @late | as late' in.pgm -o out.pgm
    refused 'load @a' 'as a | @a' in.pgm -o out.pgm
    refused letter 'as 1' in.pgm -o out.pgm
}

test_a_file_may_start_with_an_at() {
    pgm 3 1 1 1 1 | tee @2x.pgm >@dark
    gives "12 22 32" 'add @2x.pgm | add @dark'
}

test_a_named_file_does_not_replace_the_input() {
    pgm 1 1 5 | tee in.pgm >other.pgm
    refused 'would lose' --in-place 'add (load other.pgm | as o) | load @o' in.pgm
    expect 0 imfilt --in-place 'as own | load other.pgm | load @own' in.pgm
}

test_variables_and_defaults() {
    gives "30 60 90" -D gain=2 -D gain=3 'expr "v * ${gain}"'
    gives "15 25 35" -D unset= 'add ${unset:-5}'
    gives "20 30 0" -D dx=-1 'warp [1 0 ${dx}; 0 1 0]'
    gives "10 20 30" 'load ${file:-{.}.pgm}'
    refused '-D gain=' 'multiply ${gain}' in.pgm -o out.pgm
    refused 'did you mean gain' -D gian=2 'multiply ${gain:-1}' in.pgm -o out.pgm
    refused NAME=VALUE -D gain 'multiply ${gain}' in.pgm -o out.pgm
    refused 'expr:' -D term='v +' 'expr "${term}"' in.pgm -o out.pgm
}

test_a_value_stays_one_word() {
    pgm 1 1 5 >in.pgm
    for value in '1 | save x.pgm' '1 edge=zero' '(save x.pgm)' '${other}'; do
        expect 2 imfilt -D "s=$value" 'gaussian ${s}' in.pgm -o out.pgm
    done
    refused 'one number' -D 'k=1 1' 'kernel [${k}]' in.pgm -o out.pgm
    imfilt -D 'name=a "b" | c.pgm' 'save ${name}' in.pgm
    only_files 'a "b" | c.pgm' in.pgm
}

test_a_given_file_is_relative_to_the_working_folder() {
    mkdir scripts
    echo 'add ${dark:-dark.pgm}' >scripts/s.pipe
    pgm 3 1 1 1 1 >scripts/dark.pgm
    pgm 3 1 2 2 2 >dark.pgm
    gives "11 21 31" -f scripts/s.pipe
    gives "12 22 32" -f scripts/s.pipe -D dark=dark.pgm
}

test_placeholders_substitute() {
    pgm 1 1 1 | tee a_d0_d0.pgm >odd.pgm
    pgm 1 1 2 >a_d0_d1.pgm
    expect 1 imfilt 'save {:.pgm=.png} | add (load {:_d0=_d1})' a_d0_d0.pgm odd.pgm -O 'out/{/.:_d0=}.pgm'
    said "odd.pgm: the name has no '_d0'"
    only_files a_d0_d0.pgm a_d0_d0.png a_d0_d1.pgm odd.pgm out/a_d0.pgm
    equal "$(samples out/a_d0.pgm) $(fact format a_d0_d0.png)" "3 png"
}

test_other_tools_words_lead_here() {
    for pair in composite:over border:pad despeckle:median denoise:nlmeans brightness:gamma saturation:saturate \
        transparent:key; do
        refused "did you mean ${pair#*:}?" "${pair%:*} 3" in.pgm -o out.pgm
    done
}

test_compare_allows_some_pixels() {
    pgm 4 1 0 0 0 0 >a.pgm
    pgm 4 1 0 1 5 9 >b.pgm
    expect 0 imfilt 'compare b.pgm differing=3' a.pgm
    expect 1 imfilt 'compare b.pgm differing=2' a.pgm
    said '3 pixels'
    expect 0 imfilt 'compare b.pgm max=1 differing=2' a.pgm
}

test_a_unit_is_text() {
    pgm 2 1 0 1 >in.pgm
    expect 0 imfilt --spacing 2um 'measure (copy) summary=yes units=yes' in.pgm
    printed 'in.pgm,0,1,4,um'
    expect 0 imfilt --json --spacing 2um 'measure (copy) units=yes' in.pgm
    printed '"unit": "um"}'
    imfilt --spacing 2um copy in.pgm -o in.tif
    expect 0 imfilt 'measure (copy) summary=yes units=yes' in.tif
    printed 'in.tif,0,1,4,um'
    expect 0 imfilt 'measure (copy) summary=yes units=mm' in.tif
    printed 'in.tif,0,1,4e-06,mm'
}

# show ARGUMENT...: on 30 columns and 12 lines, which it must keep to.
show() {
    pgm 1 1 0 | imfilt --show copy - >/dev/null 2>&1 || skip "this build has no Chafa"
    expect 0 env COLUMNS=30 LINES=12 COLORTERM=truecolor imfilt --show "$@"
    equal "$(cat "$stderr")" ""
    sed "s/$(printf '\033')\[[0-9;?]*[a-zA-Z]//g" "$stdout" | tr -d '\200-\277' |
        awk 'length > 30 || NR > 11 { exit 1 }' || fail "the picture does not fit"
}

test_show_draws_the_result() {
    ppm 2 1 255 0 0 0 0 255 >in.ppm
    show invert in.ppm -o out.ppm
    printed ';2;0;255;255'
    printed ';2;255;255;0'
    equal "$(samples out.ppm)" "0 255 255 255 255 0"
    refused 'standard output' --show copy in.ppm -o -
}

test_show_stretches_floats_and_picks_pages() {
    pgm 2 9 1 2 1 2 1 2 1 2 1 2 1 2 1 2 1 2 1 2 >in.pgm
    show 'multiply -3' in.pgm
    printed 'black -6, white -3'
    printed ';2;255;255;255'
    show 'tile 2x1' in.pgm
    printed '0 2 3 5 6 8 of 9'
    show label in.pgm
    show 'gabor 4 angles=2' in.pgm
    only_files in.pgm
}

test_show_charts_a_histogram() {
    pgm 4 1 0 0 0 255 >in.pgm
    show 'histogram 2' in.pgm -o out.csv
    printed 'up to 3'
    holds out.csv 'in.pgm,0,0,127.5,255,1'
}

test_show_keeps_names_as_text() {
    name=$(printf 'a\033[2Jb.pgm')
    pgm 1 1 9 | tee "$name" >c.pgm
    pgm 1 1 0 | imfilt --show copy - >/dev/null 2>&1 || skip "this build has no Chafa"
    expect 0 imfilt --show copy "$name" c.pgm
    printed 'a\x1b[2Jb.pgm'
}

run_tests "$@"
