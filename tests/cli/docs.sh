#!/bin/sh
# Every example in the README, docs/ and --help runs, and the samples work.
# shellcheck source=tests/cli/lib.sh
# shellcheck disable=SC2016 # the backquotes are Markdown's
. "$(dirname "$0")/lib.sh"

# enter_samples FOLDER: a fresh copy of samples/.
enter_samples() {
    cp -R "$srcdir/samples" "$1"
    chmod -R u+w "$1"
    cd "$1" || exit
    rm -rf out
}

# examples FILE: the imfilt commands in its code blocks, one a line, with \001 for a line break within quotes.
examples() {
    awk '/^```/ { fenced = !fenced; shell = fenced && /^```(sh|bash|console)?$/; next }
        !(fenced ? shell : /^    /) { next }
        { sub(/^ *(\$ )?/, ""); command = command $0 }
        sub(/\\$/, "", command) { next }
        command ~ /imfilt / && gsub(/\047/, "&", command) % 2 { command = command "\001"; next }
        command ~ /(^|\| )imfilt / && command !~ /\[OPTION\]/ { print command }
        { command = "" }' "$1"
}

# A sed script that leaves out what this build lacks. The tests need no GPU either.
beyond_this_build() {
    echo '/--devices/d; s/--device gpu//'
    for format in nifti:nii fits:fits zarr:zarr webp:webp; do
        imfilt --version | grep -q " ${format%:*}" || echo "/\\.${format#*:}/d"
    done
    imfilt --show copy photo.jpg >/dev/null 2>&1 || echo '/--show/d'
}

run_examples() {
    examples "$1" | sed "$(beyond_this_build)" >examples.txt
    while IFS= read -r example; do
        expect 0 sh -c "$(printf '%s' "$example" | tr '\001' '\n')" </dev/null
        equal "$(cat "$stderr")" ""
    done <examples.txt
}

test_every_example_in_the_docs_runs() {
    for page in "$srcdir/README.md" "$srcdir"/docs/*.md; do
        (
            enter_samples "$(basename "$page" .md)"
            run_examples "$page"
        )
    done
    [ "$(cat ./*/examples.txt | wc -l)" -gt 20 ]
}

test_the_table_of_equivalents_runs() {
    enter_samples samples
    sed -n 's/^| `\([^`]*\)` |.*/\1/p' "$srcdir/docs/translations.md" | tr -d '\134' >pipelines.txt
    [ "$(wc -l <pipelines.txt)" -gt 30 ]
    while IFS= read -r pipeline; do
        expect 0 imfilt "$pipeline" photo.jpg -o out.png
    done <pipelines.txt
}

test_examples_in_help_suit_a_photo() {
    cp "$srcdir/samples/photo.jpg" in.jpg
    imfilt --list | while read -r filter _; do
        imfilt --help="$filter" | sed -n 's/^Example: //p'
    done >examples.sh
    holds examples.sh gaussian
    expect 0 sh -e examples.sh
    silent
}

test_the_makefile_makes_what_the_cookbook_shows() {
    need make
    need_format nifti
    need_format fits
    enter_samples samples
    expect 0 make -s -j2 cookbook
    silent
    cat "$srcdir"/docs/cookbook*.md >cookbook.md
    run_examples cookbook.md
    for picture in out/*.jpg out/*.png; do
        same_bytes "$picture" "${picture#out/}"
        equal "$(fact width "$srcdir/docs/pictures/${picture#out/}")" "$(fact width "$picture")"
    done
    grep -o '(pictures/[^)]*)' cookbook.md | tr -d '()' | while read -r link; do
        [ -f "out/${link#pictures/}" ] || fail "the Makefile does not make $link"
    done
}

test_the_makefile_follows_kernels() {
    need make
    enter_samples samples
    make -s web OUT=site
    find . -type f -exec touch -t 202001010000 {} +
    expect 0 make web OUT=site
    lacks "$stdout" imfilt
    touch kernels/sharpen.csv
    expect 0 make web OUT=site
    printed site/web/lake.jpg
}

test_the_samples_can_be_drawn_again() {
    need_format nifti
    need_format fits
    expect 0 sh "$srcdir/samples/generate.sh"
    [ "$(find . -type f | wc -l)" -gt 25 ]
    find . -type f | while read -r picture; do
        equal "$(imfilt --info "$picture")" "$(cd "$srcdir/samples" && imfilt --info "$picture")"
    done
}

run_tests "$@"
