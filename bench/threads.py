"""Times jobs on one thread and on all, and with AVX2 alone, and gives the longest chain of work that -v reports."""

import re
import statistics
import subprocess

from timing import ENVIRONMENT, imfilt, median_seconds, option_parser, run, scratch_folder

# isort: split
import compare
import cv2
import tifffile

PICKED = ["gaussian-2", "kernel-5", "kernel-51", "gabor-bank", "median-15", "jpeg", "thumbnail", "png", "otsu", "regions"]
VARIANTS = {"default": [], "-j 1": ["-j1"], "--cpu avx2": ["--cpu", "avx2"]}
CHAIN_THREADS = 4  # with fewer than three, a JPEG is not cut into bands


def further_jobs() -> dict[str, compare.Job]:
    gray = tifffile.imread("gray.tif")
    tifffile.imwrite("pages.tif", gray[:2000, :3200].reshape(-1, 32, 32), photometric="minisblack")
    members = [f"member{i}.png" for i in range(8)]
    for i, name in enumerate(members):
        cv2.imwrite(name, cv2.imread("rgb.jpg")[60 * i :][:1500, :2000])
    return {
        "png-stack": compare.Job(["--stack", "-z", "none", "project mean", *members], {}),
        "small-pages": compare.Job(["subtract (project mean) | abs", "pages.tif"], {}),
        "uneven-batch": compare.Job(["-t", "tiff", "median 15", "gray.tif", "tiny.png"], {}, "/"),
    }


def chain_milliseconds(program: str, job: compare.Job) -> float:
    output = "chain" + job.suffix
    run("rm", "-rf", output)
    words = [program, "-v", f"-j{CHAIN_THREADS}", *job.words, "-o", output]
    report = subprocess.run(words, check=True, env=ENVIRONMENT, capture_output=True, text=True).stderr
    return float(re.findall(r"in turn: ([\d.]+) ms", report)[0])


def main() -> None:
    options = option_parser(__doc__).parse_args()
    with scratch_folder():
        known = compare.all_jobs(*compare.make_inputs(options.photo))
        print(f"| job | {' | '.join(f'`{name}`' if words else name for name, words in VARIANTS.items())} | chain |")
        print(f"|---|{'--:|' * (len(VARIANTS) + 1)}")
        for name, job in ({name: known[name] for name in PICKED} | further_jobs()).items():
            contenders = {f"v{i}": imfilt(options.imfilt, *words, *job.words) for i, words in enumerate(VARIANTS.values())}
            times = [1000 * seconds for seconds in median_seconds(contenders, job.suffix, options.runs).values()]
            times.append(statistics.median(chain_milliseconds(options.imfilt, job) for _ in range(options.runs)))
            print(f"| {name} | {' | '.join(f'{each:.0f}' for each in times)} |", flush=True)


if __name__ == "__main__":
    main()
