"""Times the filters on objects at one size and at ten times the pixels, with their peak memory."""

import statistics
import subprocess

from timing import ENVIRONMENT, option_parser, run, scratch_folder

WIDTH, HEIGHT = 4000, 2000
PLAIN_BYTES = ["-d", "8", "-z", "none"]

MASKS = {
    "blobs": "expr 'sin(x / 9 + 2 * sin(y / 23)) + sin(y / 11 + 2 * sin(x / 29)) > 0.7 ? 255 : 0'",
    "spiral": "expr '(hypot(x - width / 2, y - height / 2) + atan2(y - height / 2, x - width / 2) * 3 / pi) % 6 < 3'",
    "checkerboard": "expr '(x + y) % 2 * 255'",
    "one region": "expr 'x + y > 0 ? 255 : 0'",
}

PIPELINES = {
    "measure (label)": "out.csv",
    "distance": "out.tif",
    "watershed seeds.tif connect=8": "out.tif",
}


def time_and_memory(words: list[str], runs: int) -> str:
    seconds, kilobytes = [], 0
    for _ in range(runs):
        run("rm", "-f", words[-1])
        done = subprocess.run(["time", "-f", "%e %M", *words], check=True, env=ENVIRONMENT, capture_output=True)
        elapsed, peak = done.stderr.split()[-2:]
        seconds.append(float(elapsed))
        kilobytes = max(kilobytes, int(peak))
    return f"{statistics.median(seconds):.2f} s, {kilobytes / 1024:.0f} MB"


def main() -> None:
    options = option_parser(__doc__).parse_args()
    cells: dict[tuple[str, str], list[str]] = {(pipeline, mask): [] for pipeline in PIPELINES for mask in MASKS}
    with scratch_folder():
        for height in (HEIGHT, 10 * HEIGHT):
            canvas = f"channel 0 | crop 1x1 | resize {WIDTH}x{height} nearest"
            seeds = "expr 'x % 100 == 50 && y % 100 == 50 ? 1 + (x + 3 * y) / 100 % 200 : 0' | expr 'floor(v)'"
            run(options.imfilt, f"{canvas} | {seeds}", options.photo, *PLAIN_BYTES, "-o", "seeds.tif")
            for mask, formula in MASKS.items():
                run(options.imfilt, f"{canvas} | {formula}", options.photo, *PLAIN_BYTES, "-o", "mask.tif")
                for pipeline, output in PIPELINES.items():
                    words = [options.imfilt, "--quiet", "-z", "none", pipeline, "mask.tif", "-o", output]
                    cells[pipeline, mask].append(time_and_memory(words, options.runs))
    print("| pipeline | input | 8 megapixels | 80 megapixels |\n|---|---|--:|--:|")
    for (pipeline, mask), row in cells.items():
        print(f"| `{pipeline}` | {mask} | {' | '.join(row)} |")


if __name__ == "__main__":
    main()
