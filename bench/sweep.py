"""Times imfilt alone over window sizes and sample types, to show where an algorithm is badly chosen."""

from timing import imfilt, median_seconds, option_parser, run, scratch_folder

# isort: split
import numpy as np
import peers
import tifffile

SIDES = [3, 5, 7, 9, 11, 15, 21, 31, 51, 101, 201]
SWEEPS: dict[str, tuple[str, list[float]]] = {
    "kernel": ("kernel k{}.txt", [*SIDES]),
    "gaussian": ("gaussian {}", [0.5, 1, 2, 4, 5.9, 6, 8, 11, 15, 50, 200]),
    "box": ("box {}", [*SIDES]),
    "erode": ("erode {}", [*SIDES]),
    "disk": ("dilate disk:{}", [1, 2, 3, 5, 10, 15, 25, 50, 100]),
    "median": ("median {}", [*SIDES]),
}


def make_inputs(program: str, photo: str) -> dict[str, str]:
    rgb = peers.save_planes(photo)
    alpha = np.maximum(rgb[::-1, :, :1], 1)
    tifffile.imwrite("rgba.tif", np.dstack([rgb, alpha]), rowsperstrip=16, photometric="rgb", extrasamples=[2])
    # Blurred a little, so that the deeper types really use their extra bits.
    for depth in ("16", "float"):
        run(program, "gaussian 0.6", "gray.tif", "-d", depth, "-o", f"gray-{depth}.tif")
    for side in SIDES:
        peers.save_kernel(side)
    return {"8-bit": "gray.tif", "16-bit": "gray-16.tif", "float": "gray-float.tif", "8-bit RGBA": "rgba.tif"}


def main() -> None:
    parser = option_parser(__doc__)
    parser.add_argument("sweeps", nargs="*", help=f"among {', '.join(SWEEPS)}; default: all")
    options = parser.parse_args()
    with scratch_folder():
        inputs = make_inputs(options.imfilt, options.photo)
        for name in options.sweeps or SWEEPS:
            pipeline, sizes = SWEEPS[name]
            print(f"\n| `{pipeline.format('N')}` | {' | '.join(map(str, sizes))} |\n|---|{'--:|' * len(sizes)}")
            for label, path in inputs.items():
                contenders = [imfilt(options.imfilt, pipeline.format(size), path) for size in sizes]
                cells = [median_seconds({"n": each}, ".tif", options.runs)["n"] for each in contenders]
                print(f"| {label} | {' | '.join(f'{seconds * 1000:.0f}' for seconds in cells)} |", flush=True)


if __name__ == "__main__":
    main()
