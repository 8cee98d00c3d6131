#!/bin/sh
# The steps that deal with files: page on unequal pages, save, and what keeps an image bilevel.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"

unequal_pages() {
    pgm 1 1 10 >0.pgm
    pgm 2 1 20 21 >1.pgm
    pgm 2 1 30 11 >2.pgm
    pgm 3 1 40 41 42 >3.pgm
    imfilt --stack copy ./?.pgm -o book.tif
}

test_page_among_unequal_pages() {
    unequal_pages
    for page in 0 1 2 3; do
        imfilt "page $page" book.tif -o one.pgm
        same_bytes one.pgm "$page.pgm"
    done
    imfilt 'page 2:3' book.tif -o two.tif
    equal "$(fact pages two.tif)" 2
    imfilt 'page 1:3 | save rest.tif | page 2' book.tif -o one.pgm
    same_bytes one.pgm 3.pgm
    equal "$(fact pages rest.tif)" 3
    imfilt 'page 1:2 | project max' book.tif -o one.pgm
    equal "$(samples one.pgm)" '30 21'
}

test_save_in_a_script_elsewhere() {
    mkdir recipes in
    pgm 1 1 10 >in/a.pgm
    echo 'save {.}-beside.pgm | save {/.}-here.pgm' >recipes/s.pipe
    imfilt -f recipes/s.pipe "$PWD/in/a.pgm" -o out.pgm
    only_files in/a-beside.pgm in/a.pgm out.pgm recipes/a-here.pgm recipes/s.pipe
}

test_unequal_pages_are_no_volume() {
    unequal_pages
    expect 1 imfilt 'page 4' book.tif -o out.tif
    said 'there is no page 4: the image has 4'
    for pipeline in 'project max' 'page 0:1 | project max' 'normalize pages=all' 'subtract (page 1)'; do
        expect 1 imfilt "$pipeline" book.tif -o out.tif
        said 'pages differ'
    done
    [ ! -e out.tif ]
}

test_save_goes_on_unrounded() {
    pgm 2 1 10 101 >in.pgm
    imfilt 'divide 4 | save {.}-low.png | save copies/{/} | multiply 4' -d 16 in.pgm -o out.png
    equal "$(samples in-low.png | cut -d ' ' -f 2)" 25
    equal "$(fact type in-low.png) $(fact format copies/in.pgm) $(fact type out.png)" 'u8 pnm u16'
    imfilt copy -d 8 out.png -o back.pgm
    same_bytes back.pgm in.pgm
}

test_save_refusals() {
    pgm 1 1 7 >in.pgm
    imfilt copy -d float in.pgm -o float.tif
    refused 'does not write TGA' 'save mid.tga' in.pgm -o out.png
    refused 'names no format' 'save mid.xyz' in.pgm -o out.png
    expect 1 imfilt 'save mid.png' float.tif -o out.tif
    said 'depth=8'
    only_files float.tif in.pgm
}

# Byte 24 of a PNG is its bits a sample.
depth_after() {
    imfilt "$1" bits.png -t png -o - | od -An -tu1 -j 24 -N 1 | xargs
}

test_bilevel_survives_selecting() {
    noise 9 7 | imfilt copy -d 1 - -o bits.png
    equal "$(depth_after 'invert | crop 5x5 | pad 2 | flip vertical | rotate 90 | gray | page 0 | project max')" 1
    for pipeline in 'pad 1 edge=9' 'clip 5 9' 'divide 2' 'pad 0x0x1 | project mean'; do
        equal "$(depth_after "$pipeline")" 8
    done
}

run_tests "$@"
