#!/bin/sh
# What imfilt prints: errors, warnings, --info, --explain, timings and progress.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"

# The text that the caret of the last message marks.
marked() {
    awk 'NR == 2 { line = $0 } NR == 3 { match($0, /\^~*/); print substr(line, RSTART, RLENGTH) }' "$stderr"
}

test_caret_marks_the_mistake() {
    refused 'imfilt: pipeline:1:8: ' 'copy | gausian 2' in.pgm -o out.png
    equal "$(marked)" gausian
    said gaussian
}

test_caret_in_a_script() {
    printf '\357\273\277# title\r\ncopy\r\n\r\n\tgaussian\t-3\r\ncopy\r\n' >s.pipe
    refused 'imfilt: s.pipe:4:11: ' -f s.pipe in.pgm -o out.png
    equal "$(marked)" -3
    said SIGMA
}

test_caret_in_a_long_line() {
    stages=$(awk 'BEGIN { while (i++ < 100) printf "copy | " }')
    refused 'pipeline:1:701: ' "${stages}nonsense | ${stages}copy" in.pgm -o out.png
    equal "$(marked)" nonsense
    [ "$(sed -n 2p "$stderr" | wc -c)" -le 81 ]
}

test_caret_counts_columns_not_bytes() {
    echo 1 >'é画'
    refused 'pipeline:1:13: ' 'kernel é画 | x' in.pgm -o out.png
    equal "$(sed -n 3p "$stderr")" "               ^"
}

test_control_characters_are_escaped() {
    name=$(printf 'a\033[2J\n\302\233\377é.pgm')
    shown='a\x1b[2J\x0a\xc2\x9b\xffé.pgm'
    expect 1 imfilt copy "$name" -o out.png
    equal "$(cat "$stderr")" "imfilt: $shown: No such file or directory"
    pgm 1 1 0 >"$name"
    expect 0 imfilt --info "$name"
    printed "$shown"
    expect 0 imfilt -n copy "$name" -O '{}.png'
    printed "$shown.png"
    refused '\x1b' "copy $(printf '\033')" in.pgm -o out.png
    lacks "$stderr" "$(printf '\033')"
}

test_a_value_is_quoted_up_to_its_line_break() {
    refused "not '[1 2'" "$(printf 'gaussian [1 2\n3 4]')" in.pgm -o out.png
}

test_an_unknown_extension_is_told_every_format() {
    refused '.png .jpg .tif' copy in.pgm -o out.xyz
    for format in $(imfilt --version | sed -n 's/^formats://p' | tr ' ' '\n' | grep -Ev 'jpeg|tiff|heic|nifti'); do
        said " .$format"
    done
}

test_clipping_names_the_fix() {
    pgm 4 1 200 200 10 10 >in.pgm
    expect 0 imfilt 'kernel [2]' in.pgm -o out.png
    said 'out.png: 50% clipped'
    said normalize=yes
    expect 0 imfilt 'kernel [-1]' in.pgm -o out.png
    said '100% clipped'
    said abs
    said '-d float'
    expect 0 imfilt 'kernel [-1]' in.pgm -o out.png --quiet
    silent
    pgm 10 1 200 0 0 0 0 0 0 0 0 0 >tenth.pgm
    expect 0 imfilt 'kernel [2]' tenth.pgm -o out.png
    said '10% clipped'
    expect 0 imfilt 'multiply 2' tenth.pgm -o out.png
    silent
}

test_info_has_a_line_an_input() {
    noise 4 3 3 >a.ppm
    noise 2 5 | imfilt copy - -d 16 -o b.png
    expect 1 imfilt --info a.ppm gone.png b.png
    equal "$(cat "$stdout")" "a.ppm: pnm, 4x3, 3 channels, u8, rgb
b.png: png, 2x5, 1 channel, u16, gray"
    said gone.png
}

test_json_holds_any_name() {
    need jq
    name=$(printf 'a "b"\\\t\n\033é\360\237\230\200.ppm')
    noise 4 3 3 >"$name"
    expect 0 imfilt --info --json "$name"
    equal "$(jq -r .file "$stdout")" "$name"
    equal "$(jq -c '[.format, .width, .height, .channels, .pages, .type]' "$stdout")" '["pnm",4,3,3,1,"u8"]'
    mv "$name" "$(printf 'latin\351')"
    expect 0 imfilt --info --json latin*
    printed '"latin\ufffd"'
}

test_explain_writes_nothing() {
    noise 40 30 3 >in.ppm
    expect 0 imfilt -n 'kernel [1 2 3; 4 5 6.5] | resize 50%' in.ppm -o new/out.png --depfile out.d
    printed 40x30
    printed 20x15
    printed '3x2, sum 21.5'
    printed algorithm
    printed new/out.png
    printed 'memory: '
    equal "$(ls)" in.ppm
}

test_explain_shows_scaled_decoding() {
    noise 40 30 | imfilt 'resize 1600x800' - -o in.jpg
    expect 0 imfilt -n 'thumbnail 100x100' in.jpg
    printed 'in.jpg: jpeg, 1600x800, 1 channel, u8, decoded at '
}

test_timings_name_every_step() {
    noise 40 30 >in.pgm
    expect 0 imfilt -v 'gaussian 1 | erode 3' in.pgm -o out.png
    for step in decoding 'gaussian 1' 'erode 3' encoding; do
        grep -q "^  $step  *[0-9.]* ms\$" "$stderr" || fail "no time for $step: $(cat "$stderr")"
    done
}

test_progress_when_asked() {
    noise 8 8 | tee a.pgm b.pgm >c.pgm
    expect 0 imfilt --progress copy ./*.pgm -o out/
    said '  0% ['
    said '100% [##############################] 3/3 files'
    expect 0 imfilt --progress=never copy ./*.pgm -o out/
    silent
}

test_no_image_goes_to_a_terminal() {
    need script
    pgm 1 1 0 >in.pgm
    expect 2 script -qec 'imfilt copy in.pgm -o -' /dev/null
    printed 'is a terminal'
}

# A large image of bytes goes through a table, which must count what floats would have.
test_a_table_counts_what_it_clips() {
    for channels in 1 3; do
        noise 401 170 "$channels" >in.pnm
        imfilt 'alpha 50%' in.pnm -o clear.png
        for input in in.pnm clear.png; do
            for steps in 'multiply 2' 'add -100' 'multiply -3 | add 400' 'subtract 128 | abs | multiply 4'; do
                imfilt --cpu generic -d 8 "$steps" "$input" -o floats.png 2>wanted
                imfilt -d 8 "$steps" "$input" -o table.png 2>got
                grep -q '% clipped' got
                equal "$(cut -d : -f 3- got)" "$(cut -d : -f 3- wanted)"
            done
        done
    done
}

run_tests "$@"
