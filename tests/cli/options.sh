#!/bin/sh
# Options that shape one file's output, and the mistakes that can be made with them.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"

test_success_is_silent() {
    pgm 3 1 10 20 30 >in.pgm
    expect 0 imfilt 'kernel [0 0 1] edge=wrap' in.pgm -o out.pgm
    silent
    equal "$(samples out.pgm)" "20 30 10"
}

test_options_go_anywhere() {
    pgm 2 1 1 2 >./-n.pgm
    expect 0 imfilt -o a.pgm copy -- -n.pgm
    expect 0 env POSIXLY_CORRECT=1 imfilt copy ./-n.pgm --output=b.pgm
    same_bytes a.pgm ./-n.pgm
    same_bytes b.pgm ./-n.pgm
}

test_names_are_literal() {
    pgm 1 1 7 >in.pgm
    for name in '{}.pgm' '{page}.pgm' '50%d.pgm' 'a[0].pgm' 'png:a.pgm'; do
        expect 0 imfilt copy in.pgm -o "$name"
        expect 0 imfilt copy "$name" -O 'copies/{/}'
        same_bytes "copies/$name" in.pgm
    done
}

test_format_follows_the_extension_or_type() {
    noise 9 7 3 >in.ppm
    for pair in a.png:png a.JPG:jpeg a.jpeg:jpeg a.Tiff:tiff a.ppm:pnm; do
        imfilt copy in.ppm -o "${pair%:*}"
        equal "$(fact format "${pair%:*}")" "${pair#*:}"
    done
    imfilt copy in.ppm -t tiff -o b.png
    equal "$(fact format b.png)" tiff
    imfilt copy in.ppm -t jpg -o no-extension
    equal "$(fact format no-extension)" jpeg
    refused out.pgn copy in.ppm -o out.pgn
}

test_pipes_keep_the_format() {
    noise 33 21 3 >in.ppm
    imfilt copy - -o - -t tiff <in.ppm | imfilt copy - -o - -t png | imfilt copy - -o - >piped
    equal "$(fact format piped)" png
    equal "$(samples piped)" "$(samples in.ppm)"
}

test_depth_and_white() {
    pgm 3 1 0 51 200 >in.pgm
    for pair in 8:u8 16:u16 s16:s16 float:float; do
        imfilt copy in.pgm -d "${pair%:*}" -o out.tif
        equal "$(fact type out.tif)" "${pair#*:}"
    done
    imfilt copy out.tif -d 8 -o back.pgm
    same_bytes back.pgm in.pgm
    imfilt copy out.tif --white 510 -d 8 -o dim.pgm
    equal "$(samples dim.pgm | cut -d ' ' -f 1,3)" "0 100"
    imfilt copy in.pgm -d 1 -o bits.png
    equal "$(samples bits.png)" "0 0 255"
}

test_quality_and_compression() {
    noise 64 64 3 | imfilt 'gaussian 3' - -o in.ppm
    imfilt copy in.ppm -q 20 -o low.jpg
    imfilt copy in.ppm -q 90 -o high.jpg
    imfilt copy in.ppm -o default.jpg
    [ "$(wc -c <low.jpg)" -lt "$(wc -c <high.jpg)" ]
    same_bytes default.jpg high.jpg
    for extension in png tif; do
        imfilt copy in.ppm -z none -o "loose.$extension"
        imfilt copy in.ppm -o "packed.$extension"
        [ "$(wc -c <"loose.$extension")" -gt $((64 * 64 * 3)) ]
        [ "$(wc -c <"packed.$extension")" -lt $((64 * 64 * 3)) ]
    done
}

test_script_paths_are_relative_to_it() {
    mkdir recipes
    pgm 3 1 10 20 30 >in.pgm
    echo '1 0 0' >recipes/k.txt
    printf '\357\273\277# shift\r\nkernel k.txt edge=wrap\r\n\r\n| copy\r\n' >recipes/s.pipe
    expect 0 imfilt -f recipes/s.pipe in.pgm -o out.pgm
    equal "$(samples out.pgm)" "30 10 20"
}

test_kernels_that_are_not_whole_are_refused() {
    pgm 1 1 0 | tee in.pgm | imfilt copy - -o one.npy
    cat one.npy one.npy >two.npy
    refused 'several arrays' 'kernel two.npy' in.pgm -o out.pgm
    echo nan nan >nan.txt
    refused 'holds nan and no weight' 'kernel nan.txt' in.pgm -o out.pgm
}

test_thread_count_changes_no_byte() {
    noise 150 110 3 | imfilt 'resize 600%' - -o in.tif
    for extension in png jpg tif; do
        for threads in 1 3 64; do
            imfilt -j "$threads" 'gaussian 1.5 | dilate disk:2 | resize 90%' in.tif -o "$threads.$extension"
            same_bytes "$threads.$extension" "1.$extension"
        done
    done
}

test_thread_count_follows_the_environment() {
    pgm 1 1 0 >in.pgm
    expect 0 env OMP_NUM_THREADS=5,2 imfilt -n 'resize 2000x4000' in.pgm
    printed 'with 5 threads'
    expect 0 env OMP_NUM_THREADS=5 imfilt -n -j 3 'resize 2000x4000' in.pgm
    printed 'with 3 threads'
    need taskset
    expect 0 taskset -c "$(taskset -pc $$ | sed 's/.*: //; s/[-,].*//')" imfilt -n 'resize 2000x4000' in.pgm
    printed 'with 1 thread'
}

test_cpu_sets_the_instruction_set() {
    expect 0 imfilt --cpu generic --version
    printed 'instruction set: generic'
}

test_limits_take_units() {
    noise 32 32 >fits.pgm
    noise 33 32 >large.pgm
    expect 0 imfilt --max-pixels 1K copy fits.pgm -o out.png
    expect 1 imfilt --max-pixels 1K copy large.pgm -o out.png
    said --max-pixels
    expect 1 imfilt --max-memory 1k copy fits.pgm -o out.png
    said --max-memory
    expect 0 imfilt --max-memory 0.5G copy fits.pgm -o out.png
}

test_wrong_values_are_named() {
    pgm 1 1 0 >in.pgm
    for option in type=tga depth=12 white=0 white=nan quality=101 quality=9.5 compression=zip background=rose \
        threads=0 threads=0x2 cpu=sse max-pixels=-1 max-memory=1X max-memory=G shard=3/3 shard=1 shard=-1/2 \
        shard=0/0 shard=0/99999999999 progress=sometimes; do
        refused "--${option%=*}: '${option#*=}' is not" "--$option" copy in.pgm -o out.png
    done
    only_files in.pgm
}

test_wrong_commands_are_named() {
    pgm 1 1 0 >in.pgm
    refused 'no pipeline'
    refused 'no input' copy -o out.png
    refused 'no output' copy in.pgm
    refused 'did you mean --output?' copy in.pgm --ouptut out.png
    refused 'ambiguous option' --max copy in.pgm -o out.png
    refused 'there is no -i' copy -i in.pgm -o out.png
    refused '--output needs a value' copy in.pgm -o
    refused '--strip takes no value' --strip=yes copy in.pgm -o out.png
    refused 'given twice' copy in.pgm -o a.png -o b.png
    refused 'is empty' copy in.pgm -o ''
    refused 'cannot be used together' copy in.pgm -o a.png -O '{.}.png'
    refused 'cannot be used together' copy in.pgm --in-place -u
    refused '--json goes with --info' copy in.pgm -o a.png --json
    refused 'a.png: PNG cannot hold -d float' copy in.pgm -d float -o a.png
    refused "PNG has no compression 'lzw'" copy in.pgm -z lzw -o a.png
    refused 'only once' copy - - --stack -o a.tif
    refused 'the pipeline comes first' in.pgm -o a.png
    refused "quote it: 'gaussian 2'" gaussian 2 in.pgm -o a.png
    refused 'gone.pipe: No such file' -f gone.pipe in.pgm -o a.png
    only_files in.pgm
}

run_tests "$@"
