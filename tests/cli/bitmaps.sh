#!/bin/sh
# BMP and ICO.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"

bytes() {
    echo "$@" | awk '{ for (i = 1; i <= NF; i++) printf "%c", $i + 0 }'
}

# words N...: four bytes each, the lowest first.
words() {
    for word; do
        bytes $((word & 255)) $((word >> 8 & 255)) $((word >> 16 & 255)) $((word >> 24 & 255))
    done
}

# dib WIDTH HEIGHT BITS CODING COLOURS
dib() {
    words 40 "$1" "$2" $((1 + ($3 << 16))) "$4" 0 0 0 "$5" 0
}

# bmp WIDTH HEIGHT BITS CODING COLOURS WORD...: the words are the palette or the masks. The pixels are to follow.
bmp() {
    printf BM
    words 0 0 $((54 + 4 * ($# - 5)))
    dib "$@"
    shift 5
    words "$@"
}

test_every_kind_of_image_comes_back() {
    noise 37 300 3 >in.ppm
    for pipeline in copy gray 'alpha (gray)' 'quantize 2' 'quantize 9' 'quantize 200' 'quantize palette=black,white'; do
        imfilt "$pipeline" in.ppm -o wanted.png
        imfilt -j 1 copy wanted.png -o one.bmp
        imfilt -j 4 copy wanted.png -t bmp -o - >four.bmp
        same_bytes one.bmp four.bmp
        expect 0 imfilt 'compare wanted.png max=0' one.bmp
        equal "$(fact channels one.bmp) $(fact bilevel one.bmp)" "$(fact channels wanted.png) $(fact bilevel wanted.png)"
        imfilt --in-place 'flip vertical | flip vertical' four.bmp
        same_bytes one.bmp four.bmp
    done
}

test_rows_run_upwards_unless_the_height_is_negative() {
    { bmp 1 2 24 0 0 && bytes 1 2 3 0 4 5 6 0; } >up.bmp
    equal "$(samples up.bmp)" "6 5 4 3 2 1"
    { bmp 1 -2 24 0 0 && bytes 1 2 3 0 4 5 6 0; } >down.bmp
    equal "$(samples down.bmp)" "3 2 1 6 5 4"
}

test_fields_and_an_unused_alpha() {
    { bmp 2 1 16 3 0 $((0xf800)) $((0x7e0)) $((0x1f)) && bytes 0 248 240 7; } >565.bmp
    equal "$(samples 565.bmp)" "255 0 0 0 255 132"
    { bmp 1 1 32 0 0 && bytes 1 2 3 0; } >spare.bmp
    equal "$(samples spare.bmp) $(fact alpha spare.bmp)" "3 2 1 false"
}

test_runs() {
    { bmp 5 2 8 1 3 0 1 2 && bytes 2 1 0 3 2 1 2 0 0 0 0 2 3 0 2 2 0 1; } >8.bmp
    equal "$(imfilt --indexed copy 8.bmp -t csv -o - | xargs)" "0,0,0,2,2 1,1,2,1,2"
    { bmp 6 1 4 2 3 0 1 2 && bytes 3 18 0 3 33 32 0 1; } >4.bmp
    equal "$(imfilt --indexed copy 4.bmp -t csv -o -)" "1,2,1,2,1,2"
    head -c 70 8.bmp >short.bmp
    expect 1 imfilt copy short.bmp -o out.png
    said truncated
}

test_truncation_and_huge_sizes_fail() {
    noise 40 40 3 >in.ppm
    for extension in bmp ico; do
        imfilt copy in.ppm -o "whole.$extension"
        for length in 5 20 60 3000; do
            head -c "$length" "whole.$extension" >short
            expect 1 imfilt 'crop 1x1+0+39' short -o out.png
            said truncated
        done
    done
    bmp 2000000000 2000000000 24 0 0 >huge.bmp
    expect 1 imfilt copy huge.bmp -o out.png
    said limit
    [ ! -e out.png ]
}

test_an_icons_pages_are_its_sizes() {
    noise 256 256 3 | imfilt 'alpha (gray) | save 256.png | resize 16x16' - -o 16.png
    imfilt --stack copy 16.png 256.png 16.png 16.png -o out.ico
    equal "$(fact pages out.ico)" 4
    expect 0 imfilt 'page 1 | compare 256.png max=0' out.ico
    expect 0 imfilt 'page 3 | compare 16.png max=0' out.ico
    expect 1 imfilt 'resize 257x' 16.png -o big.ico
    said 'thumbnail 256x256'
}

test_an_old_icons_mask_is_its_alpha() {
    { bytes 0 0 1 0 1 0 2 1 0 0 1 0 1 0 && words 56 22 && dib 2 2 1 0 2 && words $((0x102030)) $((0xffffff)) 64 64; } >in.ico
    equal "$(imfilt copy in.ico -t pam -o - | tail -c 8 | od -An -tu1 | xargs)" "16 32 48 255 255 255 255 0"
}

run_tests "$@"
