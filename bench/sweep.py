"""Times imfilt beside OpenCV over window sizes and sample types, to show where an algorithm is badly chosen."""

from collections.abc import Callable
from dataclasses import dataclass

from timing import imfilt, median_seconds, option_parser, run, scratch_folder

# isort: split
import cv2
import numpy as np
import peers
import tifffile
from peers import Array

SIDES = [3, 5, 9, 21, 51, 201]
SHARES = [10, 37, 90, 150]
REFLECT = cv2.BORDER_REFLECT


@dataclass
class Sweep:
    pipeline: str
    sizes: list[int]
    peer: Callable[[Array, int], Array]


def resize_by(method: int) -> Callable[[Array, int], Array]:
    return lambda image, share: cv2.resize(image, None, fx=share / 100, fy=share / 100, interpolation=method)


def turn(image: Array, angle: int) -> Array:
    size = np.array(image.shape[1::-1])
    return cv2.warpAffine(image, cv2.getRotationMatrix2D((size - 1) / 2, -angle, 1), size)


def sharpen(image: Array, sigma: int) -> Array:
    return cv2.addWeighted(image, 2, cv2.GaussianBlur(image, (0, 0), sigma), -1, 0)


SWEEPS = {
    "kernel": Sweep("kernel k{}.txt", SIDES, lambda image, n: cv2.filter2D(image, -1, np.load(f"k{n}.npy"))),
    "gaussian": Sweep("gaussian {}", [1, 2, 4, 8, 20], lambda image, n: cv2.GaussianBlur(image, (0, 0), n)),
    "unsharp": Sweep("unsharp {}", [1, 4], sharpen),
    "box": Sweep("box {}", SIDES, lambda image, n: cv2.blur(image, (n, n), borderType=REFLECT)),
    "erode": Sweep("erode {}", SIDES, lambda image, n: cv2.erode(image, np.ones((n, n), "u1"))),
    "disk": Sweep("dilate disk:{}", [1, 3, 10], lambda image, n: cv2.dilate(image, peers.round_window(n, 2))),
    "median": Sweep("median {}", [3, 5, 9, 21, 51], cv2.medianBlur),
    "bilateral": Sweep("bilateral 3 20 radius={}", [2, 6], lambda image, n: cv2.bilateralFilter(image, 2 * n + 1, 20, 3)),
    "area": Sweep("resize {}% area", SHARES[:3], resize_by(cv2.INTER_AREA)),
    "bilinear": Sweep("resize {}% antialias=no", SHARES, resize_by(cv2.INTER_LINEAR)),
    "bicubic": Sweep("resize {}% bicubic antialias=no", SHARES, resize_by(cv2.INTER_CUBIC)),
    "rotate": Sweep("rotate {} fit=same", [7, 45], turn),
}


def make_inputs(program: str, photo: str) -> dict[str, str]:
    rgb = peers.save_planes(photo)
    alpha = np.maximum(rgb[::-1, :, :1], 1)
    tifffile.imwrite("rgba.tif", np.dstack([rgb, alpha]), rowsperstrip=16, photometric="rgb", extrasamples=[2])
    # Blurred a little, so that the deeper types really use their extra bits.
    for depth in ("16", "float"):
        run(program, "gaussian 0.6", "gray.tif", "-d", depth, "-o", f"gray-{depth}.tif")
    for side in SIDES:
        np.save(f"k{side}.npy", peers.save_kernel(side))
    return {"8-bit": "gray.tif", "16-bit": "gray-16.tif", "float": "gray-float.tif", "RGB": "rgb.tif", "RGBA": "rgba.tif"}


def cell(program: str, sweep: Sweep, size: int, path: str, runs: int) -> str:
    """imfilt's milliseconds, and how many times as long OpenCV takes, if it has that filter for the type."""
    ours = {"imfilt": imfilt(program, sweep.pipeline.format(size), path)}
    theirs = {"opencv": peers.opencv(path, lambda image: sweep.peer(image, size))}
    try:
        seconds = median_seconds(theirs | ours, ".tif", runs)
    except cv2.error:
        return f"{median_seconds(ours, '.tif', runs)['imfilt'] * 1000:.0f}"
    return f"{seconds['imfilt'] * 1000:.0f} ({seconds['opencv'] / seconds['imfilt']:.1f}x)"


def main() -> None:
    parser = option_parser(__doc__)
    parser.add_argument("sweeps", nargs="*", help=f"among {', '.join(SWEEPS)}; default: all")
    options = parser.parse_args()
    with scratch_folder():
        inputs = make_inputs(options.imfilt, options.photo)
        for sweep in (SWEEPS[name] for name in options.sweeps or SWEEPS):
            print(f"\n| `{sweep.pipeline.format('N')}` | {' | '.join(map(str, sweep.sizes))} |")
            print(f"|---|{'--:|' * len(sweep.sizes)}")
            for label, path in inputs.items():
                cells = [cell(options.imfilt, sweep, size, path, options.runs) for size in sweep.sizes]
                print(f"| {label} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
