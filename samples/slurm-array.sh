#!/bin/sh
# Filters a list of images, or one Zarr store, as a Slurm job array. Each array task takes one shard:
#
#     find "$PWD/scans" -name '*.tif' | sort > list.txt
#     sbatch --array=0-15 slurm-array.sh clean.pipe list.txt 'clean/{/.}.tif'
#     sbatch --array=0-63 slurm-array.sh spots.pipe brain.zarr spots.zarr
#
# After a failure or a time limit, submit it again: --update skips what is done. To redo only some shards,
# say how many there are in all: SHARDS=16 sbatch --array=3,7 ...
#
#SBATCH --job-name=imfilt
#SBATCH --cpus-per-task=2
#SBATCH --time=1:00:00
#SBATCH --output=imfilt-%A-%a.log
set -eu

if [ $# != 3 ] || [ -z "${SLURM_ARRAY_TASK_ID:-}" ]; then
    echo "usage: sbatch --array=0-LAST slurm-array.sh SCRIPT LIST TEMPLATE" >&2
    echo "       sbatch --array=0-LAST slurm-array.sh SCRIPT IN.zarr OUT.zarr" >&2
    exit 2
fi

if [ -d "$2" ]; then
    set -- --file "$1" --output "$3" -- "$2"
else
    set -- --file "$1" --files-from "$2" --template "$3"
fi

exec imfilt --update --shard "$SLURM_ARRAY_TASK_ID/${SHARDS:-$SLURM_ARRAY_TASK_COUNT}" \
    --threads "${SLURM_CPUS_PER_TASK:-1}" "$@"
