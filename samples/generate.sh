#!/bin/sh
# Draws the sample pictures, and the kernels that are pictures, in the current folder with imfilt alone.
set -eu
imfilt=${IMFILT:-imfilt}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# One black pixel of each kind to start from.
printf 'P5 1 1 255\n\0' >"$work/gray"
printf 'P6 1 1 255\n\0\0\0' >"$work/rgb"
printf '\211PNG\15\12\32\12\0\0\0\15IHDR\0\0\0\1\0\0\0\1\10\6\0\0\0\37\25\304\211' >"$work/rgba"
printf '\0\0\0\13IDATx\234c\140\0\2\0\0\5\0\1z\136\253\77\0\0\0\0IEND\256B\140\202' >>"$work/rgba"

printf 'II*\0\10\0\0\0\7\0\0\1\3\0\1\0\0\0\1\0\0\0\1\1\3\0\1\0\0\0\1\0\0\0\2\1\3\0\1\0\0\0\10\0\0\0' >"$work/channels"
printf '\6\1\3\0\1\0\0\0\1\0\0\0\16\1\2\0\42\0\0\0b\0\0\0\21\1\4\0\1\0\0\0\204\0\0\0\27\1\4\0\1\0\0\0\1\0\0\0\0\0\0\0' >>"$work/channels"
printf 'ImageJ=1.11a\nimages=2\nchannels=2\n\0\0\0' >>"$work/channels"

# draw gray|rgb|rgba|channels SIZE PIPELINE OPTION...
draw() {
    canvas=$work/$1 pipeline="resize $2 nearest | $3"
    shift 3
    "$imfilt" --quiet "$pipeline" "$canvas" "$@"
}

# random X Y SEED: an expression for a number from 0 to 1 that depends on nothing else.
random() {
    echo "(abs(sin(sin(($1) * 1.37 + $3) * 91.7 + sin(($2) * 2.11 + $3 * 0.7) * 57.3 + ($1) * 0.31 + ($2) * 0.17)) * 917 % 1)"
}

# cloud CELLS SIZE SEED: a pipeline for smooth noise from -0.5 to 0.5, with that many cells across and down.
cloud() {
    echo "channel 0 | resize $1 nearest | expr '$(random x y "$3") - 0.5' | resize $2 bicubic"
}

# rough ACROSS DOWN SIZE SEED: the same with finer detail on top. DOWN is 0 for a single row.
rough() {
    printf '%s' "$(cloud "$1x$(($2 ? $2 : 1))" "$3" "$4")"
    for octave in 2 4 8 16; do
        printf ' | add (%s | divide %s)' "$(cloud "$(($1 * octave))x$(($2 ? $2 * octave : 1))" "$3" "$4$octave")" "$octave"
    done
}

# rgb RED GREEN BLUE, over UPPER COVER: expressions for a colour, and for painting it over the picture so far.
rgb() {
    echo "(ch == 0 ? $1 : ch == 1 ? $2 : $3)"
}

over() {
    echo "v + (($1) - v) * clamp($2, 0, 1)"
}

# ridge HEIGHT SWING SEED COLOUR: a range of hills, lit from the right.
ridge() {
    line="channel 0 | crop 960x1+0+0 | $(rough 6 0 960x1 "$3") | resize 960x640"
    echo "expr '$(over "$4 * (1 + rock) + $(rgb 9 10 12) * (y - $1) / 60" "y - $1 - $2 * line")' line=($line)" \
        "rock=($(rough 14 7 960x640 "$3") | sobel part=x | multiply 0.9)"
}

photo() {
    tower='abs(x - 700) < 15 + (y - 250) / 14 && y > 250 && y < 432'
    draw rgb 960x640 "expr '$(rgb 55 110 195) + $(rgb 195 100 -25) * (y / 400)^2 + 170 * exp(-hypot(x - 840, y - 150) / 45)'
        expr '$(over "$(rgb 250 243 238) - 50 * c" '(c - 0.08) * 2.2 * (1 - y / 420)')' c=($(rough 5 8 960x640 3))
        $(ridge 250 150 12 "$(rgb 118 124 158)")
        $(ridge 335 95 5 "$(rgb 70 94 104)")
        $(ridge 402 36 8 "$(rgb 44 78 42)")
        expr '$(over "($(rgb 245 '(y % 60 < 30 ? 240 : 50)' '(y % 60 < 30 ? 230 : 42)')) * (0.82 + (x - 700) / 130)" "$tower")'
        expr '$(over "$(rgb 255 226 130) * (x % 9 > 2)" 'abs(x - 700) < 12 && y > 226 && y <= 250')'
        expr '$(over 38 '(y > 208 && y <= 226 && abs(x - 700) < y - 208) || (abs(y - 250) < 3 && abs(x - 700) < 22)')'
        expr '$(over "x % 30 > 12 && x % 30 < 24 && abs(y - 413) < 7 ? 50 : $(rgb 226 216 196)" 'abs(x - 630) < 45 && y > 398 && y < 432')'
        expr '$(over "$(rgb 150 66 48)" 'y > 376 && y <= 398 && abs(x - 630) < y - 346')'
        crop 960x432+0+0 | pad 0x0:208 edge=reflect
        expr 'y < 432 ? v : (water * 0.68 + $(rgb 8 24 38)) * (1 + 0.3 * wave)' wave=($(cloud 36x260 960x640 2)) \
            water=(expr 'w > 0.15 ? p(7,0) : w < -0.15 ? p(-7,0) : v' w=($(cloud 20x200 960x640 4)) | gaussian 2)
        resize 50% lanczos | expr 'v + 7 * ($(random x 'y + 400 * ch' 1) - 0.5)'" -q 88 -o photo.jpg
}

# Each letter is a random choice of strokes.
page() {
    column='floor(x / 20)' line='floor(y / 48)' u='(x % 20)' w='(y % 48)'
    pick() {
        echo "$(random "$column" "$line" "$1") < $2"
    }
    bowl="abs(hypot(($u - 10) / 6, ($w - 25) / 8) - 1) < 0.22"
    strokes="$(pick 1 0.55) && abs($u - 4) < 1.6 && $w > ($(pick 2 0.4) ? 7 : 16) && $w < 35 ||
        $(pick 3 0.3) && abs($u - 16) < 1.6 && $w > 16 && $w < ($(pick 4 0.3) ? 43 : 35) ||
        $(pick 5 0.25) && abs($w - 25) < 1.2 && abs($u - 10) < 6 ||
        $bowl && ($w < 25 && $(pick 6 0.8) || $w >= 25 && $(pick 7 0.6) || $u < 10 && !($(pick 1 0.55)))"
    written="x > 60 && x < ($line % 5 == 0 ? 500 : 900) && $line > 0 && $line < 13 && $(pick 8 0.83)"
    light='(0.36 + 0.62 * exp(-(hypot(x - 400, y - 40) / 330)^2)) * (1 - 0.35 * exp(-((x - 0.3 * y - 110) / 36)^2))'
    draw gray 960x672 "expr '$(echo "$written && ($strokes)" | tr '\n' ' ') ? 55 : 240' | gaussian 1 | resize 50% area
        expr 'v * $light + 5 * ($(random x y 2) - 0.5)'" -z best -o scan.png
}

# Where the phase winds about a point, a ridge ends or forks.
fingerprint() {
    phase='0.7 * hypot(x - 128, (y - 140) * (y < 140 ? 0.85 : 0.6)) + 9 * bend'
    for point in 70,90 180,120 100,220 150,60 170,235; do
        phase="$phase + atan2(y - ${point#*,}, x - ${point%,*})"
    done
    draw gray 256x320 "expr '215 - clamp(7 - 7 * hypot((x - 128) / 118, (y - 160) / 152), 0, 1) * (0.75 + press) *
            (62 + 48 * sin($phase) + 150 * ($(random x y 3) - 0.5))' \
        bend=($(cloud 4x5 256x320 6)) press=($(cloud 9x11 256x320 7) | multiply 0.7) | gaussian 0.6" -z best -o print.png
}

# Under the clear part lies green, which a careless blur would bring out.
logo() {
    radius='hypot(x - 320, y - 320)'
    shape="$radius < 290 && $radius > 190 && (atan2(y - 320, x - 320) + 4 + $radius / 200) % (pi / 3) > 0.14 || abs(x - 320) + abs(y - 320) < 140"
    draw rgba 640x640 "expr 'ch == 3 ? 255 * ($shape) : $(rgb '250 - y / 8' '170 - x / 5' '20 + y / 4')' alpha=channel
        resize 25% area | expr 'v3 > 0 || ch == 3 ? v : $(rgb 0 255 0)' alpha=channel" -z best -o logo.png
}

# Speckled nuclei at several depths in a hazy field, as a microscope with the PSF below would see them.
cells() {
    nuclei=0
    for centre in 22,20,3 58,16,8 95,26,5 36,52,9 72,50,3 104,66,8 18,78,6 60,80,6; do
        rest=${centre#*,}
        nuclei="$nuclei + (hypot(hypot((x - ${centre%%,*}) / 12, (y - ${rest%,*}) / 10), (z - ${rest#*,}) / 2.6) < 1)"
    done
    draw gray 9x9x5 "expr '255 * exp(-((x - 4)^2 + (y - 4)^2) / 3.4 - (z - 2)^2 / 1.3)'" -d float -o kernels/psf.tif
    draw gray 120x96x12 "expr '($nuclei) * (500 + 16000 * ($(random x 'y + 96 * z' 4) > 0.985)) + 200 + 5 * x'
        kernel kernels/psf.tif normalize=yes | expr 'round(v / 8 + 3 * $(random 'x + 120 * z' y 5)) * 8 / 257'" -d 16 -o cells.tif
}

# discs CELL RADIUS SEED: an expression that is 1 in a disc somewhere in most cells of a grid.
discs() {
    i="floor((x + $3) / $1)" j="floor((y + 2 * $3) / $1)" room="($1 - 2 * $2 - 2)"
    echo "(hypot((x + $3) % $1 - $2 - 1 - $room * $(random "$i" "$j" "$3"), (y + 2 * $3) % $1 - $2 - 1 - $room * $(random "$j" "$i" "1$3"))" \
        "< $2 * (0.8 + 0.2 * $(random "$i" "$j" "2$3")) && $(random "$i" "$j" "3$3") < 0.7)"
}

# One well of a plate, lit unevenly: nuclei, some touching, and a second stain with spots.
well() {
    nuclei="max($(discs 44 9 3), $(discs 53 9 20))" light='exp(-(hypot(x - 130, y - 90) / 230)^2)'
    grain="(1 + 0.2 * ($(random x y 8) - 0.5))"
    draw gray 320x240 "expr '$light * 200'" -d 16 -o flat.tif
    draw gray 320x240 "expr '14 + 50 * $nuclei' | gaussian 1 | expr 'round(v * $light * $grain)'" -d 16 -o well.tif
    draw channels 320x240 "expr 'v1 + (ch == 0 ? 8 + 60 * $nuclei : 4 + 9 * $nuclei + 150 * $(discs 13 1.2 5) * $nuclei)'
        gaussian 1 | expr 'round(v * $grain)'" -d 8 -z lzw -o stains.tif
}

# Metres above the sea, which is no-data.
terrain() {
    draw gray 320x240 "expr 'h > 0 ? round(h * 4) / 4 : nan' h=($(rough 4 3 320x240 9) | expr '900 * v + 520 - 3.2 * hypot(x - 160, y - 120)')" \
        --nodata-out -9999 -d float -z deflate -o heights.tif
}

# from SOURCE PIPELINE OPTION...
from() {
    source=$1 pipeline=$2
    shift 2
    "$imfilt" --quiet "$pipeline" "$source" "$@"
}

# Three small photos of unlike shapes, each with a mask of classes; and the large one with specks.
album() {
    from photo.jpg 'resize 300x lanczos' -q 85 -o photos/lake.jpg
    from photo.jpg 'crop 160x240+270+40' -q 85 -o photos/tower.jpg
    from photo.jpg 'crop 400x200+0+60 | flip horizontal | gamma 0.7 | tint #ff7030 22%' -q 85 -o photos/dusk.jpg
    for name in lake tower dusk; do
        from "photos/$name.jpg" 'median 9 | quantize 4' -z best -o "masks/$name.png"
    done
    from photo.jpg "expr '$(random x y 6) < 0.02 ? white * (x % 2) : v'" -o dusty.jpg
}

crooked() {
    from scan.png 'pad 24 edge=reflect | rotate 3 fit=same | crop 480x336' -q 80 -o crooked.jpg
}

# A face on white paper, whose eyes are white too.
drawing() {
    eye='hypot(abs(x - 320) - 85, y - 270)' head='hypot(x - 320, y - 320)'
    lines="$head > 226 && $head < 240 || $eye > 46 && $eye < 56 || $eye < 18 || abs($head - 150) < 8 && y > 400"
    draw rgb 640x640 "expr '$lines ? 30 : $eye < 50 || $head > 235 ? 255 : $(rgb 250 200 60)' | resize 25% area" -z best -o drawing.png
}

# Two wells, each as a file for the nuclei (d0) and one for the spots (d1).
plate() {
    for stain in 0 1; do
        from stains.tif "channel $stain | crop 160x120+0+0" -z lzw -o "plate/a1_d$stain.tif"
        from stains.tif "channel $stain | crop 160x120+160+120" -z lzw -o "plate/a2_d$stain.tif"
    done
}

# An ellipse of its own size and angle in most cells of a grid, in pixels of 0.25 micrometres.
grains() {
    i='floor(x / 40)' j='floor(y / 40)' u='(x % 40 - 20)' w='(y % 40 - 20)'
    angle="3.14 * $(random "$i" "$j" 1)" long="(7 + 10 * $(random "$i" "$j" 2))" short="(4 + 4 * $(random "$i" "$j" 3))"
    inside="hypot(($u * cos($angle) + $w * sin($angle)) / $long, ($w * cos($angle) - $u * sin($angle)) / $short) < 1"
    draw gray 240x160 "expr '$inside && $(random "$i" "$j" 4) < 0.8 ? 190 : 30' | gaussian 0.5
        expr 'v + 8 * ($(random x y 5) - 0.5)'" -d 8 -o "$work/grains.pgm"
    from "$work/grains.pgm" copy --spacing 0.25um -z lzw -o grains.tif
}

# Six time points of a well that creeps across the view.
time_lapse() {
    for step in 0 1 2 3 4 5; do
        from well.tif "warp [1 0 -$((step * 27))e-1; 0 1 $((step * step * 4))e-1] bicubic | crop 128x96+60+70 | normalize" \
            -d 8 -o "$work/step$step.pgm"
    done
    "$imfilt" --stack --along t copy "$work"/step?.pgm -z lzw -o drift.tif
}

# A noisy head with a skull, ventricles and one faint spot, in voxels of 4 mm.
brain() {
    radius='hypot(hypot((x - 20) / 17, (y - 24) / 21), (z - 16) / 14)'
    tissue="$radius > 1 ? 0 : $radius > 0.92 ? 200 : $radius > 0.84 ? 30 : hypot(hypot((abs(x - 20) - 3) / 2, (y - 24) / 6), (z - 16) / 3) < 1 ? 40 : 110"
    draw gray 40x48x32 "expr '($tissue) + 45 * exp(-((x - 28)^2 + (y - 16)^2 + (z - 16)^2) / 9) +
        ($radius < 1) * 70 * ($(random x 'y + 48 * z' 7) - 0.5)'" -d 8 -o "$work/brain.tif"
    from "$work/brain.tif" copy --spacing 4x4x4mm -o brain.nii.gz
}

# Three exposures of a galaxy among stars. The telescope drifts, and each has its own hot pixels and noise.
night() {
    draw gray 140x110 "expr '$(random x y 9) > 0.995 ? 900 * $(random y x 1) + 60 : 0' | gaussian 1
        expr 'v + 10 + 14 * exp(-hypot((x - 70 + (y - 55) / 2) / 14, (y - 55) / 7))'" -d float -o "$work/sky.tif"
    for frame in 1 2 3; do
        from "$work/sky.tif" "crop 120x90+$((frame * 3))+$((12 - frame * frame))
            expr 'v + 4 * ($(random x y "2$frame") - 0.5) + 120 * ($(random x y "3$frame") > 0.996)'" -d 16 -o "night/$frame.fits"
    done
}

# The later ones are made from the earlier. The last two need imfilt's optional libraries.
[ $# -gt 0 ] || set -- photo page fingerprint logo cells well terrain album crooked drawing plate grains time_lapse brain night
for picture; do
    "$picture"
done
