#!/bin/sh
# WebP, AVIF, GIF, Netpbm, streams of frames, and the options for delivery.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"

# keeps_the_promises FORMAT
keeps_the_promises() {
    need_format "$1"
    imfilt 'resize 101x67' "$srcdir/samples/photo.jpg" -o in.png
    imfilt -j 1 copy in.png -o "one.$1"
    imfilt -j 3 copy -t "$1" - -o - <in.png | cat >"three.$1"
    same_bytes "one.$1" "three.$1"
    # shellcheck disable=SC2002 # a pipe, not a file
    cat "one.$1" | imfilt 'compare in.png psnr=27' - >/dev/null
    head -c "$(($(wc -c <"one.$1") * 2 / 3))" "one.$1" >short
    expect 1 imfilt copy short -o out.png
    said short
    expect 1 imfilt --max-pixels 100 copy "one.$1" -o out.png
    said max-pixels
    [ ! -e out.png ]
}

test_webp_keeps_the_promises() {
    keeps_the_promises webp
}

test_avif_keeps_the_promises() {
    keeps_the_promises avif
    expect 2 imfilt copy in.png -o out.heic
    said 'does not write HEIC'
}

test_a_replaced_avif_needs_a_quality_and_keeps_its_depth() {
    need_format avif
    imfilt 'resize 48x32' -d 16 "$srcdir/samples/photo.jpg" -o a.avif
    equal "$(fact type a.avif)" u16
    imfilt copy a.avif -o new.avif
    equal "$(fact type new.avif)" u8
    cp a.avif before.avif
    expect 1 imfilt --in-place 'flip vertical' a.avif
    said 'give -q'
    same_bytes a.avif before.avif
    expect 0 imfilt --in-place -q 90 'flip vertical' a.avif
    silent
    equal "$(fact type a.avif)" u16
    expect 0 imfilt 'flip vertical | compare before.avif psnr=35' a.avif
}

test_an_avif_is_cropped_and_turned_unless_told_otherwise() {
    need_format avif
    turned=$srcdir/tests/fuzz/seeds/heif/grid.avif
    imfilt copy "$turned" -o upright.png
    equal "$(fact width upright.png) $(fact height upright.png) $(fact orientation upright.png)" '50 100 1'
    expect 0 imfilt copy --no-orient "$turned" -o stored.avif
    silent
    equal "$(fact orientation stored.avif)" 5
    expect 0 imfilt 'compare upright.png max=3' stored.avif
}

test_gif_keeps_the_promises() {
    keeps_the_promises gif
}

test_lossless_webp_stays_lossless() {
    need_format webp
    imfilt copy -z lossless "$srcdir/samples/logo.png" -o a.webp
    imfilt 'flip vertical' a.webp -o b.webp
    expect 0 imfilt 'flip vertical | compare a.webp max=0' b.webp
    expect 0 imfilt 'compare a.webp max=0' "$srcdir/samples/logo.png"
}

test_animations_keep_their_timing() {
    need_format gif
    need_format webp
    pgm 2 1 0 9 | tee 1.pgm >2.pgm
    pgm 2 1 200 7 >3.pgm
    imfilt --stack --delay 70 --loop 3 copy 1.pgm 2.pgm 3.pgm -o a.gif
    imfilt copy -z lossless a.gif -o b.webp
    equal "$(fact pages b.webp)" 3
    imfilt gray b.webp -o c.gif
    same_bytes a.gif c.gif
    imfilt --stack copy 1.pgm 2.pgm 3.pgm -o d.gif
    expect 1 cmp -s a.gif d.gif
    head -c "$(($(wc -c <a.gif) - 1))" a.gif | imfilt 'page 2 | channel 0' - -o last.pgm
    equal "$(samples last.pgm)" '200 7'
}

test_every_kind_of_netpbm() {
    printf 'P1\n# dots\n3 2\n0 1 0\n110' >a
    printf 'P4 3 2\n\100\300' >b
    printf 'P2\r\n3 2\r\n5\r\n5 0 5\r\n0 0 5\r\n' >c
    printf 'P7\nWIDTH 3\nHEIGHT 2\nDEPTH 1\nMAXVAL 1\nTUPLTYPE BLACKANDWHITE\nENDHDR\n\1\0\1\0\0\1' >d
    for file in a b c d; do
        equal "$(samples $file)" '255 0 255 0 0 255'
        imfilt copy $file -o out.pbm
        equal "$(samples out.pbm)" '255 0 255 0 0 255'
    done
    imfilt copy -d 16 "$srcdir/samples/logo.png" -o logo.pam
    expect 0 imfilt 'compare logo.pam max=0' "$srcdir/samples/logo.png"
    printf 'P3 1 1 255 1 2' >short
    expect 1 imfilt copy short -o out.png
    said truncated
}

test_frames_are_filtered_alone() {
    noise 9 7 3 1 >1.ppm
    noise 5 4 1 2 >2.pgm
    for type in png jpeg pnm; do
        imfilt copy -t $type 1.ppm -o a
        imfilt copy -t $type 2.pgm -o b
        { imfilt invert a -o - && imfilt invert b -o -; } >wanted
        cat a b | imfilt --frames invert - -o - >got
        same_bytes got wanted
        { cat a && sleep 0.1 && cat b; } | imfilt invert - -o out.png 2>told || true
        holds told --frames
        equal "$(cat a b a | imfilt --frames 'gray | stats' - | cut -d , -f 2,4 | xargs)" 'page,count 0,63 1,20 2,63'
        head -c 30 b | cat a - >short
        expect 1 imfilt --frames copy - -O "$type/{page}.png" <short
        equal "$(ls $type)" 0000.png
    done
    refused '{page}' --frames copy - -o out.png
}

test_jpeg_tables_and_resolution() {
    imfilt copy -q 35 "$srcdir/samples/photo.jpg" -o in.jpg
    imfilt copy -q 35 in.jpg -o same.jpg
    imfilt copy -q keep in.jpg -o kept.jpg
    same_bytes same.jpg kept.jpg
    imfilt copy -q keep -z best in.jpg -o best.jpg
    [ "$(wc -c <best.jpg)" -lt "$(wc -c <kept.jpg)" ]
    expect 0 imfilt 'compare kept.jpg max=0' best.jpg
    for name in a.png a.jpg a.tif; do
        imfilt copy --dpi 300 in.jpg -o $name
        expect 0 imfilt --info --json $name
        printed '"dpi": [300, 300]'
        printed '"profile": null'
    done
    expect 0 imfilt copy --dpi 300 in.jpg -o a.ppm
    said 'no resolution'
}

test_montage_takes_unlike_files() {
    pgm 1 1 7 >a.pgm
    ppm 1 2 1 2 3 4 5 6 >b.ppm
    imfilt --stack 'add 1 | montage at=south edge=navy' a.pgm b.ppm -o out.png
    equal "$(samples out.png)" '0 0 128 2 3 4 8 8 8 5 6 7'
}

test_verbose_tells_what_was_found() {
    pgm 4 1 0 0 200 0 >in.pgm
    expect 0 imfilt -v 'threshold otsu | trim | deskew' in.pgm -o out.png
    said "Otsu's level"
    said 'keeps 1x1+2+0'
    said 'finds no lines'
}

run_tests "$@"
