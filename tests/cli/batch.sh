#!/bin/sh
# Many inputs: naming, collisions, lists, shards, --update and pages.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"

# album COUNT: in/0.pgm, in/1.pgm and so on, all different.
album() {
    mkdir -p in
    for i in $(seq 0 $(($1 - 1))); do
        noise $((20 + i)) 15 1 $((i + 1)) >"in/$i.pgm"
    done
}

# The outputs that `imfilt -u ARGUMENT...` writes again, when only FILE has changed: redone FILE ARGUMENT...
redone() {
    find . -type f -exec touch -t 200001010000 {} +
    find out -type f -exec touch -t 200101010000 {} +
    touch "$1"
    shift
    imfilt -u "$@"
    find out -type f -mtime -1 | sort | xargs
}

test_directory_takes_base_names() {
    album 2
    mv in/1.pgm in/bare
    mkdir old
    expect 0 imfilt copy in/* -o old
    expect 0 imfilt copy in/* -o new/deep/
    only_files in/0.pgm in/bare new/deep/0.pgm new/deep/bare old/0.pgm old/bare
    same_bytes old/bare in/bare
}

test_type_gives_a_directorys_outputs_its_extension() {
    pgm 1 1 0 | tee a.b.pgm bare >c.JPEG
    expect 0 imfilt copy a.b.pgm bare c.JPEG -t jpeg -o out/
    silent
    expect 0 imfilt copy c.JPEG -t pgm -o out/
    expect 0 imfilt copy a.b.pgm -t tiff -o .
    only_files a.b.pgm a.b.tif bare c.JPEG out/a.b.jpg out/bare.jpg out/c.JPEG out/c.pgm
    equal "$(fact format out/bare.jpg) $(fact format out/c.JPEG)" "jpeg jpeg"
    refused 'both a.b.pgm and a.b.tif' copy a.b.* -t png -o out/
    expect 0 imfilt copy a.b.pgm -t png -O 'out/{/}'
    said 'not the name'
}

test_placeholders() {
    mkdir d.x
    pgm 1 1 0 | tee d.x/a.b.pgm >plain
    imfilt copy d.x/a.b.pgm -O 'o/{}+{.}+{/}+{//}+{/.}+{x}.png'
    imfilt copy plain -O 'o/{//}/{.}.png'
    only_files d.x/a.b.pgm 'o/d.x/a.b.pgm+d.x/a.b+a.b.pgm+d.x+a.b+{x}.png' o/plain.png plain
    refused 'standard input has no name' copy - -O '{.}.png'
}

test_one_bad_file_stops_nothing() {
    album 6
    echo text >in/2.pgm
    for threads in 1 3; do
        expect 1 imfilt -j "$threads" 'gaussian 1' in/* gone.pgm -o "out$threads/"
        said in/2.pgm
        said gone.pgm
        equal "$(tail -n 1 "$stderr")" 'imfilt: 2 of 7 files failed'
        equal "$(cd "out$threads" && echo *)" "0.pgm 1.pgm 3.pgm 4.pgm 5.pgm"
    done
}

test_bytes_match_single_runs() {
    album 40
    imfilt -j 64 'gaussian 1' in/* -O 'many/{/.}.png'
    imfilt -j 64 'gaussian 1' in/3?.pgm -O 'few/{/.}.png'
    for i in 30 39; do
        imfilt -j 1 'gaussian 1' "in/$i.pgm" -o alone.png
        same_bytes "many/$i.png" alone.png
        same_bytes "few/$i.png" alone.png
    done
}

test_a_file_that_fits_alone_fits_in_a_batch() {
    album 4
    megabytes=$(imfilt -n -j 1 'resize 900x900' in/3.pgm -o a.pgm | awk '$1 == "memory:" { print $2 * 1.2 }')
    expect 0 imfilt -j 4 --max-memory "${megabytes}M" 'resize 900x900' in/* -o out/
    equal "$(fact width out/3.pgm)" 900
}

test_colliding_outputs_are_refused() {
    album 2
    mkdir other out
    cp in/0.pgm other/
    ln -s 0.png out/1.png
    refused 'both in/0.pgm and other/0.pgm' copy in/* other/* -o out/
    refused 'name a directory' copy in/* -o one.png
    refused 'would be written here' copy in/* -o -
    refused 'would be written here' copy in/* -O 'out/{/.}.png'
    refused 'would be written here' copy in/* -O 'new/{/}/../same.png'
    refused 'would be written here' copy in/0.pgm in/1.pgm other/0.pgm --shard 1/3 -o out/
    refused 'depfile' copy in/0.pgm -o a.png --depfile ./a.png
    only_files in/0.pgm in/1.pgm other/0.pgm out/1.png
}

test_outputs_never_land_on_what_is_read() {
    album 2
    cp -R in kept
    ln -s in link
    ln -s in/1.pgm to-1.pgm
    echo copy >s.pipe
    echo in/0.pgm >list
    for directory in in ./in/ link "$PWD/in" kept/../in missing/../link/; do
        refused 'would replace the input in/0.pgm' 'gaussian 1' in/0.pgm -o "$directory"
    done
    refused 'would replace the input' 'gaussian 1' in/0.pgm -O '{}'
    refused 'would replace the input' 'gaussian 1' to-1.pgm -o in/ in/1.pgm
    refused 'would replace the input' --stack copy in/* -t tiff -o to-1.pgm
    refused 'which the run reads' 'kernel in/1.pgm' in/0.pgm -o to-1.pgm
    refused 'which the run reads' 'kernel in/1.pgm' in/* --in-place
    refused 'which the run reads' -f s.pipe in/0.pgm -t png -o s.pipe
    refused 'which the run reads' copy --files-from list -t png -o list
    refused 'would replace the input' copy in/0.pgm -o out.png --depfile in/0.pgm
    diff -r in kept
}

test_hard_links_are_separate_files() {
    mkdir in out
    pgm 1 1 10 >in/a.pgm
    ln in/a.pgm in/b.pgm
    ln in/a.pgm out/a.pgm
    expect 0 imfilt 'kernel [2]' in/* -o out
    equal "$(samples in/a.pgm) $(samples out/a.pgm)" "10 20"
    refused 'would replace the input' 'kernel [2]' in/* -o out/../in
}

test_in_place() {
    pgm 1 1 10 >a.pgm
    imfilt copy a.pgm -t png -o really-png.jpg
    refused gone.pgm --in-place 'kernel [2]' a.pgm gone.pgm
    refused 'filtered twice' --in-place 'kernel [2]' a.pgm ./a.pgm
    expect 0 imfilt --in-place 'kernel [2]' a.pgm really-png.jpg
    equal "$(samples a.pgm) $(samples really-png.jpg) $(fact format really-png.jpg)" "20 20 png"
}

test_an_output_that_is_the_input_is_replaced_in_place() {
    pgm 1 1 10 | tee other.pgm | imfilt copy - -t png -o really-png.jpg
    cp really-png.jpg bare
    expect 0 imfilt 'kernel [2]' really-png.jpg -o ./really-png.jpg
    expect 0 imfilt 'kernel [2]' really-png.jpg -t png -o really-png.jpg
    # shellcheck disable=SC2094 # the output is a new file
    expect 0 imfilt 'kernel [2]' - -o really-png.jpg <really-png.jpg
    expect 0 imfilt --stack 'add bare' bare -o bare
    refused 'keeps its format, which is PNG' copy really-png.jpg -t jpeg -o really-png.jpg
    refused 'replacing it with other.pgm' 'load other.pgm' bare -o bare
    refused 'replacing it with other.pgm' 'load other.pgm' bare --in-place
    expect 0 imfilt 'load {} | add (load other.pgm)' bare --in-place
    # shellcheck disable=SC2094 # it is refused
    refused 'would replace the input standard input' 'save really-png.jpg' - <really-png.jpg
    equal "$(samples really-png.jpg) $(fact format really-png.jpg) $(samples bare)" "80 png 30"
}

test_lists_as_people_save_them() {
    album 3
    printf '\357\273\277in/1.pgm \r\n\r\n \t\r\nin/2.pgm' >list
    imfilt copy in/0.pgm --files-from list -o out/
    diff -r in out
    name=$(printf 'in/two\nlines.pgm')
    cp in/0.pgm "$name"
    find in -type f -print0 >list
    imfilt copy --files-from - -0 -o all/ <list
    diff -r in all
    refused 'add -0' copy --files-from list -o out/
    printf '\377\376a\000' >list
    refused UTF-16 copy --files-from list -o out/
    refused 'gone: No such file' copy --files-from gone -o out/
}

test_an_empty_list_makes_no_file() {
    printf '  \n\n' >list
    echo old | tee old.csv >old.tif
    expect 0 imfilt copy --files-from list -o out/
    for command in stats 'stats -o old.csv' 'stats -O {.}.csv' '--stack copy -o old.tif'; do
        # shellcheck disable=SC2086 # the words of a command
        expect 1 imfilt $command --files-from list
        said 'list: the list names no input'
    done
    equal "$(cat old.* | xargs)" "old old"
    only_files list old.csv old.tif
}

test_shards_make_up_the_whole() {
    album 7
    imfilt 'gaussian 1' in/* -o whole/
    imfilt 'gaussian 1' in/* --shard 1/3 -o parts/
    equal "$(echo parts/*)" "parts/1.pgm parts/4.pgm"
    imfilt 'gaussian 1' in/* --shard 0/3 -o parts/
    imfilt 'gaussian 1' in/* --shard 2/3 -o parts/
    diff -r whole parts
}

test_update_redoes_only_what_changed() {
    album 2
    echo 0.5 >k.txt
    echo 'kernel k.txt' >s.pipe
    set -- -f s.pipe in/0.pgm in/1.pgm -o out/
    imfilt -u "$@"
    equal "$(redone unrelated "$@")" ""
    equal "$(redone in/1.pgm "$@")" out/1.pgm
    equal "$(redone k.txt "$@")" "out/0.pgm out/1.pgm"
    equal "$(redone s.pipe "$@")" "out/0.pgm out/1.pgm"
    rm out/0.pgm
    equal "$(redone unrelated "$@")" out/0.pgm
}

test_pages_together_and_apart() {
    album 3
    imfilt --stack copy in/* -o all.tif
    equal "$(fact pages all.tif) $(fact uniform all.tif)" "3 false"
    imfilt copy all.tif -O 'out/{page}.pgm'
    for i in 0 1 2; do
        same_bytes "out/000$i.pgm" "in/$i.pgm"
    done
    expect 1 imfilt copy all.tif -o one.png
    said page
    equal "$(redone unrelated copy all.tif -O 'out/{page}.pgm')" ""
    rm out/0002.pgm
    equal "$(redone unrelated copy all.tif -O 'out/{page}.pgm')" "out/0000.pgm out/0001.pgm out/0002.pgm"
}

test_every_page_name_is_judged() {
    noise 3 3 | tee 0001.pgm 0002.pgm >0005.pgm
    refused 'would replace the input 0001.pgm' --stack copy 0001.pgm 0005.pgm -O '{page}.pgm'
    expect 0 imfilt --stack copy 0002.pgm 0005.pgm -O '{page}.pgm'
    imfilt --stack copy 0002.pgm 0005.pgm -o two.tif
    refused 'which the run reads' 'kernel 0001.pgm' - -O '{page}.pgm' <two.tif
}

test_page_picks_from_unequal_pages() {
    album 3
    imfilt --stack 'page 1' in/* -o one.pgm
    same_bytes one.pgm in/1.pgm
}

test_save_is_an_output_like_any_other() {
    album 2
    set -- 'save out/{/.}.png | erode 3' in/0.pgm in/1.pgm -d 16 -z lzw -O 'out/{/.}.tif'
    imfilt "$@" --depfile deps
    equal "$(samples out/1.png)" "$(samples in/1.pgm)"
    equal "$(fact type out/1.png) $(fact type out/1.tif)" "u8 u16"
    holds deps 'out/1.png: in/1.pgm'
    rm out/1.png
    equal "$(redone unrelated "$@")" "out/1.png out/1.tif"
    refused 'would be written here' 'save same.png' in/* -o new/
    refused twice 'save a.png' in/0.pgm -o a.png
    refused 'would replace the input' 'save in/0.pgm' in/0.pgm -o a.png
}

test_no_name_is_written_twice() {
    pgm 1 1 0 >a.pgm
    imfilt --stack copy a.pgm a.pgm -o two.tif
    for second in 'd/{page}.png' './d/{page}.png' d/0001.png; do
        refused twice "save d/{page}.png | invert | save $second" two.tif
        refused twice "save d/{page}.png | invert | save $second" - <two.tif
        refused twice 'save d/{page}.png | invert' two.tif -O "$second"
    done
    refused twice --frames 'save d/{page}.png | invert' - -O 'd/{page}.png' <a.pgm
    refused twice 'save {.}.png | subtract (save {/.}.png) | stats' a.pgm
    only_files a.pgm two.tif
}

test_save_waits_for_the_whole_job() {
    album 1
    expect 1 imfilt 'save mid.png' in/0.pgm -o in/0.pgm/out.png
    only_files in/0.pgm
}

# Shards 0 and 2 of the sample fail at first; the second run must redo those alone.
test_gnu_parallel_sample() {
    need parallel
    album 6
    echo 'gaussian 1' >'my s.pipe'
    printf '%s\n' in/* >list
    imfilt -f 'my s.pipe' --files-from list -O 'whole/{/.}.png'
    mv in/0.pgm in/2.pgm .
    set -- env SHARDS=3 PARALLEL_HOME="$PWD" sh "$srcdir/samples/parallel.sh" 'my s.pipe' list 'out/{/.}.png' :
    expect 2 "$@"
    mv 0.pgm 2.pgm in/
    expect 0 "$@"
    diff -r whole out
    equal "$(tail -n +2 imfilt.joblog.done | cut -f 1 | xargs)" "1 2 3 1 3"
}

test_slurm_sample_under_its_variables() {
    album 3
    echo copy >s.pipe
    printf '%s\n' in/* >list
    for task in 0 1; do
        SLURM_ARRAY_TASK_ID=$task SLURM_ARRAY_TASK_COUNT=2 sh "$srcdir/samples/slurm-array.sh" s.pipe list 'out/{/}'
    done
    diff -r in out
}

# With several threads, one inflates a PNG ahead of another that unfilters it.
test_a_long_png_reads_alike_with_any_threads() {
    noise 500 1500 3 | imfilt 'box 3' - -o whole.ppm
    imfilt copy whole.ppm -o whole.png
    imfilt -j 4 copy whole.png -o again.ppm
    cmp whole.ppm again.ppm
    head -c 1000000 whole.png >short.png
    cp whole.png damaged.png
    printf 'damage' | dd of=damaged.png bs=1 seek=700000 conv=notrunc 2>/dev/null
    for bad in short.png damaged.png; do
        for threads in 1 4; do
            expect 1 imfilt -j "$threads" 'crop 9x9+0+0' "$bad" -o corner.ppm
            said "imfilt: $bad: "
            expect 0 imfilt -j "$threads" --salvage copy "$bad" -o "by$threads.ppm"
        done
        cmp by1.ppm by4.ppm
        equal "$(head -c 600000 by4.ppm | cksum)" "$(head -c 600000 whole.ppm | cksum)"
    done
}

run_tests "$@"
