#!/bin/sh
# Filters a list of images, or one Zarr store, on several machines with GNU parallel. Each needs imfilt on its
# PATH, and this directory on a shared file system. `:` is this machine.
#
#     parallel.sh clean.pipe list.txt 'clean/{/.}.tif' node1,node2,:
#     parallel.sh spots.pipe brain.zarr spots.zarr node1,node2,:
#
# After a failure, run it again: the job log names the shards to redo, and --update skips what they finished.
set -eu

if [ $# != 4 ]; then
    echo "usage: parallel.sh SCRIPT LIST TEMPLATE LOGIN[,LOGIN]..." >&2
    echo "       parallel.sh SCRIPT IN.zarr OUT.zarr LOGIN[,LOGIN]..." >&2
    exit 2
fi

# These travel in the environment, where parallel leaves the template's {} alone. Having more shards than
# machines lets the faster ones take more.
export SCRIPT="$1" INPUT="$2" OUTPUT="$3" SHARDS="${SHARDS:-16}"
log=${JOBLOG:-imfilt.joblog}

# shellcheck disable=SC2016
if [ -d "$INPUT" ]; then
    files='--output "$OUTPUT" -- "$INPUT"'
else
    files='--files-from "$INPUT" --template "$OUTPUT"'
fi

# One job a machine, since imfilt uses all its cores.
# shellcheck disable=SC2016
seq 0 $((SHARDS - 1)) | parallel --sshlogin "$4" --jobs 1 --workdir . --joblog "$log" --resume-failed \
    --env SCRIPT --env INPUT --env OUTPUT --env SHARDS \
    'imfilt --file "$SCRIPT" --update --shard {}/"$SHARDS"' "$files"

# A finished log would make the next run skip every shard.
mv -- "$log" "$log.done"
