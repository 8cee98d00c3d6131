"""Draws time against kernel size, for imfilt, OpenCV and libvips, as an SVG file."""

import math
import os
from pathlib import Path

from timing import Contender, imfilt, median_seconds, option_parser, scratch_folder

# isort: split
import cv2
import peers

SIDES = [3, 5, 7, 9, 11, 15, 21, 31, 51, 101, 201]
COLOURS = {"imfilt": "#c2410c", "OpenCV": "#1d4ed8", "libvips": "#047857"}
LONGEST_SECONDS = 3  # a peer that takes longer is not tried on larger kernels

Curves = dict[str, list[tuple[int, float]]]


def contenders_for(program: str, side: int) -> dict[str, Contender]:
    weights = peers.save_kernel(side)
    return {
        "imfilt": imfilt(program, f"kernel k{side}.txt", "gray.tif"),
        "OpenCV": peers.opencv("gray.tif", lambda image: cv2.filter2D(image, -1, weights)),
        "libvips": peers.vips("gray.tif", peers.vips_kernel(weights, 80 * side * side)),
    }


def measure(program: str, runs: int) -> Curves:
    curves: Curves = {name: [] for name in COLOURS}
    for side in SIDES:
        contenders = contenders_for(program, side)
        for name, curve in curves.items():
            if curve and curve[-1][1] > LONGEST_SECONDS:
                del contenders[name]
        for name, seconds in median_seconds(contenders, ".tif", runs).items():
            curves[name].append((side, seconds))
    return curves


def x_of(side: float) -> int:
    return round(70 + 490 * math.log(side / SIDES[0]) / math.log(SIDES[-1] / SIDES[0]))


def y_of(seconds: float) -> int:
    return round(320 - 90 * math.log10(seconds / 0.01))


def label(x: int, y: int, text: object, anchor: str, colour: str = "#333") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}" fill="{colour}">{text}</text>'


def drawing(curves: Curves) -> str:
    parts = ['<rect width="640" height="380" fill="white"/>', label(315, 368, "side of the kernel", "middle")]
    for seconds, text in [(0.01, "10 ms"), (0.1, "100 ms"), (1, "1 s"), (10, "10 s")]:
        parts += [f'<path d="M70 {y_of(seconds)}H560" stroke="#ddd"/>', label(62, y_of(seconds) + 4, text, "end")]
    parts += [label(x_of(side), 345, side, "middle") for side in SIDES]
    for name, curve in curves.items():
        points = " ".join(f"{x_of(side)},{y_of(seconds)}" for side, seconds in curve)
        parts.append(f'<polyline points="{points}" fill="none" stroke="{COLOURS[name]}" stroke-width="2.5"/>')
        parts.append(label(x_of(curve[-1][0]) + 8, y_of(curve[-1][1]) + 4, name, "start", COLOURS[name]))
    frame = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 640 380" font-family="sans-serif" font-size="13">'
    return "\n".join([frame, *parts, "</svg>\n"])


def main() -> None:
    parser = option_parser(__doc__)
    parser.add_argument("output", type=os.path.abspath)
    options = parser.parse_args()
    with scratch_folder():
        peers.save_planes(options.photo)
        Path(options.output).write_text(drawing(measure(options.imfilt, options.runs)))


if __name__ == "__main__":
    main()
