#!/bin/sh
# NIfTI, FITS and OME-TIFF.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"

# keeps_the_promises NAME
keeps_the_promises() {
    noise 300 1800 | imfilt 'tile 300x300' - -o in.tif
    for depth in 8 16 s16 float; do
        imfilt -d "$depth" 'multiply 0.4' in.tif -o wanted.tif
        imfilt -j 1 copy wanted.tif -o "$1"
        imfilt -j 4 copy wanted.tif -o "4$1"
        same_bytes "$1" "4$1"
        expect 0 imfilt 'compare wanted.tif max=0' "$1"
        equal "$(fact type "$1")" "$(fact type wanted.tif)"
    done
    for bytes in 100 $(($(wc -c <"$1") / 2)); do
        head -c "$bytes" "$1" >"short$1"
        expect 1 imfilt copy "short$1" -o lost.tif
        said "short$1"
    done
    [ ! -e lost.tif ]
}

test_nifti_keeps_the_promises() {
    need_format nifti
    keeps_the_promises out.nii
    keeps_the_promises out.nii.gz
    gzip -dc out.nii.gz | cmp - out.nii
}

test_fits_keeps_the_promises() {
    need_format fits
    keeps_the_promises out.fits
}

test_ome_tiff_keeps_the_promises() {
    keeps_the_promises out.ome.tif
}

# sform FILE: the three rows of a NIfTI-1 file's affine.
sform() {
    od -An -v -tf4 -j 280 -N 48 "$1" | xargs | sed 's/-0 /0 /g'
}

test_the_affine_follows_the_voxels() {
    need_format nifti
    noise 20 40 | imfilt 'tile 20x10' - -o in.tif
    imfilt --spacing 2x3x4mm copy in.tif -o in.nii
    equal "$(sform in.nii)" "2 0 0 0 0 3 0 0 0 0 4 0"
    imfilt 'crop 10x6+4+2 | flip horizontal' in.nii -o out.nii
    equal "$(sform out.nii)" "-2 0 0 26 0 3 0 6 0 0 4 0"
    imfilt 'resize 50%' in.nii -o out.nii
    equal "$(sform out.nii)" "4 0 0 1 0 6 0 1.5 0 0 4 0"
}

# fits DATA CARD...: a FITS file on standard output. DATA is a format for printf.
fits() {
    data=$1
    shift
    printf '%-2880s' "$(printf '%-80s' 'SIMPLE  =                    T' "$@" END)"
    # shellcheck disable=SC2059
    { printf "$data" && head -c 2880 /dev/zero; } | head -c 2880
}

# sky CARD...: 3 x 2 bytes.
sky() {
    fits '\1\2\3\4\5\6' 'BITPIX  = 8' 'NAXIS   = 2' 'NAXIS1  = 3' 'NAXIS2  = 2' "$@"
}

# card KEY FILE
card() {
    head -c 2880 "$2" | fold -w 80 | awk -v key="$1" '$1 == key { print $3 + 0 }'
}

test_the_first_row_of_a_fits_file_is_the_bottom_one() {
    need_format fits
    sky >in.fits
    equal "$(samples in.fits)" "4 5 6 1 2 3"
    sky "ROWORDER= 'TOP-DOWN'" >in.fits
    equal "$(samples in.fits)" "1 2 3 4 5 6"
}

test_cards_carry_over_and_the_world_follows() {
    need_format fits
    sky "OBJECT  = 'M 31'" 'DATAMAX = 6' "CTYPE1  = 'RA---TAN'" "CTYPE2  = 'DEC--TAN'" 'CRPIX1  = 3' 'CRPIX2  = 2' \
        'CDELT1  = -0.5' 'CDELT2  = 0.5' >in.fits
    expect 0 imfilt 'crop 2x1+1+0' in.fits -o out.fits
    silent
    holds out.fits "'M 31"
    lacks out.fits DATAMAX
    equal "$(card CRPIX1 out.fits) $(card CRPIX2 out.fits)" "2 1"
    expect 0 imfilt 'tile 1x1 | montage' in.fits -o out.fits
    said 'world coordinates'
    lacks out.fits CRPIX
}

test_tiles_are_unpacked_and_leave_no_cards() {
    need_format fits
    expect 0 imfilt copy "$srcdir/tests/fuzz/seeds/fits/tiles.fits" -o out.fits
    equal "$(imfilt copy out.fits -t csv -o - | tail -n 1)" 0,3,6,9,12
    lacks out.fits ZCMPTYPE
    lacks out.fits TFORM
    sed 's/ZTILE1  =                    5/ZTILE1  =                    0/' "$srcdir/tests/fuzz/seeds/fits/tiles.fits" >bad.fits
    expect 1 imfilt copy bad.fits -o out.fits
    said corrupt
}

test_blank_is_missing() {
    need_format fits
    sky 'BLANK   = 6' >in.fits
    expect 0 imfilt --json stats in.fits
    printed '"max": 5'
}

test_names_are_literal() {
    need_format fits
    for name in 'a[1].fits' '!a.fits' 'a.fits+1' 'mem:a.fits'; do
        sky >"$name"
        imfilt copy "$name" -t fits -o "$name(copy)"
        equal "$(samples "$name(copy)")" "4 5 6 1 2 3"
    done
}

test_a_huge_header_is_refused_at_once() {
    need_format fits
    fits '' 'BITPIX  = -64' 'NAXIS   = 2' 'NAXIS1  = 2000000000' 'NAXIS2  = 2000000000' >in.fits
    expect 1 imfilt copy in.fits -o out.tif
    only_files in.fits
}

test_series_picks_an_image() {
    need_format fits
    sky 'EXTEND  = T' >in.fits
    fits '\7' 'BITPIX  = 8' 'NAXIS   = 2' 'NAXIS1  = 1' 'NAXIS2  = 1' 'PCOUNT  = 0' 'GCOUNT  = 1' |
        sed "1s/SIMPLE  =                    T/XTENSION= 'IMAGE   '          /" >>in.fits
    expect 0 imfilt copy in.fits -o first.pgm
    said --series
    equal "$(imfilt --series 1 copy in.fits -t csv -o -)" 7
    expect 1 imfilt --series 2 copy in.fits -o third.pgm
}

test_ome_tiff_says_its_axes_and_spacing() {
    imfilt --spacing 0.5x0.25um copy "$srcdir/samples/stains.tif" -o out.ome.tif
    holds out.ome.tif 'SizeC="2"'
    holds out.ome.tif 'PhysicalSizeY="0.25"'
    expect 0 imfilt "compare '$srcdir/samples/stains.tif' max=0" out.ome.tif
}

test_other_instruments_are_told_a_converter() {
    { head -c 128 "$srcdir/samples/well.tif" && printf DICM && head -c 99 /dev/zero; } >in.dcm
    expect 1 imfilt copy in.dcm -o out.tif
    said dcm2niix
    printf 'ZISRAWFILE%200s' '' >in.czi
    expect 1 imfilt copy in.czi -o out.tif
    said CZI
}

run_tests "$@"
