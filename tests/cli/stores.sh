#!/bin/sh
# Zarr stores: reading others' arrays, boxes, and shards that race, crash and resume.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"

job='gaussian 1x1x1 | tophat ball:2'

# in.tif and in.zarr: a volume of 4 x 3 x 3 chunks, whose last ones are cut short. whole.zarr is `job` of it.
set_scene() {
    need_format zarr
    noise 100 900 | imfilt 'tile 100x90' - -o in.tif
    imfilt copy in.tif --chunk 32x32x4 -o in.zarr
    imfilt "$job" in.zarr -o whole.zarr
}

# array FOLDER FIELDS: a Zarr 2 array of 2 x 3 bytes in one plain chunk, unless FIELDS say otherwise.
array() {
    need_format zarr
    mkdir -p "$1"
    printf '{"zarr_format": 2, "shape": [2, 3], "chunks": [2, 3], "dtype": "|u1", "order": "C",
        "compressor": null, "filters": null, "fill_value": 9 %s}' "${2:+, $2}" >"$1/.zarray"
}

test_orders_of_memory_and_bytes() {
    array c.zarr
    printf '\1\2\3\4\5\6' >c.zarr/0.0
    equal "$(samples c.zarr)" "1 2 3 4 5 6"
    array f.zarr '"order": "F", "dtype": ">u2"'
    printf '\0\1\0\2\0\3\0\4\0\5\1\0' >f.zarr/0.0
    equal "$(imfilt copy f.zarr -t csv -o - | xargs)" "1,3,5 2,4,256"
}

test_an_absent_chunk_is_the_fill_value() {
    array in.zarr '"chunks": [2, 2]'
    printf '\1\2\3\4' >in.zarr/0.0
    equal "$(samples in.zarr)" "1 2 9 3 4 9"
}

test_bad_arrays_are_refused() {
    for fields in '"shape": [4000000000, 4000000000]' '"chunks": [0, 3]' '"chunks": [900000, 900000]' \
        '"dtype": "<c8"' '"compressor": {"id": "lzma"}' '"shape": [2]' 'no JSON'; do
        array in.zarr "$fields"
        expect 1 imfilt copy in.zarr -o out.tif
        said in.zarr
    done
    array in.zarr
    printf '\1\2\3' >in.zarr/0.0
    expect 1 imfilt copy in.zarr -o out.tif
    only_files in.zarr/.zarray in.zarr/0.0
}

test_a_level_cannot_lie_outside_its_store() {
    array outside
    mkdir in.zarr
    echo '{"zarr_format": 2}' >in.zarr/.zgroup
    for path in ../outside "$PWD/outside" 0/../../outside; do
        printf '{"multiscales": [{"datasets": [{"path": "%s"}]}]}' "$path" >in.zarr/.zattrs
        expect 1 imfilt copy in.zarr -o out.tif
        said in.zarr
    done
}

test_chunks_and_threads_change_no_sample() {
    set_scene
    for pipeline in "$job" 'normalize' 'threshold 50% | label' 'rotate 90 | median 3' 'project max'; do
        imfilt "$pipeline" in.tif -o wanted.tif
        imfilt -j 1 "$pipeline" in.zarr -o one.zarr
        imfilt -j 5 "$pipeline" in.zarr -o five.zarr
        diff -r one.zarr five.zarr
        expect 0 imfilt 'compare wanted.tif max=0' one.zarr
    done
    # From one 8-bit file to another a resize sums in whole numbers, and so may round otherwise than in a store.
    imfilt -d float 'resize 70%' in.tif -o wanted.tif
    for threads in 1 5; do
        imfilt -j "$threads" -d float 'resize 70%' in.zarr -o "resized$threads.zarr"
    done
    diff -r resized1.zarr resized5.zarr
    expect 0 imfilt 'compare wanted.tif max=0' resized1.zarr
}

test_a_limit_on_memory_makes_boxes() {
    need_format zarr
    noise 64 64 | imfilt 'resize 4000x600x8' - --chunk 128x128x4 -o in.zarr
    imfilt -j 2 'gaussian 1x1x1' in.zarr -o whole.zarr
    expect 0 imfilt -n -j 2 --max-memory 12M 'gaussian 1x1x1' in.zarr -o cut.zarr
    lacks "$stdout" 'boxes: 1 of'
    imfilt -j 2 --max-memory 12M 'gaussian 1x1x1' in.zarr -o cut.zarr
    diff -r whole.zarr cut.zarr
}

test_spacing_and_place_follow() {
    set_scene
    imfilt --spacing 0.5x0.5x2um 'crop 40x40+10+20 | resize 50%' in.zarr -o out.zarr
    tr -d ' \n' <out.zarr/zarr.json >flat
    holds flat '"scale":[2.0,1.0,1.0]'
    holds flat '"translation":[0.0,10.25,5.25]'
    holds flat micrometer
}

test_a_pyramid_halves_until_a_chunk_fits() {
    set_scene
    imfilt copy in.zarr --pyramid -o out.zarr
    equal "$(cd out.zarr && echo *)" "0 1 2 zarr.json"
    imfilt 'resize 50% area' in.zarr -o half.tif
    expect 0 imfilt 'compare half.tif max=0' out.zarr/1
    refused --pyramid copy in.zarr --pyramid --shard 0/2 -o out.zarr
}

test_shards_in_any_order() {
    set_scene
    for shard in 3 0 4 2 1; do
        [ ! -e out.zarr ] || fail "the store appeared before shard $shard"
        imfilt "$job" in.zarr --shard "$shard/5" -o out.zarr
    done
    diff -r whole.zarr out.zarr
    [ ! -e out.zarr.partial ]
}

test_shards_that_race() {
    set_scene
    for count in 2 7 50; do
        seq 0 $((count - 1)) | xargs -P "$count" -I K imfilt "$job" in.zarr --shard "K/$count" -o "$count.zarr"
        diff -r whole.zarr "$count.zarr"
        [ ! -e "$count.zarr.partial" ]
    done
}

# A limit on the size of files stops the shard in the middle of a chunk.
test_a_shard_that_crashes_is_run_again() {
    set_scene
    imfilt "$job" in.zarr --shard 0/2 -o out.zarr
    expect 1 sh -c 'ulimit -f 1; exec "$@"' sh imfilt "$job" in.zarr --shard 1/2 -o out.zarr
    [ ! -e out.zarr ]
    imfilt "$job" in.zarr --shard 1/2 -o out.zarr
    diff -r whole.zarr out.zarr
}

test_a_shard_that_is_killed_leaves_only_whole_chunks() {
    need_format zarr
    noise 64 64 | imfilt 'resize 1000x1000x8' - --chunk 64x64x4 -o in.zarr
    imfilt 'median 5' in.zarr -o whole.zarr
    imfilt -j 1 'median 5' in.zarr --shard 0/2 -o out.zarr &
    until [ -d out.zarr.partial/0/c ]; do
        kill -0 $!
    done
    kill -KILL $! || true
    wait
    imfilt 'median 5' in.zarr --shard 1/2 -o out.zarr
    imfilt -u 'median 5' in.zarr --shard 0/2 -o out.zarr
    diff -r whole.zarr out.zarr
}

test_mending_a_chunk_redoes_only_what_it_reaches() {
    set_scene
    mv in.zarr/0/c/0/0/0 good
    echo damaged >in.zarr/0/c/0/0/0
    imfilt "$job" in.zarr --shard 1/2 -o out.zarr
    expect 1 imfilt "$job" in.zarr --shard 0/2 -o out.zarr
    said 0/c/0/0/0
    ln out.zarr.partial/0/c/2/2/3 far
    cp good in.zarr/0/c/0/0/0
    imfilt -u "$job" in.zarr -o out.zarr
    diff -r whole.zarr out.zarr
    equal "$(find out.zarr -type f -links 2)" out.zarr/0/c/2/2/3
}

test_a_shard_of_another_command_fails() {
    set_scene
    imfilt "$job" in.zarr --shard 0/2 -o out.zarr
    expect 1 imfilt 'gaussian 2' in.zarr --shard 1/2 -o out.zarr
    said out.zarr.partial
    imfilt 'gaussian 2' in.zarr -o out.zarr
    imfilt 'gaussian 2' in.zarr -o wanted.zarr
    diff -r wanted.zarr out.zarr
}

test_a_folder_with_more_than_an_image_is_kept() {
    set_scene
    cp -R whole.zarr out.zarr
    imfilt copy in.zarr -o out.zarr
    diff -r in.zarr out.zarr
    for extra in notes.txt labels/zarr.json; do
        cp -R in.zarr kept.zarr
        mkdir -p "$(dirname "kept.zarr/$extra")"
        echo '{}' >"kept.zarr/$extra"
        expect 1 imfilt invert in.zarr -o kept.zarr
        diff -r in.zarr/0 kept.zarr/0
        rm -r kept.zarr
    done
}

test_the_cluster_samples_take_a_store() {
    set_scene
    echo "$job" >job.pipe
    for task in 0 1; do
        SLURM_ARRAY_TASK_ID=$task SLURM_ARRAY_TASK_COUNT=2 sh "$srcdir/samples/slurm-array.sh" job.pipe in.zarr slurm.zarr
    done
    diff -r whole.zarr slurm.zarr
    need parallel
    SHARDS=3 PARALLEL_HOME=$PWD sh "$srcdir/samples/parallel.sh" job.pipe in.zarr 'my out.zarr' :
    diff -r whole.zarr 'my out.zarr'
}

run_tests "$@"
