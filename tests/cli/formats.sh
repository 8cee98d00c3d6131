#!/bin/sh
# Other programs accept what imfilt writes, and imfilt what they write.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"

test_pngcheck_has_no_complaint() {
    need pngcheck
    noise 400 300 3 >in.ppm
    for compression in none fast best; do
        imfilt copy in.ppm -z "$compression" -o "$compression.png"
    done
    imfilt copy in.ppm -d 16 -o deep.png
    noise 91 70 | imfilt copy - -d 1 -o bilevel.png
    imfilt copy "$srcdir/tests/fuzz/seeds/reader/metadata.png" -o kept.png
    imfilt copy "$srcdir/tests/fuzz/seeds/reader/metadata.jpg" -o carried.png
    expect 0 pngcheck -q ./*.png
    silent
}

test_djpeg_has_no_complaint() {
    need djpeg
    noise 400 500 3 >in.ppm
    for option in -q90 -q100 --progressive; do
        imfilt copy in.ppm "$option" -o out.jpg
        expect 0 djpeg -outfile theirs.ppm out.jpg
        silent
        imfilt copy out.jpg -o ours.ppm
        same_bytes ours.ppm theirs.ppm
    done
}

# Files that share a process also share its heap, which shows what a library leaves unset.
test_a_batch_decodes_as_the_library_does() {
    need cjpeg djpeg
    for i in 1 2 3 4 5 6 7 8 9 10 11 12; do
        noise $((40 + 9 * i)) $((150 - 7 * i)) $((i % 4 ? 3 : 1)) "$i" >in.pnm
        cjpeg -quality $((40 + 5 * i)) -sample $((1 + i % 2))x$((1 + i / 2 % 2)) -restart $((i % 3)) in.pnm >"$i.jpg"
        cjpeg -progressive -optimize in.pnm >"p$i.jpg"
    done
    for format in pnm png tif; do
        imfilt -j 2 copy ./*.jpg -O "$format/{/.}.$format"
        imfilt -j 2 copy "$format"/* -O 'back/{/.}.pnm'
        for file in ./*.jpg; do
            djpeg -outfile theirs.pnm "$file"
            same_bytes "back/${file%.jpg}.pnm" theirs.pnm
        done
    done
}

test_lossless_jpeg_is_read_whole_or_refused() {
    lossless=$srcdir/tests/fuzz/seeds/reader/lossless.jpg
    if imfilt copy "$lossless" -o full.png 2>refusal; then
        imfilt 'thumbnail 6x4' full.png -o wanted.ppm
        imfilt 'thumbnail 6x4' "$lossless" -o got.ppm
        same_bytes got.ppm wanted.ppm
    else
        holds refusal 'lossless JPEG is not supported'
    fi
}

test_every_orientation_comes_out_upright() {
    pgm 3 2 0 50 100 150 200 250 | imfilt copy - -q 100 -o stored.jpg
    # shellcheck disable=SC2046
    set -- $(samples stored.jpg)
    tag=0
    for wanted in "$1 $2 $3 $4 $5 $6" "$3 $2 $1 $6 $5 $4" "$6 $5 $4 $3 $2 $1" "$4 $5 $6 $1 $2 $3" \
        "$1 $4 $2 $5 $3 $6" "$4 $1 $5 $2 $6 $3" "$6 $3 $5 $2 $4 $1" "$3 $6 $2 $5 $1 $4"; do
        tag=$((tag + 1))
        {
            printf '\377\330\377\341\000\042Exif\000\000MM\000*\000\000\000\010\000\001'
            printf '\001\022\000\003\000\000\000\001\000%b\000\000\000\000\000\000' "\\0$(printf %o "$tag")"
            tail -c +3 stored.jpg
        } >turned.jpg
        imfilt copy turned.jpg -o upright.png
        equal "$(samples upright.png)" "$wanted"
        imfilt --no-orient copy turned.jpg -o tagged.png
        equal "$(samples tagged.png)" "$wanted"
    done
}

run_tests "$@"
